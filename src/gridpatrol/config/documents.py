"""YAML files as values that remember where they were written, so that errors can say."""

import os
import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from gridpatrol.errors import InputError
from gridpatrol.storage.files import read_text

MAX_DEPTH = 12
MAX_VALUES = 20_000  # counted with aliases expanded
MAX_CHARACTERS = 1 << 20  # likewise


class Text(str):
    """Text from a file. If it is a path, it is relative to that file's folder."""

    folder: Path

    def __new__(cls, text: str, folder: Path = Path()) -> "Text":
        self = super().__new__(cls, text)
        self.folder = folder
        return self


class PaddedInt(int):
    """A number such as 007. Where a name is wanted, it keeps its zeros."""

    text: str

    def __new__(cls, text: str) -> "PaddedInt":
        self = super().__new__(cls, text)
        self.text = text
        return self

    def __str__(self) -> str:
        return str(self.text)


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def folder_of(text: object) -> Path:
    return text.folder if isinstance(text, Text) else Path()


def resolve_path(text: str | Path) -> Path:
    """Make a written path absolute. A link is not followed: a venv's python is one."""
    # os.path's, since pathlib's expanduser raises for ~nobody.
    path = folder_of(text) / os.path.expanduser(str(text).strip())  # noqa: PTH111
    return Path(os.path.realpath(path.parent), path.name)


@dataclass(frozen=True)
class Node:
    """A scalar, a list of nodes or a dict of nodes, with its place: `file:line` or an option."""

    value: Any
    place: str
    is_blank: bool = False  # nothing was written, not even null

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def mapping(self, what: str) -> dict[str, "Node"]:
        """Give a mapping's children. A key with nothing under it is an empty mapping."""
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
        """Copy the node with one value set, however deep."""
        key, _, rest = dotted_key.partition(".")
        children = dict(self.value) if isinstance(self.value, dict) else {}
        child = children.get(key, Node({}, entry.place))
        children[key] = child.with_entry(rest, entry) if rest else entry
        return Node(children, self.place)

    def with_entries(self, entries: Mapping[str, "Node"]) -> "Node":
        for dotted_key, entry in entries.items():
            self = self.with_entry(dotted_key, entry)
        return self

    def without(self, dotted_key: str) -> "Node":
        key, _, rest = dotted_key.partition(".")
        if rest and self.entry(dotted_key):
            return self.with_entry(key, self.value[key].without(rest))
        return self if rest else self.only(set(self.value) - {key})

    def only(self, keys: Container[str]) -> "Node":
        return Node({k: v for k, v in self.value.items() if k in keys}, self.place)


def to_node(value: Any, place: str) -> Node:
    """Wrap a Python value in nodes that all have one place."""
    if isinstance(value, Node):
        return value
    if isinstance(value, np.ndarray | np.generic | range):
        return to_node(np.asarray(value).tolist(), place)
    if isinstance(value, Mapping):
        return Node({str(key): to_node(item, place) for key, item in value.items()}, place)
    if isinstance(value, list | tuple):
        return Node([to_node(item, place) for item in value], place)
    return Node(str(value) if isinstance(value, Path) else value, place)


def _parse_scalar(node: yaml.ScalarNode) -> Any:
    """Read a scalar as YAML 1.2 does: 1e-3 is a number, 010 is ten, 14:00 and "no" are text."""
    text = node.value
    if node.style is not None:
        return text
    if re.fullmatch(r"[-+]?[0-9]{1,30}", text):
        return PaddedInt(text) if re.match(r"0[0-9]", text) else int(text)
    if re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text):
        return float(text)
    return {"true": True, "false": False, "null": None, "~": None, "": None}.get(text.lower(), text)


class _LimitedLoader(yaml.SafeLoader):
    """Stops at the first value past a limit, counting each alias as all that it stands for."""

    def __init__(self, text: str, place: Callable[[Any], str]) -> None:
        super().__init__(text)
        self._place, self._totals = place, np.zeros(2, int)  # values and characters
        self._sizes: dict[yaml.Node, np.ndarray] = {}

    def check_printable(self, data: str) -> None:
        """Allow the surrogates that stand for bytes of a file name that are not UTF-8."""
        super().check_printable(data.encode(errors="replace").decode())

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, before = self.peek_event(), self._totals.copy()
        node: Any = super().compose_node(parent, index)
        if isinstance(event, yaml.AliasEvent):
            self._totals += self._sizes.get(node, MAX_VALUES + 1)  # unless it holds itself
        else:
            self._totals += 1, len(node.value) if isinstance(node.value, str) else 0
            self._sizes[node] = self._totals - before
        if isinstance(parent, yaml.MappingNode) and index is None:
            self._totals[0] -= 1  # a key is no value
        if (self._totals > (MAX_VALUES, MAX_CHARACTERS)).any():
            raise InputError(
                f"{self._place(event.start_mark)}: past the limit of {MAX_VALUES:,} values or "
                f"{MAX_CHARACTERS:,} characters. An alias counts as all that it stands for."
            )
        return node


def _repeated_key(key: str, place: str, first: Node) -> InputError:
    return InputError(f'{place}: the key "{key}" is repeated; it is also at {first.place}.')


def parse(text: str, source: str, folder: Path = Path(), numbered: bool = True) -> list[Node]:
    """Parse YAML text into documents, refusing repeated keys and anything past the limits."""

    def place(mark: Any) -> str:
        return f"{source}:{mark.line + 1}" if numbered and mark else source

    def convert(node: yaml.Node, at: str, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise InputError(f"{at}: nested past the limit of {MAX_DEPTH} levels.")
        if isinstance(node, yaml.ScalarNode):
            value = _parse_scalar(node)
            value = Text(value, folder) if isinstance(value, str) else value
            return Node(value, at, is_blank=not node.value)
        if isinstance(node, yaml.SequenceNode):
            items = [convert(item, place(item.start_mark), depth + 1) for item in node.value]
            return Node(items, at)
        children: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in node.value:
            here = place(key.start_mark)
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{here}: a key must be a name.")
            if key.value in children:
                raise _repeated_key(key.value, here, children[key.value])
            children[key.value] = convert(value, here, depth + 1)
        if bases := children.pop("<<", None):  # YAML's merge key; earlier bases win
            for base in reversed(bases.value if isinstance(bases.value, list) else [bases]):
                merged |= base.mapping('"<<"')
        return Node(merged | children, at)

    try:
        composer, roots = _LimitedLoader(text, place), list[Any]()
        while composer.check_node():
            roots.append(composer.get_node())
    except yaml.MarkedYAMLError as error:
        hint = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        if ":\xa0" in text:
            hint += " A no-break space follows a colon, as in text from a web page. Retype it."
        raise InputError(
            f"{place(error.problem_mark)}: not valid YAML: {error.problem}.{hint}"
        ) from error
    except yaml.YAMLError as error:
        raise InputError(f"{source}: not valid YAML: {str(error).splitlines()[0]}.") from error
    except RecursionError as error:
        raise InputError(f"{source}: nested past the limit of {MAX_DEPTH} levels.") from error
    return [convert(root, place(root.start_mark), 0) for root in roots]


@lru_cache(32)  # since thousands of scenarios may extend one file
def _parse_mappings(text: str, path: Path) -> tuple[Node, ...]:
    parsed = parse(text, str(path), path.parent)
    return tuple(
        _expand_dotted_keys(document) for document in parsed if document.mapping("the file")
    )


def read_documents(path: Path) -> list[Node]:
    """Read the mappings in a file, which `---` lines divide."""
    documents = list(_parse_mappings(read_text(path), path))
    if not documents:
        raise InputError(f"{path}: the file is empty.")
    return documents


def read_document(path: Path) -> Node:
    first, *others = read_documents(path)
    if others:
        raise others[0].error('this file holds one document, and "---" starts a second.')
    return first


def _expand_dotted_keys(document: Node) -> Node:
    """Move a top-level key such as `world.wind_mps` into its section."""
    dotted = {key: node for key, node in document.value.items() if "." in key}
    plain = document.only(set(document.value) - set(dotted))
    for key, node in dotted.items():
        if first := plain.entry(key):
            raise _repeated_key(key, node.place, first)
    return plain.with_entries(dotted)


def parse_assignment(text: str, option: str, as_list: bool = False) -> tuple[str, Node]:
    """Parse a command line's KEY=VALUE, or KEY=A,B,C."""
    key, equals, value = text.partition("=")
    place = f"{option} {text if len(text) <= 200 else text[:197] + '...'}"
    if not (equals and key.strip() and value.strip()):
        raise InputError(f"{place}: expected {'KEY=A,B,C' if as_list else 'KEY=VALUE'}.")
    documents = parse(f"[{value}]" if as_list else value, place, numbered=False)
    return key.strip(), documents[0] if documents else Node(None, place)
