"""The operating envelope: the settings over which success is shown to stay above a level."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gridpatrol.runs.bisection import Sweep, sweeps_of
from gridpatrol.runs.intervals import Estimate, estimate_proportion
from gridpatrol.runs.records import ScenarioPlan
from gridpatrol.runs.results import CellResult, Results
from gridpatrol.scenarios.bisection import USUAL_LEVEL

Box = tuple[tuple[int, int], ...]  # the first and last index along each axis


@dataclass(frozen=True)
class Span:
    low: float
    high: float
    tested: tuple[float, ...]  # the values that the scenario lists, rising


@dataclass(frozen=True)
class Bisected:
    """How an envelope was searched for. Only the hard end of its span had the whole test."""

    setting: str
    harder: str
    values: int
    values_tried: int
    episodes: int
    episodes_needed: int | None  # in a cell, if the scenario allows too few to show the level
    is_finished: bool


@dataclass(frozen=True)
class Envelope:
    scenario: str
    given: dict[str, Any]  # the varied settings that it does not span
    level: float
    spans: dict[str, Span]  # empty if no cell is shown to reach the level
    breaks: list[dict[str, float]]  # the cells that are shown to fall short of it
    open_cells: int  # those that are shown to do neither
    bisected: Bisected | None = None


def numeric_keys(cells: Sequence[CellResult]) -> list[str]:
    """List the varied settings that have several values, all of them numbers."""
    return [
        key
        for key in cells[0].settings
        if all(type(cell.settings[key]) in (int, float) for cell in cells)
        and len({cell.settings[key] for cell in cells}) > 1
    ]


def largest_box(is_good: np.ndarray) -> tuple[int, Box]:
    """Find the largest block that is true throughout. Return its size and its bounds."""
    if is_good.ndim == 0:
        return int(is_good), ()
    max_size, best, count = 0, Box(), len(is_good)
    for first in range(count):
        shared = is_good[first]
        for last in range(first, count):
            shared = shared & is_good[last]
            if shared.sum() * (count - first) <= max_size:
                break
            size, box = largest_box(shared)
            if (size := size * (last - first + 1)) > max_size:
                max_size, best = size, ((first, last), *box)
    return max_size, best


def _compare_to_level(cell: CellResult, level: float) -> int:
    """Give 1 if a cell's whole interval reaches the level, -1 if none of it does, else 0."""
    rate = cell.metrics["success_rate"]
    assert isinstance(rate, Estimate)
    if rate.low is None or rate.high is None or cell.missing or cell.errors:
        return 0
    return (rate.low >= level) - (rate.high < level)


def _required_level(plan: ScenarioPlan) -> float:
    required = plan.require.get("success_rate")
    return required.min if required and required.min else USUAL_LEVEL


def _has_enough_episodes(plan: ScenarioPlan) -> bool:
    return (estimate_proportion(np.ones(plan.episodes)).low or 0) >= _required_level(plan)


def _envelope(plan: ScenarioPlan, cells: list[CellResult], keys: list[str]) -> Envelope:
    level = _required_level(plan)
    axes = {key: tuple(sorted({cell.settings[key] for cell in cells})) for key in keys}
    sides = np.zeros([len(values) for values in axes.values()], int)
    for cell in cells:
        sides[tuple(axes[key].index(cell.settings[key]) for key in keys)] = _compare_to_level(
            cell, level
        )
    return Envelope(
        scenario=plan.name,
        given={key: value for key, value in cells[0].settings.items() if key not in keys},
        level=level,
        spans={
            key: Span(axes[key][first], axes[key][last], axes[key])
            for key, (first, last) in zip(keys, largest_box(sides > 0)[1], strict=False)
        },
        breaks=[
            {k: cell.settings[k] for k in keys}
            for cell in cells
            if _compare_to_level(cell, level) < 0
        ],
        open_cells=int((sides == 0).sum()),
    )


def _bisected_envelope(plan: ScenarioPlan, sweep: Sweep, all_cells: list[CellResult]) -> Envelope:
    assert plan.bisect
    key, test, cells = plan.bisect.setting, sweep.test, [all_cells[i] for i in sweep.cells]
    search = sweep.search(plan, {r.episode: r for cell in cells for r in cell.records})
    values, tried = [cell.settings[key] for cell in cells], [c for c in cells if c.planned]
    spans = {}
    if search.edge is not None:
        low, high = sorted((values[0], values[search.edge]))
        spans[key] = Span(low, high, tuple(sorted(values)))
    is_short = test.fewest_to_hold > plan.episodes
    is_limit_open = search.limit is not None and not _compare_to_level(
        cells[search.limit], test.level
    )
    return Envelope(
        scenario=plan.name,
        given=sweep.given,
        level=test.level,
        spans=spans,
        breaks=[{key: c.settings[key]} for c in tried if _compare_to_level(c, test.level) < 0][:1],
        open_cells=int(is_limit_open and not is_short),
        bisected=Bisected(
            setting=key,
            harder=plan.bisect.harder,
            values=len(cells),
            values_tried=len(tried),
            episodes=sum(cell.episodes for cell in cells),
            episodes_needed=test.fewest_to_hold if is_short else None,
            is_finished=not any(cell.missing for cell in cells),
        ),
    )


def find_envelopes(results: Results) -> Iterator[Envelope]:
    """Yield an envelope for each scenario that varies a number, per value of the rest."""
    for plan in results.manifest.scenarios:
        cells, groups = [c for c in results.cells if c.scenario == plan.name], defaultdict(list)
        if plan.bisect:
            yield from (_bisected_envelope(plan, sweep, cells) for sweep in sweeps_of(plan))
            continue
        keys = numeric_keys(cells)
        if not _has_enough_episodes(plan) and all(key.startswith("degrade.") for key in keys):
            continue  # the perception budget is the view of these
        for cell in cells if keys else ():
            others = [value for key, value in cell.settings.items() if key not in keys]
            groups[str(others)].append(cell)
        yield from (_envelope(plan, group, keys) for group in groups.values())
