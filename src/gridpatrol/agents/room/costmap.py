"""What the depth camera has seen that is not on the floor plan."""

import cv2
import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.planar import se2_apply, se2_between
from gridpatrol.interfaces.floor_plan import FloorPlan

COLUMNS = 80  # of the picture, which is thinned to about so many
MAX_RANGE_M = 3.6
HEIGHTS_M = 0.2, 2.1  # of what the robot could touch
# A reading is the plan's if it is this near to it: at no range, and times the range squared.
ON_PLAN_M, ON_PLAN_PER_M = 0.2, 0.015
SEEN_THROUGH_M = 0.3
# Where something this tall has gone, so has all within its reach: a person's arms and legs.
TALL_M, REACH_M = 1.4, 0.4


class Costmap:
    """Keeps one point in each cell that holds an obstacle, until the camera sees through it.

    The camera is high and level, so a low thing leaves the picture long before the base gets there.
    """

    def __init__(self, plan: FloorPlan, view: Camera) -> None:
        self._plan, self._view, (self.grid, self._planned_m) = plan, view, plan.clearances
        self._stride = max(view.lens.width_px // COLUMNS, 1)
        pixels = np.indices((view.lens.width_px, view.lens.height_px)).T
        self._rays = view.rays(pixels[:: self._stride, :: self._stride])
        self.points_m = np.zeros((0, 3))  # on the floor plan
        self.clearances_m = self._planned_m  # of each cell, from the plan's solids and the points

    def _still_there(self, pose: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
        local_m = se2_apply(se2_between(pose, np.zeros(3)), self.points_m)
        pixels, depths_m = self._view.project(local_m)
        cells = np.rint(pixels[:, ::-1] / self._stride)
        is_in_view = (depths_m > 0) & ((cells >= 0) & (cells < depth_m.shape)).all(axis=1)
        nearest_m = cv2.erode(depth_m, np.ones((3, 3), np.uint8))  # 0 beside a hole
        behind_m = nearest_m[*cells[is_in_view].astype(int).T] - depths_m[is_in_view]
        is_gone = is_in_view.copy()
        is_gone[is_in_view] = behind_m > SEEN_THROUGH_M
        is_low = self.points_m[:, 2] < TALL_M
        tall_m = self.points_m[is_gone & ~is_low, :2]
        is_beside = np.linalg.norm(self.points_m[:, None, :2] - tall_m, axis=2) < REACH_M
        return self.points_m[~(is_gone | (is_low & is_beside.any(axis=1)))]

    def _unexplained(self, pose: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
        is_near = (depth_m > 0) & (depth_m < MAX_RANGE_M)
        ranges_m = depth_m[is_near]
        points_m = se2_apply(pose, self._view.position_m + self._rays[is_near] * ranges_m[:, None])
        is_new = self._planned_m[self.grid.cells(points_m)] > ON_PLAN_M + ON_PLAN_PER_M * ranges_m**2
        return points_m[is_new & (points_m[:, 2] > HEIGHTS_M[0]) & (points_m[:, 2] < HEIGHTS_M[1])]

    def see(self, pose: np.ndarray, depth_m: np.ndarray) -> None:
        """Take in a depth picture from a pose on the floor plan."""
        thin_m = cv2.medianBlur(np.ascontiguousarray(depth_m[:: self._stride, :: self._stride]), 3)
        points_m = self._unexplained(pose, thin_m)
        if len(self.points_m):
            points_m = np.vstack([points_m, self._still_there(pose, thin_m)])
        # The point nearest to the camera's height stays in view the longest.
        points_m = points_m[np.argsort(np.abs(points_m[:, 2] - self._view.position_m[2]))]
        cells = np.ravel_multi_index(self.grid.cells(points_m), self.grid.shape)
        self.keep(points_m[np.unique(cells, return_index=True)[1]])

    def keep(self, points_m: np.ndarray) -> None:
        """Replace the points that it holds."""
        self.points_m, self.clearances_m = points_m, self._planned_m
        if len(points_m):
            is_held = np.zeros(self.grid.shape, bool)
            is_held[self.grid.cells(points_m)] = True
            self.clearances_m = np.minimum(self._planned_m, self.grid.distances_m(is_held))

    def room_m(self, points_m: np.ndarray) -> np.ndarray:
        """Return each point's distance from the nearest thing, planned or seen."""
        gaps_m = np.linalg.norm(points_m[:, None, :2] - self.points_m[:, :2], axis=2)
        return np.minimum(self._plan.room_m(points_m), gaps_m.min(axis=1, initial=np.inf))
