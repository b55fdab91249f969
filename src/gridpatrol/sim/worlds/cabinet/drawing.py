"""The drawing that a robot is given, which may be inexact, or wrong."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.interfaces.door import GROUP_GAP_M, Drawn, DrawnKnob, WorkOrder

Mistake = Literal["right", "extra-knob", "missing-knob", "moved-control"]
MOVED_M = 0.12  # more than a briefing's error could explain
USUAL_PITCH_M = 0.1


def _shifted(control: Drawn, shift_m: np.ndarray | tuple[float, float]) -> Drawn:
    right_m, up_m = np.add(control.place_m, shift_m).tolist()
    return replace(control, place_m=(right_m, up_m))


def _with_extra_knob(order: WorkOrder, rng: np.random.Generator) -> WorkOrder:
    """Draw a spare where the first knob to be turned is, and the row from there one place on."""
    first = next((control for control in order.visited if isinstance(control, DrawnKnob)), None)
    if first is None:
        raise InputError('"world.drawing" cannot be extra-knob: the ticket turns no knob.')
    way, (right_m, up_m) = rng.choice([1, -1]), first.place_m
    row = [knob for knob in order.knobs if abs(knob.place_m[1] - up_m) < 0.03]
    gaps_m = [abs(knob.place_m[0] - right_m) for knob in row if knob is not first]
    shift_m = way * min([*gaps_m, USUAL_PITCH_M + 0.02]), 0.0
    beyond = [knob for knob in row if way * (knob.place_m[0] - right_m) >= 0]
    knobs = [_shifted(knob, shift_m) if knob in beyond else knob for knob in order.knobs]
    return order._replace(knobs=(*knobs, replace(first, role="spare knob")))


def _without_a_knob(order: WorkOrder) -> WorkOrder:
    """Leave out the idle knob that is nearest to a control on the ticket."""
    visited = order.visited
    gaps_m = {
        knob: min(math.dist(knob.place_m, control.place_m) for control in visited)
        for knob in order.knobs
        if knob not in visited
    }
    if min(gaps_m.values(), default=math.inf) > GROUP_GAP_M:
        raise InputError(
            '"world.drawing" cannot be missing-knob: no knob that the ticket leaves alone is '
            f"within {GROUP_GAP_M} m of its controls."
        )
    missing = min(gaps_m, key=gaps_m.__getitem__)
    return order._replace(knobs=tuple(knob for knob in order.knobs if knob is not missing))


def _with_moved_control(order: WorkOrder, rng: np.random.Generator) -> WorkOrder:
    """Draw the ticket's first control up or down the door, where there is no other like it."""
    first = order.visited[0]
    alike = order.knobs if isinstance(first, DrawnKnob) else order.fittings
    shifts_m = rng.permutation([(x, y) for x in (0, 0.05, -0.05) for y in (MOVED_M, -MOVED_M)])
    gaps_m = [min(math.dist(first.place_m + s, c.place_m) for c in alike) for s in shifts_m]
    shift_m = shifts_m[np.argmax(gaps_m)]
    return order._replace(
        knobs=tuple(_shifted(c, shift_m) if c is first else c for c in order.knobs),
        fittings=tuple(_shifted(c, shift_m) if c is first else c for c in order.fittings),
    )


def as_drawn(
    order: WorkOrder, error_m: float, mistake: Mistake, rng: np.random.Generator
) -> WorkOrder:
    """Put a mistake into an exact drawing, and move each control by up to `error_m`."""
    if mistake == "extra-knob":
        order = _with_extra_knob(order, rng)
    elif mistake == "missing-knob":
        order = _without_a_knob(order)
    elif mistake == "moved-control":
        order = _with_moved_control(order, rng)
    if not error_m:
        return order

    def inexact(control: Drawn) -> Drawn:
        angle_rad, reach_m = rng.uniform(0, math.tau), error_m * math.sqrt(rng.random())
        return _shifted(control, (reach_m * math.cos(angle_rad), reach_m * math.sin(angle_rad)))

    return order._replace(
        knobs=tuple(map(inexact, order.knobs)),
        fittings=tuple(map(inexact, order.fittings)),
        drawing_error_m=error_m,
    )
