"""One job in a room: which cabinet is ordered, where the robot starts, and what is in its way."""

import math
from dataclasses import dataclass

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.planar import se2_apply
from gridpatrol.interfaces.door import TO_REMOTE
from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.sim.lighting import make_lighting
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.worlds.cabinet.assembly import Cabinet
from gridpatrol.sim.worlds.cabinet.world import KnobWorld, spot_on
from gridpatrol.sim.worlds.room.clutter import Clutter, draw_clutter
from gridpatrol.sim.worlds.room.furnishing import LAMPS_OUT_M, STRIP_HEIGHT_M
from gridpatrol.sim.worlds.room.placing import Ticket, orderable_kinds
from gridpatrol.sim.worlds.room.room import Room, furnished_room
from gridpatrol.sim.worlds.room.settings import RoomWorldSettings

START_ROOM_M = 0.7  # enough to turn on the spot
LAMPS_ALONG_M = -1.3, 0.3, 1.9  # from the knob


@dataclass(frozen=True)
class RoomWorld:
    """The truth."""

    room: Room
    target: int
    start: np.ndarray
    clutter: Clutter

    @property
    def plan(self) -> FloorPlan:
        return self.room.plan

    @property
    def names(self) -> tuple[str, ...]:
        """The cabinets' names, in the plan's order."""
        return self.room.names

    @property
    def cabinet(self) -> Cabinet:
        """The kind of the one that is ordered."""
        return self.room.cabinets[self.target]

    def scene(self, but_parts_of: int | None = None) -> Scene:
        return Scene((*self.room.scene(but_parts_of).entities, *self.clutter.entities))

    def at_cabinet(self, cabinet: int, settings: RoomWorldSettings, seed: Seed) -> KnobWorld:
        """Seen from so near, the strip of lamps overhead is three separate ones, with shadows."""
        kind, door = self.room.cabinets[cabinet], self.room.door(cabinet)
        spot = spot_on(door, kind.work_m)
        lamps_m = [(-LAMPS_OUT_M, -kind.work_m[0] - m, STRIP_HEIGHT_M) for m in LAMPS_ALONG_M]
        ceiling_m = se2_apply(self.plan.fronts[cabinet], np.array(lamps_m))
        lighting = make_lighting(settings, ceiling_m, spot, seed.stream("job light"))
        return KnobWorld(self.scene(cabinet), kind, lighting, door)


def build_room(
    settings: RoomWorldSettings, seed: Seed, ticket: Ticket = TO_REMOTE, operates: bool = False
) -> RoomWorld:
    """Each visit to a seed has the same room, and another job in it.

    If the robot `operates`, only a cabinet that suits the ticket is ordered.
    """
    suited = orderable_kinds(settings, ticket if operates else ())
    room, rng = furnished_room(settings, seed, ticket), seed.stream("work order")
    layout, choices = room.layout, list(suited if settings.room else room.names)
    drawn = choices[rng.integers(len(choices))]
    target = layout.names.index(settings.cabinet or drawn)
    is_roomy = layout.clearances_m >= min(START_ROOM_M, layout.clearances_m.max())
    node = int(rng.choice(np.flatnonzero(is_roomy)))
    place_m = layout.roadmap.places_m[node] + rng.uniform(-0.02, 0.02, 2)
    start = np.append(place_m, rng.uniform(-math.pi, math.pi))
    ends = node, layout.stand(target)
    clutter = draw_clutter(layout, settings.unlisted_obstacles, *ends, seed.stream("clutter"))
    return RoomWorld(room, target, start, clutter)
