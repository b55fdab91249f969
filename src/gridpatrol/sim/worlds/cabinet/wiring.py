"""A cabinet's state, and the rules by which its controls drive its lamps and indicators.

Each control, and each thing inside such as the breaker's contacts, is a name with a value.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import product
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, ConfigDict, Field, StringConstraints

from gridpatrol.config.settings import Settings
from gridpatrol.errors import InputError, suggestion
from gridpatrol.interfaces.door import TicketStep


def plain_name(text: str) -> str:
    """Give the spelling that capitals lead back to, as "ss" for a sharp s."""
    return text.strip().upper().lower()


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=40),
    AfterValidator(plain_name),
]
Values = Mapping[str, str]
STUCK = "stuck"  # in a fault: it keeps the value that it is found with
MAX_DELAY_S = 60.0
MAX_TIMERS = 100  # that are run out to find where a circuit settles; one that flashes never does
KINDS_BY_VERB = {
    "turn": ("selector", "spring-return"),
    "press": ("button",),
    "check": ("lamp", "indicator"),
}


class Rule(Settings):
    """Sets `then` once all of `when` has held for `after_s`, and `else` while it does not hold."""

    model_config = ConfigDict(serialize_by_alias=True)

    when: dict[Name, Name] = Field(min_length=1)
    """Values that must all hold."""
    then: dict[Name, Name] = Field(min_length=1)
    """Values that lamps, indicators and `state` take while they do. They stay until a rule changes
    them."""
    otherwise: dict[Name, Name] = Field({}, alias="else")
    """Values that they take while `when` does not hold."""
    after_s: float = Field(0.0, ge=0, le=MAX_DELAY_S)
    """How long `when` must have held before `then` acts."""


class Circuit:
    """The values through one episode. A value stays until a rule changes it."""

    def __init__(self, rules: Sequence[Rule], start: Values, stuck: Values) -> None:
        self._rules, self._stuck, self.values = rules, stuck, {**start, **stuck}
        self._timers_s: dict[int, float] = {}  # the time left, for each rule whose `when` holds
        self._apply_rules()

    def _apply_rules(self) -> None:
        for _ in range(len(self._rules) + 2):
            before = dict(self.values)
            for number, rule in enumerate(self._rules):
                if rule.when.items() <= self.values.items():
                    is_due = self._timers_s.setdefault(number, rule.after_s) <= 0
                    self.values.update(rule.then if is_due else {}, **self._stuck)
                else:
                    self._timers_s.pop(number, None)
                    self.values.update(rule.otherwise, **self._stuck)
            if self.values == before:
                return
        changing = next(name for name in before if before[name] != self.values[name])
        raise InputError(f'the door\'s rules never settle: they keep changing "{changing}".')

    def set(self, name: str, value: str) -> None:
        if name not in self._stuck and self.values[name] != value:
            self.values[name] = value
            self._apply_rules()

    def wait(self, seconds: float) -> None:
        if any(left_s > 0 for left_s in self._timers_s.values()):
            self._timers_s = {number: left_s - seconds for number, left_s in self._timers_s.items()}
            self._apply_rules()

    def settled(self) -> "Circuit":
        """Give a copy in which every delay has run out."""
        later = copy(self)
        later.values, later._timers_s = dict(self.values), dict(self._timers_s)
        for _ in range(MAX_TIMERS):
            if not (running_s := [left_s for left_s in later._timers_s.values() if left_s > 0]):
                break
            later.wait(min(running_s))
        return later


@dataclass(frozen=True)
class Schematic:
    """What a door's names are, and how they are wired."""

    kinds: Mapping[str, str]  # a kind of control, or `state`
    values: Mapping[str, tuple[str, ...]]  # that each name may have; it is found at the first
    rules: tuple[Rule, ...]
    faults: Mapping[str, Values]  # the values that each holds fast
    free: Collection[str]  # names that are found at whichever value suits the ticket

    def check(self, name: str, value: str, kinds: Collection[str] = ()) -> None:
        """Refuse a name that is of none of these kinds, and a value that it cannot have."""
        known = [own for own, kind in self.kinds.items() if kind in kinds or not kinds]
        if name in self.kinds and name not in known:
            raise InputError(f'"{name}" is a {self.kinds[name]}, not a {" or ".join(kinds)}.')
        if name not in known:
            hint = suggestion(name, known) if known else f"It has no {' or '.join(kinds)}."
            raise InputError(f'the door has no "{name}". {hint}')
        if value not in self.values[name]:
            raise InputError(f'"{name}" is never "{value}". {suggestion(value, self.values[name])}')

    def rehearse(self, circuit: Circuit, step: TicketStep) -> Circuit:
        """Give the circuit as it settles after a step that is done properly."""
        if step.verb != "check":
            circuit.set(step.control, step.value)
            circuit.wait(step.wait_s)
            if self.kinds[step.control] != "selector":
                circuit.set(step.control, self.values[step.control][0])
        return circuit.settled()

    def _suitability(self, start: Values, ticket: Sequence[TicketStep]) -> tuple[int, int]:
        """Count the steps that would do work on a sound cabinet, and the checks that would pass."""
        circuit, passed, working = Circuit(self.rules, start, {}).settled(), 0, 0
        for step in ticket:
            before = dict(circuit.values)
            circuit = self.rehearse(circuit, step)
            passed += step.verb == "check" and circuit.values[step.control] == step.value
            working += circuit.values != before
        return working, passed

    def _starts(self, ticket: Sequence[TicketStep], given: Values) -> Iterator[Values]:
        start = {name: values[0] for name, values in self.values.items()}
        free = [name for name in self.free if name not in given]
        for name in free:
            # A selector is found where the ticket leaves it, unless its first turn is to there.
            if goals := [s.value for s in ticket if s.verb == "turn" and s.control == name]:
                start[name] = next(v for v in (goals[-1], *self.values[name]) if v != goals[0])
        inner = [name for name in free if self.kinds[name] != "selector"]
        for values in product(*(self.values[name] for name in inner)):
            yield {**start, **dict(zip(inner, values, strict=True)), **given}

    def start(
        self, ticket: Sequence[TicketStep], given: Values, rng: np.random.Generator
    ) -> dict[str, str]:
        """Choose the values that a sound cabinet is found with."""
        starts = list(self._starts(ticket, given))
        shuffled = [starts[index] for index in rng.permutation(len(starts))]
        best = max(shuffled, key=lambda start: self._suitability(start, ticket))
        return Circuit(self.rules, best, {}).settled().values

    def failing_check(self, ticket: Sequence[TicketStep], given: Values) -> TicketStep | None:
        """Find the first check that fails even on a sound cabinet, with each step done properly."""
        circuit = Circuit(self.rules, self.start(ticket, given, np.random.default_rng(0)), {})
        for step in ticket:
            circuit = self.rehearse(circuit, step)
            if step.verb == "check" and circuit.values[step.control] != step.value:
                return step
        return None

    def stuck(self, fault: str, start: Values) -> dict[str, str]:
        held = self.faults.get(fault, {})
        return {name: start[name] if value == STUCK else value for name, value in held.items()}
