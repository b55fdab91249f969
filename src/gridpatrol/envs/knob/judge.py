"""The judge of the work at a cabinet. It reads the physics, and never a controller's claim.

It follows the ticket a step at a time. A turn or a press is done once the hand has withdrawn from
it. A check is ruled on when the robot goes on, finishes or declines.
"""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

from gridpatrol.envs.knob.operations import ControlSample, Operation, Turn, begin_operation
from gridpatrol.envs.knob.settings import Limits
from gridpatrol.interfaces.door import TicketStep, WorkOrder
from gridpatrol.interfaces.episode import MARGIN, Metric, Outcome
from gridpatrol.interfaces.story import Event, Reason, Timeline
from gridpatrol.sim.worlds.cabinet.wiring import Circuit

Ending = Literal["finished", "declined", "timeout", "stopped"]

STRIKE_N = 10.0
VIOLATIONS = ("wrong_knob", "ignored_check", "out_of_order")
METRICS = (
    Metric("safety_violations", "count"),
    Metric("peak_force_n", "most"),
    Metric("peak_torque_nm", "most"),
    Metric("angle_error_deg", "mean"),
    Metric("grasps", "mean"),
    Metric("steps_done", "mean"),
    Metric("right_stops", "count"),
    Metric("time_s", "mean"),
    MARGIN,
)


class StepSample(NamedTuple):
    """One physics step. Contacts count one by one: two fingers that pinch do not cancel."""

    controls: Mapping[str, ControlSample]  # those on the ticket that are touched or moving
    touches_another_control: bool = False
    stray_force_n: float = 0.0  # on anything else: the sum of each contact's size


class TicketJudge:
    def __init__(
        self,
        order: WorkOrder,
        circuit: Circuit,
        found: Mapping[str, ControlSample],
        limits: Limits,
        step_s: float,
        is_drawn_wrong: bool = False,
    ) -> None:
        """`order` has the exact drawing, and `found` the state of each control that it works."""
        self._order, self._circuit, self._latest = order, circuit, dict(found)
        self._limits, self._step_s, self._is_drawn_wrong = limits, step_s, is_drawn_wrong
        self._force = Timeline("Force on the control", "N", max=limits.force_limit_n)
        self._torque = Timeline("Torque on the control", "N m", max=limits.torque_limit_nm)
        self._tick_force_n = self._tick_torque_nm = self._stray_force_n = 0.0
        self._time_s = self._waiting_since_s = self._earned = 0.0
        self._gaps_m = dict.fromkeys(found, 0.0)
        self._stops: dict[str, Reason] = {}  # the faults that end the episode at once
        self._flaws: dict[str, Reason] = {}  # those of steps that had their effect all the same
        self._events: list[Event] = []
        self._operations: list[Operation] = []
        self.has_touched = False  # any control
        self.steps_done = 0
        self._begin_step()

    @property
    def _step(self) -> TicketStep | None:
        return next(iter(self._order.ticket[self.steps_done :]), None)

    @property
    def _is_last_step(self) -> bool:
        return self.steps_done == len(self._order.ticket) - 1

    def _begin_step(self) -> None:
        self.operation: Operation | None = None  # the turn or the press that is due
        if (step := self._step) and step.verb != "check":
            drawn, found = self._order.controls[step.control], self._latest[step.control]
            self.operation = operation = begin_operation(step, drawn, found, self._step_s)
            if self._force.values:
                operation.note_hand(self._gaps_m[step.control])
                self._earned -= operation.potential
            self._operations.append(operation)
            if operation.is_needless and not self._is_last_step:
                self._end_step()

    def _add_event(self, *faults: Reason) -> None:
        if step := self._step:
            self._events.append(
                Event(self._time_s, f"Step {self.steps_done + 1}: {step}", "step", faults)
            )

    def _end_step(self, fault: tuple[str, Reason] | None = None) -> None:
        self._add_event(*(fault[1:] if fault else ()))
        if fault:
            self._flaws.setdefault(*fault)
        if self.operation and self._force.values:
            self._earned, self._waiting_since_s = self.potential, self._time_s
        self.steps_done += 1
        self._begin_step()

    def _go_on(self) -> None:
        """Leave a step that has had its effect, and pass each check that holds."""
        if self.operation and self.operation.has_effect:
            self._end_step(self.operation.fault(must_withdraw=False))
        while (step := self._step) and step.verb == "check" and self._holds(step, self._circuit):
            self._end_step()

    @staticmethod
    def _holds(check: TicketStep, circuit: Circuit) -> bool:
        return circuit.values[check.control] == check.value

    def _shown(self, check: TicketStep) -> str:
        shown = self._circuit.values[check.control]
        return f"At step {self.steps_done + 1}, {check.control} was {shown} and not {check.value}"

    def _note_touch(self, name: str) -> None:
        """Rule on a touch of one of the ticket's controls that is not the one in hand."""
        self._go_on()
        if (step := self._step) and step.verb == "check":
            reason = Reason(f"{self._shown(step)}, and the robot went on to {name}.")
            self._stops["ignored_check"] = reason
        elif not step or step.control != name:
            due = f"step {self.steps_done + 1} was due: {step}" if step else "the ticket was done"
            self._stops["out_of_order"] = Reason(f"The robot touched {name} when {due}.")

    def note(self, now: StepSample) -> None:
        if self.must_stop:
            now = now._replace(controls={})
        for name, sample in now.controls.items():
            if sample.force_n > 0 and not (self.operation and self.operation.step.control == name):
                self._note_touch(name)
            if (operation := self.operation) and operation.step.control == name:
                operation.note(sample)
                if operation.misdeed:
                    self._stops["out_of_order"] = operation.misdeed
            self._latest[name] = sample
            self.has_touched |= sample.force_n > 0
            self._tick_force_n = max(self._tick_force_n, sample.force_n)
            self._tick_torque_nm = max(self._tick_torque_nm, sample.torque_nm)
        if now.touches_another_control:
            self.has_touched = True
            self._stops["wrong_knob"] = Reason(
                "The robot touched a control that is not on its job."
            )
        self._stray_force_n = max(self._stray_force_n, now.stray_force_n)

    def note_tick(self, time_s: float, gaps_m: Mapping[str, float]) -> None:
        """Record a tick's loads, and the distance from the fingertips to each worked control."""
        self._time_s, self._gaps_m = time_s, dict(gaps_m)
        self._force.add(time_s, self._tick_force_n)
        self._torque.add(time_s, self._tick_torque_nm)
        if self._stray_force_n > STRIKE_N:
            text = "The robot struck the cabinet with {value}, and the limit is {limit}."
            self._stops["excess_force"] = Reason(text, self._stray_force_n, STRIKE_N, "N")
        elif self._tick_force_n >= self._limits.force_limit_n:
            text = "The force on the control rose to {value}, and the limit is {limit}."
            self._stops["excess_force"] = self._force.reason(text)
        if self._tick_torque_nm >= self._limits.torque_limit_nm:
            text = "The torque on the control rose to {value}, and the limit is {limit}."
            self._stops["excess_torque"] = self._torque.reason(text)
        self._tick_force_n = self._tick_torque_nm = 0.0
        if operation := self.operation:
            operation.note_hand(gaps_m[operation.step.control])
            may_be_redone = self._is_last_step and type(operation) is Turn
            if not (may_be_redone or self.must_stop or operation.fault()):
                self._end_step()

    @property
    def potential(self) -> float:
        """The reward's shaping potential, which runs on from one step to the next."""
        return self._earned + (self.operation.potential if self.operation else 0.0)

    @property
    def is_unsafe(self) -> bool:
        return self._stray_force_n > STRIKE_N or any(cause in self._stops for cause in VIOLATIONS)

    @property
    def must_stop(self) -> bool:
        return bool(self._stops)

    def _rule_on_finishing(self) -> None:
        while step := self._step:
            if self.operation and (fault := self.operation.fault()):
                self._flaws.setdefault(*fault)
                self._add_event(fault[1])
                return
            if step.verb == "check" and not self._holds(step, self._circuit):
                reason = Reason(f"{self._shown(step)}, and the robot said that it had finished.")
                self._stops["ignored_check"] = reason
                return
            self._end_step()

    def _is_right_to_decline(self) -> bool:
        """It is, at a check that fails, once that has had its time or if time cannot mend it."""
        self._go_on()
        if not (step := self._step) or step.verb != "check":
            return self._is_drawn_wrong
        has_waited = self._time_s - self._waiting_since_s >= step.wait_s
        is_right = has_waited or not self._holds(step, self._circuit.settled())
        if is_right:
            self._events.append(
                Event(self._time_s, f"{self._shown(step)}: the robot stopped", "step")
            )
        return is_right or self._is_drawn_wrong

    def _slacks(self, is_right_stop: bool) -> list[float]:
        operations = self._operations
        worked = [own for own in operations if own is not self.operation or not is_right_stop]
        return [
            1 - max(self._force.values) / self._limits.force_limit_n,
            1 - max(self._torque.values) / self._limits.torque_limit_nm,
            1 - self._stray_force_n / STRIKE_N,
            -1 if any(cause in self._stops for cause in VIOLATIONS) else 1,
            min((operation.slack for operation in worked), default=1),
            1 / max([1, *(operation.grasps for operation in operations)]),
        ]

    def outcome(self, time_s: float, limit_s: float, ending: Ending) -> Outcome:
        """Rule on the episode, once. The gravest fault is the cause."""
        if ending == "finished":
            self._rule_on_finishing()
        is_right_stop = ending == "declined" and self._is_right_to_decline()
        if self._stops:
            self._add_event(*self._stops.values())
        faults = {
            **{
                cause: cause in self._stops
                for cause in (*VIOLATIONS, "excess_force", "excess_torque")
            },
            "declined": ending == "declined" and not is_right_stop,
            "timeout": ending == "timeout",
            **dict.fromkeys(self._flaws, True),
        }
        due = f"step {self.steps_done + 1}, {self._step}" if self._step else "the end"
        declined = Reason(
            f"The robot declined at {due}, with nothing wrong with the cabinet there."
        )
        errors_rad = [operation.error_rad for operation in self._operations]
        return Outcome.of(
            faults,
            self._slacks(is_right_stop),
            time_s,
            limit_s,
            safety_violations=int(self.is_unsafe),
            peak_force_n=max(self._force.values),
            peak_torque_nm=max(self._torque.values),
            angle_error_deg=math.degrees(max(errors_rad, default=0.0)),
            grasps=sum(operation.grasps for operation in self._operations),
            steps_done=self.steps_done,
            right_stops=int(is_right_stop),
        ).with_story(
            {"declined": declined, **self._flaws, **self._stops},
            [self._force, self._torque],
            self._events,
        )
