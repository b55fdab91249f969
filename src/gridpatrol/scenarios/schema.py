"""JSON Schemas for scenarios and cards, so that editors can complete and check them.

They are drawn from the same settings that check a file, and allow all that those do.
"""

import json
from typing import Any

from pydantic import BaseModel

from gridpatrol.config.merging import RANGE_KINDS
from gridpatrol.interfaces.robots import ArmSpec, DroneSpec
from gridpatrol.perception.models.cards import CardSettings
from gridpatrol.perception.models.inputs import CHANNELS
from gridpatrol.perception.segmenters import BASELINES, MODELS
from gridpatrol.scenarios.ranges import FIXED_KEYS
from gridpatrol.scenarios.requirements import Bounds, shares_by_metric
from gridpatrol.scenarios.scenario import EpisodeRange, Header
from gridpatrol.scenarios.system import built_in_names
from gridpatrol.scenarios.tasks import TASKS, installed_tasks
from gridpatrol.scenarios.tasks.task import Task

Schema = dict[str, Any]
_DIALECT = "http://json-schema.org/draft-07/schema#"  # the one that editors know best
_NULL = {"type": "null"}
_OF_PYDANTIC = ("title", "$defs", "description", "format")


def _any_case(names: list[str]) -> Schema:
    spelt = ("".join(f"[{c}{c.upper()}]" if c.isalpha() else c for c in name) for name in names)
    return {"anyOf": [{"enum": names}, {"type": "string", "pattern": f"^({'|'.join(spelt)})$"}]}


def _description_of(schema: Schema) -> Schema:
    return {key: value for key, value in schema.items() if key == "description"}


def _to_draft7(schema: Any, definitions: Schema) -> Any:
    """Turn pydantic's schema into one of draft 7, without references."""
    if isinstance(schema, list):
        return [_to_draft7(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _to_draft7(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    renamed = {"prefixItems": "items", "oneOf": "anyOf"}
    found = {
        renamed.get(key, key): _to_draft7(value, definitions)
        for key, value in schema.items()
        if key not in (*_OF_PYDANTIC, "properties")
    }
    if "properties" in schema:
        found["properties"] = {
            key: _to_draft7(value, definitions) | _description_of(value)
            for key, value in schema["properties"].items()
        }
    if found.get("type") == "object":
        found["type"] = ["object", "null"]
    if found.get("type") == "string" and "enum" in found:
        found = _any_case(found.pop("enum")) | found
    return found


def _schema_of(model: type[BaseModel]) -> Schema:
    schema = model.model_json_schema()
    return _to_draft7(schema, schema.get("$defs", {}))


def _group(properties: Schema) -> Schema:
    return {"type": ["object", "null"], "properties": properties, "additionalProperties": False}


def _with_ranges(schema: Schema, key: str, leaves: Schema) -> Schema:
    """Let each setting be a range too, and note it in `leaves` by its dotted key."""
    groups = [option for option in schema.get("anyOf", [schema]) if "properties" in option]
    for group in groups:
        group.pop("required", None)  # a base may give it
        for name, inner in group["properties"].items():
            group["properties"][name] = _with_ranges(inner, f"{key}.{name}".lstrip("."), leaves)
    if "properties" in schema:
        return schema
    ranges = {"$ref": "#/definitions/range"}
    leaves[key] = schema if key in FIXED_KEYS else {"anyOf": [schema, ranges, _NULL]}
    return leaves[key]


def _require_schema(task: Task) -> Schema:
    """Describe `require`, where a dotted metric may also be nested under its first part."""
    bounds, names = {"$ref": "#/definitions/bounds"}, shares_by_metric(task)
    groups: Schema = {}
    for group, _, part in (name.partition(".") for name in names if "." in name):
        own = _schema_of(Bounds)["properties"] if group in names else {}
        groups.setdefault(group, _group(own))["properties"][part] = bounds
    return _group(dict.fromkeys(names, bounds) | groups)


def _task_schema(task: Task) -> Schema:
    settings, leaves = _schema_of(task.settings), Schema()
    names = {"perception": [*BASELINES, *MODELS.paths()], **built_in_names(task)}
    for key, known in names.items():
        settings["properties"][key]["examples"] = list(known)
    _with_ranges(settings, "", leaves)
    lists = dict.fromkeys(task.keys, {"type": ["array", "null"]})  # noqa: RUF024
    described = _schema_of(Header)["properties"]
    by_hand: Schema = {
        "task": {},
        "episodes": {"anyOf": [{"type": "integer", "minimum": 1}, _schema_of(EpisodeRange)]},
        "vary": _group(lists)
        | {"additionalProperties": {"type": "object"}, "patternProperties": {"_args\\.": {}}},
        "require": _require_schema(task),
    }
    header = described | {k: v | _description_of(described[k]) for k, v in by_hand.items()}
    dotted: Schema = {key: {} for key in leaves if "." in key}
    return _group(header | settings["properties"] | dotted) | {
        "patternProperties": {"_args\\.": {}}
    }


def scenario_schema() -> Schema:
    tasks = dict(TASKS) | {task.name: task for task in installed_tasks()}
    own = {"type": "string", "pattern": ":"}  # FILE.py:NAME, whose keys only its code knows
    listed = {"type": "array", "minItems": 1}
    one_range = _group(dict.fromkeys(RANGE_KINDS, listed)) | {
        "minProperties": 1,
        "maxProperties": 1,
    }
    by_task = [
        {
            "if": {"properties": {"task": _any_case([name])}, "required": ["task"]},
            "then": {"$ref": f"#/definitions/{name}"},
        }
        for name in tasks
    ]
    return {
        "$schema": _DIALECT,
        "title": "A gridpatrol scenario",
        "type": "object",
        "properties": {
            "task": {"anyOf": [_any_case(list(tasks)), own]},
            "extends": {"type": "string"},
        },
        "allOf": by_task,
        "if": {"required": ["task"]},
        "else": {"anyOf": [{"$ref": f"#/definitions/{name}"} for name in tasks]},
        "definitions": {"range": one_range, "bounds": _schema_of(Bounds)}
        | {name: _task_schema(task) for name, task in tasks.items()},
    }


def card_schema() -> Schema:
    schema = _schema_of(CardSettings)
    feed = schema["properties"]["inputs"]["additionalProperties"]["properties"]
    feed["source"] |= {"type": ["string", "array"], "examples": [*CHANNELS, "rgb+thermal"]}
    for key in ("mean", "std"):
        feed[key]["type"] = ["array", "number"]
    classes = schema["properties"]["classes"]
    schema["properties"]["classes"] = {"type": ["array", "object"]} | _description_of(classes)
    schema["required"] = ["model"]  # a YOLO export states its own inputs and classes
    return {"$schema": _DIALECT, "title": "A gridpatrol model card", **schema}


def robot_schema() -> Schema:
    arm = _schema_of(ArmSpec)
    joints = arm["properties"]["joints"]
    joints["items"] = {"anyOf": [{"type": "string"}, joints["items"]]}
    kinds = {"if": {"required": ["urdf"]}, "then": arm, "else": _schema_of(DroneSpec)}
    return {"$schema": _DIALECT, "title": "A gridpatrol robot card", **kinds}


SCHEMAS = {"scenario": scenario_schema, "card": card_schema, "robot": robot_schema}


def schema_text(name: str) -> str:
    return json.dumps(SCHEMAS[name](), indent=1) + "\n"
