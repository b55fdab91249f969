"""How a drone's estimate of its own state errs: slow drift always, and failures near a line."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import Field

from gridpatrol.compute.ornstein_uhlenbeck import OrnsteinUhlenbeck
from gridpatrol.config.seeds import Seed
from gridpatrol.config.settings import Settings
from gridpatrol.geometry.transforms import direction, wrap_angle
from gridpatrol.interfaces.drone import TICK_S
from gridpatrol.sim.robots.gnss import Jumps, Outages
from gridpatrol.sim.robots.line_field import LineField, conductor_ends_m
from gridpatrol.sim.scene import Scene

BIAS_MEMORY_S = 200.0
COMPASS_LAG_S = 2.0  # the gyroscope carries the heading through anything quicker
LATEST_OUTAGE_S, LATEST_OUTAGE_SHARE = 20.0, 1 / 15  # after arriving; and of the time limit


class NavigationSettings(Settings):
    position_error_m: float = Field(0.75, ge=0, le=10)
    """The standard deviation of the position's drifting error, east and north each."""
    height_error_m: float = Field(0.4, ge=0, le=10)
    """The standard deviation of the height's drifting error."""
    heading_error_deg: float = Field(1.0, ge=0, le=20)
    """The standard deviation of the heading's drifting error."""
    gnss_range_m: float = Field(20.0, ge=1, le=1000)
    """Outages and jumps begin only this near a string, or a task's subject."""
    gnss_outage_s: float | None = Field(None, ge=0, le=600)
    """Satellites are lost for this long, once at each tower. Giving it adds `gnss_fix` to the
    observation."""
    gnss_outage_delay_s: float | None = Field(None, ge=0, le=600)
    """The time from arriving at a tower to its outage. By default it is drawn, up to 20 s or a
    fifteenth of the time limit."""
    drift_mps2: float = Field(0.04, ge=0, le=1)
    """The standard deviation of the accelerometers' bias in an outage, east and north each."""
    gnss_jump_m: float = Field(0.0, ge=0, le=50)
    """The size of a jump in the reported position."""
    gnss_jump_every_s: float = Field(15.0, ge=0.1, le=600)
    """The mean time between jumps."""
    compass_coupling: float = Field(0.0, ge=0, le=1)
    """The share of a conductor's magnetic field that the compass takes for steady."""


class Surroundings(NamedTuple):
    """What a site does to navigation."""

    scene: Scene
    subjects_m: np.ndarray
    current_a: float
    time_limit_s: float


class NavigationErrors:
    """Each error is the estimate less the truth. Nothing fails in empty surroundings."""

    def __init__(
        self,
        settings: NavigationSettings,
        around: Surroundings | None,
        start_m: np.ndarray,
        seed: Seed,
        rng: np.random.Generator,
    ) -> None:
        level_m, heading_rad = settings.position_error_m, math.radians(settings.heading_error_deg)
        self._bias = OrnsteinUhlenbeck(
            [level_m, level_m, settings.height_error_m, heading_rad], BIAS_MEMORY_S, rng
        )
        delay_s, limit_s = settings.gnss_outage_delay_s, around.time_limit_s if around else 0.0
        latest_s = min(LATEST_OUTAGE_S, LATEST_OUTAGE_SHARE * limit_s)
        self._outages = Outages(
            settings.gnss_outage_s or 0.0,
            (0.0, latest_s) if delay_s is None else (delay_s, delay_s),
            settings.drift_mps2,
            seed.stream("satellite outages"),
        )
        self._jumps = Jumps(settings.gnss_jump_m, settings.gnss_jump_every_s, seed.stream("jumps"))
        can_fail = settings.gnss_outage_s or settings.gnss_jump_m
        self._subjects_m = around.subjects_m if around and can_fail else np.zeros((0, 3))
        self._range_m, self._time_s, self._field = settings.gnss_range_m, 0.0, None
        if around and settings.compass_coupling:
            toward = direction(seed.stream("compass").uniform(0, math.tau))
            steady_a = settings.compass_coupling * around.current_a
            self._field = LineField(conductor_ends_m(around.scene), steady_a, toward)
        self._pull_rad = self._field.heading_error_rad(start_m) if self._field else 0.0
        self.pull_rad_s = 0.0  # how fast the line is turning the compass
        self._meet_satellites(start_m)

    def _meet_satellites(self, position_m: np.ndarray) -> None:
        if len(self._subjects_m):
            ranges_m = np.linalg.norm(self._subjects_m - position_m, axis=1)
            is_near = ranges_m.min() <= self._range_m
            subject_m = self._subjects_m[ranges_m.argmin()] if is_near else None
            self._outages.advance(self._time_s, subject_m)
            if self.has_fix:
                self._jumps.advance(self._time_s, is_near)

    def advance(self, position_m: np.ndarray) -> None:
        """Move on by a tick, at the end of which the drone is truly here."""
        self._time_s += TICK_S
        self._bias.advance(TICK_S)
        self._meet_satellites(position_m)
        if self._field:
            self._pull_rad += self.pull_rad_s * TICK_S
            gap_rad = wrap_angle(self._field.heading_error_rad(position_m) - self._pull_rad)
            self.pull_rad_s = gap_rad / COMPASS_LAG_S

    @property
    def has_fix(self) -> bool:
        return self._outages.has_fix

    @property
    def position_m(self) -> np.ndarray:
        return self._bias.value[:3] + self._outages.position_error_m + self._jumps.position_error_m

    @property
    def velocity_mps(self) -> np.ndarray:
        return self._outages.velocity_error_mps

    @property
    def heading_rad(self) -> float:
        return float(self._bias.value[3]) + self._pull_rad
