"""Trees, roofs, masts and the ground, which no mask shows: corners tracked and triangulated."""

from collections import deque

import cv2
import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import unit

ROWS = 128  # pictures are shrunk to about this height
CELL_PX, WINDOW_PX = 12, 9  # each cell of the picture has one track
MIN_CORNER = 2e-5  # the least eigenvalue, as OpenCV scales it
MIN_FRAMES, MAX_FRAMES = 3, 10
MIN_PARALLAX_RAD, MAX_MISS_RAD = 0.035, 0.005
COMPASS_RAD = 0.04  # by which the camera may be turned from the way that it moves
MAX_RANGE_M = 28.0
MAX_ROUND_TRIP_PX = 0.6
DARK_NOISE = 4.0  # grey levels between neighbouring pixels, from which RGB is of no use


def is_dark(rgb: np.ndarray) -> bool:
    """Whether a picture is mostly noise, which differs between its colours as no scene does."""
    tint = rgb[::4, :, 0].astype(np.int16) - rgb[::4, :, 1]
    return bool(np.median(np.abs(np.diff(tint))) > DARK_NOISE)


class SolidFinder:
    def __init__(self) -> None:
        self._last: tuple[np.ndarray, Camera] | None = None
        self._views: deque[Camera] = deque(maxlen=MAX_FRAMES)
        # Each track's ray in each of those views, the latest last; zero before it began.
        self._rays = np.zeros((0, MAX_FRAMES, 3))
        self._pixels = np.zeros((0, 2), np.float32)
        self._recent_m: deque[np.ndarray] = deque([np.zeros((0, 3))], maxlen=4)

    @property
    def recent_m(self) -> np.ndarray:
        """The points of the last few frames."""
        return np.concatenate(self._recent_m)

    def update(self, view: Camera, grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Take in a picture, and return the points that it has placed. The mask is left out."""
        shrink = max(round(len(grey) / ROWS), 1)
        small = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        if self._last and np.array_equal(small, self._last[0]):  # a frozen or dropped frame
            return np.zeros((0, 3))
        marked = cv2.resize(
            np.minimum(mask, 1) * np.uint8(255), small.shape[::-1], interpolation=cv2.INTER_AREA
        )
        is_open = cv2.dilate(marked, np.ones((WINDOW_PX - 2,) * 2, np.uint8)) == 0
        if self._last and len(self._pixels):
            self._follow(view, small, is_open, shrink)
        self._last = small, view
        self._seed(small, is_open)
        self._views.append(view)
        self._rays = np.roll(self._rays, -1, axis=1)
        self._rays[:, -1] = unit(view.rays((self._pixels + 0.5) * shrink - 0.5))
        self._recent_m.append(self._triangulate())
        return self._recent_m[-1]

    def _keep(self, is_kept: np.ndarray) -> None:
        self._pixels, self._rays = self._pixels[is_kept], self._rays[is_kept]

    def _follow(self, view: Camera, small: np.ndarray, is_open: np.ndarray, shrink: int) -> None:
        """Track each corner there and back, from where the camera's turn alone would put it."""
        assert self._last
        ahead_px = view.project(view.position_m + self._rays[:, -1])[0]
        guess = ((ahead_px + 0.5) / shrink - 0.5).clip(-1e3, 1e3).astype(np.float32)

        def flow(*between: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            options = {"winSize": (WINDOW_PX,) * 2, "maxLevel": 2, "minEigThreshold": 1e-6}
            stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03
            flags = cv2.OPTFLOW_USE_INITIAL_FLOW
            found = cv2.calcOpticalFlowPyrLK(*between, criteria=stop, flags=flags, **options)  # type: ignore[call-overload]
            return found[0], found[1][:, 0] > 0

        there, is_kept = flow(self._last[0], small, self._pixels, guess.copy())
        back, is_back = flow(small, self._last[0], there, self._pixels + there - guess)
        is_kept &= is_back & (np.abs(back - self._pixels).max(axis=1) < MAX_ROUND_TRIP_PX)
        is_kept &= ((there > 2) & (there < np.subtract(small.shape[::-1], 3))).all(axis=1)
        self._pixels = there
        self._keep(is_kept)
        self._keep(is_open[tuple(self._pixels.astype(int).T[::-1])])

    def _seed(self, small: np.ndarray, is_open: np.ndarray) -> None:
        """Start a track at the best corner of each part of the picture that has none."""
        side = CELL_PX
        rows, columns = small.shape[0] // side, small.shape[1] // side
        strength = (cv2.cornerMinEigenVal(small, 5) * is_open)[: rows * side, : columns * side]
        cells = (
            strength.reshape(rows, side, columns, side).swapaxes(1, 2).reshape(rows, columns, -1)
        )
        is_wanted = cells.max(axis=2) > MIN_CORNER
        taken = np.minimum(self._pixels // side, (columns - 1, rows - 1)).astype(int)
        is_wanted[taken[:, 1], taken[:, 0]] = False
        row, column = np.nonzero(is_wanted)
        down, across = np.divmod(cells[row, column].argmax(axis=1), side)
        corners = np.column_stack([column * side + across, row * side + down]).astype(np.float32)
        self._pixels = np.concatenate([self._pixels, corners])
        self._rays = np.concatenate([self._rays, np.zeros((len(corners), MAX_FRAMES, 3))])

    def _triangulate(self) -> np.ndarray:
        """Place the tracks that have parallax enough and fit one point, and end them."""
        offsets_m = np.array([v.position_m for v in self._views]) - self._views[-1].position_m
        rays = self._rays[:, -len(offsets_m) :]
        # A point at range r along the latest ray lies on an earlier one if r * swept == shifted.
        swept, shifted = np.cross(rays[:, -1:], rays), np.cross(offsets_m, rays)
        parallax = np.linalg.norm(swept, axis=2).max(axis=1)
        ranges_m = (swept * shifted).sum(axis=(1, 2)) / ((swept**2).sum(axis=(1, 2)) + 1e-12)
        misses_m = np.linalg.norm(ranges_m[:, None, None] * swept - shifted, axis=2)
        misses_m = (misses_m - COMPASS_RAD * np.linalg.norm(offsets_m, axis=1)).max(axis=1)
        is_ripe = (rays.any(axis=2).sum(axis=1) >= MIN_FRAMES) & (parallax > MIN_PARALLAX_RAD)
        is_good = is_ripe & (ranges_m > 2) & (ranges_m < MAX_RANGE_M)
        is_good &= misses_m < MAX_MISS_RAD * ranges_m
        points_m = self._views[-1].position_m + ranges_m[is_good, None] * rays[is_good, -1]
        self._keep(~is_ripe & ~self._rays[:, 0].any(axis=1))
        return points_m
