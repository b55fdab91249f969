"""A room's floor plan, drawn or read from a file, and where a robot can go on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from gridpatrol.compute.latest import Latest
from gridpatrol.errors import InputError
from gridpatrol.geometry.grid import Roadmap
from gridpatrol.geometry.planar import se2_apply, se2_compose
from gridpatrol.interfaces.floor_plan import (
    DRIVABLE_M,
    STAND_OFF_M,
    FloorPlan,
    TwoRowPlan,
    costs_per_m,
    footprints_m,
)
from gridpatrol.sim.worlds.cabinet.cabinet import DEPTH_M, DOOR_M
from gridpatrol.sim.worlds.room.outline import rings_of_lines, rings_of_map
from gridpatrol.sim.worlds.room.room_file import RoomFile
from gridpatrol.sim.worlds.room.ros_map import read_ros_map
from gridpatrol.storage.files import digest

MAX_SPAN_M, MAX_WALLS = 60.0, 3000  # from one cabinet to another; straight pieces
MAX_OVERLAP_M2 = 0.08
STANDS_M = np.linspace(STAND_OFF_M, 1.25, 5)  # how far from a door the base may turn to face it
ASIDE_M = 0.15  # it needs that room to either side too, since the controls are off centre
MAX_DOCK_GAP_M = 1.0  # from where the base can drive


@dataclass(frozen=True, eq=False)
class Layout:
    plan: FloorPlan
    names: tuple[str, ...]  # in the order of the plan's cabinets
    dock_m: tuple[float, float] | None = None

    @cached_property
    def _access(self) -> tuple[np.ndarray, list[int]]:
        grid, clearances_m = self.plan.clearances
        pieces = cv2.connectedComponents((clearances_m > DRIVABLE_M).view(np.uint8))[1]
        stands_m = np.array([[(-out_m, ASIDE_M), (-out_m, -ASIDE_M)] for out_m in STANDS_M])
        cells = grid.cells(se2_apply(self.plan.fronts[:, None, None], stands_m))
        is_open = self.plan.room_m(self.plan.before_doors_m(STAND_OFF_M / 2)) > STAND_OFF_M / 3
        served = pieces[cells].min(axis=2).max(axis=1) * is_open
        main = np.bincount(served[served > 0]).argmax() if served.any() else -1
        return pieces == main, np.flatnonzero(served == main).tolist()

    @property
    def is_drivable(self) -> np.ndarray:
        """Of the cells of the plan's `clearances`, the connected ones that serve most cabinets."""
        return self._access[0]

    @property
    def reachable(self) -> list[int]:
        """The cabinets that the base can get to and face."""
        return self._access[1]

    @cached_property
    def roadmap(self) -> Roadmap:
        return Roadmap(self.plan.clearances[0], self.is_drivable)

    @cached_property
    def clearances_m(self) -> np.ndarray:
        """The clearance at each node of the roadmap."""
        return self.plan.clearances[1][self.roadmap.cells]

    def stand(self, cabinet: int) -> int:
        """Give the node of the roadmap from which a cabinet is faced."""
        places_m = se2_apply(self.plan.fronts[cabinet], np.outer(STANDS_M, (-1, 0)))
        return self.roadmap.nearest(places_m[self.plan.room_m(places_m).argmax()])

    def route_m(self, start: int, goal: int) -> np.ndarray:
        """Give the places on the best way from one node of the roadmap to another."""
        return self.roadmap.paths_to([goal], costs_per_m(self.clearances_m)).from_node(start)


def draw_layout(count: int | None, width_m: float, rng: np.random.Generator) -> Layout:
    """Draw two facing rows. Obstacles stand against the long walls, and leave 1.6 m to pass."""
    drawn = int(rng.integers(6, 13))
    rear_m, end_m = rng.uniform((2.0, 2.0), (2.3, 2.5)).tolist()
    cabinet_m = float(width_m), DEPTH_M + DOOR_M
    plan = TwoRowPlan.of(count or drawn, cabinet_m, rng.uniform(2.4, 2.7), rear_m, end_m)
    radii_m = rng.uniform(0.16, 0.23, rng.integers(2, 5))
    places_m = [
        (rng.uniform(-1, 1) * plan.row_half_m, rng.choice([1, -1]) * (plan.half_m[1] - 0.73 * r), r)
        for r in radii_m
    ]
    plan = replace(plan, obstacles_m=tuple((float(x), float(y), float(r)) for x, y, r in places_m))
    return Layout(plan, tuple(f"AH{n + 1:02d}" for n in rng.permutation(len(plan.cabinets))))


def _place_cabinets(room: RoomFile, widths_m: Sequence[float]) -> np.ndarray:
    placed = []
    for row, width_m in zip(room.cabinets, widths_m, strict=True):
        middle = np.array([*row.position_m, math.radians(row.facing_deg + 180)])
        for place in range(count := len(row.all_names)):
            front = se2_compose(middle, np.array([0, ((count - 1) / 2 - place) * width_m, 0]))
            placed.append([*front, width_m, row.depth_m])
    return np.array(placed)


def _check_cabinets(room: RoomFile, cabinets: np.ndarray) -> None:
    if (span_m := np.ptp(cabinets[:, :2], axis=0).max()) > MAX_SPAN_M:
        raise InputError(
            f"{room.source}: its cabinets stand {span_m:.0f} m apart, and the limit is "
            f"{MAX_SPAN_M:g}. Places are in metres."
        )
    outlines_m = footprints_m(cabinets).astype(np.float32)
    for first, second in zip(*np.triu_indices(len(cabinets), 1), strict=True):
        if cv2.intersectConvexConvex(outlines_m[first], outlines_m[second])[0] > MAX_OVERLAP_M2:
            raise InputError(
                f'{room.source}: the cabinets "{room.names[first]}" and "{room.names[second]}" '
                f"overlap. The first is {cabinets[first, 3]:g} m wide and "
                f'{cabinets[first, 4]:g} m deep, and "position_m" is the middle of its doors.'
            )


def _check_access(room: RoomFile, layout: Layout) -> None:
    plan = layout.plan
    for name, room_m in zip(room.names, plan.room_m(plan.before_doors_m(0.2)), strict=True):
        if room_m < 0.05:
            raise InputError(
                f'{room.source}: the doors of "{name}" face a wall, or not the floor that the '
                'others do. "facing_deg" is the way that they face, anticlockwise from x.'
            )
    if not layout.reachable:
        raise InputError(
            f"{room.source}: the base can reach no cabinet. It needs 1.6 m of free floor before "
            "the doors, and 0.8 m to each side of their middle."
        )
    if room.dock_m:
        nearest_m = layout.roadmap.places_m[layout.roadmap.nearest(np.array(room.dock_m))]
        if (gap_m := math.dist(nearest_m, room.dock_m)) > MAX_DOCK_GAP_M:
            raise InputError(
                f'{room.source}: "dock_m" is {gap_m:.1f} m from any place from which the base can '
                "drive to the cabinets."
            )


def _read_layout(room: RoomFile, widths_m: Sequence[float]) -> Layout:
    _check_cabinets(room, cabinets := _place_cabinets(room, widths_m))
    if room.map:
        rings_m = rings_of_map(read_ros_map(room.map), cabinets)
    else:
        rings_m = rings_of_lines(list(map(np.array, room.walls)), cabinets)
    if not rings_m:
        hint = (
            'the map\'s frame, as RViz shows them. Is its "negate" right?'
            if room.map
            else "metres."
        )
        raise InputError(f"{room.source}: no cabinet faces any free floor. Places are in {hint}")
    if (count := sum(map(len, rings_m))) > MAX_WALLS:
        raise InputError(
            f"{room.source}: its walls have {count:,} straight pieces, and the limit is "
            f"{MAX_WALLS:,}. Erase some of the clutter."
        )
    plan = FloorPlan(
        tuple(tuple(map(tuple, ring_m.round(4).tolist())) for ring_m in rings_m),
        tuple(map(tuple, cabinets.tolist())),
        tuple((*obstacle.position_m, obstacle.radius_m) for obstacle in room.obstacles),
    )
    _check_access(room, layout := Layout(plan, room.names, room.dock_m))
    return layout


_LAYOUTS = Latest[Layout]()


def read_layout(room: RoomFile, widths_m: Sequence[float]) -> Layout:
    """Lay out a user's room, given the width of each row's cabinets. Refuse a bad one."""
    key = room.model_dump_json(), digest(room.files()), tuple(widths_m)
    return _LAYOUTS.get(key, lambda: _read_layout(room, widths_m))
