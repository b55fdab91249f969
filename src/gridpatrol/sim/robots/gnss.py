"""How satellite positioning fails near a tower: outages, and jumps from reflected signals."""

import math

import numpy as np

from gridpatrol.interfaces.drone import TICK_S

SAME_TOWER_M = 60.0  # subjects this near each other share one outage
DRIFT_MEMORY_S = 30.0  # drag betrays a speed, so the velocity's error levels off in about this time
JUMP_LENGTHS_S = 1.0, 5.0


class Outages:
    """One loss of the fix at each tower. Without it the autopilot integrates its accelerometers."""

    def __init__(
        self,
        length_s: float,
        delays_s: tuple[float, float],
        drift_mps2: float,
        rng: np.random.Generator,
    ) -> None:
        self._length_s, self._delays_s, self._drift_mps2 = length_s, delays_s, drift_mps2
        self._rng, self._towers_m, self._starts_s = rng, list[np.ndarray](), list[float]()
        self._bias_mps2, self.has_fix = np.zeros(3), True
        self.velocity_error_mps, self.position_error_m = np.zeros(3), np.zeros(3)

    def advance(self, time_s: float, subject_m: np.ndarray | None) -> None:
        """Move on to this tick. `subject_m` is the nearest subject, if the drone is near one."""
        if subject_m is not None and all(
            math.dist(subject_m[:2], tower_m[:2]) > SAME_TOWER_M for tower_m in self._towers_m
        ):
            self._towers_m.append(subject_m)
            self._starts_s.append(time_s + self._rng.uniform(*self._delays_s))
        had_fix = self.has_fix
        self.has_fix = not any(0 <= time_s - start_s < self._length_s for start_s in self._starts_s)
        if self.has_fix:
            self.velocity_error_mps, self.position_error_m = np.zeros(3), np.zeros(3)
        elif had_fix:  # the barometer keeps the height
            self._bias_mps2 = self._rng.normal(0, self._drift_mps2, 3) * (1, 1, 0)
        else:
            self.position_error_m += TICK_S * self.velocity_error_mps
            growth_mps2 = self._bias_mps2 - self.velocity_error_mps / DRIFT_MEMORY_S
            self.velocity_error_mps += TICK_S * growth_mps2


class Jumps:
    """Steps in the reported position, which the receiver does not notice. Velocity is spared."""

    def __init__(self, size_m: float, every_s: float, rng: np.random.Generator) -> None:
        self._size_m, self._every_s, self._rng = size_m, every_s, rng
        self._wait_s, self._ends_s = rng.exponential(every_s), 0.0
        self.position_error_m = np.zeros(3)

    def advance(self, time_s: float, is_near: bool) -> None:
        if time_s < self._ends_s:
            return
        self.position_error_m = np.zeros(3)
        self._wait_s -= TICK_S if is_near else 0
        if self._wait_s < 0:
            yaw_rad = self._rng.uniform(0, math.tau)
            self.position_error_m[:2] = math.cos(yaw_rad), math.sin(yaw_rad)
            self.position_error_m *= self._size_m
            self._ends_s = time_s + self._rng.uniform(*JUMP_LENGTHS_S)
            self._wait_s = self._rng.exponential(self._every_s)
