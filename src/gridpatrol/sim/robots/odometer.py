"""Odometry from wheel encoders and a gyro, with their scale error, bias and noise."""

import math

import numpy as np

from gridpatrol.compute.ornstein_uhlenbeck import OrnsteinUhlenbeck
from gridpatrol.interfaces.robots import MobileBase

GYRO_MEMORY_S = 1000.0


class Odometer:
    def __init__(self, base: MobileBase, rng: np.random.Generator) -> None:
        self._rng, self._scale = rng, rng.normal(1, base.wheel_scale_sigma)
        self._bias = OrnsteinUhlenbeck([math.radians(base.gyro_bias_deg_s)], GYRO_MEMORY_S, rng)
        self._noise_mps, self._noise_rad_s = base.odometry_noise

    def step(self, rolled_m: float, turned_rad: float, time_s: float) -> np.ndarray:
        """Measure a step as forward, left and turn. A skid to the side goes unnoticed."""
        distance_m = self._rng.normal(self._scale * rolled_m, self._noise_mps * time_s)
        turn_rad = self._rng.normal(
            turned_rad + self._bias.advance(time_s)[0] * time_s, self._noise_rad_s * time_s
        )
        return np.array(
            [distance_m * math.cos(turn_rad / 2), distance_m * math.sin(turn_rad / 2), turn_rad]
        )
