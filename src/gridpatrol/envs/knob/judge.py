"""The judge of a knob turn. It reads the physics, and never a controller's claim.

The final angle alone would pass a knob that was flicked over by open fingers, that fell into
its detent after a lost grip, or that was rammed. So it follows the grip and the loads too.
Contacts are judged one by one: two fingers that pinch something must not cancel each other.
"""

import math
from dataclasses import dataclass
from typing import Literal

from gridpatrol.envs.knob.settings import Limits
from gridpatrol.interfaces.episode import MARGIN, Metric, Outcome

Ending = Literal["finished", "declined", "timeout", "stopped"]

IN_DETENT_RAD = math.radians(5)
AT_RELEASE_RAD = math.radians(10)  # well short of the crest, from which a knob snaps in alone
RESTING_RAD_S = 0.2
GRIP_N = 5.0  # on each finger
GRIP_LOST_S = 0.1
STRIKE_N = 10.0
REACHED_M = 0.02  # from the fingertips to the top of the handle
WITHDRAWN_M = 0.02
REACHING_REWARD_PER_M, LEAVING_REWARD = 1.0, 0.2  # in the reward, where a radian of turn is worth 1
METRICS = (
    Metric("safety_violations", "count"),
    Metric("peak_force_n", "most"),
    Metric("peak_torque_nm", "most"),
    Metric("angle_error_deg", "mean"),
    Metric("grasps", "mean"),
    Metric("time_s", "mean"),
    MARGIN,
)


@dataclass(frozen=True)
class StepSample:
    """The knob's state and the loads at one physics step."""

    angle_rad: float  # of the local/remote knob
    speed_rad_s: float
    force_n: float  # on it, besides the grip; see `contacts.load_on_knob`
    torque_nm: float  # on it, about its axis
    finger_forces_n: tuple[float, float]  # on it, from each finger
    is_closing: bool  # the fingers are told to close past the handle's width
    touches_another_control: bool
    stray_force_n: float  # on anything else: the sum of each contact's size


class KnobJudge:
    def __init__(self, start_rad: float, remote_rad: float, limits: Limits, step_s: float) -> None:
        self._remote_rad, self._limits, self._step_s = remote_rad, limits, step_s
        self._start_rad, self._carried_share = start_rad, 0.0
        self._was_remote = start_rad == remote_rad
        self._angle_rad, self._speed_rad_s = start_rad, 0.0
        self._grip: Literal["never", "held", "lost", "released"] = "never"
        self._loose_s = self._peak_force_n = self._peak_torque_nm = self._stray_force_n = 0.0
        self._released_at_rad = math.nan
        self._gap_m = math.inf
        self._has_reached = self._is_touching = self.has_touched_another_control = False
        self.grasps = 0

    def _note_turn(self, angle_rad: float) -> None:
        """Keep the share of the way to remote that was made in the grip, and not since undone."""
        travel_rad = self._remote_rad - self._start_rad
        gained = (angle_rad - self._angle_rad) / travel_rad if self._grip == "held" else 0.0
        made = (angle_rad - self._start_rad) / travel_rad
        self._carried_share = max(min(self._carried_share + gained, made), 0)

    def note(self, now: StepSample) -> None:
        if not self._was_remote:
            self._note_turn(now.angle_rad)
        self._angle_rad, self._speed_rad_s = now.angle_rad, now.speed_rad_s
        self._peak_force_n = max(self._peak_force_n, now.force_n)
        self._peak_torque_nm = max(self._peak_torque_nm, now.torque_nm)
        self._is_touching = now.force_n > 0
        self.has_touched_another_control |= now.touches_another_control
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
        """Record the distance from the fingertips to the handle."""
        self._gap_m = gap_m
        self._has_reached |= gap_m < REACHED_M

    @property
    def error_rad(self) -> float:
        return abs(self._angle_rad - self._remote_rad)

    @property
    def potential(self) -> float:
        """The reward's shaping potential: for reaching the knob, turning it, and leaving it."""
        if self.error_rad < IN_DETENT_RAD:
            return LEAVING_REWARD * min(self._gap_m / WITHDRAWN_M, 1) - self.error_rad
        return -REACHING_REWARD_PER_M * self._gap_m - self.error_rad

    @property
    def has_touched(self) -> bool:
        return self._peak_force_n > 0

    @property
    def is_unsafe(self) -> bool:
        return self.has_touched_another_control or self._stray_force_n > STRIKE_N

    def _stopping_faults(self) -> dict[str, bool]:
        is_rammed = self._peak_force_n >= self._limits.force_limit_n
        return {
            "wrong_knob": self.has_touched_another_control,
            "excess_force": is_rammed or self._stray_force_n > STRIKE_N,
            "excess_torque": self._peak_torque_nm >= self._limits.torque_limit_nm,
        }

    @property
    def must_stop(self) -> bool:
        return any(self._stopping_faults().values())

    def _work_faults(self) -> dict[str, bool]:
        if self._was_remote:
            return {"wrong_position": self.has_touched}  # it had to be left alone
        is_in_place = (
            self._grip == "released"
            and self._carried_share > 0.5
            and abs(self._released_at_rad - self._remote_rad) < AT_RELEASE_RAD
            and self.error_rad < IN_DETENT_RAD
            and abs(self._speed_rad_s) < RESTING_RAD_S
            and self._gap_m >= WITHDRAWN_M
            and not self._is_touching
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
            1 - self._peak_force_n / self._limits.force_limit_n,
            1 - self._peak_torque_nm / self._limits.torque_limit_nm,
            1 - self._stray_force_n / STRIKE_N,
            -1 if self.has_touched_another_control else 1,
            1 - off_rad / AT_RELEASE_RAD,
            1 / max(self.grasps, 1),
        ]

    def outcome(self, time_s: float, limit_s: float, ending: Ending) -> Outcome:
        """Rule on the episode. The gravest fault is the cause."""
        faults = {
            **self._stopping_faults(),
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
            peak_torque_nm=self._peak_torque_nm,
            angle_error_deg=math.degrees(self.error_rad),
            grasps=self.grasps,
        )
