"""Write docs/settings.md and schemas/ anew, from the classes that check a user's files.

python docs/scripts/settings.py
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from gridpatrol.bridges.policy import PolicyCard
from gridpatrol.config.settings import Card
from gridpatrol.interfaces.robots import ArmSpec, DroneSpec
from gridpatrol.perception.models.cards import CardSettings
from gridpatrol.perception.thermal_files import ThermalUnits
from gridpatrol.scenarios.scenario import Header
from gridpatrol.scenarios.schema import SCHEMAS, Schema, schema_text
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.sim.worlds.cabinet.door_file import DoorFile
from gridpatrol.sim.worlds.room.room_file import RoomFile
from gridpatrol.training.policies.recipe import PolicyTraining
from gridpatrol.training.segmenters.recipe import FinishSettings
from gridpatrol.training.segmenters.settings import FusionTraining, UNetTraining

ROOT = Path(__file__).parents[2]
DRONE = "pylon-inspection", "line-patrol"
ARM = "knob-turn", "room-navigation", "switchover"
# Each section of a scenario: its title, its tasks, and the first parts of its keys.
SCENARIO = [
    ("The system under test", DRONE + ARM, "perception inspector localizer localizer_args"),
    ("Spoiling masks", DRONE + ARM, "degrade oracle_classes"),
    ("The controller", DRONE + ARM, "controller controller_args pictures"),
    ("Outdoor worlds", DRONE, "world"),
    ("The drone", DRONE, "robot drone"),
    ("Drone cameras", DRONE, "cameras"),
    ("Drone rules", DRONE, "goal rules"),
    ("Indoor worlds", ARM, "world"),
    ("The arm", ARM, "robot action arm"),
    ("Arm cameras", ARM, "cameras"),
    ("Arm rules and tickets", ARM, "rules ticket"),
    ("Views", (*DRONE, "knob-turn"), "views"),
]
# Each other kind of file: its title, the page that explains it, and its kinds of settings.
FILES = [
    ("Model card", "your-model", {"": CardSettings}),
    ("Policy card", "train-a-controller", {"": PolicyCard}),
    ("Drone card", "robots", {"": DroneSpec}),
    ("Arm card", "your-arm", {"": ArmSpec}),
    ("Door file", "your-door", {"": DoorFile}),
    ("Room file", "your-room", {"": RoomFile}),
    ("Thermal units", "perception", {"": ThermalUnits}),
    ("Network recipe", "train-a-network", {"fusion": FusionTraining, "unet": UNetTraining}),
    ("Policy recipe", "train-a-controller", {"": PolicyTraining}),
]
POSE = "Mount"  # a group whose keys are not spelt out under each key that holds one
INTRODUCTION = """# Settings

<!-- Written by `python docs/scripts/settings.py`. Edit the string under a key's field. -->

This page lists every key of a [scenario](scenarios.md), and of the cards and files that a scenario
can name. A dotted key such as `world.wind_mps` is the same as `world: {wind_mps: ...}`. In a key,
`NAME` stands for a name of your own, and `[]` for each item of a list.

A key's ending gives its unit, such as `_m`, `_s`, `_deg`, `_mps` (metres a second), `_nm` (newton
metres), `_k` (kelvin) or `_px`. A share runs from 0 to 1. Where the default is empty, the key is
off, or its value is worked out as its meaning says."""


class Row(NamedTuple):
    default: str
    values: str
    meaning: str


def _options(schema: Schema, definitions: Schema) -> list[Schema]:
    """List the alternatives of a key, without references and without null."""
    if "$ref" in schema:
        return [definitions[schema["$ref"].rpartition("/")[2]]]
    if parts := schema.get("anyOf", schema.get("oneOf")):
        return [option for part in parts for option in _options(part, definitions)]
    return [] if schema.get("type") == "null" else [schema]


def _number(value: float) -> str:
    return f"{int(value):,}" if value == int(value) else f"{value:g}"


def _values(schema: Schema) -> str:
    if schema.get("title") == POSE:
        return "`{position_m: [x, y, z], rpy_deg: [roll, pitch, yaw]}`"
    if names := schema.get("enum"):
        return ", ".join(f"`{name}`" for name in names)
    if schema.get("type") == "boolean":
        return "`true`, `false`"
    if schema.get("type") == "array":
        items = {_values(item) for item in schema.get("prefixItems", [schema.get("items", {})])}
        count = len(schema.get("prefixItems", ()))
        each = items.pop() if len(items) == 1 else ""
        return (f"a list of {count}" if count else "a list") + (f": {each}" if each else "")
    if "minimum" in schema and "maximum" in schema:
        return f"{_number(schema['minimum'])} to {_number(schema['maximum'])}"
    words = {
        "minimum": "from",
        "exclusiveMinimum": "over",
        "maximum": "up to",
        "exclusiveMaximum": "under",
    }
    return ", ".join(f"{word} {_number(schema[k])}" for k, word in words.items() if k in schema)


def _yaml(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, dict):
        given = (f"{key}: {_yaml(item)}" for key, item in value.items() if item is not None)
        return "{" + ", ".join(given) + "}"
    if isinstance(value, bool):
        return json.dumps(value)
    return f"{value:g}" if isinstance(value, float) else str(value)


def _groups_in(option: Schema, definitions: Schema) -> Iterator[tuple[str, Schema]]:
    """Find the groups of keys that a value is or holds, each with its step in a dotted key."""
    inner = {"": option, "[]": option.get("items"), ".NAME": option.get("additionalProperties")}
    for step, held in inner.items():
        for found in _options(held, definitions) if isinstance(held, dict) else ():
            if "properties" in found and found["title"] != POSE:
                yield step, found


def _rows(group: Schema, definitions: Schema, prefix: str = "") -> Iterator[tuple[str, Row]]:
    for name, schema in group["properties"].items():
        key, options = prefix + name, _options(schema, definitions)
        if "$ref" not in schema or "description" in schema:  # a plain section has no row
            default = schema.get("default")
            shown = "" if default in (None, [], {}) else f"`{_yaml(default)}`"
            values = "; or ".join(filter(None, map(_values, options)))
            shown = "required" if name in group.get("required", ()) else shown
            yield key, Row(shown, values, schema.get("description", ""))
        for option in options:
            for step, inner in _groups_in(option, definitions):
                yield from _rows(inner, definitions, f"{key}{step}.")


def rows_of(model: type[BaseModel], prefix: str = "") -> dict[str, Row]:
    """Describe each key of a model, and of the groups in it, by its dotted name."""
    schema = model.model_json_schema()
    rows = dict(_rows(schema, schema.get("$defs", {}), prefix))
    for key, field in model.model_fields.items():
        if key == "robot" and isinstance(card := field.default_factory(), Card):
            rows[key] = rows[key]._replace(default=f"`{card.source}`")
    return rows


def _merged(texts: dict[str, str]) -> str:
    """Give the commonest text, and then each other one with the kinds that have it."""
    usual = max(texts.values(), key=list(texts.values()).count)
    others = [f"{kind}: {text or 'none'}" for kind, text in texts.items() if text != usual]
    return "<br>".join(filter(None, [usual, *others]))


def _table(rows_by_kind: dict[str, dict[str, Row]]) -> str:
    lines = ["| Key | Default | Values | Meaning |", "|---|---|---|---|"]
    for key in dict.fromkeys(key for rows in rows_by_kind.values() for key in rows):
        found = {kind: rows[key] for kind, rows in rows_by_kind.items() if key in rows}
        if not all(row.meaning for row in found.values()):
            raise ValueError(f"{key} has no description. Put a string under its field.")
        cells = [
            _merged(dict(zip(found, texts, strict=True)))
            for texts in zip(*found.values(), strict=True)
        ]
        if len(found) < len(rows_by_kind):
            cells[-1] += f" *Only for {', '.join(found)}.*"
        lines.append(f"| `{key}` | {' | '.join(cells)} |")
    return "\n".join(lines)


def _task_rows(name: str) -> dict[str, Row]:
    task = TASKS[name]
    unused = tuple(f"{key}." for key in task.unused_keys)
    return {k: row for k, row in rows_of(task.settings).items() if not f"{k}.".startswith(unused)}


def _scenario_sections() -> Iterator[tuple[str, str]]:
    header = rows_of(Header)
    first = {key: header[key] for key in Header.__annotations__}  # before its bases' keys
    yield "Episodes and requirements", _table({"": first | header})
    left = {name: _task_rows(name) for name in TASKS}
    for title, tasks, groups in SCENARIO:
        taken = {
            task: {
                key: left[task].pop(key)
                for key in list(left[task])
                if key.partition(".")[0].removesuffix("[]") in groups.split()
            }
            for task in tasks
        }
        names = "every task" if len(tasks) == len(TASKS) else ", ".join(f"`{t}`" for t in tasks)
        yield title, f"These keys are for {names}.\n\n{_table(taken)}"
    if missed := [key for rows in left.values() for key in rows]:
        raise ValueError(f"No section in {__file__} has {missed}.")


def _file_sections() -> Iterator[tuple[str, str]]:
    finish = rows_of(FinishSettings, "finish.")
    for title, page, models in FILES:
        more = finish if FusionTraining in models.values() else {}
        table = _table({kind: rows_of(model) | more for kind, model in models.items()})
        yield title, f"[{page}.md]({page}.md) explains this file.\n\n{table}"


def reference_page() -> str:
    parts = {"A scenario": dict(_scenario_sections()), "Other files": dict(_file_sections())}
    blocks = [INTRODUCTION]
    for part, sections in parts.items():
        links = (f"[{title}](#{title.lower().replace(' ', '-')})" for title in sections)
        blocks.append(f"**{part}:** {' · '.join(links)}")
    for part, sections in parts.items():
        blocks += [f"## {part}", *(f"### {title}\n\n{text}" for title, text in sections.items())]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    (ROOT / "docs/settings.md").write_text(reference_page(), encoding="utf-8")
    for name in SCHEMAS:
        (ROOT / f"schemas/{name}.schema.json").write_text(schema_text(name))
