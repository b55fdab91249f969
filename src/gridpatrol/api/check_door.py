"""`gridpatrol.check`, for a door file."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.interfaces.door import TicketStep
from gridpatrol.report.door_sheet import write_door_sheet
from gridpatrol.sim.worlds.cabinet.door_file import DoorFile, read_door
from gridpatrol.sim.worlds.cabinet.front_view import front_view
from gridpatrol.sim.worlds.cabinet.lettering import unknown_characters
from gridpatrol.sim.worlds.cabinet.settings import MIN_KNOB_HEIGHT_M, KnobWorldSettings
from gridpatrol.sim.worlds.cabinet.wiring import KINDS_BY_VERB, Circuit, Schematic, Values
from gridpatrol.sim.worlds.cabinet.world import KnobWorld, build_world
from gridpatrol.storage.folders import staged_output

SHEET = "door.png"
HOLD_S = 10.0  # the longest that a ticket can ask for
MAX_STATES = 64  # of the cabinet, in which each step is tried


class Effect(NamedTuple):
    """What a turn or a press does to the cabinet as it is found."""

    step: TicketStep
    changes: Values
    first: tuple[TicketStep, ...] = ()  # the fewest steps without which it would do nothing


@dataclass(frozen=True)
class DoorCheck:
    door: DoorFile
    found: Values  # each name's value at the start
    effects: list[Effect]
    notes: list[str]
    sheet: Path


def _operations(wiring: Schematic) -> list[TicketStep]:
    """List each turn and press that can be made. A sprung control's rest is its first value."""
    return [
        TicketStep("press" if kind == "button" else "turn", name, value, HOLD_S)
        for name, kind in wiring.kinds.items()
        if kind in (*KINDS_BY_VERB["turn"], "button")
        for value in wiring.values[name][0 if kind == "selector" else 1 :]
    ]


def _reachable(
    wiring: Schematic, found: Values, steps: list[TicketStep]
) -> dict[tuple[TicketStep, ...], Values]:
    """Give the states that the fewest steps lead to, by those steps."""
    ways = list[tuple[TicketStep, ...]]([()])
    states = {ways[0]: found}
    for way in ways:
        for step in steps:
            after = wiring.rehearse(Circuit(wiring.rules, states[way], {}), step).values
            if len(states) < MAX_STATES and after not in states.values():
                ways.append((*way, step))
                states[ways[-1]] = after
        if len(states) == MAX_STATES:
            break
    return states


def _effect(
    wiring: Schematic, step: TicketStep, states: Mapping[tuple[TicketStep, ...], Values]
) -> Effect:
    for first, before in states.items():
        after = wiring.rehearse(Circuit(wiring.rules, before, {}), step).values
        if changes := {k: v for k, v in after.items() if v != before[k] and k != step.control}:
            return Effect(step, changes, first)
    return Effect(step, {})


def _effects(wiring: Schematic, found: Values) -> list[Effect]:
    read, steps = {name for rule in wiring.rules for name in rule.when}, _operations(wiring)
    states = _reachable(wiring, found, [step for step in steps if step.control in read])
    return [
        _effect(wiring, step, states) if step.control in read else Effect(step, {})
        for step in steps
        if step.value != found[step.control]
    ]


def _notes(door: DoorFile, world: KnobWorld) -> list[str]:
    cabinet, notes = world.cabinet, []
    driven = {name for rule in door.rules for name in (*rule.then, *rule.otherwise)}
    for name, entry in door.controls.items():
        if entry.kind in KINDS_BY_VERB["check"] and name not in driven:
            notes.append(f'No rule sets "{name}", so it never changes.')
        if entry.place_m[1] < MIN_KNOB_HEIGHT_M:
            notes.append(f'"{name}" is under {MIN_KNOB_HEIGHT_M} m, which an arm may not reach.')
        if entry.is_knob and any(
            abs(a - b) > 150 for a, b in combinations(entry.positions.values(), 2)
        ):
            notes.append(
                f'"{name}" has opposite positions. The default controller cannot tell those apart, '
                "and declines."
            )
    printed = [control.label for control in cabinet.controls.values()]
    printed += [text for switch in cabinet.switches for text in switch.printed]
    if unknown := unknown_characters("".join(printed)):
        notes.append(f"These characters are printed as made-up ones: {' '.join(unknown)}.")
    if "remote" not in door.wiring.values.get("local-remote", ()):
        notes.append(
            'It has no "local-remote" to turn to "remote", so a scenario needs a "ticket".'
        )
    return notes


def check_door(name: str, out: str | Path | None) -> DoorCheck:
    door = read_door(name)
    world = build_world(KnobWorldSettings(door=door), Seed(0), ticket=())
    found = world.cabinet.start
    folder = Path(out or Path("runs", f"check-{Path(door.source).stem}"))
    effects, places_m = _effects(door.wiring, found), [c.place_m for c in door.controls.values()]
    with staged_output(folder, replacing="check") as new:
        write_door_sheet(new / SHEET, door, *front_view(world, np.array(places_m)))
    return DoorCheck(door, found, effects, _notes(door, world), folder / SHEET)
