"""Judging one turn or press.

A knob's final angle alone would pass one that was flicked over by open fingers, or that fell into
its detent after a lost grip. So a turn follows the grip too.
"""

import math
from typing import Literal, NamedTuple

from gridpatrol.interfaces.door import DrawnControl, DrawnKnob, TicketStep
from gridpatrol.interfaces.story import Reason

IN_DETENT_RAD = math.radians(5)
AT_RELEASE_RAD = math.radians(10)  # well short of the crest, from which a knob snaps in alone
RESTING_RAD_S = 0.2
GRIP_N = 5.0  # on each finger
GRIP_LOST_S = 0.1
REACHED_M = 0.02  # from the fingertips to the top of the handle
WITHDRAWN_M = 0.02
REACHING_REWARD_PER_M, LEAVING_REWARD = 1.0, 0.2  # in the reward, where a radian of turn is worth 1
PRESS_REWARD = 0.5


class ControlSample(NamedTuple):
    """A control's state and the loads on it at one physics step."""

    travel: float  # a knob's angle
    speed: float
    position: str  # whose contact is made
    force_n: float  # besides the grip; see `contacts.load_on_knob`
    torque_nm: float  # about its axis
    finger_forces_n: tuple[float, float]
    is_closing: bool  # the fingers are told to close past the handle's width


class Operation:
    """What every turn and press must meet. As it stands, it judges a press."""

    is_needless = False  # the control was found as the step wants it, and must be left alone

    def __init__(self, step: TicketStep, found: ControlSample, step_s: float) -> None:
        self.step, self._now, self._step_s = step, found, step_s
        self._allowed = {found.position, step.value}
        self._gap_m, self._made_s, self._held_s, self._makes = math.inf, 0.0, 0.0, 0
        self._has_reached = self.has_touched = False
        self.misdeed: Reason | None = None  # an operation that the ticket does not have
        self.grasps = 0

    def _is_in_hand(self, now: ControlSample) -> bool:
        return max(now.finger_forces_n) > 0

    def _note_pulse(self, now: ControlSample) -> None:
        """Follow the contact of a control that springs back: it must be made once, by hand."""
        if now.position != self.step.value:
            return
        if self._now.position != now.position:
            self._makes, self._made_s = self._makes + 1, 0.0
        self._made_s += self._step_s
        if self._is_in_hand(now):
            self._held_s = max(self._held_s, self._made_s)
        if self._makes > 1:
            self.misdeed = Reason(f"The robot worked {self.step.control} a second time.")

    def _note_motion(self, now: ControlSample) -> None:
        self._note_pulse(now)

    def note(self, now: ControlSample) -> None:
        self._note_motion(now)
        self.has_touched |= now.force_n > 0
        if now.position not in self._allowed:
            self.misdeed = Reason(f"The robot turned {self.step.control} to {now.position}.")
        self._now = now

    def note_hand(self, gap_m: float) -> None:
        """Record the distance from the fingertips to the control."""
        self._gap_m = gap_m
        self._has_reached |= gap_m < REACHED_M

    @property
    def has_effect(self) -> bool:
        """Whether the cabinet has had its command, however badly it was given."""
        return self._makes > 0

    @property
    def error_rad(self) -> float:
        return 0.0

    @property
    def slack(self) -> float:
        return 1.0

    @property
    def _way_left(self) -> float:
        return 0.0 if self.has_effect else PRESS_REWARD

    @property
    def potential(self) -> float:
        """The reward's shaping potential: for reaching the control, working it, and leaving it."""
        if self._way_left < IN_DETENT_RAD:
            return LEAVING_REWARD * min(self._gap_m / WITHDRAWN_M, 1) - self._way_left
        return -REACHING_REWARD_PER_M * self._gap_m - self._way_left

    def _work_fault(self) -> tuple[str, Reason] | None:
        name = self.step.control
        if not self._held_s:
            return "wrong_position", Reason(f"The fingers never took {name} to its contact.")
        if self._held_s < self.step.wait_s:
            text = f"The fingers held {name} for {{value}}, and the ticket asks for {{limit}}."
            return "wrong_position", Reason(text, self._held_s, self.step.wait_s, "s")
        if self._now.position == self.step.value:
            return "wrong_position", Reason(f"The hand still held {name} at its contact.")
        return None

    def fault(self, must_withdraw: bool = True) -> tuple[str, Reason] | None:
        """Give the cause for which the step is not properly done as things stand, if any."""
        name = self.step.control
        if self.is_needless:
            text = f"The robot touched {name}, which was already at {self.step.value}."
            return ("wrong_position", Reason(text)) if self.has_touched else None
        if not (self._has_reached or self.has_touched):
            return "not_found", Reason(f"The fingertips never came near {name}.")
        if fault := self._work_fault():
            return fault
        if self._now.force_n > 0 or (must_withdraw and self._gap_m < WITHDRAWN_M):
            text = f"The fingertips ended {{value}} from {name}, and must be {{limit}} clear."
            return "wrong_position", Reason(text, 1000 * self._gap_m, 1000 * WITHDRAWN_M, "mm")
        return None


class Turn(Operation):
    """A selector must be carried to its position in the grip, and let go there."""

    def __init__(
        self, step: TicketStep, found: ControlSample, step_s: float, knob: DrawnKnob
    ) -> None:
        super().__init__(step, found, step_s)
        self._start_rad, self._goal_rad = knob.angle_of(found.position), knob.angle_of(step.value)
        self.is_needless = self._start_rad == self._goal_rad
        low_rad, high_rad = sorted([self._start_rad, self._goal_rad])
        self._allowed = {
            name.lower()
            for name, at_rad in zip(knob.legends, knob.positions_rad, strict=True)
            if low_rad <= at_rad <= high_rad or self.is_needless
        }
        self._grip: Literal["never", "held", "lost", "released"] = "never"
        self._loose_s, self._carried_share, self._released_at_rad = 0.0, 0.0, math.nan

    def _note_grip(self, now: ControlSample) -> None:
        if now.is_closing and min(now.finger_forces_n) > GRIP_N:
            self.grasps += self._grip != "held"
            self._grip, self._loose_s, self._released_at_rad = "held", 0.0, now.travel
        elif self._grip == "held":
            self._loose_s += self._step_s
            if not now.is_closing:
                self._grip = "released"
            elif self._loose_s > GRIP_LOST_S:
                self._grip = "lost"

    def _note_motion(self, now: ControlSample) -> None:
        """Keep the share of the way that was made in the grip, and not since undone."""
        if way_rad := self._goal_rad - self._start_rad:
            gained = (now.travel - self._now.travel) / way_rad if self._grip == "held" else 0.0
            made = (now.travel - self._start_rad) / way_rad
            self._carried_share = max(min(self._carried_share + gained, made), 0)
        self._note_grip(now)

    @property
    def has_effect(self) -> bool:
        return self._now.position == self.step.value

    @property
    def error_rad(self) -> float:
        return abs(self._now.travel - self._goal_rad)

    @property
    def slack(self) -> float:
        off_rad = abs(self._released_at_rad - self._goal_rad) if self.grasps else self.error_rad
        return 1 - off_rad / AT_RELEASE_RAD

    @property
    def _way_left(self) -> float:
        return self.error_rad

    def _carrying_fault(self) -> tuple[str, Reason] | None:
        name, goal = self.step.control, self.step.value
        if self.slack <= 0:
            text = (
                f"The fingers let go of {name} {{value}} from {goal}, and the limit is {{limit}}."
            )
            off_deg = math.degrees(abs(self._released_at_rad - self._goal_rad))
            return "wrong_position", Reason(text, off_deg, math.degrees(AT_RELEASE_RAD), "°")
        if self._carried_share <= 0.5:
            text = (
                f"The fingers held {name} for {{value}} of its turn, and must for over {{limit}}."
            )
            return "wrong_position", Reason(text, self._carried_share, 0.5, "%")
        return None

    def _work_fault(self) -> tuple[str, Reason] | None:
        name = self.step.control
        if self._grip == "never":
            return "missed_grasp", Reason(f"The fingers never gripped {name}.")
        if self._grip == "lost":
            return "slipped", Reason(f"The fingers lost their grip on {name}.")
        if self._grip == "held":
            return "wrong_position", Reason(f"The fingers still held {name}.")
        if fault := self._carrying_fault():
            return fault
        if self.error_rad >= IN_DETENT_RAD or abs(self._now.speed) >= RESTING_RAD_S:
            text = f"The handle of {name} was {{value}} off, and must rest within {{limit}}."
            limit_deg = math.degrees(IN_DETENT_RAD)
            return "wrong_position", Reason(text, math.degrees(self.error_rad), limit_deg, "°")
        return None


class SprungTurn(Turn):
    """A spring-return switch must be taken to its position once, in the grip, and come back."""

    def _is_in_hand(self, now: ControlSample) -> bool:
        return self._grip == "held"

    def _note_motion(self, now: ControlSample) -> None:
        self._note_grip(now)
        self._note_pulse(now)

    @property
    def has_effect(self) -> bool:
        return self._makes > 0

    @property
    def error_rad(self) -> float:
        return abs(self._now.travel - (self._start_rad if self.has_effect else self._goal_rad))

    @property
    def slack(self) -> float:
        return 1 - self.error_rad / AT_RELEASE_RAD

    @property
    def _way_left(self) -> float:
        back_rad = 0 if self.has_effect else abs(self._goal_rad - self._start_rad)
        return self.error_rad + back_rad

    def _carrying_fault(self) -> tuple[str, Reason] | None:
        return Operation._work_fault(self)


def begin_operation(
    step: TicketStep, drawn: DrawnControl, found: ControlSample, step_s: float
) -> Operation:
    if not isinstance(drawn, DrawnKnob):
        return Operation(step, found, step_s)
    if drawn.rest_rad is None:
        return Turn(step, found, step_s, drawn)
    rest = drawn.legends[drawn.positions_rad.index(drawn.rest_rad)].lower()
    return SprungTurn(step, found._replace(position=rest), step_s, drawn)
