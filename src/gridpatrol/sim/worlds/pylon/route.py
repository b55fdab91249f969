"""Where a line's towers stand, and how tall each must be to keep its wires off the land."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.transforms import direction, pose_of, transform_points, unit, yaw_matrix
from gridpatrol.sim.worlds.pylon.design import LineDesign, TowerDesign, draw_line_design
from gridpatrol.sim.worlds.pylon.line_settings import ONE_CIRCUIT_SHAPES, LineSettings
from gridpatrol.sim.worlds.pylon.mesh_site import design_around
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower
from gridpatrol.sim.worlds.pylon.shapes.barrel import barrel
from gridpatrol.sim.worlds.pylon.shapes.cat_head import cat_head
from gridpatrol.sim.worlds.pylon.shapes.danube import danube
from gridpatrol.sim.worlds.pylon.shapes.horizontal import horizontal
from gridpatrol.sim.worlds.pylon.shapes.monopole import monopole
from gridpatrol.sim.worlds.pylon.shapes.parts import Framework
from gridpatrol.sim.worlds.pylon.shapes.portal import portal
from gridpatrol.sim.worlds.pylon.tower import Heights, lifted

SHAPES = {
    "barrel": barrel,
    "danube": danube,
    "horizontal": horizontal,
    "cat-head": cat_head,
    "portal": portal,
    "monopole": monopole,
}
MIN_SAG_M = 0.8
UNDER_STRING_M = 0.8  # from a string's end down to its bundle's lowest wire, at most
MAX_LIFT_SHARE = 0.3  # of a tower's height; beyond it a shorter span is tried
SPAN_SHARES = 1.0, 0.87, 0.75, 0.63, 0.52, 0.42, 0.33
TENSION_SHARE = 0.35  # of the towers after the first
FIRST_TURN_DEG, TURN_DEG = 16.0, (8.0, 40.0)  # at a tension tower
_SAMPLES = np.linspace(0, 1, 81)[1:]


@dataclass(frozen=True)
class Station:
    """Where one tower stands. The line turns only at tension towers."""

    xy_m: np.ndarray
    is_tension: bool = False
    is_detailed: bool = True  # or else it only holds up the far end of a span
    lift_m: float = 0.0  # its body extension


@dataclass(frozen=True)
class Tower:
    foot_m: np.ndarray  # the ground at its centre
    yaw_rad: float  # of its arms; the line runs a quarter turn anticlockwise from it
    design: TowerDesign
    is_detailed: bool

    @property
    def pose(self) -> np.ndarray:
        return pose_of(yaw_matrix(self.yaw_rad), self.foot_m)

    def tip_m(self, phase: int) -> np.ndarray:
        """Give where a phase hangs, in the world's axes."""
        return transform_points(self.design.phases[phase].tip_m, self.pose)


def level_ground(points_m: np.ndarray) -> np.ndarray:
    return np.zeros(points_m.shape[:-1])


def line_design(settings: LineSettings, seed: Seed) -> LineDesign:
    line = draw_line_design(settings.voltage_kv, seed.stream("line"))
    # With the fewest discs, a middle phase would fill a picture only from inside the clearance.
    is_hemmed_in = settings.shape in ONE_CIRCUIT_SHAPES and line.voltage_kv == 110
    return replace(line, discs=line.discs + is_hemmed_in)


def tower_design(settings: LineSettings, seed: Seed, is_tension: bool) -> TowerDesign:
    """The towers of one line are of one family: they share their proportions."""
    if isinstance(settings.tower, MeshTower):
        return design_around(settings.tower, is_tension)
    frame = Framework(line_design(settings, seed), is_tension)
    SHAPES[settings.shape](frame, settings.circuits, seed.stream("tower"))
    return frame.design()


@dataclass(frozen=True)
class _Spotter:
    """Chooses spans and body extensions from the land's profile, as a line's designer does."""

    line: LineDesign
    ground_m: Heights
    spare_m: float  # the lowest wire's height at a tower, less the ground clearance
    reach_m: float
    max_lift_m: float

    def shortfalls_m(self, start: Station, end: Station) -> np.ndarray:
        """Give how much too low the lowest wire hangs, at each sample of a span."""
        chord_m = end.xy_m - start.xy_m
        length_m = math.hypot(*chord_m)
        aside_m = np.outer(np.linspace(-1, 1, 5), chord_m[::-1] * (1, -1)) * self.reach_m / length_m
        under_m = self.ground_m(start.xy_m + _SAMPLES[:, None, None] * chord_m + aside_m)
        near_m, far_m = (float(self.ground_m(at.xy_m)) + at.lift_m for at in (start, end))
        sags_m = 4 * self.line.sag_m(length_m) * _SAMPLES * (1 - _SAMPLES)
        return under_m.max(axis=1) - (near_m + _SAMPLES * (far_m - near_m) - sags_m + self.spare_m)

    def following(self, start: Station, yaw_rad: float, span_m: float) -> Station:
        """Take the longest span that a body extension can make lawful, or else the best."""
        tried = []
        for share in SPAN_SHARES:
            end = Station(start.xy_m + share * span_m * direction(yaw_rad)[:2])
            lift_m = max((self.shortfalls_m(start, end) / _SAMPLES).max(), 0.0)
            tried.append((lift_m, share, replace(end, lift_m=min(lift_m, self.max_lift_m))))
            if lift_m <= self.max_lift_m:
                return tried[-1][2]
        return min(tried)[2]


def plan_route(
    settings: LineSettings, seed: Seed, line_yaw_rad: float, ground_m: Heights
) -> tuple[Station, ...]:
    """Give the inspected towers, the first at the origin, with a neighbour before and after."""
    line, design, rng = (
        line_design(settings, seed),
        tower_design(settings, seed, False),
        seed.stream("route"),
    )
    lowest_m = design.arm_tips_m[:, 2].min(initial=design.height_m) - line.drop_m - UNDER_STRING_M
    spare_m = max(lowest_m - line.voltage.ground_clearance_m, MIN_SAG_M)  # a low mesh has no more
    span_m = min(line.span_m, 0.999 * math.sqrt(8 * line.catenary_m * spare_m))
    spotter = _Spotter(line, ground_m, spare_m, design.reach_m, MAX_LIFT_SHARE * design.height_m)

    turn_rad = math.radians(rng.uniform(-1, 1) * FIRST_TURN_DEG) * settings.is_tension
    first, yaw_rad = Station(np.zeros(2), settings.is_tension), line_yaw_rad + turn_rad / 2
    behind = spotter.following(first, yaw_rad - turn_rad + math.pi, span_m * rng.uniform(0.85, 1))
    route = [replace(behind, is_detailed=False), first]
    for number in range(1, settings.inspected_towers + 1):
        station = spotter.following(route[-1], yaw_rad, span_m * rng.uniform(0.85, 1))
        is_detailed = number < settings.inspected_towers
        is_tension = rng.random() < TENSION_SHARE and is_detailed
        turn_rad = math.radians(rng.uniform(*TURN_DEG))
        yaw_rad += is_tension * math.copysign(turn_rad, line_yaw_rad - yaw_rad + rng.normal(0, 0.3))
        route.append(replace(station, is_tension=is_tension, is_detailed=is_detailed))
    if isinstance(settings.tower, MeshTower):
        return tuple(route)
    for number in range(len(route) - 1):  # what no span could mend, taller towers at both ends do
        pair = route[number : number + 2]
        short_m = max(spotter.shortfalls_m(*pair).max(), 0.0)
        route[number : number + 2] = (replace(at, lift_m=at.lift_m + short_m) for at in pair)
    return tuple(route)


def stand_towers(
    settings: LineSettings, seed: Seed, route: Sequence[Station], ground_m: Heights
) -> list[Tower]:
    """Turn each tower's arms to halve the angle between its spans."""
    ways = unit(np.diff([station.xy_m for station in route], axis=0))
    ways, towers = np.vstack([ways[:1], ways]) + np.vstack([ways, ways[-1:]]), []
    design_for = cache(partial(tower_design, settings, seed))
    for station, (east, north) in zip(route, ways, strict=True):
        foot_m = np.append(station.xy_m, ground_m(station.xy_m))
        design = lifted(design_for(station.is_tension), station.lift_m)
        towers.append(Tower(foot_m, math.atan2(-east, north), design, station.is_detailed))
    return towers
