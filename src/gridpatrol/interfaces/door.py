"""A door's drawing and an operating ticket, as a briefing holds them.

A door's axes: x right, y up, z out, from the floor under the middle of the cabinet's front.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

import numpy as np

TARGET_ROLE = "local-remote"
MAX_DETENT_NM = 3.0  # of the stiffest switch that there is
MAX_DRAWING_ERROR_M = 0.01  # of a control's place, in a drawing that is not wrong
GROUP_GAP_M = 0.15  # controls that are farther apart cannot be taken for each other
BUTTON_TOP_M, BUTTON_TRAVEL_M = 0.014, 0.004  # a cap's face above the door, and how far it goes in
LAMP_VALUES, BUTTON_VALUES = ("dark", "lit"), ("released", "pressed")


@dataclass(frozen=True)
class DrawnKnob:
    """A selector or a spring-return switch, as the door's drawing has it."""

    role: str  # its name on a ticket
    place_m: tuple[float, float]  # right of the door's middle, and above the floor
    positions_rad: tuple[float, ...]  # anticlockwise from up, as one faces the door
    legends: tuple[str, ...]  # each position's name, in capitals
    rest_rad: float | None = None  # where a spring returns it to; None for a selector
    size_m: float = 0.04  # the handle's length

    def angle_of(self, position: str) -> float:
        return self.positions_rad[self.legends.index(position.upper())]

    @property
    def remote_rad(self) -> float:
        return self.angle_of("remote")


@dataclass(frozen=True)
class DrawnFitting:
    """A round control that is not turned, as the door's drawing has it."""

    role: str
    kind: Literal["button", "lamp", "indicator"]
    place_m: tuple[float, float]
    size_m: float  # the diameter of its cap, lens or face
    positions_rad: tuple[float, ...] = ()  # of an indicator's bar
    legends: tuple[str, ...] = ()  # what each of those means, in capitals


DrawnControl = DrawnKnob | DrawnFitting
Drawn = TypeVar("Drawn", bound=DrawnControl)


@dataclass(frozen=True)
class TicketStep:
    verb: Literal["turn", "press", "check"]
    control: str
    value: str  # the position to turn to, `pressed`, or what a check must show
    wait_s: float = 0.0  # how long to hold a sprung control, or to give a check to come true

    def __str__(self) -> str:
        return {
            "turn": f"turn {self.control} to {self.value}",
            "press": f"press {self.control}",
            "check": f"check that {self.control} is {self.value}",
        }[self.verb]


TO_REMOTE = (TicketStep("turn", TARGET_ROLE, "remote"),)  # the job when there is no ticket


def group_of(first: Drawn, controls: Sequence[Drawn]) -> tuple[Drawn, ...]:
    """Give the controls that a chain of near neighbours joins to one of them, in their order."""
    group = [first]
    for member in group:
        near = (c for c in controls if math.dist(c.place_m, member.place_m) < GROUP_GAP_M)
        group += [control for control in near if control not in group]
    return tuple(control for control in controls if control in group)


class WorkOrder(NamedTuple):
    """The drawing and the ticket. The briefings hold them under these names."""

    knobs: tuple[DrawnKnob, ...]
    fittings: tuple[DrawnFitting, ...] = ()
    ticket: tuple[TicketStep, ...] = TO_REMOTE
    drawing_error_m: float = 0.0  # the most that a control's place is said to be off

    @property
    def controls(self) -> dict[str, DrawnControl]:
        drawn: tuple[DrawnControl, ...] = (*self.knobs, *self.fittings)
        return {control.role: control for control in drawn}

    @property
    def visited(self) -> list[DrawnControl]:
        """The controls that the ticket names, in its order. If it names none, all of them."""
        controls, names = self.controls, dict.fromkeys(step.control for step in self.ticket)
        return [controls[name] for name in names if name in controls] or list(controls.values())

    @property
    def extent_m(self) -> np.ndarray:
        """The lower left and the upper right of the visited controls' places."""
        places_m = np.array([control.place_m for control in self.visited])
        return np.array([places_m.min(axis=0), places_m.max(axis=0)])

    @property
    def work_m(self) -> np.ndarray:
        """The middle of the visited controls, which the base and the riser are set for."""
        return self.extent_m.mean(axis=0)

    @property
    def landmarks(self) -> tuple[DrawnKnob, ...]:
        """The group of the first knob on the ticket, or else the group nearest to the work."""
        turned = [control for control in self.visited if isinstance(control, DrawnKnob)]
        nearest = sorted(self.knobs, key=lambda knob: math.dist(knob.place_m, self.work_m))
        return group_of([*turned, *nearest][0], self.knobs) if self.knobs else ()
