"""A small CMOS camera: glare, auto-exposure, motion blur, noise and a tone curve."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridpatrol.compute.devices import Array, Buffers, Device
from gridpatrol.compute.kernels import clamp, dot, norm, scale
from gridpatrol.compute.lanes import to_float, to_int, vec, where
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.render.environment import Environment
from gridpatrol.sim.render.kernel_camera import KernelCamera, ray_through
from gridpatrol.sim.sensors.noise import gaussian, substream
from gridpatrol.sim.sensors.optics import gaussian_blur
from gridpatrol.sim.sensors.payload import Payload
from gridpatrol.sim.sensors.shots import motion_blurred
from gridpatrol.sim.sensors.soiling import Soiling, cover_at, soiled

MIDDLE_GREY = 0.22  # where auto-exposure puts the metered luminance
LONGEST_EXPOSURE_S = 1 / 30
# A 1/2-inch sensor at f/2.8, binned to 320 x 256: signal per cd/m2 and second, and noise.
ELECTRONS_PER_CD_S = 20_000.0
FULL_SCALE_ELECTRONS = 40_000.0
READ_NOISE_ELECTRONS = 12.0
MAX_GAIN = 250.0
DENOISING_FROM_GAIN = 8.0
ADAPTATION = 0.6  # the share of the exposure error that is corrected each frame
HEADROOM = 2.0  # the tone curve reaches white at this multiple of full scale
METERED_EVERY = 6  # pixels, each way
RAIN_BRIGHTNESS, DIRT_BRIGHTNESS = 1.6, 0.5  # against the metered luminance
PER_WHITE = 1 / math.tanh(1.1 * HEADROOM)
_SENSOR = np.dtype([("to_sun", "f4", 3), ("sun", "f4", 3), ("electrons_per_cd_s", "f4")])


def _tone_curve(signal: float) -> float:
    """Roll highlights off, and encode as sRGB from 0 to 255. The signal is 1 at full scale.

    A rational tanh and a fit by square roots are within 0.2 levels, and quicker than a table.
    """
    x = 1.1 * clamp(signal, 0.0, HEADROOM)
    rolled = x * (105.0 + 10.0 * x * x) / (105.0 + x * x * (45.0 + x * x)) * PER_WHITE
    root = math.sqrt(rolled)
    power = 0.82670 * root + 0.30280 * math.sqrt(root) - 0.07768 - 0.05178 * rolled
    return 255.0 * where(rolled < 0.0031308, 12.92 * rolled, min(power, 1.0))


def _glare(sensor: Array, camera: KernelCamera, y: int, x: int) -> Vec:
    """Give the veil that the sun throws inside the lens, falling off with angle squared."""
    ahead = dot(vec(camera["forward"]), vec(sensor["to_sun"]))
    if ahead < 0.5:
        return 0.0, 0.0, 0.0
    ray = ray_through(camera, to_float(x), to_float(y))
    from_sun = max(1.0 - dot(ray, vec(sensor["to_sun"])) / norm(ray), 0.0)
    return scale(vec(sensor["sun"]), (2.0 * ahead - 1.0) * (0.02 + 0.0012 / (from_sun + 0.001)))


def _meter_row(
    view: int, row: int, sensors: Array, cameras: Array, colours: Array, out: Array
) -> None:
    y, total, count = row * METERED_EVERY, 0.0, 0.0
    for x in range(0, colours.shape[3], METERED_EVERY):
        glare = _glare(sensors[view], cameras[view], y, x)
        for channel in range(3):
            total += math.sqrt(max(colours[view, channel, y, x] + glare[channel], 0.0))
            count += 1.0
    out[view, row] = total / count


def _expose(
    view: int,
    y: int,
    x: int,
    sensors: Array,
    cameras: Array,
    shots: Array,
    soiling: Soiling,
    colours: Array,
    out: Array,
) -> None:
    """Count electrons, with shot and read noise, and put them through the tone curve."""
    sensor, shot = sensors[view], shots[view]
    glare, cover = _glare(sensor, cameras[view], y, x), cover_at(soiling, shot, view, y, x)
    to_electrons = shot["exposure_s"] * sensor["electrons_per_cd_s"]
    to_signal = shot["gain"] / FULL_SCALE_ELECTRONS
    for channel in range(3):
        luminance = motion_blurred(colours[view, channel], shot, y, x)
        luminance = soiled(
            luminance, cover, RAIN_BRIGHTNESS * shot["surround"], DIRT_BRIGHTNESS * shot["surround"]
        )
        electrons = max((luminance + glare[channel]) * to_electrons, 0.0)
        sigma = shot["noise"] * math.sqrt(electrons + READ_NOISE_ELECTRONS * READ_NOISE_ELECTRONS)
        electrons += sigma * gaussian(substream(shot["seed"], channel), y, x)
        out[view, channel, y][x] = _tone_curve(electrons * to_signal)


def _interleave(view: int, y: int, x: int, planes: Array, rgb: Array, grey: Array) -> None:
    red, green, blue = planes[view, 0, y][x], planes[view, 1, y][x], planes[view, 2, y][x]
    row = rgb[view, y]
    row[x * 3], row[x * 3 + 1], row[x * 3 + 2] = (
        to_int(red + 0.5),
        to_int(green + 0.5),
        to_int(blue + 0.5),
    )
    grey[view, y][x] = to_int(0.299 * red + 0.587 * green + 0.114 * blue + 0.5)


class Metering(NamedTuple):
    """The luminance that each view's auto-exposure had adapted to, at some frame."""

    luminances: np.ndarray
    frame: int


class VisibleSensor:
    """The RGB sensors of all the views of a batch."""

    def __init__(
        self, device: Device, payloads: Sequence[Payload], environments: Sequence[Environment]
    ) -> None:
        self._device, self._buffers = device, Buffers(device)
        self._electrons_per_cd_s = ELECTRONS_PER_CD_S * np.array([p.sensitivity for p in payloads])
        rows = [
            (*e.sun, rate) for e, rate in zip(environments, self._electrons_per_cd_s, strict=True)
        ]
        self._sensors = device.put(np.array(rows, _SENSOR))

    def meter(
        self,
        colours: Array,
        cameras: Array,
        shots: np.ndarray,
        number: int | None,
        before: Metering | None,
    ) -> Metering | None:
        """Set the shots' exposure. For a still it has settled. In video, numbered, it lags."""
        rows = self._buffers("metered", (len(shots), math.ceil(colours.shape[2] / METERED_EVERY)))
        self._device.run_items(_meter_row, rows.shape, self._sensors, cameras, colours, rows)
        shots["surround"] = metered = self._device.get(rows).mean(axis=1, dtype=float) ** 2 + 1e-9
        if number and before:  # it has gone on adapting through any frames that were not drawn
            lag = (1 - ADAPTATION) ** (number - before.frame)
            metered = metered * (before.luminances / metered) ** lag
        wanted_s = MIDDLE_GREY * FULL_SCALE_ELECTRONS / (metered * self._electrons_per_cd_s)
        shots["exposure_s"] = np.minimum(wanted_s, LONGEST_EXPOSURE_S)
        shots["gain"] = np.clip(wanted_s / LONGEST_EXPOSURE_S, 1, MAX_GAIN)
        return Metering(metered, number) if number else before

    def develop(
        self, colours: Array, cameras: Array, shots: np.ndarray, soiling: Soiling
    ) -> tuple[Array, Array]:
        """Give the 8-bit RGB pictures, and the same in grey."""
        device, buffers, (views, _, height, width) = self._device, self._buffers, colours.shape
        shape, encoded = (views, height, width), buffers("encoded", colours.shape)
        exposing = self._sensors, cameras, device.put(shots), soiling
        device.run_pixels(_expose, shape, *exposing, colours, encoded)
        # At a high gain the camera reduces its noise, which costs detail.
        sigmas_px = [
            0.15 * math.log(g) if g > DENOISING_FROM_GAIN else 0 for g in shots["gain"].tolist()
        ]
        encoded = gaussian_blur(device, buffers, encoded, sigmas_px)
        rgb, grey = (
            buffers("rgb", (views, height, 3 * width), np.uint8),
            buffers("grey", shape, np.uint8),
        )
        device.run_pixels(_interleave, shape, encoded, rgb, grey)
        return rgb.reshape(*shape, 3), grey
