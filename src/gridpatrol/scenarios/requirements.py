"""The `require` section: bounds on a cell's metrics."""

from collections.abc import Iterator, Mapping

from gridpatrol.config.documents import Node
from gridpatrol.config.settings import Settings
from gridpatrol.config.validation import validate
from gridpatrol.errors import suggestion
from gridpatrol.perception.metrics import PER_CLASS_SCORES
from gridpatrol.scenarios.tasks.task import Task

FIXED_MIOU = "fixed_miou"


class Bounds(Settings):
    min: float | None = None
    max: float | None = None


def shares_by_metric(task: Task) -> dict[str, bool]:
    """List every metric of a cell of this task, with whether it runs from 0 to 1."""
    of_classes = [f"{kind}.{name}" for kind in PER_CLASS_SCORES for name in task.classes.names]
    return (
        {"success_rate": True, "failures": False}
        | {metric.name: metric.is_share for metric in task.metrics}
        | dict.fromkeys(["miou", "macc", FIXED_MIOU, *of_classes], True)
    )


def _entries(section: Node, prefix: str = "") -> Iterator[tuple[str, Node]]:
    """`coverage: {min: 0.9, visible: {min: 0.5}}` bounds both `coverage` and `coverage.visible`."""
    for key, node in section.mapping('"require"').items():
        name, keys = prefix + key.lower(), set(node.value if isinstance(node.value, dict) else ())
        inner = keys - set(Bounds.model_fields)
        if not inner:
            yield name, node
            continue
        if keys - inner:
            yield name, node.only(keys - inner)
        yield from _entries(node.only(inner), f"{name}.")


def by_metric(section: Node) -> dict[str, Node]:
    """Put each metric's bounds under its dotted name, however the section spells it."""
    found: dict[str, Node] = {}
    for name, node in _entries(section):
        if name in found:
            raise node.error(f'"{name}" is required twice. Give both bounds in one place.')
        found[name] = node
    return found


def with_whole_section(document: Node, overrides: Mapping[str, Node]) -> dict[str, Node]:
    """Fold the overrides of `require` into the file's section. Each changes one metric."""
    own = {k.removeprefix("require."): n for k, n in overrides.items() if k.startswith("require.")}
    if not own:
        return dict(overrides)
    section = overrides.get("require") or document.entry("require") or Node(None, document.place)
    found = by_metric(section)
    for key, node in own.items():
        name, _, end = key.lower().rpartition(".")
        if name and end in Bounds.model_fields:
            found[name] = found.get(name, Node({}, node.place)).with_entry(end, node)
        else:
            found |= by_metric(Node({key: node}, node.place))
    others = {key: node for key, node in overrides.items() if not key.startswith("require.")}
    return others | {"require": Node(found, section.place)}


def _read_bounds(name: str, node: Node, is_share: bool) -> Bounds:
    bounds = validate(Bounds, node) if isinstance(node.value, dict) else Bounds()
    limits = [limit for limit in (bounds.min, bounds.max) if limit is not None]
    if not limits:
        raise node.error(f'"{name}" needs a bound, such as {{min: 0.9}} or {{max: 0}}.')
    if limits[0] > limits[-1]:
        raise node.error(f'the "min" of "{name}" is above its "max".')
    if limits[0] < 0:
        raise node.error(f'"{name}" takes no bound below zero.')
    if is_share and limits[-1] > 1:
        raise node.error(f'"{name}" runs from 0 to 1. Did you mean {limits[-1] / 100:g}?')
    if is_share and (bounds.min == 1 or bounds.max == 0):
        raise node.error(
            f'no number of episodes can show that "{name}" is exactly {limits[-1]:g}. '
            'To allow no failure, require "failures: {max: 0}".'
        )
    return bounds


def read_requirements(section: Node, task: Task) -> dict[str, Bounds]:
    known, found = shares_by_metric(task), {}
    for name, node in by_metric(section).items():
        metric, _, key = name.rpartition(".")
        if name not in known and metric in known and not isinstance(node.value, dict):
            raise node.error(f'unknown key "{key}". {suggestion(key, Bounds.model_fields)}')
        if name not in known:
            raise node.error(f'unknown metric "{name}". {suggestion(name, known)}')
        found[name] = _read_bounds(name, node, known[name])
    return found
