"""The room world's settings, and putting it together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.planar import se2_to_se3
from gridpatrol.geometry.transforms import pose_of, rotvec_to_matrix
from gridpatrol.interfaces.door import TO_REMOTE, TicketStep
from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.sim.lighting import make_lighting
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.worlds.cabinet import printing
from gridpatrol.sim.worlds.cabinet.assembly import Cabinet, make_cabinet
from gridpatrol.sim.worlds.cabinet.cabinet import DEPTH_M, DOOR_M, CabinetDesign, name_plate
from gridpatrol.sim.worlds.cabinet.panel import CHROME, Panel, plastic, printed
from gridpatrol.sim.worlds.cabinet.settings import CabinetSettings
from gridpatrol.sim.worlds.cabinet.world import DOOR, KnobWorld, spot_on
from gridpatrol.sim.worlds.room.furnishing import furnish, strips_m

START_ROOM_M = 0.7  # enough to turn on the spot


class RoomWorldSettings(CabinetSettings):
    cabinets_in_row: int | None = Field(None, ge=6, le=12)


@dataclass(frozen=True)
class RoomWorld:
    """The truth. Every cabinet has the same controls, set alike."""

    plan: FloorPlan
    bare: SceneBuilder  # all but the controls' moving parts
    cabinet: Cabinet
    names: tuple[str, ...]  # in the order of the plan's fronts
    target: int
    start: np.ndarray

    def door(self, cabinet: int) -> np.ndarray:
        return se2_to_se3(self.plan.fronts[cabinet]) @ DOOR

    def scene(self, but_handles_of: int | None = None) -> Scene:
        builder, handles = SceneBuilder(), self.cabinet.parts()
        builder.pose(self.bare, np.eye(4))
        for cabinet in set(range(len(self.names))) - {but_handles_of}:
            builder.pose(handles, self.door(cabinet))
        return builder.build()

    def at_cabinet(self, cabinet: int, settings: RoomWorldSettings, seed: Seed) -> KnobWorld:
        """Seen from so near, the strip of lamps overhead is three separate ones, with shadows."""
        spot = spot_on(self.door(cabinet), self.cabinet.work_m)
        ceiling_m = strips_m(self.plan)[0] + np.outer(
            spot[0, 3] + np.array([-1.3, 0.3, 1.9]), (1, 0, 0)
        )
        lighting = make_lighting(settings, ceiling_m, spot, seed.stream("job light"))
        return KnobWorld(self.scene(cabinet), self.cabinet, lighting, self.door(cabinet))


def _draw_plan(count: int, width_m: float, rng: np.random.Generator) -> FloorPlan:
    """Obstacles stand against the long walls, and leave 1.6 m to pass."""
    rear_m, end_m = rng.uniform((2.0, 2.0), (2.3, 2.5))
    plan = FloorPlan(count, (width_m, DEPTH_M + DOOR_M), rng.uniform(2.4, 2.7), rear_m, end_m, ())
    radii_m = rng.uniform(0.16, 0.23, rng.integers(2, 5))
    places_m = [
        (rng.uniform(-1, 1) * plan.row_half_m, rng.choice([1, -1]) * (plan.half_m[1] - 0.73 * r), r)
        for r in radii_m
    ]
    return replace(plan, obstacles_m=tuple((float(x), float(y), float(r)) for x, y, r in places_m))


def _back(design: CabinetDesign, rng: np.random.Generator) -> Panel:
    back = Panel()
    for y in (0.6, 1.65):
        back.slab((0, y), (design.width_m - 0.08, 1.0), 0.012, design.paint)
        back.slab((0.3, y), (0.03, 0.13), 0.025, CHROME)
    back.slab((0, 0.85), (0.22, 0.13), 0.015, plastic((0.015, 0.02, 0.022), 400))
    back.slab((0, 1.8), (0.16, 0.2), 0.013, printed(printing.warning(rng)), 0.012)
    return back


def _add_own_marks(panel: Panel, cabinet: Cabinet, name: str, rng: np.random.Generator) -> None:
    """A name plate, and the stickers that gather over the years, below the instruments."""
    name_plate(panel, cabinet.design, name, rng, 0.003)
    for _ in range(rng.integers(3)):
        at_m = rng.choice([-1, 1]) * rng.uniform(0.2, 0.26), rng.uniform(0.85, 1.1)
        if not cabinet.is_clear(at_m, 0.12) or abs(at_m[0]) + 0.085 > cabinet.design.width_m / 2:
            continue
        panel.slab(
            at_m,
            tuple(rng.uniform(0.08, 0.17, 2)),
            rng.uniform(0.013, 0.015),
            printed(printing.notice(rng)),
            0.0125,
        )


def _draw_start(plan: FloorPlan, rng: np.random.Generator) -> np.ndarray:
    while plan.room_m(place_m := rng.uniform(-plan.half_m, plan.half_m)) < START_ROOM_M:
        pass
    return np.append(place_m, rng.uniform(-math.pi, math.pi))


def build_room(
    settings: RoomWorldSettings, seed: Seed, ticket: Sequence[TicketStep] = TO_REMOTE
) -> RoomWorld:
    cabinet = make_cabinet(settings, seed, ticket)
    design, rng = cabinet.design, seed.stream("plan")
    count = int(rng.integers(6, 13))
    plan = _draw_plan(settings.cabinets_in_row or count, design.width_m, rng)
    names = tuple(f"AH{number + 1:02d}" for number in rng.permutation(len(plan.fronts)))
    back = _back(design, seed.stream("backs"))
    behind, builder = (
        pose_of(rotvec_to_matrix((0, math.pi, 0)), (0, 0, -plan.cabinet_m[1])),
        SceneBuilder(),
    )
    for front, name in zip(plan.fronts, names, strict=True):
        own = seed.stream(f"cabinet {name}")
        for face, pose in ((cabinet.shell, np.eye(4)), (back, behind)):
            panel = face.individual(own)
            _add_own_marks(panel, cabinet, name, own)
            builder.pose(panel, se2_to_se3(front) @ DOOR @ pose)
    furnish(builder, plan, seed.stream("furnishing"))
    job = seed.stream("work order")
    return RoomWorld(
        plan, builder, cabinet, names, int(job.integers(len(names))), _draw_start(plan, job)
    )
