"""An uncooled microbolometer: vignetting, a fixed pattern, noise, and gain control."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from gridpatrol.compute.devices import Array, Buffers, Device
from gridpatrol.compute.kernels import clamp
from gridpatrol.compute.lanes import lerp, load2, to_float, to_int
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.interfaces.frames import KELVIN_PER_COUNT
from gridpatrol.interfaces.gain_control import GAIN_SAMPLE_EVERY, gain_curves
from gridpatrol.sim.render import infrared
from gridpatrol.sim.sensors.noise import SEED_MASK, gaussian
from gridpatrol.sim.sensors.optics import SOFTNESS_PX
from gridpatrol.sim.sensors.shots import motion_blurred
from gridpatrol.sim.sensors.soiling import Soiling, cover_at, soiled

SHARPEST_SIDE_PX = 640  # real cores resolve no more, so a larger picture is as soft as this one
RESPONSE_S = 0.01  # a bolometer's time constant, which blurs motion as an exposure would
HOUSING_RISE_K = 8.0  # the lens barrel is warmer than the air, and glows in the corners
RADIANCE_PER_K = float(infrared.radiance(300.5) - infrared.radiance(299.5))
STEPS_PER_RADIANCE, MAX_RADIANCE = 128.0, 16.0
_SENSOR = np.dtype([("vignetting", "f4"), ("housing", "f4"), ("pattern_seed", "i4")])


def softness_px(lens: Intrinsics) -> float:
    return SOFTNESS_PX * max(lens.width_px / SHARPEST_SIDE_PX, lens.height_px / SHARPEST_SIDE_PX, 1)


def draw_mounting(lens: Intrinsics, error_deg: float, rng: np.random.Generator) -> np.ndarray:
    """Draw how the camera sits off its calibration: a shift, a twist and a zoom."""
    toward, twist, zoom = rng.uniform(0, math.tau), *rng.uniform(-1, 1, 2)
    error_rad = math.radians(error_deg)
    matrix = cv2.getRotationMatrix2D(
        lens.centre_px.tolist(), twist * error_deg, 1 + zoom * error_rad
    )
    matrix[:, 2] += error_rad * lens.focal_px * np.array([math.cos(toward), math.sin(toward)])
    return cv2.invertAffineTransform(matrix)


def _interpolate(table: Array, place: float) -> float:
    place = clamp(place, 0.0, to_float(len(table)) - 1.001)
    lower, upper = load2(table, to_int(place), 0)
    return lerp(lower, upper, place - to_float(to_int(place)))


def _read_out(
    view: int,
    y: int,
    x: int,
    sensors: Array,
    shots: Array,
    soiling: Soiling,
    table: Array,
    ir_radiance: Array,
    counts: Array,
) -> None:
    sensor, shot, plane = sensors[view], shots[view], ir_radiance[view, 0]
    if shot["is_frozen"]:
        return
    cover = cover_at(soiling, shot, view, y, x)
    radiance = soiled(motion_blurred(plane, shot, y, x), cover, shot["surround"], shot["surround"])
    half_x, half_y = 0.5 * to_float(plane.shape[1] - 1), 0.5 * to_float(plane.shape[0] - 1)
    across, down = to_float(x) - half_x, to_float(y) - half_y
    cornerness = (across * across + down * down) / (half_x * half_x + half_y * half_y)
    radiance = lerp(radiance, sensor["housing"], sensor["vignetting"] * cornerness)
    pattern = 0.7 * gaussian(sensor["pattern_seed"], 0, x) + 0.4 * gaussian(
        sensor["pattern_seed"], y + 1, x
    )
    radiance += shot["noise"] * (pattern + gaussian(shot["seed"], y, x))
    counts[view, y][x] = to_int(_interpolate(table, radiance * STEPS_PER_RADIANCE) + 0.5)


def _subsample(view: int, y: int, x: int, counts: Array, out: Array) -> None:
    out[view, y][x] = counts[view, y * GAIN_SAMPLE_EVERY][x * GAIN_SAMPLE_EVERY]


def _apply_gain(
    view: int, y: int, x: int, ends: Array, curves: Array, counts: Array, out: Array
) -> None:
    share = (to_float(counts[view, y][x]) - ends[view, 0]) / (ends[view, 1] - ends[view, 0])
    out[view, y][x] = to_int(
        _interpolate(curves[view], share * to_float(curves.shape[1] - 1)) + 0.5
    )


class ThermalSensor:
    """The thermal sensors of all the views of a batch."""

    def __init__(
        self, device: Device, airs_k: Sequence[float], rngs: Sequence[np.random.Generator]
    ) -> None:
        self._device, self._buffers = device, Buffers(device)
        rows = [
            (
                rng.uniform(0.02, 0.06),
                infrared.radiance(air_k + HOUSING_RISE_K),
                rng.integers(SEED_MASK),
            )
            for air_k, rng in zip(airs_k, rngs, strict=True)
        ]
        kelvins = infrared.temperature_k(np.arange(1e-6, MAX_RADIANCE, 1 / STEPS_PER_RADIANCE))
        self._table = device.put(np.minimum(kelvins / KELVIN_PER_COUNT, 65535).astype(np.float32))
        self._sensors = device.put(np.array(rows, _SENSOR))

    def read_out(self, name: str, ir_radiance: Array, shots: Array, soiling: Soiling) -> Array:
        """Give apparent temperature as 16-bit counts. A frozen view keeps that name's last."""
        counts = self._buffers(name, (ir_radiance.shape[0], *ir_radiance.shape[2:]), np.uint16)
        reading = self._sensors, shots, soiling, self._table, ir_radiance, counts
        self._device.run_pixels(_read_out, counts.shape, *reading)
        return counts

    def gain_control(self, counts: Array) -> Array:
        """Give the 8-bit pictures that the camera streams."""
        device, (views, *size) = self._device, counts.shape
        few = (views, *(math.ceil(side / GAIN_SAMPLE_EVERY) for side in size))
        samples, out = (
            self._buffers("samples", few, np.uint16),
            self._buffers("streamed", counts.shape, np.uint8),
        )
        device.run_pixels(_subsample, few, counts, samples)
        ends, curves = map(device.put, gain_curves(device.get(samples)))
        device.run_pixels(_apply_gain, counts.shape, ends, curves, counts, out)
        return out
