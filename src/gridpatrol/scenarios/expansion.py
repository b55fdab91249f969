"""A limit on what `extends`, `vary` and ranges multiply a suite into, checked before they do."""

from collections.abc import Iterable, Mapping

from gridpatrol.config.documents import Node
from gridpatrol.config.merging import RANGE_KINDS
from gridpatrol.scenarios.inheritance import apply_bases, dotted_entries
from gridpatrol.scenarios.scenario import MAX_CELLS

MAX_EXPANSION = 10_000_000  # values, counted each time that they are checked or stored
CHARACTERS_PER_VALUE = 16
CELL_VALUES, CELL_PASSES = 20, 10  # what even an empty cell costs


def _measure(node: Node) -> tuple[float, float]:
    """Count a node's values, and those of them that are a range's ends or choices."""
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


def _expansion(document: Node, overrides: Mapping[str, Node]) -> float:
    """Count a scenario's values. Each cell is checked once for each end or choice of a range."""
    entries = dict(dotted_entries(document.only({"vary"})))
    for key, node in overrides.items():
        entries.pop(f"vary.{key}", None)
        entries.update(dotted_entries(Node({key: node}, "")) if key.startswith("vary.") else ())
    axes = [node for node in entries.values() if isinstance(node.value, list) and node.value]
    fixed = {key: node for key, node in overrides.items() if not key.startswith("vary.")}
    values, choices = _measure(Node(document.without("vary").value | fixed, document.place))
    cells = 1
    for axis in axes:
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
        total += _expansion(apply_bases(document), overrides)
        if total > MAX_EXPANSION:
            raise document.error(
                'through "vary", "extends", ranges and aliases, the suite expands past the limit '
                f"of {MAX_EXPANSION:,} values. Use fewer scenarios, cells or choices, or move long "
                "lists and texts into a file."
            )
