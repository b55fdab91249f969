"""A calibrated lens: the renderer draws a wider pinhole's picture, and that is bent to fit."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from gridpatrol.geometry.calibration import Calibration
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.sim.render.samples import Canvas


@lru_cache(2)
def _pinhole(calibration: Calibration) -> tuple[Intrinsics, np.ndarray]:
    """One that sees all that the lens does, and each of the lens's pixels in its picture."""
    focal_px, size_px = max(calibration.focal_px), np.array(calibration.size_px)
    margins_px = np.ceil(np.multiply(calibration.widest_slopes, focal_px) - size_px / 2) + 1
    width, height = (size_px + 2 * margins_px).astype(int).tolist()
    lens = Intrinsics(width, height, math.degrees(2 * math.atan(height / 2 / focal_px)))
    pixels = np.indices(calibration.size_px).T
    return lens, (calibration.slopes(pixels) * focal_px + lens.centre_px).astype(np.float32)


def pinhole_for(view: Camera) -> Camera:
    """What to render."""
    calibration = view.lens.calibration
    return view if calibration is None else replace(view, lens=_pinhole(calibration)[0])


def distort(plane: np.ndarray, view: Camera, how: int = cv2.INTER_NEAREST) -> np.ndarray:
    """A plane of the pinhole's picture, as the view's own lens shows it."""
    if view.lens.calibration is None:
        return plane
    places = _pinhole(view.lens.calibration)[1]
    return cv2.remap(plane, places, None, how, borderMode=cv2.BORDER_REPLICATE)


def through_lens(view: Camera, render: Callable[[Camera], Canvas]) -> Canvas:
    canvas = render(pinhole_for(view))
    return canvas._replace(
        colours=distort(canvas.colours, view, cv2.INTER_LINEAR),
        heats=distort(canvas.heats, view, cv2.INTER_LINEAR),
        depths_m=distort(canvas.depths_m, view),
        labels=distort(canvas.labels, view),
    )
