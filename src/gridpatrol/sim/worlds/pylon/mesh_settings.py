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
    material: (
        Literal["steel", "aluminium", "concrete", "porcelain", "glass", "composite"] | None
    ) = None
    ignore_above: float | None = None  # along the mesh's own up axis, in its own units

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
    parts: dict[str, Rule] = Field({})  # the first pattern that fits a part wins
    units: Annotated[
        Literal["m", "cm", "mm", "in", "ft"] | None,
        BeforeValidator(_unit_symbol, json_schema_input_type=str | None),
    ] = None
    up: Literal["x", "y", "z"] | None = None
    height_m: float | None = Field(None, ge=HEIGHT_M[0], le=HEIGHT_M[1])
    line_along: Literal["x", "y", "z"] | None = None
    # In the mesh's own axes and units.
    attachments: Points = ()
    earth_wires: Points = ()
    duty: Literal["suspension", "tension"] = "suspension"
    voltage_kv: Literal[110, 220, 500] | None = None
