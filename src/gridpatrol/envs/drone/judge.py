"""The part of a judge that every drone task has: collisions, clearance, bounds and battery."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gridpatrol.envs.drone.airspace import Airspace
from gridpatrol.envs.drone.settings import FlightSettings
from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.drone import TICK_S
from gridpatrol.interfaces.episode import MARGIN, Metric, Outcome
from gridpatrol.interfaces.frames import Frame
from gridpatrol.interfaces.story import Reason, Timeline
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.robots.drone import OpticalFlow
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.sensors.rig import BandPicture
from gridpatrol.sim.sway import Swing

CLEARANCE_SCALE_M = 2.5  # that counts as a whole slack
LOW_CHARGE = 0.2  # below this, the battery counts toward the margin
SAMPLE_STEP_M = 0.3  # along a path, which at a clearance of 2.5 m misreads it by under 5 mm
MAX_SWAY_M = 1.0  # of a wire, in one tick
ENERGY = Metric("energy_wh", "mean")
FLIGHT_METRICS = (
    Metric("collisions", "count"),
    Metric("safety_violations", "count"),
    Metric("least_clearance_m", "least"),
    Metric("time_s", "mean"),
    ENERGY,
    MARGIN,
)


@dataclass(frozen=True)
class Photo:
    """One release of the shutter. In the fast mode it has no frame, no still and no bands.

    `view`, `flow` and `frame` are the video camera's. The visible band is the still's, if any.
    """

    time_s: float
    view: Camera
    flow: OpticalFlow
    frame: Frame | None = None
    bands: Mapping[str, BandPicture] = field(default_factory=dict)
    still_view: Camera | None = None  # the still camera, at its zoom
    still: Frame | None = None
    believed: Camera | None = None  # `visible_view` where navigation put it, from the launch point
    sway: Mapping[Swing, np.ndarray] = field(default_factory=dict)  # for the truth's `swayed`

    @property
    def visible_view(self) -> Camera:
        return self.still_view or self.view


class FlightJudge:
    """Judges a flight's safety. A task's judge extends it, and gives the `outcome`."""

    robot = FlightSettings().robot  # the env replaces it with the one that flies
    may_land = False  # whether a gentle touch-down ends the flight safely, or is a collision
    moving_poses: Sequence[np.ndarray] = ()  # of the scene's wires and strings; the env sets them

    def __init__(
        self,
        scene: Scene,
        min_clearance_m: float,
        start_m: np.ndarray,
        airspace: Airspace | None = None,
    ) -> None:
        self._airspace = airspace or Airspace()
        self._scene, self._min_clearance_m = scene, min_clearance_m
        self._nearest_m = math.inf  # from the drone's centre
        self._has_collided = self._has_strayed = self.has_landed = False
        self.energy_wh, self.charge = 0.0, 1.0  # used so far, and the battery's share that is left
        self._clearances = Timeline("Clearance", "m", min=min_clearance_m)
        self._charges = Timeline("Battery", "%")
        self._last_m, self._last_gap_m, self._flown_s = start_m, math.inf, -TICK_S
        FlightJudge.note_flight(self, start_m[None], has_collided=False)

    def note_flight(self, path_m: np.ndarray, has_collided: bool) -> None:
        """Take in one tick: the drone's true position after each physics step."""
        scene, middle_m = self._scene, path_m[len(path_m) // 2, None]
        half_m = float(np.linalg.norm(path_m - middle_m, axis=1).max())
        within_m, poses = self._nearest_m + half_m, self.moving_poses
        at_most_m = self._last_gap_m + math.dist(self._last_m, middle_m[0]) + MAX_SWAY_M
        gap_m = clearance_m(scene, middle_m, max(within_m, at_most_m), poses)
        self._last_m, self._last_gap_m, before_m = middle_m[0], gap_m, self._nearest_m
        if gap_m < within_m:
            stride = int(np.clip(SAMPLE_STEP_M * len(path_m) / (2 * half_m + 1e-9), 1, 5))
            self._nearest_m = clearance_m(scene, path_m[::-stride].copy(), self._nearest_m, poses)
        gap_m = self._nearest_m if self._nearest_m < before_m else max(gap_m, before_m)
        self._flown_s += TICK_S
        self._clearances.add(self._flown_s, gap_m)
        self._charges.add(self._flown_s, self.charge)
        self._has_collided |= has_collided
        self._end_m = path_m[-1]
        self._has_strayed |= not self._airspace.contains(self._end_m, scene)

    def note_aircraft(self, energy_wh: float, charge: float, has_landed: bool) -> None:
        """Take in the aircraft's state: at the start, and before each `note_flight`."""
        self.energy_wh, self.charge, self.has_landed = energy_wh, charge, has_landed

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
        return self._has_collided or self._has_strayed or self.has_landed or not self.charge

    def potential(self, view: Camera) -> float:
        """Score the flight so far. A step's reward is the change in this score."""
        return -float(self.is_unsafe)

    def outcome(self, time_s: float, limit_s: float, timed_out: bool) -> Outcome:
        """Rule on the finished episode, by calling `flight_outcome`."""
        raise NotImplementedError

    def _flight_reasons(self, clearances: Timeline) -> dict[str, Reason]:
        kept, airspace = "fell to {value}, and must be at least {limit}.", self._airspace
        hit = clearances.reason(f"The drone hit an obstacle: its clearance {kept}")
        if clearances.values[-1] > SAMPLE_STEP_M:
            hit = Reason("The drone hit the ground, or something low on it.")
        bound = "The drone climbed through its ceiling of {limit}.", None, airspace.ceiling_m
        if not replace(airspace, ceiling_m=math.inf).contains(self._end_m, self._scene):
            bound = "The drone strayed more than {limit} from the site.", None, airspace.radius_m
        return {
            "collision": hit,
            "empty_battery": Reason(
                "The battery ran out after {value}.", self.energy_wh, unit="Wh"
            ),
            "too_close": clearances.reason(f"The drone flew too close: its clearance {kept}"),
            "out_of_bounds": Reason(*bound, "m"),
        }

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
            "empty_battery": not self.charge,
            "too_close": self.is_unsafe,
            "out_of_bounds": self._has_strayed,
        }
        clearance = (self.least_clearance_m - self._min_clearance_m) / CLEARANCE_SCALE_M
        battery = [self.charge / LOW_CHARGE] if self.charge < LOW_CHARGE else []
        counts = {"collisions": int(self._has_collided), "safety_violations": int(self.is_unsafe)}
        metrics = counts | metrics | {"least_clearance_m": self.least_clearance_m}
        metrics[ENERGY.name] = self.energy_wh
        gaps_m = [max(gap_m - self.robot.radius_m, 0.0) for gap_m in self._clearances.values]
        timelines = [clearances := replace(self._clearances, values=gaps_m)]
        timelines += [self._charges] if battery or self._charges.min is not None else []
        return Outcome.of(
            {**unsafe, **faults}, [clearance, *battery, *slacks], time_s, limit_s, **metrics
        ).with_story(self._flight_reasons(clearances), timelines)
