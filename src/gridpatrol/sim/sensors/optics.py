"""What any camera does to radiance before it senses it: bending it, and blurring it.

The renderer draws a pinhole's picture. For a calibrated lens that is a wider one, bent to fit.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gridpatrol.compute.devices import Array, Buffers, Device
from gridpatrol.compute.kernels import clamp
from gridpatrol.compute.lanes import load_clamped, to_float, to_int
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.sim.render.textures import sample_plane
from gridpatrol.sim.sensors.payload import Effects
from gridpatrol.sim.sensors.shots import ShotRecord
from gridpatrol.sim.sensors.soiling import Soiling, lens_overlay, streak_share

SOFTNESS_PX = 0.75  # the standard deviation of a thermal lens's blur, which suits its pixels
IN_FOCUS_PX = 2.0  # the widest circle of confusion that costs no resolution
_STRAIGHT = np.eye(2, 3)


class Warp(NamedTuple):
    """Where each view's pixels look in the pinhole's picture."""

    mountings: np.ndarray  # for each view: a 2 x 3 matrix, and then its rolling shutter's time
    distortion: np.ndarray  # x and y in the pinhole's picture, flat; one long without a calibration
    size_px: tuple[int, int]
    source_size_px: tuple[int, int]


@lru_cache(4)
def covering_pinhole(lens: Intrinsics) -> Intrinsics:
    """Give the pinhole to render through: one that sees all that a lens does."""
    if (calibration := lens.calibration) is None:
        return lens
    focal_px, size_px = max(calibration.focal_px), np.array(calibration.size_px)
    margins_px = np.ceil(np.multiply(calibration.widest_slopes, focal_px) - size_px / 2) + 1
    width, height = (size_px + 2 * margins_px).astype(int).tolist()
    return Intrinsics(width, height, math.degrees(2 * math.atan(height / 2 / focal_px)))


def undistort(lens: Intrinsics, pixels: np.ndarray) -> np.ndarray:
    """Find some of a lens's pixels in the picture of its covering pinhole."""
    if lens.calibration is None:
        return pixels
    pinhole = covering_pinhole(lens)
    return lens.calibration.slopes(pixels) * pinhole.focal_px + pinhole.centre_px


@lru_cache(4)
def _distortion_map(lens: Intrinsics) -> np.ndarray:
    places = undistort(lens, np.indices((lens.width_px, lens.height_px)).T)
    return places.reshape(-1, 2).T.astype(np.float32)


def pinhole_for(camera: Camera) -> Camera:
    """Give the camera to render through."""
    return (
        replace(camera, lens=covering_pinhole(camera.lens)) if camera.lens.calibration else camera
    )


def blur_sigma_px(effects: Effects, softness_px: float = 0.0) -> float:
    """A disc's standard deviation along a line is a quarter of its diameter."""
    return math.hypot((effects.defocus_px or 0) / 4, softness_px)


def detail_px(effects: Effects, softness_px: float = 0.0) -> float:
    """Give the size of the finest detail that a lens passes."""
    return max((effects.defocus_px or 0) / IN_FOCUS_PX, softness_px / SOFTNESS_PX, 1)


def _inside(x: float, y: float, size_px: tuple[int, int]) -> tuple[float, float]:
    return clamp(x, 0.0, to_float(size_px[0]) - 1.001), clamp(y, 0.0, to_float(size_px[1]) - 1.001)


def _source_of(warp: Warp, shot: ShotRecord, view: int, x: float, y: float) -> tuple[float, float]:
    m = warp.mountings[view]
    late_s = m[6] * (y / to_float(warp.size_px[1] - 1) - 0.5)  # than the middle row
    x, y = x - shot["flow"][0] * late_s, y - shot["flow"][1] * late_s
    x, y = _inside(m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5], warp.size_px)
    if warp.distortion.shape[1] > 1:
        pitch = warp.size_px[0]
        x, y = (
            sample_plane(warp.distortion[0], pitch, x, y),
            sample_plane(warp.distortion[1], pitch, x, y),
        )
    return _inside(x, y, warp.source_size_px)


def _warp_radiance(
    view: int, y: int, x: int, warp: Warp, shots: Array, overlays: Array, source: Array, out: Array
) -> None:
    column, row = to_float(x), to_float(y)
    if overlays.shape[2] > 1:
        column, row = column + overlays[view, 1, y][x], row + overlays[view, 2, y][x]
    column, row = _source_of(warp, shots[view], view, column, row)
    for channel in range(out.shape[1]):
        out[view, channel, y][x] = sample_plane(
            source[view, channel], warp.source_size_px[0], column, row
        )


def _warp_truth(
    view: int, y: int, x: int, warp: Warp, shots: Array, source: Array, out: Array
) -> None:
    column, row = _source_of(warp, shots[view], view, to_float(x), to_float(y))
    out[view, y][x] = source[view][
        to_int(row + 0.5) * warp.source_size_px[0] + to_int(column + 0.5)
    ]


def _blur(view: int, y: int, x: int, weights: Array, down: int, source: Array, out: Array) -> None:
    """Convolve along the rows, or with `down` at 1, along the columns."""
    reach = weights.shape[1] // 2
    for channel in range(out.shape[1]):
        total = 0.0
        for step in range(-reach, reach + 1):
            row = source[view, channel, min(max(y + step * down, 0), out.shape[2] - 1)]
            total += weights[view, step + reach] * load_clamped(row, x + step * (1 - down))
        out[view, channel, y][x] = total


@lru_cache(16)
def _gaussian_weights(sigmas_px: tuple[float, ...]) -> np.ndarray:
    """Give a row for each. It ends at 2.5 deviations, so that it is the same in any batch."""
    reaches = np.ceil(2.5 * np.array(sigmas_px))[:, None]
    steps = np.arange(-reaches.max(), reaches.max() + 1)
    weights = np.exp(-0.5 * (steps / np.maximum(sigmas_px, 1e-3)[:, None]) ** 2) * (
        np.abs(steps) <= reaches
    )
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def gaussian_blur(
    device: Device, buffers: Buffers, planes: Array, sigmas_px: Sequence[float]
) -> Array:
    """Blur each view's planes by its own standard deviation, which may be 0."""
    if not any(sigmas_px):
        return planes
    kernels = device.put(_gaussian_weights(tuple(sigmas_px)))
    across, both = buffers("blurred across", planes.shape), buffers("blurred", planes.shape)
    shape = planes.shape[0], *planes.shape[2:]
    device.run_pixels(_blur, shape, kernels, 0, planes, across)
    device.run_pixels(_blur, shape, kernels, 1, across, both)
    return both


class Optics:
    """The lens of one camera in each view of a batch. They share their size and calibration."""

    def __init__(
        self,
        device: Device,
        band: str,
        lens: Intrinsics,
        effects: Sequence[Effects],
        rains_mm_h: Sequence[float],
        rngs: Sequence[np.random.Generator],
        mountings: Sequence[np.ndarray] | None = None,
        softness_px: float = 0.0,
    ) -> None:
        """A mounting takes a pixel to where a camera that was mounted true would show the same."""
        self._device, self._buffers = device, Buffers(device)
        self._size = lens.height_px, lens.width_px
        readouts_s = [own.rolling_shutter_s or 0.0 for own in effects]
        matrices = np.reshape(mountings or [_STRAIGHT] * len(effects), (-1, 6))
        source = covering_pinhole(lens)
        distortion = _distortion_map(lens) if lens.calibration else np.zeros((2, 1), np.float32)
        self._warp = Warp(
            device.put(np.column_stack([matrices, readouts_s]).astype(np.float32)),
            device.put(distortion),
            (lens.width_px, lens.height_px),
            (source.width_px, source.height_px),
        )
        overlays = np.zeros((len(effects), 3, 1, 1), np.float32)
        self.clean = Soiling(device.put(overlays), device.put(overlays[:, 0, 0, 0]), lens.height_px)
        if any(own.lens_dirt or own.lens_drops for own in effects):
            pairs = zip(effects, rngs, strict=True)
            overlays = np.array(
                [lens_overlay(lens, band, e.lens_dirt or 0, e.lens_drops or 0, r) for e, r in pairs]
            )
        streaks = np.array([streak_share(rain_mm_h) for rain_mm_h in rains_mm_h], np.float32)
        self.soiling = Soiling(device.put(overlays), device.put(streaks), lens.height_px)
        self._moves_truth = bool(lens.calibration or any(readouts_s) or mountings)
        self._bends = self._moves_truth or any(own.lens_drops for own in effects)
        self._sigmas_px = [blur_sigma_px(own, softness_px) for own in effects]
        self.details_px = [detail_px(own, softness_px) for own in effects]

    def warp_and_blur(self, radiance: Array, shots: Array, soiling: Soiling) -> Array:
        """Take the pinhole's planes of radiance to those that fall on the sensor."""
        if self._bends:
            views, channels, height, width = radiance.shape
            flat = radiance.reshape(views, channels, height * width)
            radiance = self._buffers("warped", (views, channels, *self._size))
            warping = self._warp, shots, soiling.overlays, flat, radiance
            self._device.run_pixels(_warp_radiance, (views, *self._size), *warping)
        return gaussian_blur(self._device, self._buffers, radiance, self._sigmas_px)

    def warp_labels(self, name: str, truth: Array, shots: Array) -> Array:
        """Take a plane of the pinhole's truth to the sensor's pixels. Drops do not move it."""
        if not self._moves_truth:
            return truth
        views = truth.shape[0]
        out = self._buffers(name, (views, *self._size), truth.dtype)
        flat = truth.reshape(views, truth.size // views)
        self._device.run_pixels(_warp_truth, out.shape, self._warp, shots, flat, out)
        return out
