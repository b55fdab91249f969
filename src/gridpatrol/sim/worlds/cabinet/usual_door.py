"""The controls of a generated door, and its wiring: a feeder's breaker under local control."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from gridpatrol.interfaces.door import (
    BUTTON_VALUES,
    LAMP_VALUES,
    TARGET_ROLE,
    DrawnFitting,
    DrawnKnob,
)
from gridpatrol.sim.worlds.cabinet.fittings import Colour, Fitting, make_fitting
from gridpatrol.sim.worlds.cabinet.legends import Language, legend
from gridpatrol.sim.worlds.cabinet.switches import Switch, draw_handle
from gridpatrol.sim.worlds.cabinet.wiring import STUCK, Rule, Schematic

MAX_SWITCHES, SPACING_M = 5, (0.08, 0.115)  # in the row
MAX_ROW_M = (MAX_SWITCHES - 1) * SPACING_M[1]
SIGNALS_ABOVE_M, SIGNAL_SPACING_M = 0.112, (0.058, 0.068)  # of the row of fittings
POSITIONS = {
    TARGET_ROLE: ("local", "remote"),
    "breaker": ("open", "close"),
    "heater": ("off", "on"),
    "light": ("off", "on"),
    "spring": ("manual", "auto"),
}
_FITTINGS: dict[str, tuple[Any, Colour]] = {
    "charged": ("lamp", "yellow"),
    "open": ("lamp", "green"),
    "position": ("indicator", "white"),
    "closed": ("lamp", "red"),
    "open-button": ("button", "green"),
    "close-button": ("button", "red"),
    "alarm": ("lamp", "yellow"),
    "reset": ("button", "black"),
}
_LOCAL = {TARGET_ROLE: "local"}
_READY = _LOCAL | {"charged": "lit", "alarm": "dark"}
_RULES = [
    {"when": {"breaker": "close"} | _READY, "then": {"contacts": "closed"}},
    {"when": {"close-button": "pressed"} | _READY, "then": {"contacts": "closed"}},
    {"when": {"breaker": "open"} | _LOCAL, "then": {"contacts": "open"}},
    {"when": {"open-button": "pressed"} | _LOCAL, "then": {"contacts": "open"}},
    {"when": {"reset": "pressed"}, "then": {"alarm": "dark"}},
    {
        "when": {"contacts": "closed"},
        "then": {"closed": "lit", "open": "dark", "position": "closed"},
        "else": {"closed": "dark", "open": "lit", "position": "open"},
    },
]
_VALUES = {"lamp": LAMP_VALUES, "button": BUTTON_VALUES, "indicator": ("closed", "open")}
USUAL_WIRING = Schematic(
    kinds={
        **dict.fromkeys(POSITIONS, "selector"),
        **{name: kind for name, (kind, _) in _FITTINGS.items()},
        **{"breaker": "spring-return", "contacts": "state"},
    },
    values={
        **POSITIONS,
        **{name: _VALUES[kind] for name, (kind, _) in _FITTINGS.items()},
        "breaker": ("0", "open", "close"),
        "charged": ("lit", "dark"),
        "contacts": ("open", "closed"),
    },
    rules=tuple(map(Rule.model_validate, _RULES)),
    faults={
        "stuck-breaker": {"contacts": STUCK},
        "slack-spring": {"charged": "dark"},
        "blown-lamp": {"closed": "dark"},
        "stuck-indicator": {"position": STUCK},
        "latched-alarm": {"alarm": "lit"},
    },
    free=(TARGET_ROLE, "heater", "light", "spring", "contacts", "alarm"),
)


def _draw_positions(
    role: str, step_deg: float, rng: np.random.Generator
) -> tuple[tuple[float, ...], tuple[str, ...]]:
    """Two positions, or three with a centre off; either may lie to the left."""
    first, last = (name.upper() for name in POSITIONS[role][:: rng.choice([1, -1])])
    if role == "breaker" or (step_deg < 90 and rng.random() < 0.25):
        step_rad = math.radians(min(step_deg, 60))
        return (-step_rad, 0.0, step_rad), (first, "0", last)
    step_rad = math.radians(step_deg)
    start_rad = step_rad * rng.choice([-0.5, -0.5, -1, 0])
    return (start_rad, start_rad + step_rad), (first, last)


def draw_switches(
    width_m: float,
    row_m: float,
    step_deg: float,
    torque_nm: float,
    language: Language,
    rng: np.random.Generator,
    needed: Collection[str],
) -> list[Switch]:
    """Left to right, with those that are needed among them. Most share one maker's handle."""
    least = max((index + 1 for index, role in enumerate(POSITIONS) if role in needed), default=0)
    count = max(int(rng.integers(3, MAX_SWITCHES + 1)), least)
    spacing_m, usual = rng.uniform(*SPACING_M), draw_handle(rng)
    middle_m = rng.uniform(-1, 1) * (width_m / 2 - 0.11 - spacing_m * (count - 1) / 2)
    switches = []
    for index, role in enumerate(rng.permutation(list(POSITIONS)[:count]).tolist()):
        positions, legends = _draw_positions(role, step_deg, rng)
        place_m = float(middle_m + spacing_m * (index - (count - 1) / 2)), row_m
        start = 1 if role == "breaker" else int(rng.integers(len(positions)))
        handle = usual if rng.random() < 0.8 else draw_handle(rng)
        rest_rad, size_m = 0.0 if role == "breaker" else None, round(handle.length_m, 3)
        drawn = DrawnKnob(role, place_m, positions, legends, rest_rad, size_m)
        label, *printed = (legend(name, language) for name in (role, *legends))
        switches.append(Switch(drawn, handle, start, torque_nm, label, tuple(printed)))
    return switches


def draw_fittings(
    width_m: float, switches: list[Switch], language: Language, rng: np.random.Generator
) -> list[Fitting]:
    """A row over the switches, as nearly above the breaker's as there is room."""
    names, spacing_m = list(_FITTINGS)[:: rng.choice([1, -1])], rng.uniform(*SIGNAL_SPACING_M)
    right_m, row_m = next(s.drawn.place_m for s in switches if s.drawn.role == "breaker")
    half_m, size_m = spacing_m * (len(names) - 1) / 2, float(rng.choice([0.022, 0.025]))
    spare_m = width_m / 2 - 0.125 - half_m
    left_m = float(np.clip(right_m + rng.uniform(-0.05, 0.05), -spare_m, spare_m)) - half_m
    fittings = []
    for index, name in enumerate(names):
        (kind, colour), place_m = (
            _FITTINGS[name],
            (left_m + index * spacing_m, row_m + SIGNALS_ABOVE_M),
        )
        bar = ((0.0, math.pi / 2), ("CLOSED", "OPEN")) if kind == "indicator" else ((), ())
        drawn = DrawnFitting(name, kind, place_m, size_m, *bar)
        fittings.append(make_fitting(drawn, legend(name, language), colour, rng))
    return fittings
