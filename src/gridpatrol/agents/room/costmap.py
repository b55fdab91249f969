"""What the depth camera has seen that is not on the floor plan."""

import math

import cv2
import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.planar import se2_apply, se2_between
from gridpatrol.interfaces.floor_plan import FloorPlan, costs_per_m

COLUMNS = 80  # of the picture, which is thinned to about so many
MAX_RANGE_M = 3.6
HEIGHTS_M = 0.2, 2.1  # of what the robot could touch
# A reading is the plan's if it is this near to it: at no range, and times the range squared.
ON_PLAN_M, ON_PLAN_PER_M = 0.2, 0.015
SEEN_THROUGH_M = 0.3
# Where something this tall has gone, so has all within its reach: a person's arms and legs.
TALL_M, REACH_M = 1.4, 0.4
MIN_GONE_POINTS, MOVER_M, MOVER_S = 3, 0.9, 4.0  # to call it a mover; how far round; for how long
GLIMPSE_FRAMES = 5  # what was seen in fewer may have been a passing leg
SETTLED_S = 4.0  # a tall thing may be someone who pauses, until it has stood in one place so long
PROBE_M = 6.0  # the floor this far off is within the camera's range, when a far wall is not
MOVER_COST, MOVER_BERTH_M = 8.0, 1.0
STANDING_M = 1.0  # round where the base starts, which it cannot see and takes to be free
GLANCE_M = 1.3  # ahead of the camera; what is hidden even from so near is left to the costmap
_UNDERFOOT_M = np.array([(0.6, 0.4), (-0.4, 0.4), (-0.4, -0.4), (0.6, -0.4)])
MIN_OPEN_M = 0.2  # from the plan's solids, for something to stand there


class Costmap:
    """Keeps one point in each cell that holds an obstacle, until the camera sees through it.

    The camera is high and level, so a low thing leaves the picture long before the base gets there.
    """

    def __init__(self, plan: FloorPlan, view: Camera, pose: np.ndarray) -> None:
        self._plan, self._view, (self.grid, self._planned_m) = plan, view, plan.clearances
        self._stride = max(view.lens.width_px // COLUMNS, 1)
        pixels = np.indices((view.lens.width_px, view.lens.height_px)).T
        self._rays = view.rays(pixels[:: self._stride, :: self._stride])
        self.points_m = np.zeros((0, 3))  # on the floor plan
        self._centres_m, self._sightings = (
            self.grid.centres_m(),
            np.zeros(self.grid.shape, np.int16),
        )
        self._first_seen_s, self._stood_s = np.zeros((2, *self.grid.shape))
        floor_px = view.project(np.array([[view.position_m[0] + PROBE_M, 0, 0]]))[0]
        self._probe_row = min(round(floor_px[0, 1] / self._stride), len(self._rays) - 1)
        self._mover_m, self._mover_until_s, self._time_s = np.zeros(2), -math.inf, 0.0
        self.start_at(pose)

    def start_at(self, pose: np.ndarray) -> None:
        """Forget which floor has been looked at."""
        ranges_m = np.linalg.norm(self._centres_m - pose[:2], axis=2)
        self._is_unseen = (ranges_m > STANDING_M) & (self._planned_m > MIN_OPEN_M)

    def unseen_near(self, path_m: np.ndarray, radius_m: float) -> np.ndarray:
        """List the places beside a path that the camera has never covered."""
        corners_m = np.array([path_m.min(axis=0) - radius_m, path_m.max(axis=0) + radius_m])
        box = tuple(slice(first, last + 1) for first, last in self.grid.cells(corners_m))
        places_m = self._centres_m[box][self._is_unseen[box]]
        gaps_m = np.linalg.norm(places_m[:, None] - path_m[::2], axis=2)
        return places_m[gaps_m.min(axis=1) < radius_m]

    def _still_there(self, pose: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
        local_m = se2_apply(se2_between(pose, np.zeros(3)), self.points_m)
        pixels, depths_m = self._view.project(local_m)
        cells = np.rint(pixels[:, ::-1] / self._stride).clip(-1, depth_m.shape).astype(int)
        is_level, is_ahead = ((cells >= 0) & (cells < depth_m.shape) & (depths_m[:, None] > 0)).T
        is_in_view, is_low = is_level & is_ahead, self.points_m[:, 2] < TALL_M
        nearest_m = cv2.erode(depth_m, np.ones((3, 3), np.uint8))  # 0 beside a hole
        rows, columns = cells[is_in_view].T
        # Down a long aisle nothing reads behind a tall thing's top, but it stands on the floor.
        is_probed = (depth_m[rows, columns] == 0) & ~is_low[is_in_view]
        behind_m = nearest_m[np.where(is_probed, self._probe_row, rows), columns]
        is_gone = is_in_view.copy()
        is_gone[is_in_view] = behind_m > depths_m[is_in_view] + SEEN_THROUGH_M
        tall_m = self.points_m[is_gone & ~is_low, :2]
        if len(tall_m) >= MIN_GONE_POINTS:
            self._mover_m, self._mover_until_s = tall_m.mean(axis=0), self._time_s + MOVER_S
        is_beside = np.linalg.norm(self.points_m[:, None, :2] - tall_m, axis=2) < REACH_M
        is_gone |= (is_low | (is_ahead & ~is_level)) & is_beside.any(axis=1)
        self._sightings[self.grid.cells(self.points_m[is_gone])] = 0
        return self.points_m[~is_gone]

    def forget_glimpses(self, place_m: np.ndarray) -> None:
        """Drop what was barely seen close by, such as a passing leg that is now under the view."""
        sightings = cv2.dilate(self._sightings, np.ones((5, 5), np.uint8))
        is_near = np.linalg.norm(self.points_m[:, :2] - place_m, axis=1) < STANDING_M
        is_faint = sightings[self.grid.cells(self.points_m)] < GLIMPSE_FRAMES
        self.points_m = self.points_m[~(is_near & is_faint)]

    def _unexplained(self, pose: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
        is_near = (depth_m > 0) & (depth_m < MAX_RANGE_M)
        ranges_m = depth_m[is_near]
        points_m = se2_apply(pose, self._view.position_m + self._rays[is_near] * ranges_m[:, None])
        is_new = (
            self._planned_m[self.grid.cells(points_m)] > ON_PLAN_M + ON_PLAN_PER_M * ranges_m**2
        )
        return points_m[is_new & (points_m[:, 2] > HEIGHTS_M[0]) & (points_m[:, 2] < HEIGHTS_M[1])]

    def _count_sightings(self, points_m: np.ndarray) -> None:
        cells = self.grid.cells(points_m)
        since_s = np.where(self._sightings[cells] > 0, self._first_seen_s[cells], self._time_s)
        self._first_seen_s[cells], self._stood_s[cells] = since_s, self._time_s - since_s
        self._sightings[cells] += 1

    def see(self, pose: np.ndarray, depth_m: np.ndarray, time_s: float) -> None:
        """Take in a depth picture from a pose on the floor plan."""
        thin_m = cv2.medianBlur(np.ascontiguousarray(depth_m[:: self._stride, :: self._stride]), 3)
        level_m, self._time_s = thin_m[len(thin_m) // 2], time_s
        reaches_m = np.where(level_m > 0, level_m, MAX_RANGE_M).clip(GLANCE_M, MAX_RANGE_M)
        fan_m = np.vstack([(0, 0), self._rays[len(thin_m) // 2, :, :2] * reaches_m[:, None]])
        self._is_unseen &= ~self.grid.inside([se2_apply(pose, self._view.position_m[:2] + fan_m)])
        self._is_unseen &= ~self.grid.inside([se2_apply(pose, _UNDERFOOT_M)])
        points_m = self._unexplained(pose, thin_m)
        self._count_sightings(points_m)
        if len(self.points_m):
            points_m = np.vstack([points_m, self._still_there(pose, thin_m)])
        # The point nearest to the camera's height stays in view the longest.
        points_m = points_m[np.argsort(np.abs(points_m[:, 2] - self._view.position_m[2]))]
        cells = np.ravel_multi_index(self.grid.cells(points_m), self.grid.shape)
        self.points_m = points_m[np.unique(cells, return_index=True)[1]]

    def _distances_m(self, points_m: np.ndarray) -> np.ndarray:
        is_held = np.zeros(self.grid.shape, bool)
        is_held[self.grid.cells(points_m)] = True
        return self.grid.distances_m(is_held)

    def _may_walk(self) -> np.ndarray:
        """Say of each point whether it belongs to a tall thing that has not yet stood for long."""
        tall_m = self.points_m[self.points_m[:, 2] > TALL_M]
        is_settled = self._stood_s[self.grid.cells(tall_m)] >= SETTLED_S
        cells = self.grid.cells(self.points_m)
        return (self._distances_m(tall_m)[cells] < REACH_M) & (
            self._distances_m(tall_m[is_settled])[cells] > 2 * REACH_M
        )

    def nearest_doubt_m(self, place_m: np.ndarray) -> np.ndarray | None:
        """Give the nearest point, if it may be of someone who has walked on since."""
        if not len(self.points_m):
            return None
        nearest = np.linalg.norm(self.points_m[:, :2] - place_m, axis=1).argmin()
        return self.points_m[nearest] if self._may_walk()[nearest] else None

    def costs_per_m(self) -> np.ndarray:
        """Price each cell. What has just moved is given room, but is not worth a long way round."""
        is_mover = np.linalg.norm(self.points_m[:, :2] - self._mover_m, axis=1) < MOVER_M
        is_mover = (is_mover & (self._time_s < self._mover_until_s)) | self._may_walk()
        fixed_m = np.minimum(self._planned_m, self._distances_m(self.points_m[~is_mover]))
        crowding = (MOVER_BERTH_M - self._distances_m(self.points_m[is_mover])).clip(0)
        return costs_per_m(fixed_m) + MOVER_COST * crowding

    def room_m(self, points_m: np.ndarray) -> np.ndarray:
        """Return each point's distance from the nearest thing, planned or seen."""
        gaps_m = np.linalg.norm(points_m[:, None, :2] - self.points_m[:, :2], axis=2)
        return np.minimum(self._plan.room_m(points_m), gaps_m.min(axis=1, initial=np.inf))
