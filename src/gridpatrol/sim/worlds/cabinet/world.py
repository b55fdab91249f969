"""The knob world's settings, and putting it together: one cabinet in a row, and its aisle."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from gridpatrol.core.arm import TARGET_ROLE
from gridpatrol.core.geometry import pose_of
from gridpatrol.core.seeds import Seed
from gridpatrol.sim.lighting import Lighting, LightingSettings, make_lighting
from gridpatrol.sim.scene import Scene, SceneBuilder
from gridpatrol.sim.shapes import box
from gridpatrol.sim.worlds.cabinet.cabinet import DEPTH_M, CabinetDesign, build_cabinet, draw_design
from gridpatrol.sim.worlds.cabinet.panel import plastic
from gridpatrol.sim.worlds.cabinet.switches import Switch, draw_switches
from gridpatrol.sim.worlds.colours import varied

# The world's x runs into the cabinet, y to the left and z up.
DOOR = pose_of([[0, 0, -1], [-1, 0, 0], [0, 1, 0]])
CEILING_M = 3.3
AISLE_M = 2.5
SHADOW_RADIUS_M = 0.55


class KnobWorldSettings(LightingSettings):
    view_angle_deg: float | None = Field(None, ge=-50, le=50)
    start_distance_m: float | None = Field(None, ge=0.2, le=0.5)
    knob_height_m: float | None = Field(None, ge=1.6, le=2.0)
    step_deg: float | None = Field(None, ge=30, le=90)
    torque_nm: float | None = Field(None, ge=0.05, le=1.5)
    already_remote: bool = False


@dataclass(frozen=True)
class KnobWorld:
    """The truth. The cabinet's door lies in the plane x = 0."""

    scene: Scene  # all that is fixed
    switches: tuple[Switch, ...]
    target: int
    lighting: Lighting
    view_angle_deg: float
    start_distance_m: float

    @property
    def spot(self) -> np.ndarray:
        """The pose of the local/remote knob's seat."""
        return DOOR @ self.switches[self.target].pose(0.0)

    @property
    def focus(self) -> tuple[np.ndarray, float]:
        return self.spot[:3, 3], SHADOW_RADIUS_M


def _add_neighbours(builder: SceneBuilder, design: CabinetDesign, rng: np.random.Generator) -> None:
    """Up to two on each side, so the cabinet may be the last of its row."""
    switches = draw_switches(design.width_m, rng.uniform(1.6, 2.0), 90, 0.3, rng)
    cabinet = build_cabinet(design, switches, rng)
    for switch in switches:
        cabinet.pose(switch.handle.model(), switch.pose(switch.start_rad))
    for side in (1, -1):
        for place in range(1, 1 + rng.choice([0, 1, 2, 2, 2])):
            builder.pose(cabinet, DOOR @ pose_of(position_m=(side * place * design.width_m, 0, 0)))


def _add_room(builder: SceneBuilder, rng: np.random.Generator) -> np.ndarray:
    """Gives the places of the ceiling's lamps, which run along the aisle."""
    walls = plastic(varied([(0.7, 0.7, 0.66), (0.55, 0.62, 0.58), (0.4, 0.4, 0.4)], rng), 5)
    floor = plastic(varied([(0.08, 0.22, 0.14), (0.25, 0.25, 0.25)], rng))
    depth_m = AISLE_M + DEPTH_M + 0.8
    builder.add(
        box((depth_m / 2 - AISLE_M, 0, CEILING_M / 2 - 0.005), (depth_m, 9, CEILING_M)), walls
    )
    builder.add(box((0, 0, -0.01), (10, 10, 0.02)), floor)
    out_m, along_m, height_m = rng.uniform((0.9, -1, 2.8), (1.4, 1, 3.2))
    return np.array([(-out_m, along_m + step, height_m) for step in (-2, 0, 2)])


def _with_target_set(switch: Switch, already_remote: bool) -> Switch:
    return replace(
        switch, start=switch.drawn.legends.index("REMOTE" if already_remote else "LOCAL")
    )


def build_world(settings: KnobWorldSettings, seed: Seed) -> KnobWorld:
    rng = seed.stream("job")
    drawn = {
        "view_angle_deg": rng.uniform(-45, 45),
        "start_distance_m": rng.uniform(0.25, 0.5),
        "knob_height_m": rng.uniform(1.6, 2.0),
        "step_deg": float(rng.choice([45, 60, 90])),
        "torque_nm": rng.uniform(0.15, 0.6),
    }
    job = drawn | settings.model_dump(include=set(drawn), exclude_none=True)
    design = draw_design(seed.stream("design"))
    switches = draw_switches(
        design.width_m,
        job["knob_height_m"],
        job["step_deg"],
        job["torque_nm"],
        seed.stream("switches"),
    )
    target = [switch.drawn.role for switch in switches].index(TARGET_ROLE)
    switches[target] = _with_target_set(switches[target], settings.already_remote)
    builder = SceneBuilder()
    builder.pose(build_cabinet(design, switches, seed.stream("cabinet")), DOOR)
    _add_neighbours(builder, design, seed.stream("neighbours"))
    ceiling_m = _add_room(builder, seed.stream("room"))
    spot = DOOR @ switches[target].pose(0.0)
    return KnobWorld(
        scene=builder.build(),
        switches=tuple(switches),
        target=target,
        lighting=make_lighting(settings, ceiling_m, spot, seed.stream("lighting")),
        view_angle_deg=job["view_angle_deg"],
        start_distance_m=job["start_distance_m"],
    )
