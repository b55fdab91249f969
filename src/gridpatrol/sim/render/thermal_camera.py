"""An uncooled microbolometer camera, mounted slightly off its RGB partner."""

import math

import cv2
import numpy as np

from gridpatrol.compute.kernels import kernel
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.interfaces.frames import KELVIN_PER_COUNT
from gridpatrol.sim.render import infrared
from gridpatrol.sim.render.motion_blur import motion_blur
from gridpatrol.sim.render.noise_pool import NoisePool, noise_scale

BLUR_PX = 0.75
RESPONSE_S = 0.01  # a bolometer's time constant, which blurs motion as an exposure would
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
    table: np.ndarray,
    out: np.ndarray,
) -> None:
    """It uses `heats` up."""
    steps_per_unit, last = np.float32(_TABLE_STEPS_PER_UNIT), np.float32(len(table) - 2)
    for y in range(heats.shape[0]):
        for x in range(heats.shape[1]):
            heat = heats[y, x] * gains[y, x] + offsets[y, x] + noise[y, x]
            heats[y, x] = min(max(heat * steps_per_unit, np.float32(0)), last)
        for x in range(heats.shape[1]):
            step = np.int32(heats[y, x])
            lower, upper = table[np.uint32(step)], table[np.uint32(step + 1)]
            between = heats[y, x] - np.float32(step)
            out[y, x] = np.int32(lower + between * (upper - lower) + np.float32(0.5))


class ThermalCamera:
    def __init__(
        self,
        lens: Intrinsics,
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
        noise_heat = noise_k * _PER_KELVIN * noise_scale(lens)
        pattern = 0.7 * rng.standard_normal(shape[1]) + 0.4 * rng.standard_normal(shape)
        glow = vignetting * infrared.radiance(air_k + HOUSING_RISE_K)
        self._gains = (1 - vignetting).astype(np.float32)
        self._glow = glow.astype(np.float32)
        self._offsets = (glow + pattern * noise_heat).astype(np.float32)
        self._noise = NoisePool(shape, rng, noise_heat)

    def capture(self, heats: np.ndarray, flow_px_s: np.ndarray | None) -> np.ndarray:
        """Apparent temperature as 16-bit counts. Without a flow it is a still."""
        return self._develop(heats, flow_px_s, self._offsets, self._noise.deal())

    def without_noise(self, heats: np.ndarray, flow_px_s: np.ndarray | None) -> np.ndarray:
        """The counts that a sensor with no noise and no fixed pattern would give."""
        return self._develop(heats, flow_px_s, self._glow, np.zeros_like(self._glow))

    def register(self, plane: np.ndarray, interpolation: int = cv2.INTER_NEAREST) -> np.ndarray:
        """Move a plane from the RGB camera's pixels to this camera's."""
        size = plane.shape[1], plane.shape[0]
        return cv2.warpAffine(
            plane, self._mounting, size, flags=interpolation, borderMode=cv2.BORDER_REPLICATE
        )

    def _develop(
        self,
        heats: np.ndarray,
        flow_px_s: np.ndarray | None,
        offsets: np.ndarray,
        noise: np.ndarray,
    ) -> np.ndarray:
        seen = cv2.GaussianBlur(self.register(heats, cv2.INTER_LINEAR), (5, 5), BLUR_PX)
        if flow_px_s is not None:
            seen = motion_blur(seen, flow_px_s * RESPONSE_S)
        counts = np.empty(heats.shape, np.uint16)
        _read_out(seen, self._gains, offsets, noise, _COUNTS, counts)
        return counts
