"""The knob world's settings, and putting it together: one cabinet in a row, and its aisle."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.arm import MAX_DETENT_NM, TARGET_ROLE, door_pose
from gridpatrol.sim.lighting import Lighting, LightingSettings, make_lighting
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import box
from gridpatrol.sim.worlds.cabinet.cabinet import DEPTH_M, CabinetDesign, build_cabinet, draw_design
from gridpatrol.sim.worlds.cabinet.panel import plastic
from gridpatrol.sim.worlds.cabinet.switches import Switch, draw_switches
from gridpatrol.sim.worlds.colours import varied

# The world's x runs into the cabinet, y to the left and z up.
DOOR = door_pose((0, 0, 0), 0)
CEILING_M = 3.3
AISLE_M = 2.5
SHADOW_RADIUS_M = 0.55
USUAL_DETENT_NM = 0.15, 0.6
KNOB_HEIGHT_M = 1.6, 2.0


class CabinetSettings(LightingSettings):
    knob_height_m: float | None = Field(None, ge=KNOB_HEIGHT_M[0], le=KNOB_HEIGHT_M[1])
    step_deg: float | None = Field(None, ge=30, le=90)
    torque_nm: float | None = Field(None, ge=0.05, le=MAX_DETENT_NM)
    already_remote: bool = False


class KnobWorldSettings(CabinetSettings):
    view_angle_deg: float | None = Field(None, ge=-50, le=50)
    start_distance_m: float | None = Field(None, ge=0.2, le=0.5)


@dataclass(frozen=True)
class KnobWorld:
    """The truth about the cabinet that is worked on."""

    scene: Scene  # all that is fixed
    switches: tuple[Switch, ...]
    target: int
    lighting: Lighting
    door: np.ndarray

    @property
    def spot(self) -> np.ndarray:
        """The pose of the local/remote knob's seat."""
        return self.door @ self.switches[self.target].pose(0.0)

    @property
    def focus(self) -> tuple[np.ndarray, float]:
        return self.spot[:3, 3], SHADOW_RADIUS_M


def _add_neighbours(builder: SceneBuilder, design: CabinetDesign, rng: np.random.Generator) -> None:
    """Up to two on each side, so the cabinet may be the last of its row."""
    switches = draw_switches(design.width_m, rng.uniform(*KNOB_HEIGHT_M), 90, 0.3, rng)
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


def target_of(switches: Sequence[Switch]) -> int:
    return [switch.drawn.role for switch in switches].index(TARGET_ROLE)


def draw_row(settings: CabinetSettings, design: CabinetDesign, seed: Seed) -> list[Switch]:
    """The switches of the cabinet that is to be worked on."""
    rng, legend = seed.stream("job"), "REMOTE" if settings.already_remote else "LOCAL"
    row_m = rng.uniform(*KNOB_HEIGHT_M)
    step_deg = rng.choice([45, 60, 90])
    torque_nm = rng.uniform(*USUAL_DETENT_NM)
    chosen = (
        settings.knob_height_m or row_m,
        settings.step_deg or step_deg,
        settings.torque_nm or torque_nm,
    )
    return [
        replace(switch, start=switch.drawn.legends.index(legend))
        if switch.drawn.role == TARGET_ROLE
        else switch
        for switch in draw_switches(design.width_m, *chosen, seed.stream("switches"))
    ]


def build_world(settings: KnobWorldSettings, seed: Seed) -> KnobWorld:
    design = draw_design(seed.stream("design"))
    switches = draw_row(settings, design, seed)
    target = target_of(switches)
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
        door=DOOR,
    )
