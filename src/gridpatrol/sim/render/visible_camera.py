"""A small CMOS camera: glare, auto-exposure, motion blur, noise and a tone curve."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gridpatrol.compute.kernels import kernel
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.render.motion_blur import motion_blur
from gridpatrol.sim.render.noise_pool import NoisePool, noise_scale

MIDDLE_GREY = 0.22  # where auto-exposure puts the metered luminance
LONGEST_EXPOSURE_S = 1 / 30
# A 1/2-inch sensor at f/2.8, binned to 320 x 256: signal per cd/m2 and second, and noise.
ELECTRONS_PER_CD_S = 20_000.0
FULL_SCALE_ELECTRONS = 40_000.0
READ_NOISE_ELECTRONS = 12.0
MAX_GAIN = 250.0
ADAPTATION = 0.6  # the share of the exposure error that is corrected each frame
HEADROOM = 2.0  # the tone curve reaches white at this multiple of full scale
_CURVE_STEPS = 4096


def _tone_curve() -> np.ndarray:
    """sRGB's curve, with a shoulder that rolls highlights off."""
    linear = np.linspace(0, HEADROOM, _CURVE_STEPS)
    rolled = np.tanh(1.1 * linear) / math.tanh(1.1 * HEADROOM)
    encoded = np.where(rolled < 0.0031308, 12.92 * rolled, 1.055 * rolled ** (1 / 2.4) - 0.055)
    return (255 * encoded).round().astype(np.uint8)


_CURVE = _tone_curve()


@kernel
def _expose(
    luminance: np.ndarray, noise: np.ndarray, to_electrons: float, to_steps: float, out: np.ndarray
) -> None:
    """Count electrons, with shot and read noise, and scale them to steps of the tone curve."""
    gather, spread = np.float32(to_electrons), np.float32(to_steps)
    read_variance, zero = np.float32(READ_NOISE_ELECTRONS**2), np.float32(0)
    for i in range(len(luminance)):
        electrons = max(luminance[i] * gather, zero)
        electrons += noise[i] * np.sqrt(electrons + read_variance)
        out[i] = np.int32(min(max(electrons * spread, zero), np.float32(_CURVE_STEPS - 1)))


@kernel
def _encode(steps: np.ndarray, curve: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(steps)):
        out[i] = curve[steps[i]]


class Exposure(NamedTuple):
    """What auto-exposure chose for one picture, and how far the picture moved meanwhile."""

    time_s: float
    gain: float
    shift_px: np.ndarray


class VisibleCamera:
    def __init__(
        self,
        lens: Intrinsics,
        rng: np.random.Generator,
        sun: tuple[Vec, Vec] | None = None,
        sensitivity: float = 1.0,
    ) -> None:
        """`sun` is the way to it and its colour. A smaller sensor has a sensitivity below one."""
        self._sun, self._electrons_per_cd_s = sun, sensitivity * ELECTRONS_PER_CD_S
        self._noise = NoisePool((lens.height_px * lens.width_px * 3,), rng, noise_scale(lens))
        self._steps = np.empty(lens.height_px * lens.width_px * 3, np.uint16)
        self._metered: float | None = None
        across, down = np.meshgrid(
            np.linspace(0, lens.width_px - 1, 40), np.linspace(0, lens.height_px - 1, 32)
        )
        self._glare_grid = np.stack([across, down], axis=-1)

    def capture(
        self, colours: np.ndarray, view: Camera, flow_px_s: np.ndarray | None
    ) -> np.ndarray:
        """An 8-bit RGB picture. Without a flow it is a still, with the exposure settled."""
        colours = self._with_glare(colours, view)
        self.exposure = self._meter(colours, flow_px_s)
        return self._develop(colours, self.exposure, self._noise.deal())

    def without_noise(self, colours: np.ndarray, view: Camera, exposure: Exposure) -> np.ndarray:
        """The picture that an earlier exposure would have given on a noiseless sensor."""
        silence = np.zeros(self._noise.shape, np.float32)
        return self._develop(self._with_glare(colours, view), exposure, silence)

    def _meter(self, colours: np.ndarray, flow_px_s: np.ndarray | None) -> Exposure:
        metered = float(np.mean(np.sqrt(np.maximum(colours[::6, ::6], 0)))) ** 2 + 1e-9
        if flow_px_s is not None and self._metered is not None:
            metered = self._metered * (metered / self._metered) ** ADAPTATION
        self._metered = metered
        wanted_s = MIDDLE_GREY * FULL_SCALE_ELECTRONS / (metered * self._electrons_per_cd_s)
        time_s = min(wanted_s, LONGEST_EXPOSURE_S)
        shift_px = np.zeros(2) if flow_px_s is None else flow_px_s * time_s
        return Exposure(time_s, min(wanted_s / time_s, MAX_GAIN), shift_px)

    def _develop(self, colours: np.ndarray, exposure: Exposure, noise: np.ndarray) -> np.ndarray:
        exposure_s, gain, shift_px = exposure
        colours = motion_blur(colours, shift_px)
        to_steps = gain / FULL_SCALE_ELECTRONS / HEADROOM * _CURVE_STEPS
        to_electrons = exposure_s * self._electrons_per_cd_s
        _expose(colours.ravel(), noise, to_electrons, to_steps, self._steps)
        picture = np.empty(colours.shape, np.uint8)
        _encode(self._steps, _CURVE, picture.ravel())
        if gain > 8:  # the camera's noise reduction, which costs detail
            return cv2.GaussianBlur(picture, (5, 5), 0.15 * math.log(gain))
        return picture

    def _with_glare(self, colours: np.ndarray, view: Camera) -> np.ndarray:
        """Add the veil that the sun throws inside the lens, falling off with angle squared."""
        if self._sun is None:
            return colours
        to_sun, sun = np.array(self._sun)
        ahead = float(view.axes[2] @ to_sun)
        if ahead < 0.5 or not any(sun):
            return colours
        rays = view.rays(self._glare_grid)
        from_sun = 1 - rays @ to_sun / np.linalg.norm(rays, axis=-1)
        veil = (2 * ahead - 1) * (0.02 + 0.0012 / (from_sun + 0.001))
        coarse = (veil[..., None] * sun).astype(np.float32)
        return colours + cv2.resize(coarse, colours.shape[1::-1])
