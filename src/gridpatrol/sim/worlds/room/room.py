"""A furnished room: all that is the same for the lap and for every job in it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gridpatrol.compute.latest import Latest
from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.planar import se2_to_se3
from gridpatrol.geometry.transforms import pose_of, rotvec_to_matrix
from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.sim.scene import Entity, Model, Scene
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.worlds.cabinet import printing
from gridpatrol.sim.worlds.cabinet.assembly import Cabinet
from gridpatrol.sim.worlds.cabinet.cabinet import (
    CabinetDesign,
    name_plate,
)
from gridpatrol.sim.worlds.cabinet.panel import CHROME, Panel, plastic, printed
from gridpatrol.sim.worlds.cabinet.world import DOOR
from gridpatrol.sim.worlds.room.furnishing import furnish
from gridpatrol.sim.worlds.room.layout import Layout
from gridpatrol.sim.worlds.room.placing import Ticket, place_cabinets
from gridpatrol.sim.worlds.room.settings import JOB_KEYS, RoomWorldSettings
from gridpatrol.storage.files import digest


@dataclass(frozen=True, eq=False)
class Room:
    """It is shared between episodes, so nothing may change it."""

    layout: Layout
    cabinets: tuple[Cabinet, ...]  # the kind of each, in the plan's order
    bare: Model  # all but the cabinets' moving parts

    @property
    def plan(self) -> FloorPlan:
        return self.layout.plan

    @property
    def names(self) -> tuple[str, ...]:
        return self.layout.names

    def door(self, cabinet: int) -> np.ndarray:
        return se2_to_se3(self.plan.fronts[cabinet]) @ DOOR

    @cached_property
    def parts(self) -> list[Entity]:
        """Each cabinet's moving parts, as they were found."""
        models = {kind: kind.parts().model() for kind in dict.fromkeys(self.cabinets)}
        return [Entity(models[kind], self.door(i)) for i, kind in enumerate(self.cabinets)]

    def scene(self, but_parts_of: int | None = None) -> Scene:
        parts = (entity for index, entity in enumerate(self.parts) if index != but_parts_of)
        return Scene((Entity(self.bare), *parts))


def _back(design: CabinetDesign, rng: np.random.Generator) -> Panel:
    back = Panel()
    for y in (0.6, 1.65):
        back.slab((0, y), (design.width_m - 0.08, 1.0), 0.012, design.paint)
        back.slab((design.width_m / 2 - 0.1, y), (0.03, 0.13), 0.025, CHROME)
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


def _furnish_room(settings: RoomWorldSettings, seed: Seed, ticket: Ticket) -> Room:
    (layout, cabinets), builder = place_cabinets(settings, seed, ticket), SceneBuilder()
    backs = {kind: _back(kind.design, seed.stream("backs")) for kind in dict.fromkeys(cabinets)}
    for name, kind, placed in zip(layout.names, cabinets, layout.plan.cabinets, strict=True):
        own, door = seed.stream(f"cabinet {name}"), se2_to_se3(np.array(placed[:3])) @ DOOR
        behind = pose_of(rotvec_to_matrix((0, math.pi, 0)), (0, 0, -placed[4]))
        for face, pose in ((kind.shell, door), (backs[kind], door @ behind)):
            panel = face.individual(own)
            _add_own_marks(panel, kind, name, own)
            builder.pose(panel, pose)
    furnish(builder, layout.plan, seed.stream("furnishing"))
    return Room(layout, tuple(cabinets), builder.model())


_ROOMS = Latest[Room]()


def furnished_room(settings: RoomWorldSettings, seed: Seed, ticket: Ticket) -> Room:
    """Build a seed's room, unless it is the one that was last built."""
    seed = replace(seed, visit=0)
    key = settings.model_dump_json(exclude=JOB_KEYS), digest(settings.files()), seed, tuple(ticket)
    return _ROOMS.get(key, lambda: _furnish_room(settings, seed, ticket))
