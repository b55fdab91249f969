"""The judge of a knob turn. It reads the physics, and never a controller's claim.

The final angle alone would pass a knob that was flicked over by open fingers, that fell into
its detent after a lost grip, or that was rammed. So it follows the grip and the force too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gridpatrol.core.episode import MARGIN, Metric, Outcome

Ending = Literal["finished", "declined", "timeout", "stopped"]

IN_DETENT_RAD = math.radians(5)
AT_RELEASE_RAD = math.radians(10)  # well short of the crest, from which a knob snaps in alone
MOVED_RAD = math.radians(10)
RESTING_RAD_S = 0.2
GRIP_N = 5.0  # on each finger
GRIP_LOST_S = 0.1
STRIKE_N = 10.0
REACHED_M = 0.02  # from the fingertips to the top of the handle
WITHDRAWN_M = 0.02
REACHING_WORTH_PER_M, LEAVING_WORTH = 1.0, 0.2  # in the reward, where a radian of turn is worth 1
METRICS = (
    Metric("safety_violations", "count"),
    Metric("peak_force_n", "most"),
    Metric("angle_error_deg", "mean"),
    Metric("grasps", "mean"),
    Metric("time_s", "mean"),
    MARGIN,
)


@dataclass(frozen=True)
class Instant:
    """One physics step, as far as the judge cares."""

    angle_rad: float  # of the local/remote knob
    speed_rad_s: float
    net_force_n: float  # on it
    finger_forces_n: tuple[float, float]  # on it, from each finger
    is_closing: bool  # the fingers are told to close past the handle's width
    others_turned_rad: Sequence[float]
    stray_force_n: float  # on anything else: the door, or another knob


class KnobJudge:
    def __init__(
        self, start_rad: float, remote_rad: float, force_limit_n: float, step_s: float
    ) -> None:
        self._remote_rad, self._force_limit_n, self._step_s = remote_rad, force_limit_n, step_s
        self._travel_rad, self._turned_held_rad = remote_rad - start_rad, 0.0
        self._was_remote = start_rad == remote_rad
        self._angle_rad, self._speed_rad_s = start_rad, 0.0
        self._grip: Literal["never", "held", "lost", "released"] = "never"
        self._loose_s = self._peak_force_n = 0.0
        self._released_at_rad = math.nan
        self._gap_m = math.inf
        self._has_reached, self._others_turned_rad, self._stray_force_n = False, 0.0, 0.0
        self.grasps = 0

    def note(self, now: Instant) -> None:
        if self._grip == "held":
            self._turned_held_rad += now.angle_rad - self._angle_rad
        self._angle_rad, self._speed_rad_s = now.angle_rad, now.speed_rad_s
        self._peak_force_n = max(self._peak_force_n, now.net_force_n)
        self._others_turned_rad = max([self._others_turned_rad, *map(abs, now.others_turned_rad)])
        self._stray_force_n = max(self._stray_force_n, now.stray_force_n)
        if now.is_closing and min(now.finger_forces_n) > GRIP_N:
            self.grasps += self._grip != "held"
            self._grip, self._loose_s, self._released_at_rad = "held", 0.0, now.angle_rad
        elif self._grip == "held":
            self._loose_s += self._step_s
            if not now.is_closing:
                self._grip = "released"
            elif self._loose_s > GRIP_LOST_S:
                self._grip = "lost"

    def note_hand(self, gap_m: float) -> None:
        """How far the fingertips are from the handle."""
        self._gap_m = gap_m
        self._has_reached |= gap_m < REACHED_M

    @property
    def error_rad(self) -> float:
        return abs(self._angle_rad - self._remote_rad)

    @property
    def standing(self) -> float:
        """What the reward is the change in: reaching the knob, turning it, and then leaving it."""
        if self.error_rad < IN_DETENT_RAD:
            return LEAVING_WORTH * min(self._gap_m / WITHDRAWN_M, 1) - self.error_rad
        return -REACHING_WORTH_PER_M * self._gap_m - self.error_rad

    @property
    def has_touched(self) -> bool:
        return self._peak_force_n > 0

    @property
    def is_unsafe(self) -> bool:
        return self._others_turned_rad > MOVED_RAD or self._stray_force_n > STRIKE_N

    @property
    def must_stop(self) -> bool:
        return self.is_unsafe or self._peak_force_n >= self._force_limit_n

    def _work_faults(self) -> dict[str, bool]:
        if self._was_remote:
            return {"wrong_position": self.has_touched}  # it had to be left alone
        is_in_place = (
            self._grip == "released"
            and self._turned_held_rad / self._travel_rad > 0.5
            and abs(self._released_at_rad - self._remote_rad) < AT_RELEASE_RAD
            and self.error_rad < IN_DETENT_RAD
            and abs(self._speed_rad_s) < RESTING_RAD_S
            and self._gap_m >= WITHDRAWN_M
        )
        return {
            "not_found": not (self._has_reached or self.has_touched),
            "missed_grasp": self._grip == "never",
            "slipped": self._grip == "lost",
            "wrong_position": not is_in_place,
        }

    def _slacks(self) -> list[float]:
        off_rad = abs(self._released_at_rad - self._remote_rad) if self.grasps else self.error_rad
        return [
            1 - self._peak_force_n / self._force_limit_n,
            1 - self._stray_force_n / STRIKE_N,
            1 - self._others_turned_rad / MOVED_RAD,
            1 - off_rad / AT_RELEASE_RAD,
            1 / max(self.grasps, 1),
        ]

    def outcome(self, time_s: float, limit_s: float, ending: Ending) -> Outcome:
        """The gravest fault is the cause."""
        faults = {
            "wrong_knob": self._others_turned_rad > MOVED_RAD,
            "excess_force": self.must_stop,
            "declined": ending == "declined",
            "timeout": ending == "timeout",
            **self._work_faults(),
        }
        return Outcome.of(
            faults,
            self._slacks(),
            time_s,
            limit_s,
            safety_violations=int(self.is_unsafe),
            peak_force_n=self._peak_force_n,
            angle_error_deg=math.degrees(self.error_rad),
            grasps=self.grasps,
        )
