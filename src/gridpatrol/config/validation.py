"""Checking a document against a model of its settings, with errors that name the place."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError, WithJsonSchema
from pydantic.fields import FieldInfo

from gridpatrol.config.documents import Node
from gridpatrol.config.settings import is_section, union_members
from gridpatrol.errors import InputError, suggestion

Model = TypeVar("Model", bound=BaseModel)


def section_of(model: type[BaseModel], key: str) -> type[BaseModel] | None:
    """Find the group of settings under a key, if it is one or may be one."""
    kinds = union_members(model.model_fields[key].annotation) if key in model.model_fields else []
    return next(filter(is_section, kinds), None)


def refuse_unknown_keys(document: Node, *models: type[BaseModel]) -> None:
    """Refuse a top-level key that none of the models which share a document has."""
    for key, node in document.mapping("the file").items():
        if not any(key in model.model_fields for model in models):
            own = [name for model in models for name in model.model_fields]
            inner = [name for model in models for name in _keys_and_sections(model)]
            inside = [name for name in inner if name.endswith(f".{key}")]
            inside = inside or [name for name in inner if f".{key}_" in name]
            hint = suggestion(inside[0] if inside else key, dict.fromkeys([*own, *inner]))
            hint = hint if hint.startswith("Did") else suggestion(key, own)
            raise node.error(f'unknown key "{key}". {hint}')


def _keys_and_sections(model: type[BaseModel], prefix: str = "") -> dict[str, FieldInfo]:
    found = {}
    for key, field in model.model_fields.items():
        section = section_of(model, key)
        found[prefix + key] = field
        found |= _keys_and_sections(section, f"{prefix}{key}.") if section else {}
    return found


def _names_taken_by(field: FieldInfo) -> list[object]:
    """List the built-in names that a setting may have."""
    kinds = (kind for kind in union_members(field.annotation) if get_origin(kind) is Literal)
    schemas = (
        note.json_schema or {} for note in field.metadata if isinstance(note, WithJsonSchema)
    )
    return [
        *(name for kind in kinds for name in get_args(kind)),
        *(name for schema in schemas for name in schema.get("examples", ())),
    ]


def _section_hint(model: type[BaseModel], given: object) -> str:
    """Say why a lone value cannot stand for a section, and which setting may have been meant."""
    if isinstance(given, str):
        for key, field in _keys_and_sections(model).items():
            if given.strip().lower() in _names_taken_by(field):
                return f'it is a group of settings. Did you mean "{key}: {given}"?'
        if ":" in given:
            return 'it should hold "key: value" pairs, with a space after each colon.'
    return 'it should hold "key: value" pairs.'


@cache
def dotted_keys(model: type[BaseModel]) -> tuple[str, ...]:
    """List every setting of a model and of its sections."""
    fields = _keys_and_sections(model).items()
    return tuple(key for key, field in fields if not is_section(field.annotation))


def _candidate_keys(model: type[BaseModel], steps: list[str]) -> Sequence[str]:
    """List the keys to suggest. In a mapping of groups, as a card's inputs, only that group's."""
    section: type[BaseModel] | None = model
    for depth, step in enumerate(steps[:-2]):
        if section is None or step not in section.model_fields:
            break
        annotation = section.model_fields[step].annotation
        if get_origin(annotation) is dict:
            for kind in union_members(get_args(annotation)[1]):
                if isinstance(kind, type) and issubclass(kind, BaseModel):
                    return [".".join([*steps[: depth + 2], key]) for key in dotted_keys(kind)]
        section = section_of(section, step)
    return dotted_keys(model)


def validate(model: type[Model], document: Node) -> Model:
    """Check a document against a model. The error names the first mistake and its place."""
    try:
        return model.model_validate(document.plain())
    except ValidationError as error:
        problem = min(error.errors(), key=lambda found: found["type"] == "missing")
    node, names = document, []
    for step in problem["loc"]:
        if isinstance(node.value, dict) and step in node.value:
            node = node.value[step]
            names.append(str(step))
        elif isinstance(node.value, list) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
    key, given = ".".join(names), problem["input"]
    if problem["type"] == "extra_forbidden":
        known = _candidate_keys(model, names)
        elsewhere = [name for name in known if f".{names[-1]}_" in f".{name}_"]
        hint = suggestion(elsewhere[0] if len(elsewhere) == 1 else key, known)
        sections = {name.rpartition(".")[0] for name in known if name.count(".") == len(names)}
        if not hint.startswith("Did") and (near := suggestion(key, sections)).startswith("Did"):
            hint = near
        raise node.error(f'unknown key "{key}". {hint}')
    if isinstance(own := problem.get("ctx", {}).get("error"), InputError):
        raise node.error(f'"{key}": {own}' if key else str(own))
    if problem["type"] == "missing" and isinstance(given, dict):
        raise node.error(f'the key "{".".join([*names, str(problem["loc"][-1])])}" is missing.')
    if problem["type"] == "literal_error" and given is not None:
        choices = re.findall(r"'([^']*)'|(\d+)", problem["ctx"]["expected"])
        known = [name or number for name, number in choices]
        if isinstance(given, str) and given.strip() in known:
            raise node.error(f'"{key}" is a number. Write {given.strip()} without quotes.')
        raise node.error(f'"{key}" cannot be "{given}". {suggestion(str(given), known)}')
    cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if problem["type"] == "float_parsing":
        cause = "it should be a finite number"
    if problem["type"] in ("missing", "tuple_type"):
        cause = "it should be a full list in square brackets, as a size is [640, 480]"
    if problem["type"] in ("model_type", "dict_type"):
        cause = _section_hint(model, given)
    if problem["type"] in ("float_type", "int_type") and isinstance(given, list):
        cause = "for a range write {uniform: [low, high]}, and for a cell each, list it under vary"
    shown = "empty" if given is None else repr(given)[:80]
    cause += "" if cause.endswith((".", "?")) else "."
    raise node.error(f'"{key}" cannot be {shown}: {cause}' if key else cause)
