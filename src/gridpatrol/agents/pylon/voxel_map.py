"""The one map of occupied, free and unseen space.

Steel and wires are what is left when every silhouette has been carved: their visual hull. Trees,
roofs and the ground come as points from parallax. What is known to be there without being seen,
such as the wire that must leave a string, is drawn in.
"""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.agents.pylon import carving
from gridpatrol.agents.pylon.carving import (
    CELL_PX,
    DRAWN,
    LOOK,
    MAX_HIT_PX,
    NEAR_DRAWN,
    OCCUPIED,
    STEEL,
    VOXEL_M,
    WIRE,
)
from gridpatrol.agents.pylon.tuning import USUAL_FOV_DEG
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import unit
from gridpatrol.interfaces.classes import Outdoor

CARVING_ROWS = 128  # masks are shrunk to about this height
SEEN = 44  # the evidence of looks, after which a solid there would have been placed
NEW_PLACE_M, NEW_AIM_RAD = 0.7, 0.3  # after which a frame is a fresh witness
BLURRED_RAD = 0.45  # of turning between frames, at which thin things and tracks are lost
NEAR_SHARE = 0.62  # of the range of sight, to which every second frame is carved
SOLID_VOTES = 2
# A solid's point votes for this box round it. It reaches down, since solids stand on the ground.
SOLID_BOX_M = (-1.35, -1.35, -4.0), (1.35, 1.35, 1.35)
DEPTH_CELLS = 12, 10  # across and down the picture, in which solids hide what lies behind


def _distances_px(is_marked: np.ndarray) -> np.ndarray:
    return np.array([cv2.distanceTransform((~m).view(np.uint8), cv2.DIST_L2, 3) for m in is_marked])


def _surprises(gaps_px: np.ndarray) -> np.ndarray:
    """Weigh a hit, for each tolerance, by how seldom an empty voxel would get one."""
    widths_px = np.minimum(gaps_px[:, ::4, ::4], MAX_HIT_PX + 1).astype(int)
    counts = np.array([np.bincount(w.ravel(), minlength=MAX_HIT_PX + 2) for w in widths_px])
    return np.clip(-0.7 * np.log((counts.cumsum(axis=1) + 1) / widths_px[0].size), 0.05, 1.8)


def _pixel_grid(width: int, height: int) -> np.ndarray:
    return np.indices((height, width))[::-1].transpose(1, 2, 0).astype(float)


class VoxelMap:
    """A box of voxels from `low_m` to `high_m`. Everything outside it is unseen."""

    def __init__(
        self, low_m: ArrayLike, high_m: ArrayLike, lens: Intrinsics, span_m: tuple[float, float]
    ) -> None:
        """`span_m` is the range within which the drone stays clear, and the range of its sight."""
        self.low_m, self._span_m = np.floor(low_m), span_m
        self.shape = np.ceil((np.ceil(high_m) - self.low_m) / VOXEL_M).astype(int) + 1
        self.evidence = np.zeros((2, *self.shape), np.int8)
        self._looks, self._solids, self._drawn = np.zeros((3, *self.shape), np.uint8)
        self._drawings: dict[str, np.ndarray] = {}  # voxels by their flat index, under a name
        self._shrink = max(round(lens.height_px / CARVING_ROWS), 1)
        size = lens.width_px // self._shrink, lens.height_px // self._shrink
        self._lens = Intrinsics(*size, lens.vertical_fov_deg)
        pinhole, pixels = Camera(self._lens, np.zeros(3), np.eye(3)), _pixel_grid(*size)
        rays = pinhole.rays(pixels)
        self._sources_px = Camera(lens, np.zeros(3), np.eye(3)).project(rays)[0].astype(np.float32)
        self._rays = unit(rays[::CELL_PX, ::CELL_PX])
        self._last: Camera | None = None
        self._frames, self._keenness = 0, max(USUAL_FOV_DEG / lens.vertical_fov_deg, 1)

    def _silhouettes(self, mask: np.ndarray) -> np.ndarray:
        """Give steel and wire as a small pinhole camera would see them, losing no thin line."""
        block = np.ones((self._shrink, self._shrink), np.uint8)
        layers = mask == Outdoor.PYLON.value, mask > Outdoor.PYLON.value
        grown = (cv2.dilate(layer.view(np.uint8), block) for layer in layers)
        return (
            np.array([cv2.remap(g, self._sources_px, None, cv2.INTER_NEAREST) for g in grown]) > 0
        )

    def _depths_m(self, view: Camera, solids_m: np.ndarray) -> np.ndarray:
        size = self._lens.width_px, self._lens.height_px
        depths_m = np.full(DEPTH_CELLS[::-1], 1e3, np.float32)
        pixels, ranges_m = view.project(solids_m)
        cells = np.floor(pixels / size * DEPTH_CELLS).clip(-1, 99).astype(int)
        is_in = (ranges_m > 0) & ((cells >= 0) & (cells < DEPTH_CELLS)).all(axis=1)
        np.minimum.at(depths_m, tuple(cells[is_in].T[::-1]), ranges_m[is_in] + 2)
        return cv2.resize(depths_m, size, interpolation=cv2.INTER_NEAREST)

    def add_mask(
        self, camera: Camera, mask: np.ndarray, solids_m: np.ndarray, nearest_m: float = 0.0
    ) -> None:
        """Carve a mask into the map, as far as the solid points that are in view.

        Nothing new appears nearer than `nearest_m`, or than the drone stays clear.
        """
        view, last = Camera(self._lens, camera.position_m, camera.axes), self._last or camera
        moved = math.dist(view.position_m, last.position_m) / NEW_PLACE_M
        turned_rad = math.dist(view.axes[2], last.axes[2])
        self._last, sharpness = view, max(1 - turned_rad / BLURRED_RAD, 0)
        moved, care = min(moved, 1.0), LOOK * (0.4 + 0.6 * sharpness)
        # Without parallax a hit places nothing, but a miss still clears.
        weights = (
            care * moved,
            care * min(moved + turned_rad / NEW_AIM_RAD + 0.1, 1.0),
            LOOK * moved * sharpness * self._keenness,
        )
        self._frames += 1
        sight_m = self._span_m[1] * (NEAR_SHARE if self._frames % 2 else 1)
        span_m = max(self._span_m[0], nearest_m), sight_m
        eye, focal_px = (view.position_m - self.low_m) / VOXEL_M, self._lens.focal_px
        rows = view.axes.copy()
        rows[:2] = focal_px * rows[:2] + self._lens.centre_px[:, None] * rows[2]
        gaps_px = _distances_px(self._silhouettes(mask))
        is_news = np.empty((2, *self._rays.shape[:2]), bool)
        reach = span_m[1] / VOXEL_M
        carving.explain(
            self.evidence, self._drawn, eye, self._rays @ view.axes, gaps_px, reach, is_news
        )
        pictures = (
            gaps_px,
            _distances_px(is_news),
            self._depths_m(view, solids_m),
            _surprises(gaps_px),
        )
        carving.carve(
            self.evidence,
            self._looks,
            self._drawn,
            eye,
            rows,
            *pictures,
            focal_px,
            span_m,
            weights,
        )

    def add_solids(self, points_m: np.ndarray) -> None:
        corners = self._indices(points_m[:, None] + SOLID_BOX_M).clip(0).tolist()
        for (x0, y0, z0), (x1, y1, z1) in corners:
            votes = self._solids[x0 : x1 + 1, y0 : y1 + 1, z0 : z1 + 1]
            votes += votes < 255

    def draw(self, name: str, points_m: np.ndarray) -> None:
        """Occupy some points, in place of those that were drawn under this name before."""
        strides, cells = np.array(self._drawn.strides), self._indices(points_m)
        beside, flat = np.concatenate([strides, -strides, [0]]), self._drawn.reshape(-1)
        for old in self._drawings.values():
            flat[old[:, None] + beside] = 0
        self._drawings[name] = cells[((cells > 0) & (cells < self.shape - 1)).all(axis=1)] @ strides
        drawn = np.concatenate(list(self._drawings.values()))
        flat[drawn[:, None] + beside] = NEAR_DRAWN
        flat[drawn] = DRAWN

    def visit(self, place_m: np.ndarray) -> None:
        """Note that the drone has been here, so that there is nothing right beside it."""
        box = self.box(place_m - 1.5, place_m + 1.5)
        self._looks[box], self._solids[box] = 255, 0

    def _indices(self, points_m: np.ndarray) -> np.ndarray:
        return np.rint((points_m - self.low_m) / VOXEL_M).astype(int)

    def box(self, low_m: np.ndarray, high_m: np.ndarray) -> tuple[slice, ...]:
        first, last = self._indices(np.array([low_m, high_m])).clip(0, self.shape - 1).tolist()
        return tuple(slice(a, b + 1) for a, b in zip(first, last, strict=True))

    def corner_m(self, box: tuple[slice, ...]) -> np.ndarray:
        return self.low_m + VOXEL_M * np.array([side.start for side in box])

    def _at(self, grid: np.ndarray, points_m: np.ndarray) -> np.ndarray:
        found = np.empty(points_m.shape[:-1], np.float32)
        flat_m = np.ascontiguousarray(points_m, float).reshape(-1, 3)
        carving.look_up(grid, self.low_m, flat_m, found.reshape(-1))
        return found

    def steel_at(self, points_m: np.ndarray) -> np.ndarray:
        """Give the evidence for steel: 0 if there is none either way, and 1 or more if occupied."""
        return self._at(self.evidence[STEEL], points_m) / OCCUPIED

    def wire_at(self, points_m: np.ndarray) -> np.ndarray:
        return self._at(self.evidence[WIRE], points_m) / OCCUPIED

    def is_solid(self, points_m: np.ndarray) -> np.ndarray:
        return self._at(self._solids, points_m) >= SOLID_VOTES

    def is_seen(self, points_m: np.ndarray) -> np.ndarray:
        return self._at(self._looks, points_m) >= SEEN

    def seen(self, box: tuple[slice, ...]) -> np.ndarray:
        return self._looks[box] >= SEEN

    def steel(self, box: tuple[slice, ...]) -> np.ndarray:
        return self.evidence[STEEL][box] >= OCCUPIED

    def occupied(self, box: tuple[slice, ...]) -> np.ndarray:
        is_occupied = self.steel(box) | (self.evidence[WIRE][box] >= OCCUPIED)
        return is_occupied | (self._solids[box] >= SOLID_VOTES) | (self._drawn[box] == DRAWN)

    def obstacles_m(self, centre_m: np.ndarray, within_m: float) -> np.ndarray:
        """List the centres of the occupied voxels in a cube."""
        box = self.box(centre_m - within_m, centre_m + within_m)
        is_occupied = self.occupied(box)
        cells = np.unravel_index(np.flatnonzero(is_occupied), is_occupied.shape)
        return self.corner_m(box) + VOXEL_M * np.column_stack(cells)

    def gap_m(self, place_m: np.ndarray, at_most_m: float) -> float:
        """Give the distance to the nearest occupied voxel, up to a limit."""
        offsets_m = self.obstacles_m(place_m, at_most_m) - place_m
        return float(np.linalg.norm(offsets_m, axis=1).min(initial=at_most_m))
