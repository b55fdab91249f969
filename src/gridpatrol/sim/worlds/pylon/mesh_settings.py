"""What a scenario says of a tower's mesh: its parts, its units, its axes and its attachments."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from gridpatrol.config.settings import File, Settings
from gridpatrol.geometry.transforms import Vec

HEIGHT_M = 6, 100  # the drone's ceiling is 120 m
_UNIT_WORDS = {"meter": "m", "metre": "m", "inch": "in", "inche": "in", "foot": "ft", "feet": "ft"}


def _unit_symbol(name: Any) -> Any:
    word = str(name).strip().lower().removesuffix("s")
    for prefix, letter in (("", ""), ("centi", "c"), ("milli", "m")):
        if word.startswith(prefix) and (rest := word.removeprefix(prefix)) in _UNIT_WORDS:
            return letter + _UNIT_WORDS[rest]
    return name


class PartRule(Settings):
    label: Literal[
        "pylon", "insulator", "damper", "hardware", "conductor", "background", "ground", "ignore"
    ] = Field("pylon", alias="class")
    """The part's class. Clearance is kept from all but `ground` and `ignore`."""
    material: (
        Literal["steel", "aluminium", "concrete", "porcelain", "glass", "composite"] | None
    ) = None
    """What the part is drawn as. By default it follows from the class."""
    ignore_above: float | None = None
    """Leaves out its triangles above this height, along the mesh's own up axis and in its own
    units."""

    model_config = Settings.model_config | {"serialize_by_alias": True}


Rule = Annotated[
    PartRule,
    BeforeValidator(
        lambda r: {"class": r} if isinstance(r, str) else r, json_schema_input_type=PartRule | str
    ),
]
Points = Annotated[tuple[Vec, ...], Field(max_length=48)]


class MeshSettings(Settings):
    mesh: File
    """A glTF, OBJ, STL or COLLADA file."""
    parts: dict[str, Rule] = Field({})
    """Patterns of names, each with a class or with the keys below. The first that fits a part wins,
    and a part that none fits is `pylon`."""
    units: Annotated[
        Literal["m", "cm", "mm", "in", "ft"] | None,
        BeforeValidator(_unit_symbol, json_schema_input_type=str | None),
    ] = None
    """The mesh's unit: `m`, `cm`, `mm`, `in` or `ft`. By default it is the file's, or `m`."""
    up: Literal["x", "y", "z"] | None = None
    """The axis that points up. By default it is the file's, or the longest."""
    height_m: float | None = Field(None, ge=HEIGHT_M[0], le=HEIGHT_M[1])
    """Scales the tower to this height, whatever its units."""
    line_along: Literal["x", "y", "z"] | None = None
    """The axis that the line runs along. By default it is square to the widest arms."""
    attachments: Points = ()
    """Points from which to hang our strings, clamps, dampers and conductors, in the mesh's own axes
    and units."""
    earth_wires: Points = ()
    """Points for earth wires, given in the same way."""
    duty: Literal["suspension", "tension"] = "suspension"
    """`tension` gives each attachment two strings and a jumper."""
    voltage_kv: Literal[110, 220, 500] | None = None
    """Sets our strings' length and the bundle. By default it is 110 for a tower under 37 m, 220
    under 55 m, and else 500."""
