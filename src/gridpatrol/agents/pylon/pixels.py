"""A drone under a pixel policy: its own readings, its motion, and the rule of its shutter."""

import math
from typing import ClassVar

import numpy as np

from gridpatrol.agents.compact import symlog, to_features
from gridpatrol.agents.pylon.blob_finder import find_blobs
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.geometry.transforms import direction, wrap_angle, yaw_matrix
from gridpatrol.interfaces.drone import SPARE_PHOTOS, TICK_S, DroneCommand
from gridpatrol.interfaces.episode import Observation, validate_action
from gridpatrol.interfaces.patrol import PatrolBriefing
from gridpatrol.interfaces.pylon import PylonBriefing

CENTRED_SHARE = 0.13  # of each side of the picture; the judge allows a sixth
HOVERING_MPS, RETAKE_S = 0.8, 1.5
SPAN_M, SPEED_MPS, USUAL_RANGE_M = 15.0, 2.0, 7.5  # about what 1 means in the state
MAX_MPS = 3.0
_ACTION_SCALES = np.array([MAX_MPS, MAX_MPS, MAX_MPS, 0.8, 0.2])  # m/s, rad/s, and radians a tick


def inward(briefing: PylonBriefing) -> np.ndarray:
    """Give the line's normal, as briefed, that points from the launch point to the line."""
    across = direction(briefing.line_yaw_rad + math.pi / 2)
    return across * math.copysign(1, across[:2] @ briefing.tower_m)


class AutoShutter:
    """Releases when the drone hovers, and the mask shows a whole, centred and large string."""

    def __init__(self, briefing: PylonBriefing) -> None:
        lens, self._tuning = briefing.lens, tuning_for(briefing)
        self._size_px = np.array([lens.width_px, lens.height_px])
        self._one_metre_px = self._tuning.usual_string_m * lens.focal_px  # a string's length, there
        self.range_m = min(  # the farthest at which a usual string releases it
            self._one_metre_px / (self._tuning.long_enough_share * lens.height_px),
            self._tuning.max_range_m,
        )
        self._retakes = briefing.goal == "approach"  # whose one string gets the spare photographs
        self.wanted = briefing.strings + (SPARE_PHOTOS if self._retakes else 0)
        self.places_m: list[np.ndarray] = []
        self._last_s = -math.inf

    @property
    def is_retaking(self) -> bool:
        """Whether only spare photographs are left, for which it is enough to hover."""
        return self._retakes and bool(self.places_m)

    def _framed_m(self, pilot: Pilot) -> np.ndarray | None:
        tuning, view = self._tuning, pilot.view
        length_m = tuning.usual_string_m
        for blob in find_blobs(view, pilot.mask, self.range_m, length_m, tuning.merge_gap_m):
            offset = np.abs(blob.centre_px - view.lens.centre_px) / self._size_px
            if offset.max() < CENTRED_SHARE and not blob.is_cut:
                depth_m = self._one_metre_px / blob.length_px
                return view.position_m + depth_m * view.rays(blob.centre_px)
        return None

    def releases(self, pilot: Pilot) -> bool:
        is_hovering = np.linalg.norm(pilot.velocity_mps) < HOVERING_MPS
        if not (is_hovering and pilot.has_new_mask) or pilot.time_s - self._last_s < RETAKE_S:
            return False
        place_m = self._framed_m(pilot)
        if place_m is None or pilot.blur_px(place_m) >= self._tuning.blur_px:
            return False
        nearest_m = min((math.dist(place_m, old) for old in self.places_m), default=math.inf)
        if nearest_m < self._tuning.usual_string_m and not self._retakes:
            return False
        self.places_m.append(place_m)
        self._last_s = pilot.time_s
        return True


class PixelInspection:
    """The flight ends with the last photograph that the briefing calls for."""

    NAME: ClassVar[str] = "pylon-pixels-1"
    GOAL: ClassVar[str | None] = None
    BINARY_ACTIONS: ClassVar[int] = 0
    OBSERVATION: ClassVar[tuple[str, ...]] = (
        *("forward", "left", "up", "yaw_rate", "gimbal_pitch"),
        *("tower_forward", "tower_left", "tower_top", "off_line", "bearing_sin", "bearing_cos"),
        *("scale", "photos", "mask_age"),
    )
    ACTION: ClassVar[tuple[str, ...]] = ("forward", "left", "up", "yaw_rate", "pitch_change")
    MIRRORED: ClassVar[tuple[str, ...]] = ("left", "yaw_rate", "tower_left", "bearing_sin")

    def __init__(self, briefing: PylonBriefing) -> None:
        self._pilot, self._shutter = Pilot(briefing), AutoShutter(briefing)
        self._top_m = np.append(briefing.tower_m, briefing.foot_m + briefing.height_m)
        self._inward = inward(briefing)
        self._scale = math.log(tuning_for(briefing).photo_range_m(briefing.lens) / USUAL_RANGE_M)
        self._heading_rad: float | None = None

    def _is_done(self) -> bool:
        return len(self._shutter.places_m) >= self._shutter.wanted

    def observe(self, observation: Observation) -> np.ndarray:
        pilot, shutter = self._pilot, self._shutter
        pilot.read(observation)
        self._shoots = shutter.releases(pilot)
        before_rad = pilot.heading_rad if self._heading_rad is None else self._heading_rad
        self._heading_rad, to_body = pilot.heading_rad, yaw_matrix(-pilot.heading_rad)
        way_m = self._top_m - pilot.position_m
        return to_features(
            to_body @ pilot.velocity_mps / SPEED_MPS,
            2 * wrap_angle(pilot.heading_rad - before_rad) / TICK_S,
            3 * pilot.gimbal_pitch_rad,
            to_body @ way_m / SPAN_M,
            way_m @ self._inward / SPAN_M,
            (to_body @ self._inward)[1::-1] * (2, 1),
            self._scale,
            len(shutter.places_m) / shutter.wanted,
            observation["mask_age_s"],
        )

    def expand(self, action: np.ndarray) -> np.ndarray:
        values = validate_action(action, len(self.ACTION)) * _ACTION_SCALES
        forward, left, up, yaw_rate, change_rad = values.tolist()
        pitch_rad, flags = (
            self._pilot.gimbal_pitch_rad + change_rad,
            (self._shoots, self._is_done()),
        )
        command = DroneCommand((forward, left, up), yaw_rate, pitch_rad, *flags)
        return command.to_action(self._pilot.robot)

    def compress(self, action: np.ndarray) -> np.ndarray:
        command = DroneCommand.from_action(action, self._pilot.robot)
        change_rad = command.gimbal_pitch_rad - self._pilot.gimbal_pitch_rad
        motion = np.array([*command.velocity_mps, command.yaw_rate_rad_s, change_rad])
        return (motion / _ACTION_SCALES).clip(-1, 1)

    def is_giving_up(self, action: np.ndarray) -> bool:
        command = DroneCommand.from_action(action, self._pilot.robot)
        return command.finish and not (command.shutter or self._shutter.is_retaking)


class PixelPatrol(PixelInspection):
    """A patrol ends when the drone lands."""

    NAME: ClassVar[str] = "patrol-pixels-1"
    OBSERVATION: ClassVar[tuple[str, ...]] = (
        *PixelInspection.OBSERVATION,
        *("home_forward", "home_left", "home_up", "battery"),
    )
    MIRRORED: ClassVar[tuple[str, ...]] = (*PixelInspection.MIRRORED, "home_left")

    def __init__(self, briefing: PatrolBriefing) -> None:
        super().__init__(briefing)
        self._shutter.wanted = briefing.towers * briefing.strings

    def _is_done(self) -> bool:
        return False

    def observe(self, observation: Observation) -> np.ndarray:
        at_tower, pilot = super().observe(observation), self._pilot
        home_m = yaw_matrix(-pilot.heading_rad) @ -pilot.position_m
        return to_features(at_tower, symlog(home_m, 2.0), pilot.charge)
