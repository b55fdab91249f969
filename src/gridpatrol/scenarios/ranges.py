"""Settings in which a value may be a range, drawn anew for each episode."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Generic, get_args

import numpy as np

from gridpatrol.core.documents import Node, node_of
from gridpatrol.core.errors import suggestion
from gridpatrol.core.seeds import Seed
from gridpatrol.core.validation import Model, section_of, validate

KINDS = ("uniform", "log_uniform", "choice")
# These fix the shape of the observation, or name the system under test.
FIXED_KEYS = ("cameras.size_px", "perception", "localizer", "controller")


@dataclass(frozen=True)
class Range:
    kind: str
    values: tuple[Any, ...]  # the two ends, or the choices
    is_whole: bool

    def draw(self, rng: np.random.Generator) -> Any:
        if self.kind == "choice":
            return self.values[rng.integers(len(self.values))]
        low, high = self.values
        if self.kind == "uniform":
            return int(rng.integers(low, high + 1)) if self.is_whole else rng.uniform(low, high)
        value = min(max(math.exp(rng.uniform(math.log(low), math.log(high))), low), high)
        return round(value) if self.is_whole else value


def _read_range(key: str, node: Node, annotation: Any) -> Range:
    if key in FIXED_KEYS:
        raise node.error(f'"{key}" takes one value. To try several, list them under "vary".')
    if len(node.value) != 1:
        raise node.error(f'"{key}" takes a value or one range, such as {{uniform: [0, 6]}}.')
    ((kind, values),) = node.plain().items()
    if kind not in KINDS:
        raise node.error(f'"{kind}" is no kind of range for "{key}". {suggestion(kind, KINDS)}')
    if not isinstance(values, list) or not values:
        raise node.error(f'"{kind}" takes a list in square brackets.')
    kinds = {annotation, *get_args(annotation)}
    if kind != "choice":
        if not kinds & {int, float}:
            raise node.error(f'"{key}" is not a number, so its range must be a "choice".')
        if len(values) != 2 or any(type(value) not in (int, float) for value in values):
            raise node.error(f'"{kind}" takes two numbers, [low, high].')
        if values[0] > values[1]:
            raise node.error(f'the range of "{key}" runs backwards; write [low, high].')
        if kind == "log_uniform" and values[0] <= 0:
            raise node.error('"log_uniform" takes numbers above zero.')
    return Range(kind, tuple(values), is_whole=int in kinds)


def _ranges_in(
    model: type[Model], node: Node, prefix: str = ""
) -> Iterator[tuple[str, Range, str]]:
    for key, child in node.value.items():
        if isinstance(child.value, dict) and key in model.model_fields:
            if section := section_of(model, key):
                yield from _ranges_in(section, child, f"{prefix}{key}.")
            else:
                annotation = model.model_fields[key].annotation
                yield prefix + key, _read_range(prefix + key, child, annotation), child.place


@dataclass(frozen=True)
class Template(Generic[Model]):
    """Checked settings, some of them ranges."""

    usual: Model  # with each range at its first value
    ranges: dict[str, Range]

    def _with(self, values: dict[str, Any]) -> dict[str, Any]:
        entries = {key: node_of(value, key) for key, value in values.items()}
        return node_of(self.usual.model_dump(mode="json"), "").with_entries(entries).plain()

    def value_of(self, dotted_key: str) -> Any:
        return attrgetter(dotted_key)(self.usual)

    def drawn(self, seed: Seed) -> dict[str, Any]:
        """Each key has its own stream, so that adding a range leaves the other draws alone."""
        return {key: span.draw(seed.stream(f"range {key}")) for key, span in self.ranges.items()}

    def draw(self, seed: Seed) -> Model:
        return type(self.usual).model_validate(self._with(self.drawn(seed)))

    def resolved(self) -> dict[str, Any]:
        """Every setting, defaults included, as a scenario file would give it."""
        return self._with({key: {span.kind: span.values} for key, span in self.ranges.items()})


def read_template(model: type[Model], document: Node) -> Template[Model]:
    """Check the settings, with each range at each of its ends or choices."""
    found = list(_ranges_in(model, document))
    usual = document.with_entries({key: node_of(r.values[0], place) for key, r, place in found})
    for key, spread, place in found:
        for value in spread.values[1:]:
            validate(model, usual.with_entry(key, node_of(value, place)))
    return Template(validate(model, usual), {key: spread for key, spread, _ in found})
