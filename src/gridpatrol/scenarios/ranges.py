"""Settings in which a value may be a range, drawn anew for each episode."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Generic, get_origin

import numpy as np
from pydantic import BaseModel

from gridpatrol.config import calendar
from gridpatrol.config.documents import Node, is_number, to_node
from gridpatrol.config.merging import RANGE_KINDS
from gridpatrol.config.seeds import Seed
from gridpatrol.config.settings import union_members
from gridpatrol.config.validation import Model, section_of, validate
from gridpatrol.errors import suggestion
from gridpatrol.interfaces.frames import PICTURES

TIMES_TRIED = 20  # inside a range, since a weather file need not cover the whole year
# These fix the shape of the observation or the action, or name the job or the system under test.
FIXED_KEYS = (
    "cameras.size_px",
    "cameras.calibration",
    "cameras.thermal.size_px",
    "cameras.thermal.calibration",
    "cameras.still",
    *(f"pictures.{name}" for name in PICTURES),
    "perception",
    "oracle_classes",
    "localizer",
    "controller",
    "goal",
)


@dataclass(frozen=True)
class Range:
    kind: str
    values: tuple[Any, ...]  # the two ends, or the choices
    is_whole: bool

    def at(self, share: float) -> Any:
        """Give the range's quantile at a share from 0 to 1."""

        def one_of(count: int) -> int:
            return min(int(share * count), count - 1)

        if self.kind == "choice":
            return self.values[one_of(len(self.values))]
        low, high = self.values
        if isinstance(low, str):  # times, which may run over New Year
            first, last = calendar.parse_time_of_year(low), calendar.parse_time_of_year(high)
            span = (last - first) % calendar.YEAR_MINUTES or calendar.YEAR_MINUTES * (low != high)
            return calendar.format_time_of_year(first + one_of(span + 1))
        if self.kind == "uniform":
            return low + (one_of(high - low + 1) if self.is_whole else share * (high - low))
        value = min(max(low * (high / low) ** share, low), high)
        return round(value) if self.is_whole else value


def _read_range(key: str, node: Node, kinds: list[Any]) -> Range:
    if key in FIXED_KEYS:
        raise node.error(f'"{key}" takes one value. To try several, list them under "vary".')
    if len(node.value) != 1:
        raise node.error(f'"{key}" takes a value or one range, such as {{uniform: [0, 6]}}.')
    ((kind, values),) = node.plain().items()
    if kind not in RANGE_KINDS:
        hint = suggestion(kind, RANGE_KINDS)
        raise node.error(f'"{kind}" is no kind of range for "{key}". {hint}')
    if not isinstance(values, list) or not values:
        raise node.error(f'"{kind}" takes a list in square brackets.')
    if kind != "choice" and calendar.Time in kinds:
        if kind != "uniform" or len(values) != 2:
            raise node.error('a range of times is {uniform: ["07-01 00:00", "07-31 24:00"]}.')
    elif kind != "choice":
        if int not in kinds and float not in kinds:
            raise node.error(f'"{key}" is not a number, so its range must be a "choice".')
        if len(values) != 2 or not all(map(is_number, values)):
            raise node.error(f'"{kind}" takes two numbers, [low, high].')
        if values[0] > values[1]:
            raise node.error(f'the range of "{key}" runs backwards; write [low, high].')
        if kind == "log_uniform" and values[0] <= 0:
            raise node.error('"log_uniform" takes numbers above zero.')
    return Range(kind, tuple(values), is_whole=int in kinds)


def is_range(node: Node) -> bool:
    return isinstance(node.value, dict) and bool(set(node.value) & set(RANGE_KINDS))


def _ranges_in(
    model: type[BaseModel], node: Node, prefix: str = ""
) -> Iterator[tuple[str, Range, str]]:
    for name, child in node.value.items():
        if not isinstance(child.value, dict) or name not in model.model_fields:
            continue
        key, annotation = prefix + name, model.model_fields[name].annotation
        section = section_of(model, name)
        if section and (section is annotation or not is_range(child)):
            yield from _ranges_in(section, child, f"{key}.")
        elif get_origin(annotation) is dict:  # whose keys are the user's own
            for own, entry in child.value.items():
                if is_range(entry) and "." not in own:
                    yield f"{key}.{own}", _read_range(f"{key}.{own}", entry, [float]), entry.place
        else:
            yield key, _read_range(key, child, union_members(annotation)), child.place


def _value_at(settings: BaseModel, dotted_key: str) -> Any:
    return reduce(
        lambda group, key: group[key], dotted_key.split("."), settings.model_dump(mode="json")
    )


@dataclass(frozen=True)
class Template(Generic[Model]):
    """Checked settings, some of them ranges."""

    usual: Model  # with each range at its first value
    ranges: dict[str, Range]

    def _with(self, values: dict[str, Any]) -> dict[str, Any]:
        entries = {key: to_node(value, key) for key, value in values.items()}
        return to_node(self.usual.model_dump(mode="json"), "").with_entries(entries).plain()

    def value_of(self, dotted_key: str) -> Any:
        return _value_at(self.usual, dotted_key)

    def drawn(self, seed: Seed) -> dict[str, Any]:
        """Draw each range from its own stream, so that a new range leaves other draws alone."""
        return {
            key: span.at(seed.stream(f"range {key}").random()) for key, span in self.ranges.items()
        }

    def draw(self, seed: Seed) -> Model:
        return validate(
            type(self.usual), to_node(self._with(self.drawn(seed)), f"seed {seed.number}")
        )

    def extremes(self) -> Iterator[Model]:
        """Yield the usual settings, and then each range at each other end or choice."""
        yield self.usual
        for key, span in self.ranges.items():
            for value in span.values[1:]:
                yield type(self.usual).model_validate(self._with({key: value}))

    def resolved(self) -> dict[str, Any]:
        """Give every setting, defaults included, as a scenario file would."""
        return self._with({key: {span.kind: span.values} for key, span in self.ranges.items()})


def read_template(model: type[Model], document: Node) -> Template[Model]:
    """Check the settings, with each range at each of its ends or choices."""
    found, ranges = list(_ranges_in(model, document)), {}
    usual = document.with_entries({key: to_node(r.values[0], place) for key, r, place in found})
    for key, spread, place in found:
        checked = [validate(model, usual.with_entry(key, to_node(v, place))) for v in spread.values]
        if spread.kind == "uniform" and isinstance(spread.values[0], str):
            for time in map(spread.at, np.linspace(0, 1, TIMES_TRIED)):
                validate(model, usual.with_entry(key, Node(time, place)))
        choices = tuple(_value_at(settings, key) for settings in checked)  # with full paths
        ranges[key] = replace(spread, values=choices) if spread.kind == "choice" else spread
    return Template(validate(model, usual), ranges)
