"""The controls that a door file lists. What it leaves open, such as a handle's shape, is drawn."""

import math
from dataclasses import replace

import numpy as np

from gridpatrol.interfaces.door import DrawnFitting, DrawnKnob
from gridpatrol.sim.worlds.cabinet.door_file import ControlEntry, DoorFile
from gridpatrol.sim.worlds.cabinet.fittings import Button, Colour, Fitting, make_fitting
from gridpatrol.sim.worlds.cabinet.legends import Language, legend
from gridpatrol.sim.worlds.cabinet.switches import Switch, draw_handle

_USUAL_COLOURS: dict[str, Colour] = {"button": "black", "lamp": "red", "indicator": "white"}


def _positions(entry: ControlEntry) -> tuple[tuple[float, ...], tuple[str, ...]]:
    """Give the angles in rising order, anticlockwise, and their names in capitals."""
    names = sorted(entry.positions, key=entry.positions.__getitem__, reverse=True)
    angles_rad = tuple(math.radians(0 - entry.positions[name]) for name in names)
    return angles_rad, tuple(name.upper() for name in names)


def own_controls(
    door: DoorFile, language: Language, torque_nm: float | None, rng: np.random.Generator
) -> tuple[list[Switch], list[Fitting]]:
    """`torque_nm`, if it is given, replaces the file's. All the handles are one maker's."""
    switches, fittings, maker = [], [], int(rng.integers(2**31))
    for name, entry in door.controls.items():
        label = legend(name, language) if entry.label is None else entry.label
        if entry.kind in ("selector", "spring-return"):
            rest_rad = 0.0 if entry.kind == "spring-return" else None
            knob = DrawnKnob(name, entry.place_m, *_positions(entry), rest_rad, entry.diameter_m)
            own_nm = torque_nm or entry.torque_nm
            handle = draw_handle(np.random.default_rng(maker), entry.diameter_m)
            own = {position.upper(): text for position, text in entry.legends.items()}
            printed = tuple(own.get(text, legend(text, language)) for text in knob.legends)
            switches.append(Switch(knob, handle, 0, own_nm, label, printed))
        else:
            drawn = DrawnFitting(
                name, entry.kind, entry.place_m, entry.diameter_m, *_positions(entry)
            )
            fitting = make_fitting(drawn, label, entry.colour or _USUAL_COLOURS[entry.kind], rng)
            is_button = isinstance(fitting, Button)
            fittings.append(replace(fitting, force_n=entry.force_n) if is_button else fitting)  # type: ignore[call-arg]
    return switches, fittings
