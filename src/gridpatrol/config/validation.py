"""Checking a document against a model of its settings, with errors that name the place."""

import re
from typing import TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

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
            known = [
                name for model in models for name in (*model.model_fields, *dotted_keys(model))
            ]
            inside = [name for name in known if name.endswith(f".{key}")]
            hint = suggestion(inside[0] if inside else key, dict.fromkeys(known))
            raise node.error(f'unknown key "{key}". {hint}')


def dotted_keys(model: type[BaseModel]) -> list[str]:
    """List every setting of a model and of its sections."""
    keys: list[str] = []
    for key, field in model.model_fields.items():
        section = section_of(model, key)
        keys += [] if section is field.annotation else [key]
        keys += [f"{key}.{inner}" for inner in dotted_keys(section)] if section else []
    return keys


def _candidate_keys(model: type[BaseModel], steps: list[str]) -> list[str]:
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
        cause = 'it should hold "key: value" pairs, with a space after each colon'
    if problem["type"] in ("float_type", "int_type") and isinstance(given, list):
        cause = "for a range write {uniform: [low, high]}, and for a cell each, list it under vary"
    shown = "empty" if given is None else repr(given)[:80]
    raise node.error(f'"{key}" cannot be {shown}: {cause}.' if key else f"{cause}.")
