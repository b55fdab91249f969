"""The default controller: eye-in-hand servoing from masks, depth and colour.

It stands back to match the door to the drawing. Then it goes through the ticket, and centres on
each step's control before it turns, presses or reads it. It declines whenever what it sees does not
fit the drawing, a check fails, or a step cannot be done within the briefing's limits.
"""

import numpy as np

from gridpatrol.agents.knob.hand import TUNING, Attempt, Hand, Motion, pose_over
from gridpatrol.agents.knob.knob_finder import AGREEING_LOOKS, AT_READING_M, KnobFinder
from gridpatrol.agents.knob.signals import read_signal
from gridpatrol.agents.knob.survey import MAX_LOOKS, looks, survey
from gridpatrol.interfaces.arm import ArmCommand, KnobBriefing
from gridpatrol.interfaces.door import DrawnFitting, DrawnKnob, TicketStep

MAX_TURNS = 3
WATCH_S = 1.0  # at a lamp, at least
HOLD_S = 0.3  # at a sprung position, on top of what the ticket asks for
AT_POSITION_M = 0.015  # as `Hand.is_at` counts it: under 9 degrees


class Operator:
    def __init__(self, briefing: KnobBriefing, hand: Hand) -> None:
        self._briefing, self._hand, self.finder = briefing, hand, KnobFinder(briefing, hand)
        self._may_touch = briefing.force_limit_n >= TUNING.min_force_limit_n
        self._worked_s = 0.0  # when the last turn or press was over

    def _read_position(self) -> Motion:
        finder, hand = self.finder, self._hand
        finder.forget_position()
        yield from hand.go(finder.reading_pose, AT_READING_M)
        for _ in looks(hand):
            yield hand.command_toward(finder.reading_pose, looking=True)
            finder.look_at_handle()
            if finder.position_rad is not None:
                return

    def _grasp_and_turn(self, knob: DrawnKnob, from_rad: float, to_rad: float) -> Attempt:
        """Return whether the fingers got hold of the handle."""
        briefing, hand, seat = self._briefing, self._hand, self.finder.seat
        if is_held := (yield from hand.grasp(seat, from_rad, briefing.force_limit_n)):
            pitch_rad = float(np.diff(knob.positions_rad).min())
            self._may_touch = yield from hand.turn(
                seat, to_rad, briefing.torque_limit_nm, pitch_rad
            )
        return is_held

    def _select(self, knob: DrawnKnob, step: TicketStep) -> Attempt:
        """Turn a selector until its handle has been seen at the position."""
        finder, goal_rad = self.finder, knob.angle_of(step.value)
        for turns_left in reversed(range(MAX_TURNS + 1)):
            yield from self._read_position()
            if finder.position_rad in (None, goal_rad) or not (turns_left and self._may_touch):
                break
            yield from self._grasp_and_turn(knob, finder.position_rad or 0.0, goal_rad)
            yield from self._hand.let_go(finder.seat)
            self._worked_s = self._hand.time_s
        return finder.position_rad == goal_rad

    def _pulse(self, knob: DrawnKnob, step: TicketStep, rest_rad: float) -> Attempt:
        """Take a spring-return switch to a position and back. A command is never given twice."""
        finder, hand, goal_rad = self.finder, self._hand, knob.angle_of(step.value)
        for _ in range(MAX_TURNS):
            yield from self._read_position()
            if finder.position_rad != rest_rad or not self._may_touch:
                return False
            if is_held := (yield from self._grasp_and_turn(knob, rest_rad, goal_rad)):
                goal = pose_over(finder.seat, TUNING.grasp_m, goal_rad)
                has_arrived = self._may_touch and hand.is_at(goal, AT_POSITION_M)
                yield from hand.dwell(HOLD_S + step.wait_s if has_arrived else 0)
                yield from hand.turn(finder.seat, rest_rad)
            yield from hand.let_go(finder.seat)
            self._worked_s = hand.time_s
            if is_held:
                return has_arrived
        return False

    def _centre_on_fitting(self) -> Attempt:
        finder, hand = self.finder, self._hand
        yield from hand.go(finder.reading_pose, AT_READING_M)
        for _ in range(2 * MAX_LOOKS):
            yield hand.command_toward(finder.reading_pose, looking=True)
            if finder.look_at_fitting():
                return True
        return False

    def _press(self, step: TicketStep) -> Attempt:
        if not (self._may_touch and (yield from self._centre_on_fitting())):
            return False
        limit_n = self._briefing.force_limit_n
        was_felt = yield from self._hand.press(self.finder.seat, limit_n, step.wait_s)
        self._worked_s = self._hand.time_s
        return was_felt

    def _check(self, fitting: DrawnFitting, step: TicketStep) -> Attempt:
        """Watch a lamp or an indicator until several looks agree with the ticket, or time is up."""
        finder, hand, shown = self.finder, self._hand, []
        if not (yield from self._centre_on_fitting()):
            return False
        deadline_s = max(self._worked_s + step.wait_s, hand.time_s) + WATCH_S
        while hand.time_s < deadline_s:
            yield hand.command_toward(finder.reading_pose, looking=True)
            if (rgb := hand.new_rgb) is not None:
                shown.append(read_signal(hand.view, rgb, finder.seat, fitting))
                if shown[-AGREEING_LOOKS:] == [step.value] * AGREEING_LOOKS:
                    return True
        return False

    def carry_out(self, step: TicketStep) -> Attempt:
        """Do one step of the ticket. Return whether it is right to go on."""
        self.finder.aim_at(control := self._briefing.order.controls[step.control])
        if isinstance(control, DrawnFitting):
            return self._press(step) if step.verb == "press" else self._check(control, step)
        if control.rest_rad is None:
            return self._select(control, step)
        return self._pulse(control, step, control.rest_rad)


def operate(briefing: KnobBriefing, hand: Hand, reads_signals: bool = True) -> Motion:
    """Go through the ticket, and finish only once every step is seen or felt to be done."""
    operator = Operator(briefing, hand)
    if not (yield from survey(operator.finder, hand)):
        return
    for step in briefing.ticket:
        if (reads_signals or step.verb != "check") and not (yield from operator.carry_out(step)):
            return
    yield ArmCommand(finish=True)
