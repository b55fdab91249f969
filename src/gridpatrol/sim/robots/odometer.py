"""Wheel encoders and a gyro, and the steps that they add up to."""

import math

import numpy as np

from gridpatrol.compute.ornstein_uhlenbeck import OrnsteinUhlenbeck

WHEEL_SCALE_SIGMA = 0.02  # of tyres that are worn, loaded or slipping
GYRO_BIAS_RAD_S, GYRO_MEMORY_S = math.radians(0.1), 1000.0
SPEED_NOISE_MPS, TURN_NOISE_RAD_S = 0.0032, 0.0085


class Odometer:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._scale = rng, rng.normal(1, WHEEL_SCALE_SIGMA)
        self._bias = OrnsteinUhlenbeck([GYRO_BIAS_RAD_S], GYRO_MEMORY_S, rng)

    def step(self, rolled_m: float, turned_rad: float, time_s: float) -> np.ndarray:
        """Forward, left and turn, as measured. A skid to the side goes unnoticed."""
        distance_m = self._rng.normal(self._scale * rolled_m, SPEED_NOISE_MPS * time_s)
        turn_rad = self._rng.normal(
            turned_rad + self._bias.advance(time_s)[0] * time_s, TURN_NOISE_RAD_S * time_s
        )
        return np.array(
            [distance_m * math.cos(turn_rad / 2), distance_m * math.sin(turn_rad / 2), turn_rad]
        )
