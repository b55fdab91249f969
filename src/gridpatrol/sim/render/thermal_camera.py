"""An uncooled microbolometer camera, mounted slightly off its RGB partner."""

import math

import cv2
import numpy as np

from gridpatrol.core.camera import Lens
from gridpatrol.core.frames import KELVIN_PER_COUNT
from gridpatrol.core.kernels import kernel
from gridpatrol.sim.render import infrared
from gridpatrol.sim.render.noise_pool import NoisePool

BLUR_PX = 0.75
HOUSING_RISE_K = 8.0  # the lens barrel is warmer than the air, and glows in the corners
_PER_KELVIN = float(infrared.radiance(300.5) - infrared.radiance(299.5))
_TABLE_STEPS_PER_UNIT = 128
_COUNTS = np.minimum(
    infrared.temperature_k(np.arange(1e-6, 16, 1 / _TABLE_STEPS_PER_UNIT)) / KELVIN_PER_COUNT, 65535
).astype(np.float32)


@kernel
def _read_out(
    heats: np.ndarray,
    gains: np.ndarray,
    offsets: np.ndarray,
    noise: np.ndarray,
    noise_heat: float,
    table: np.ndarray,
    out: np.ndarray,
) -> None:
    """It uses `heats` up."""
    steps_per_unit, last = np.float32(_TABLE_STEPS_PER_UNIT), np.float32(len(table) - 2)
    for y in range(heats.shape[0]):
        for x in range(heats.shape[1]):
            heat = heats[y, x] * gains[y, x] + offsets[y, x] + noise[y, x] * np.float32(noise_heat)
            heats[y, x] = min(max(heat * steps_per_unit, np.float32(0)), last)
        for x in range(heats.shape[1]):
            step = np.int32(heats[y, x])
            lower, upper = table[np.uint32(step)], table[np.uint32(step + 1)]
            between = heats[y, x] - np.float32(step)
            out[y, x] = np.int32(lower + between * (upper - lower) + np.float32(0.5))


class ThermalCamera:
    def __init__(
        self,
        lens: Lens,
        air_k: float,
        noise_k: float,
        misregistration_deg: float,
        rng: np.random.Generator,
    ) -> None:
        shape = lens.height_px, lens.width_px
        toward, twist, zoom = rng.uniform(0, math.tau), *rng.uniform(-1, 1, 2)
        error_rad = math.radians(misregistration_deg)
        centre_x, centre_y = lens.centre_px
        self._mounting = cv2.getRotationMatrix2D(
            (centre_x, centre_y), twist * misregistration_deg, 1 + zoom * error_rad
        )
        shift_px = error_rad * lens.focal_px
        self._mounting[:, 2] += shift_px * np.array([math.cos(toward), math.sin(toward)])

        rows, columns = np.indices(shape)
        corner = np.hypot(columns - centre_x, rows - centre_y) / math.hypot(centre_x, centre_y)
        vignetting = rng.uniform(0.02, 0.06) * corner**2
        self._noise_heat = noise_k * _PER_KELVIN
        pattern = 0.7 * rng.standard_normal(shape[1]) + 0.4 * rng.standard_normal(shape)
        glow = vignetting * infrared.radiance(air_k + HOUSING_RISE_K)
        self._gains = (1 - vignetting).astype(np.float32)
        self._offsets = (glow + pattern * self._noise_heat).astype(np.float32)
        self._noise = NoisePool(shape, rng)

    def capture(self, heats: np.ndarray) -> np.ndarray:
        """Apparent temperature as 16-bit counts."""
        size = heats.shape[1], heats.shape[0]
        seen = cv2.warpAffine(heats, self._mounting, size, borderMode=cv2.BORDER_REPLICATE)
        seen = cv2.GaussianBlur(seen, (5, 5), BLUR_PX)
        counts = np.empty(heats.shape, np.uint16)
        noise = self._noise.deal()
        _read_out(seen, self._gains, self._offsets, noise, self._noise_heat, _COUNTS, counts)
        return counts
