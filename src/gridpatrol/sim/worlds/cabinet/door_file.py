"""A user's door, as its file describes it. docs/your-door.md gives each key."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import combinations, pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import cv2
import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, WithJsonSchema, model_validator

from gridpatrol.config.documents import Node, read_document
from gridpatrol.config.settings import Card, File, Settings, existing_file
from gridpatrol.config.validation import validate
from gridpatrol.errors import InputError
from gridpatrol.interfaces.door import BUTTON_VALUES, LAMP_VALUES, MAX_DETENT_NM
from gridpatrol.sim.materials import Texture
from gridpatrol.sim.worlds.cabinet.fittings import Colour
from gridpatrol.sim.worlds.cabinet.legends import Language
from gridpatrol.sim.worlds.cabinet.wiring import (
    KINDS_BY_VERB,
    STUCK,
    Circuit,
    Name,
    Rule,
    Schematic,
    plain_name,
)
from gridpatrol.storage.files import cached_by_mtime
from gridpatrol.storage.images import read_rgb

MAX_CONTROLS, MAX_RULES = 100, 200
MAX_PHOTO_PX = 1536  # a larger photograph is reduced
HEIGHTS_M = 0.5, 2.15
EDGE_M = 0.07  # from a control's middle to the cabinet's side
MIN_STEP_DEG = 30
NO_FAULT = "none"
Legend = Annotated[str, Field(max_length=40)]
_KNOB_KEYS = {"positions_deg", "legends", "torque_nm"}
_KEYS = {  # that each kind takes, besides those that all do
    "selector": _KNOB_KEYS | {"start"},
    "spring-return": _KNOB_KEYS,
    "button": {"colour", "force_n"},
    "lamp": {"colour", "start"},
    "indicator": {"colour", "positions_deg", "start"},
}


class ControlEntry(Settings):
    kind: Literal["selector", "spring-return", "button", "lamp", "indicator"]
    """What kind of control it is."""
    place_m: tuple[float, float]
    """Its place: right of the cabinet's middle, and above the floor."""
    size_m: float | None = Field(None, ge=0.015, le=0.08)
    """A handle's length, by default 0.04; or any other control's diameter, by default 0.022."""
    label: Legend | None = None
    """What is printed under it. By default it is its name, and `""` gives none."""
    positions_deg: dict[Name, Annotated[float, Field(ge=-90, le=90)]] = Field({})
    """Each position of a switch or an indicator, with its angle clockwise from up. An indicator's
    default is `{open: 90, closed: 0}`."""
    legends: dict[Name, Legend] = Field({})
    """What is printed at each position of a switch. By default it is the position's name."""
    start: Name | None = None
    """The value that a selector, a lamp or an indicator is found with."""
    torque_nm: float = Field(0.4, ge=0.05, le=MAX_DETENT_NM)
    """A switch's peak torque between two detents, or its spring's at a position. `world.torque_nm`
    replaces it."""
    force_n: float = Field(6.0, ge=1, le=30)
    """The force at the end of a button's 4 mm of travel."""
    colour: Colour | None = None
    """By default a button is black, a lamp red and an indicator white. Only a button may be
    black."""

    @property
    def is_knob(self) -> bool:
        return self.kind in KINDS_BY_VERB["turn"]

    @property
    def diameter_m(self) -> float:
        return self.size_m or (0.04 if self.is_knob else 0.022)

    @property
    def positions(self) -> dict[str, float]:
        """The angle of each position, in degrees. A spring-return switch's rest comes first."""
        if self.kind == "indicator":
            return self.positions_deg or {"open": 90, "closed": 0}
        if self.kind == "spring-return":
            rest = next((name for name, deg in self.positions_deg.items() if deg == 0), "0")
            return {rest: 0.0} | self.positions_deg
        return self.positions_deg

    @property
    def values(self) -> tuple[str, ...]:
        """The one that it is found with comes first."""
        values = {"button": BUTTON_VALUES, "lamp": LAMP_VALUES}.get(self.kind, self.positions)
        return tuple(sorted(values, key=lambda value: value != self.start))

    @model_validator(mode="after")
    def _check(self) -> Self:
        common = {"kind", "place_m", "size_m", "label"}
        if extra := sorted(self.model_fields_set - common - _KEYS[self.kind]):
            raise InputError(f'a {self.kind} has no "{extra[0]}".')
        if len(self.values) < 2:
            raise InputError('it needs two "positions_deg", such as {local: -45, remote: 45}.')
        angles_deg = sorted(self.positions.values())
        angles_deg += (
            [angles_deg[0] + 180] if self.kind == "indicator" else []
        )  # a bar has two ends
        if any(high - low < MIN_STEP_DEG for low, high in pairwise(angles_deg)):
            raise InputError(f"its positions must be at least {MIN_STEP_DEG} degrees apart.")
        if self.kind == "spring-return" and 0 not in angles_deg:
            raise InputError('it rests at 0 degrees, so the position "0" must be there.')
        for value in (*self.legends, *filter(None, [self.start])):
            if value not in self.values:
                raise InputError(f'it is never "{value}". Choose from: {", ".join(self.values)}.')
        if self.is_knob and self.diameter_m < 0.03:
            raise InputError('a handle\'s "size_m" is its length, which is at least 0.03.')
        if self.colour == "black" and self.kind != "button":
            raise InputError(f"a {self.kind} cannot be black.")
        return self


@cached_by_mtime
def _read_texture(path: Path) -> Texture:
    pixels = read_rgb(path)
    shrink = min(MAX_PHOTO_PX / max(pixels.shape), 1)
    height, width = (max(round(shrink * side), 1) for side in pixels.shape[:2])
    return Texture(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))


class Photo(Settings):
    """A picture that was taken square to the door. Its height follows from its shape."""

    file: File
    """The picture."""
    place_m: tuple[float, float]
    """The place of its middle, given as a control's is."""
    width_m: float = Field(ge=0.05, le=1.2)
    """The width of door that it spans."""

    @property
    def texture(self) -> Texture:
        return _read_texture(self.file)

    @property
    def size_m(self) -> tuple[float, float]:
        height_px, width_px, _ = self.texture.pixels.shape
        return self.width_m, self.width_m * height_px / width_px


class DoorFile(Card):
    format: Literal[1] = 1
    """The version of the file's format."""
    width_m: float = Field(0.8, ge=0.4, le=1.2)
    """The cabinet's width. It is 2.3 m high."""
    language: Language = "english"
    """The language in which usual names, such as `local` and `breaker`, are printed."""
    photo: Photo | None = None
    """A photograph to lay on the door, taken square to it."""
    controls: dict[Name, ControlEntry] = Field(min_length=1, max_length=MAX_CONTROLS)
    """The controls, by name. Names and positions ignore case."""
    state: dict[Name, Name] = Field({}, max_length=MAX_CONTROLS)
    """Things that do not show, such as a breaker's contacts, each with its value at the start."""
    rules: tuple[Rule, ...] = Field((), max_length=MAX_RULES)
    """How the controls are wired. Rules act in their order, and a later one wins."""
    faults: dict[Name, dict[Name, Name]] = Field({})
    """What can go wrong, by name. Each holds some names at values, whatever the rules say."""

    @cached_property
    def wiring(self) -> Schematic:
        settings = [*(r.then for r in self.rules), *(r.otherwise for r in self.rules)]
        # A fault may bring a value of its own only if a rule reads it. Any other is a slip.
        read = {pair for rule in self.rules for pair in rule.when.items()}
        settings += [dict(sorted(held.items() & read)) for held in self.faults.values()]
        inner = {
            name: tuple(
                dict.fromkeys([start, *(s[name] for s in settings if s.get(name, STUCK) != STUCK)])
            )
            for name, start in self.state.items()
        }
        controls = self.controls.items()
        return Schematic(
            kinds={name: entry.kind for name, entry in controls} | dict.fromkeys(inner, "state"),
            values={name: entry.values for name, entry in controls} | inner,
            rules=self.rules,
            faults=self.faults,
            free=[name for name, entry in controls if entry.kind == "selector" and not entry.start],
        )


def _entries(node: Node | None) -> dict[str, Node]:
    """Give a mapping's children by their names as they are read, and refuse a repeated one."""
    found: dict[str, Node] = {}
    for key, child in node.mapping("it").items() if node else ():
        if (first := found.setdefault(plain_name(key), child)) is not child:
            raise child.error(f'the name "{key}" is repeated; it is also at {first.place}.')
    return found


@contextmanager
def _blaming(node: Node) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise node.error(str(error)) from None


def _check_layout(door: DoorFile, document: Node) -> None:
    nodes, side_m = _entries(document.entry("controls")), door.width_m / 2 - EDGE_M
    for name, entry in door.controls.items():
        _entries(nodes[name].entry("positions_deg"))
        right_m, up_m = entry.place_m
        if abs(right_m) > side_m + 1e-9 or not HEIGHTS_M[0] <= up_m <= HEIGHTS_M[1]:
            raise nodes[name].error(
                f'"{name}" is off the door. "place_m" is in metres: within {side_m:.2f} of the '
                f"cabinet's middle, and {HEIGHTS_M[0]} to {HEIGHTS_M[1]} above the floor."
            )
    for (name, first), (other, second) in combinations(door.controls.items(), 2):
        if math.dist(first.place_m, second.place_m) < (first.diameter_m + second.diameter_m) / 2:
            raise nodes[other].error(f'"{other}" lies on top of "{name}".')
    if door.photo:
        with _blaming(document.value["photo"]):
            right_m, up_m = np.abs(door.photo.place_m) + np.divide(door.photo.size_m, 2)
            if right_m > door.width_m / 2 + 0.01 or up_m > 2.31:
                raise InputError(
                    f"the photograph reaches {right_m:.2f} m aside and {up_m:.2f} m up, which is "
                    f"off a cabinet {door.width_m:g} m wide and 2.3 m high."
                )


def _check_wiring(door: DoorFile, document: Node) -> None:
    wiring = door.wiring
    for name, node in _entries(document.entry("state")).items():
        if name in door.controls:
            raise node.error(f'"{name}" is a control. "state" is for what does not show.')
    rules = document.value["rules"].value if door.rules else []
    for rule, node in zip(door.rules, rules, strict=True):
        with _blaming(node):
            for name, value in rule.when.items():
                wiring.check(name, value)
            for name, value in (*rule.then.items(), *rule.otherwise.items()):
                wiring.check(name, value, ("lamp", "indicator", "state"))
    for fault, node in _entries(document.entry("faults")).items():
        with _blaming(node):
            if fault == NO_FAULT:
                raise InputError(f'"{NO_FAULT}" stands for a sound cabinet. Choose another name.')
            for name, value in door.faults[fault].items():
                wiring.check(name, wiring.values.get(name, "?")[0] if value == STUCK else value)
    with _blaming(document):
        Circuit(door.rules, {name: values[0] for name, values in wiring.values.items()}, {})


def is_door_file(document: Node) -> bool:
    return isinstance(document.value, dict) and "controls" in document.value


def read_door(given: Any) -> DoorFile:
    if isinstance(given, DoorFile):
        return given
    document = read_document(path := existing_file(given))
    door = validate(DoorFile, document)
    _check_layout(door, document)
    _check_wiring(door, document)
    return door.read_from(path)


DoorCard = Annotated[
    DoorFile,
    PlainValidator(read_door),
    PlainSerializer(lambda door: door.source),
    WithJsonSchema({"type": "string"}),
]
