"""A limit on what `extends`, `vary` and ranges multiply a suite into, checked before they do."""

from collections.abc import Iterable, Iterator, Mapping

from gridpatrol.config.documents import Node
from gridpatrol.config.merging import RANGE_KINDS, is_section
from gridpatrol.scenarios.inheritance import extended
from gridpatrol.scenarios.scenario import MAX_CELLS

MAX_EXPANSION = 10_000_000  # values, counted each time that they are checked or stored
CHARACTERS_PER_VALUE = 16
CELL_VALUES, CELL_PASSES = 20, 10  # what even an empty cell costs


def _measure(node: Node) -> tuple[float, float]:
    """How many values it holds, and how many of them are a range's ends or choices."""
    if not isinstance(node.value, dict | list):
        return 1 + len(str(node.value)) / CHARACTERS_PER_VALUE, 0
    entries = node.value.items() if isinstance(node.value, dict) else (("", n) for n in node.value)
    values, choices = 1.0, 0.0
    for key, child in entries:
        its_values, its_choices = _measure(child)
        values += its_values + len(key) / CHARACTERS_PER_VALUE
        is_range = key in RANGE_KINDS and isinstance(child.value, list)
        choices += its_choices + (len(child.value) if is_range else 0)
    return values, choices


def _axes(node: Node, key: str = "") -> Iterator[tuple[str, Node]]:
    if is_section(node):
        for name, child in node.value.items():
            yield from _axes(child, f"{key}.{name}" if key else name)
    elif isinstance(node.value, list) and node.value:
        yield key, node


def _expansion(document: Node, overrides: Mapping[str, Node]) -> float:
    """Each cell is checked once for every end or choice of its ranges."""
    axes = dict(_axes(document.entry("vary") or Node(None, "")))
    for key, node in overrides.items():
        axes.pop(key, None)
        axes.update(_axes(node, key.partition(".")[2]) if key.startswith("vary.") else ())
    fixed = {key: node for key, node in overrides.items() if not key.startswith("vary.")}
    values, choices = _measure(Node(document.without("vary").value | fixed, document.place))
    cells = 1
    for axis in axes.values():
        count, (its_values, its_choices) = len(axis.value), _measure(axis)
        values, choices = values + its_values / count, choices + its_choices / count
        cells *= count
    if cells > MAX_CELLS:  # reading the scenario refuses it at once, in plainer words
        cells = 1
    return cells * (values + CELL_VALUES) * (choices + CELL_PASSES)


def check_expansion(documents: Iterable[Node], overrides: Mapping[str, Node]) -> None:
    """Refuse scenarios that would take minutes, or gigabytes, only to be read."""
    total = 0.0
    for document in documents:
        total += _expansion(extended(document), overrides)
        if total > MAX_EXPANSION:
            raise document.error(
                'through "vary", "extends", ranges and aliases, the suite expands past the limit '
                f"of {MAX_EXPANSION:,} values. Use fewer scenarios, cells or choices, or move long "
                "lists and texts into a file."
            )
