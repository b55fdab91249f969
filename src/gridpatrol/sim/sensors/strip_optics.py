"""A lens's distortion, rolling shutter, drops and dirt, for a picture that is made in strips.

They all vary slowly across a picture, so they are worked out on a coarse grid.
"""

import cv2
import numpy as np

from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.sim.render.tiles import LargeRendering
from gridpatrol.sim.sensors.optics import undistort


class StripOptics:
    """Takes rows of the covering pinhole's picture to rows of the sensor's."""

    def __init__(self, lens: Intrinsics, overlay: np.ndarray, skew_px: np.ndarray) -> None:
        """`overlay` is a coarse `lens_overlay`. The picture moves `skew_px` during readout."""
        self._size_px, self._overlay = np.array([lens.width_px, lens.height_px]), overlay
        self._grid_px = np.array(overlay.shape[:0:-1])
        self.bends = bool(lens.calibration or skew_px.any() or overlay[1:].any())
        if self.bends:
            cell_px = (self._size_px - 1) / (self._grid_px - 1)
            pixels = np.indices(tuple(self._grid_px)).T * cell_px
            looking = pixels + overlay[1:].transpose(1, 2, 0) * cell_px
            looking -= skew_px * (looking[..., 1:] / (lens.height_px - 1) - 0.5)
            found = undistort(lens, looking.clip(0, self._size_px - 1))
            self._shifts_px = (found - pixels).transpose(2, 0, 1).astype(np.float32, order="C")

    def _enlarged(self, plane: np.ndarray, rows: slice) -> np.ndarray:
        across, down = (self._grid_px - 1) / (self._size_px - 1)
        to_grid = np.array([[across, 0, 0], [0, down, down * rows.start]])
        size_px, flags = (int(self._size_px[0]), rows.stop - rows.start), cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            plane, to_grid, size_px, flags=flags | cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )

    def opacities(self, rows: slice) -> np.ndarray:
        """Give the opacity of what lies on the lens. On a clean one it is a single pixel."""
        opacity = self._overlay[0]
        return self._enlarged(opacity, rows) if opacity.any() else opacity[:1, :1].copy()

    def warp(self, seen: LargeRendering, rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the colours, labels and instances that fall on some rows of the sensor."""
        if not self.bends:
            return seen.colours(rows), seen.labels[rows], seen.instances[rows]
        x, y = (self._enlarged(plane, rows) for plane in self._shifts_px)
        x += np.arange(x.shape[1], dtype=np.float32)
        y += np.arange(rows.start, rows.stop, dtype=np.float32)[:, None]
        window = slice(max(int(y.min()), 0), int(y.max()) + 2)
        y -= window.start

        def sampled(plane: np.ndarray, way: int) -> np.ndarray:
            return cv2.remap(plane, x, y, way, borderMode=cv2.BORDER_REPLICATE)

        colours = np.array([sampled(plane, cv2.INTER_LINEAR) for plane in seen.colours(window)])
        labels, instances = (sampled(plane[window], cv2.INTER_NEAREST) for plane in seen[1:])
        return colours, labels, instances
