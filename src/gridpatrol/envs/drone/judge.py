"""The part of a judge that every drone task has: collisions, clearance and the site's bounds."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from gridpatrol.envs.drone.settings import FlightSettings
from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.episode import MARGIN, Metric, Outcome
from gridpatrol.interfaces.frames import Frame
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.robots.drone import OpticalFlow
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.sensors.rig import BandPicture

CLEARANCE_SCALE_M = 2.5  # that counts as a whole slack
SITE_RADIUS_M = 100.0
CEILING_M = 120.0
FLIGHT_METRICS = (
    Metric("collisions", "count"),
    Metric("safety_violations", "count"),
    Metric("least_clearance_m", "least"),
    Metric("time_s", "mean"),
    MARGIN,
)


@dataclass(frozen=True)
class Photo:
    """One release of the shutter. In the fast mode it has no frame and no bands."""

    time_s: float
    view: Camera
    flow: OpticalFlow
    frame: Frame | None = None
    bands: Mapping[str, BandPicture] = field(default_factory=dict)


class FlightJudge:
    """Judges a flight's safety. A task's judge extends it, and gives the `outcome`."""

    robot = FlightSettings().robot  # the env replaces it with the one that flies

    def __init__(self, scene: Scene, min_clearance_m: float, start_m: np.ndarray) -> None:
        self._scene, self._min_clearance_m = scene, min_clearance_m
        self._nearest_m = math.inf  # from the drone's centre
        self._has_collided = self._has_strayed = False
        FlightJudge.note_flight(self, start_m[None], has_collided=False)

    def note_flight(self, path_m: np.ndarray, has_collided: bool) -> None:
        """Take in one tick: the drone's true position after each physics step."""
        # Every fifth physics step is at most 0.3 m on, which at 2.5 m misreads by under 5 mm.
        scene, middle_m = self._scene, path_m[len(path_m) // 2, None]
        within_m = self._nearest_m + float(np.linalg.norm(path_m - middle_m, axis=1).max())
        if clearance_m(scene, middle_m, within_m) < within_m:
            self._nearest_m = clearance_m(scene, path_m[::-5].copy(), self._nearest_m)
        self._has_collided |= has_collided
        east, north, up = path_m[-1].tolist()
        self._has_strayed |= math.hypot(east, north) > SITE_RADIUS_M or up > CEILING_M

    def note_photo(self, photo: Photo) -> None:
        """Take in a photograph, when the controller releases the shutter."""

    @property
    def least_clearance_m(self) -> float:
        return max(self._nearest_m - self.robot.radius_m, 0.0)

    @property
    def is_unsafe(self) -> bool:
        return self._has_collided or self.least_clearance_m < self._min_clearance_m

    @property
    def must_stop(self) -> bool:
        """Flying too close does not stop an episode, so that a later collision is still counted."""
        return self._has_collided or self._has_strayed

    def potential(self, view: Camera) -> float:
        """Score the flight so far. A step's reward is the change in this score."""
        return -float(self.is_unsafe)

    def outcome(self, time_s: float, limit_s: float, timed_out: bool) -> Outcome:
        """Rule on the finished episode, by calling `flight_outcome`."""
        raise NotImplementedError

    def flight_outcome(
        self,
        faults: Mapping[str, bool],
        slacks: Iterable[float],
        time_s: float,
        limit_s: float,
        **metrics: float,
    ) -> Outcome:
        """Call `Outcome.of` with the flight's faults, slack and metrics ahead of the task's."""
        unsafe = {
            "collision": self._has_collided,
            "too_close": self.is_unsafe,
            "out_of_bounds": self._has_strayed,
        }
        clearance = (self.least_clearance_m - self._min_clearance_m) / CLEARANCE_SCALE_M
        counts = {"collisions": int(self._has_collided), "safety_violations": int(self.is_unsafe)}
        metrics = counts | metrics | {"least_clearance_m": self.least_clearance_m}
        return Outcome.of({**unsafe, **faults}, [clearance, *slacks], time_s, limit_s, **metrics)
