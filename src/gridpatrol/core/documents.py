"""YAML files as values that remember where they were written, so that errors can say."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import yaml
from pydantic import BaseModel, ValidationError

from gridpatrol.core.errors import InputError, suggestion
from gridpatrol.core.files import read_text

MOST_DEPTH = 12
MOST_VALUES = 20_000  # counted with aliases expanded
Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Node:
    """A scalar, a list of nodes or a dict of nodes, with its place: `file:line` or an option."""

    value: Any
    place: str
    folder: Path = Path()  # what a path in this value is relative to

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def mapping(self, what: str) -> dict[str, "Node"]:
        """The keys of a mapping. A key with nothing under it is an empty one."""
        if self.value is None:
            return {}
        if not isinstance(self.value, dict):
            raise self.error(f'{what} must hold "key: value" pairs, with a space after each colon.')
        return dict(self.value)

    def entry(self, dotted_key: str) -> "Node | None":
        key, _, rest = dotted_key.partition(".")
        child = self.value.get(key) if isinstance(self.value, dict) else None
        return child.entry(rest) if child and rest else child

    def with_entry(self, dotted_key: str, entry: "Node") -> "Node":
        """A copy with one value set, however deep."""
        key, _, rest = dotted_key.partition(".")
        children = dict(self.value) if isinstance(self.value, dict) else {}
        child = children.get(key, Node({}, entry.place))
        children[key] = child.with_entry(rest, entry) if rest else entry
        return Node(children, self.place, self.folder)

    def with_entries(self, entries: Mapping[str, "Node"]) -> "Node":
        for dotted_key, entry in entries.items():
            self = self.with_entry(dotted_key, entry)
        return self

    def only(self, keys: Container[str]) -> "Node":
        return Node({k: v for k, v in self.value.items() if k in keys}, self.place, self.folder)


def node_of(value: Any, place: str) -> Node:
    """A Python value, all of it from one place."""
    if isinstance(value, Node):
        return value
    if isinstance(value, np.ndarray | np.generic | range):
        return node_of(np.asarray(value).tolist(), place)
    if isinstance(value, Mapping):
        return Node({str(key): node_of(item, place) for key, item in value.items()}, place)
    if isinstance(value, list | tuple):
        return Node([node_of(item, place) for item in value], place)
    return Node(str(value) if isinstance(value, Path) else value, place)


def _scalar(node: yaml.ScalarNode) -> Any:
    """As YAML 1.2 reads it: 1e-3 is a number, 010 is ten, and 14:00 and "no" are text."""
    text = node.value
    if node.style is not None:
        return text
    if re.fullmatch(r"[-+]?[0-9]{1,30}", text):
        return int(text)
    if re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text):
        return float(text)
    return {"true": True, "false": False, "null": None, "~": None, "": None}.get(text.lower(), text)


def parse(text: str, source: str, folder: Path = Path(), numbered: bool = True) -> list[Node]:
    """The documents in YAML text, refusing repeated keys and anything past the limits."""
    count = 0

    def place(mark: Any) -> str:
        return f"{source}:{mark.line + 1}" if numbered and mark else source

    def convert(node: yaml.Node, at: str, depth: int) -> Node:
        nonlocal count
        count += 1
        if depth > MOST_DEPTH or count > MOST_VALUES:
            raise InputError(
                f"{at}: past the limit of {MOST_DEPTH} levels or {MOST_VALUES:,} values."
            )
        if isinstance(node, yaml.ScalarNode):
            return Node(_scalar(node), at, folder)
        if isinstance(node, yaml.SequenceNode):
            return Node(
                [convert(item, place(item.start_mark), depth + 1) for item in node.value], at
            )
        children: dict[str, Node] = {}
        for key, value in node.value:
            here = place(key.start_mark)
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{here}: a key must be a name.")
            if key.value in children:
                first = children[key.value].place
                raise InputError(
                    f'{here}: the key "{key.value}" is repeated; it is also at {first}.'
                )
            children[key.value] = convert(value, here, depth + 1)
        return Node(children, at)

    try:
        roots = list(yaml.compose_all(text, Loader=yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        hint = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        raise InputError(
            f"{place(error.problem_mark)}: not valid YAML: {error.problem}.{hint}"
        ) from error
    except yaml.YAMLError as error:
        raise InputError(f"{source}: not valid YAML: {str(error).splitlines()[0]}.") from error
    except RecursionError as error:
        raise InputError(f"{source}: nested past the limit of {MOST_DEPTH} levels.") from error
    return [convert(root, place(root.start_mark), 0) for root in roots]


def read_documents(path: Path) -> list[Node]:
    """The mappings in a file, which `---` lines divide."""
    parsed = parse(read_text(path), str(path), path.parent)
    documents = [_nested(document) for document in parsed if document.mapping("the file")]
    if not documents:
        raise InputError(f"{path}: the file is empty.")
    return documents


def read_document(path: Path) -> Node:
    first, *others = read_documents(path)
    if others:
        raise others[0].error('this file holds one document, and "---" starts a second.')
    return first


def _nested(document: Node) -> Node:
    """`world.wind_mps: 3` at the top of a file means what it does under `vary`."""
    dotted = {key: node for key, node in document.value.items() if "." in key}
    plain = document.only(set(document.value) - set(dotted))
    for key, node in dotted.items():
        if first := plain.entry(key):
            raise node.error(f'the key "{key}" is repeated; it is also at {first.place}.')
    return plain.with_entries(dotted)


def parse_assignment(text: str, option: str, as_list: bool = False) -> tuple[str, Node]:
    """A command line's KEY=VALUE, or KEY=A,B,C."""
    key, equals, value = text.partition("=")
    place = f"{option} {text}"
    if not (equals and key.strip() and value.strip()):
        raise InputError(f"{place}: expected {'KEY=A,B,C' if as_list else 'KEY=VALUE'}.")
    documents = parse(f"[{value}]" if as_list else value, place, numbered=False)
    return key.strip(), documents[0] if documents else Node(None, place)


def section_of(model: type[BaseModel], key: str) -> type[BaseModel] | None:
    """The group of settings under a key, if it is one."""
    annotation = model.model_fields[key].annotation if key in model.model_fields else None
    return (
        annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None
    )


def refuse_unknown_keys(document: Node, *models: type[BaseModel]) -> None:
    """For a document whose top-level keys are shared out between several models."""
    for key, node in document.mapping("the file").items():
        if not any(key in model.model_fields for model in models):
            known = [
                name for model in models for name in (*model.model_fields, *dotted_keys(model))
            ]
            inside = [name for name in known if name.endswith(f".{key}")]
            hint = suggestion(inside[0] if inside else key, dict.fromkeys(known))
            raise node.error(f'unknown key "{key}". {hint}')


def dotted_keys(model: type[BaseModel]) -> list[str]:
    """Every setting of a model and of its sections."""
    keys: list[str] = []
    for key in model.model_fields:
        section = section_of(model, key)
        keys += [f"{key}.{inner}" for inner in dotted_keys(section)] if section else [key]
    return keys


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
    key, given = ".".join(names), problem["input"]
    if problem["type"] == "extra_forbidden":
        raise node.error(f'unknown key "{key}". {suggestion(key, dotted_keys(model))}')
    if problem["type"] == "missing" and isinstance(given, dict):
        raise node.error(f'the key "{".".join(map(str, problem["loc"]))}" is missing.')
    if problem["type"] == "literal_error":
        known = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        raise node.error(f'"{key}" cannot be "{given}". {suggestion(str(given), known)}')
    cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if problem["type"] in ("missing", "tuple_type"):
        cause = "it should be a full list in square brackets, as a size is [640, 480]"
    if problem["type"] in ("model_type", "dict_type"):
        cause = 'it should hold "key: value" pairs, with a space after each colon'
    if problem["type"] in ("float_type", "int_type") and isinstance(given, list):
        cause = "for a range write {uniform: [low, high]}, and for a cell each, list it under vary"
    shown = "empty" if given is None else repr(given)[:80]
    raise node.error(f'"{key}" cannot be {shown}: {cause}.' if key else f"{cause}.")
