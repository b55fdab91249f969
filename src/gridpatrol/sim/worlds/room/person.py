"""A person who walks about the room. They never walk into the robot, and never jump aside."""

import math

import numpy as np

from gridpatrol.geometry.grid import Roadmap
from gridpatrol.geometry.transforms import UP, arc_lengths
from gridpatrol.interfaces.floor_plan import FloorPlan, distance_to_discs_m
from gridpatrol.sim.scene import Model
from gridpatrol.sim.shapes import box, lathe, tubes
from gridpatrol.sim.worlds.cabinet.panel import Panel, plastic
from gridpatrol.sim.worlds.colours import varied

RADIUS_M, FROM_THINGS_M = 0.27, 0.33
SPEEDS_MPS, HEIGHTS_M = (0.8, 1.3), (1.6, 1.9)
KEEP_OFF_M = 0.92  # from the robot's centre, and from the line that it is about to drive along
PATIENCE_S = 2.0  # before they give up and go elsewhere
FROM_START_M, MIN_WALK_M = 3.0, 2.0


def _figure(height_m: float, rng: np.random.Generator) -> Model:
    """Build someone in overalls and a helmet, in mid stride along x."""
    figure, tall = Panel(), np.array([1, 1, height_m / 1.75])
    overalls = plastic(varied([(0.03, 0.06, 0.2), (0.7, 0.2, 0.02), (0.15, 0.15, 0.16)], rng), 5)
    legs_m = [[(0, 0.09 * s, 0.9), (0.15 * s, 0.1 * s, 0.02)] for s in (1, -1)]
    arms_m = [[(0, 0.21 * s, 1.42), (-0.08 * s, 0.21 * s, 0.8)] for s in (1, -1)]
    limbs_m = np.array(legs_m + arms_m) * tall
    figure.add(tubes(limbs_m, np.array([0.075, 0.075, 0.045, 0.045]), 8), overalls)
    figure.add(box(tall * (0, 0, 1.17), tall * (0.23, 0.36, 0.6)), overalls)
    head_m = [(-0.29, 0.05), (-0.23, 0.05), (-0.2, 0.085), (-0.1, 0.095)]
    helmet_m = [(-0.1, 0.13), (-0.09, 0.11), (-0.03, 0.08), (0, 0)]
    figure.add(lathe(height_m * UP, UP, head_m, 12), plastic(varied([(0.45, 0.28, 0.2)], rng, 0.3)))
    figure.add(lathe(height_m * UP, UP, helmet_m, 12), plastic((0.8, 0.6, 0.03)))
    return figure.model()


def _distance_to_line_m(points_m: np.ndarray, line_m: np.ndarray) -> np.ndarray:
    along_m, offsets_m = line_m[1] - line_m[0], points_m - line_m[0]
    shares = (offsets_m @ along_m / (along_m @ along_m + 1e-9)).clip(0, 1)
    return np.linalg.norm(offsets_m - shares[..., None] * along_m, axis=-1)


class Person:
    """Their first walk is from near the robot's goal to where it starts, so that the two meet."""

    def __init__(
        self,
        plan: FloorPlan,
        clutter_m: np.ndarray,
        start_m: np.ndarray,
        goal_m: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        grid, clearances_m = plan.clearances
        clearances_m = np.minimum(clearances_m, distance_to_discs_m(grid.centres_m(), clutter_m))
        self._roadmap = roadmap = Roadmap(grid, clearances_m > FROM_THINGS_M)
        self._costs = 1 + 4 * (0.7 - clearances_m[roadmap.cells]).clip(0)
        self._rng, self._speed_mps, self._waited_s = rng, rng.uniform(*SPEEDS_MPS), 0.0
        self.model = _figure(rng.uniform(*HEIGHTS_M), rng)
        paths = roadmap.paths_to([roadmap.nearest(start_m)], self._costs)
        gaps_m = np.linalg.norm(roadmap.places_m - start_m, axis=1) * np.isfinite(paths.costs)
        far = np.flatnonzero(gaps_m >= min(FROM_START_M, gaps_m.max()))
        first = far[np.linalg.norm(roadmap.places_m[far] - goal_m, axis=1).argmin()]
        self._path_m = paths.from_node(first)
        self.pose = np.append(self._path_m[0], 0.0)

    def _choose_walk(self, robot_m: np.ndarray) -> None:
        """Set off for any place that can be reached without brushing the robot."""
        roadmap, here = self._roadmap, self._roadmap.nearest(self.pose)
        gaps_m = _distance_to_line_m(roadmap.places_m, robot_m)
        is_barred = gaps_m < min(KEEP_OFF_M + 0.03, gaps_m[here])
        costs = np.where(is_barred, np.inf, self._costs + 4 * (1.5 - gaps_m).clip(0))
        paths = roadmap.paths_to([here], costs)
        walks_m = np.linalg.norm(roadmap.places_m - self.pose[:2], axis=1) * np.isfinite(
            paths.costs
        )
        goals = np.flatnonzero(
            np.isfinite(paths.costs) & (walks_m >= min(MIN_WALK_M, walks_m.max()))
        )
        self._path_m, self._waited_s = paths.from_node(self._rng.choice(goals))[::-1], 0.0

    def walk(self, time_s: float, robot_m: np.ndarray) -> None:
        """Walk on, or wait. `robot_m` is where the robot is, and where it is about to be."""
        if len(self._path_m) < 2 or self._waited_s >= PATIENCE_S:
            self._choose_walk(robot_m)
        along_m = arc_lengths(self._path_m)
        step = int(np.abs(along_m - self._speed_mps * time_s).argmin())
        now_m, next_m = _distance_to_line_m(self._path_m[[0, step]], robot_m)
        if not step or next_m < min(KEEP_OFF_M, now_m):
            self._waited_s += time_s
            return
        east, north = self._path_m[min(2 * step, len(along_m) - 1)] - self._path_m[0]
        self._path_m = self._path_m[step:]
        self.pose = np.append(self._path_m[0], math.atan2(north, east))
