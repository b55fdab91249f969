"""The numbers behind the page's plots. `templates/plots.html` and its style sheet draw them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gridpatrol.report import wording
from gridpatrol.report.budget import Budget
from gridpatrol.report.page.axes import Tick, ValueAxis, setting_axis, value_axis
from gridpatrol.report.page.links import Links
from gridpatrol.report.wording import Headline, count_text, setting_text, settings_text
from gridpatrol.runs.envelopes import numeric_keys
from gridpatrol.runs.results import CellResult

MAX_SERIES, MAX_ROWS = 6, 40
MAX_TICK_CHARACTERS = 8  # a longer label gets a row of its own
MAX_DODGE = 0.03  # by which two series' points stand apart


class Point(NamedTuple):
    x: float  # from 0 to 1, or the number of its row
    y: float  # from 0 to 1, as are the ends of its interval
    ends: list[float]
    tip: str
    link: str


class Series(NamedTuple):
    name: str
    points: list[Point]
    is_lone: bool = False  # a mark that is on no curve


@dataclass(frozen=True)
class Plot:
    """A metric against a setting: along an axis if it has `x_ticks`, or else in `rows`."""

    title: str
    y_ticks: list[Tick]
    forbidden: list[tuple[float, float]]  # the stretches of the metric that its requirement bars
    required: str
    series: list[Series] = field(default_factory=list)
    x_ticks: list[Tick] = field(default_factory=list)
    x_title: str = ""
    rows: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def plotted_metrics(cells: Sequence[CellResult]) -> list[Headline]:
    """List the headline metrics and the required ones, success first."""
    success, *scores = wording.headlines(cells)
    names = [r.metric for r in cells[0].requirements if r.metric != success.metric]
    required = [Headline(n, n) for n in names if all(n != score.metric for score in scores)]
    return [success, *required, *scores]


def required_text(cell: CellResult, metric: str) -> str:
    found = wording.requirement_on(cell, metric)
    return wording.bounds_text(found, wording.style_of(cell, metric)) if found else ""


def tip_text(cell: CellResult, headline: Headline) -> str:
    required = wording.requirement_on(cell, headline.metric)
    verdict = f", {required.verdict}" if required else ""
    episodes = count_text(cell.episodes, "episode")
    return f"{wording.cell_name(cell)}\n{headline.title} {headline.text(cell)}{verdict}; {episodes}"


def _empty_plot(title: str, cells: Sequence[CellResult], metric: str) -> tuple[Plot, ValueAxis]:
    values = [v for cell in cells for v in astuple(cell.metrics[metric]) if v is not None]
    axis = value_axis(
        values + wording.limits_on(cells[0], metric), wording.style_of(cells[0], metric)
    )
    forbidden = []
    if required := wording.requirement_on(cells[0], metric):
        forbidden += [] if required.min is None else [(0.0, axis.place(required.min))]
        forbidden += [] if required.max is None else [(axis.place(required.max), 1.0)]
    return Plot(title, axis.ticks, forbidden, required_text(cells[0], metric)), axis


def _point(x: float, cell: CellResult, headline: Headline, axis: ValueAxis, links: Links) -> Point:
    y, *ends = (axis.place(v) for v in astuple(cell.metrics[headline.metric]) if v is not None)
    return Point(x, y, ends, tip_text(cell, headline), links.metric(cell, headline.metric))


def _plot(cells: list[CellResult], key: str, headline: Headline, links: Links) -> Plot | None:
    """Plot a metric against a setting, unless it has a value at only one place."""
    groups: dict[str, dict[str, CellResult]] = defaultdict(dict)
    for cell in (cell for cell in cells if cell.metrics[headline.metric].value is not None):
        others = settings_text({k: v for k, v in cell.settings.items() if k != key})
        groups[others][setting_text(cell.settings[key])] = cell
    spread = np.linspace(0, len(groups) - 1, MAX_SERIES).round()
    shown = [item for number, item in enumerate(groups.items()) if number in spread]
    if len({label for _, group in shown for label in group}) < 2:
        return None
    plotted = [cell for _, group in shown for cell in group.values()]
    plot, axis = _empty_plot(f"{headline.title} by {key}", plotted, headline.metric)
    values = {setting_text(cell.settings[key]): cell.settings[key] for cell in cells}
    is_numeric = key in numeric_keys(cells)
    labels, dodge = sorted(values, key=values.__getitem__) if is_numeric else list(values), 0.0
    if is_numeric and max(map(len, labels)) <= MAX_TICK_CHARACTERS:
        places, ticks, note = setting_axis([values[label] for label in labels], labels)
        plot = replace(plot, x_ticks=ticks, x_title=", ".join(filter(None, [key, note])))
        dodge = min(MAX_DODGE, 0.7 * np.diff(places).min() / len(shown))
        if len(ticks) < len(labels):
            plot.notes.append(f"{len(ticks)} of its {len(labels)} values are labelled.")
    else:
        plot, places = replace(plot, rows=labels[:MAX_ROWS]), list(range(MAX_ROWS))
        if len(labels) > MAX_ROWS:
            plot.notes.append(f"{len(labels) - MAX_ROWS} more values are in the table.")
    for number, (name, group) in enumerate(shown):
        shift = dodge * (number - (len(shown) - 1) / 2)
        placed = ((x + shift, group[k]) for x, k in zip(places, labels, strict=False) if k in group)
        plot.series.append(Series(name, [_point(*at, headline, axis, links) for at in placed]))
    if left_out := len(groups) - len(shown):
        plot.notes.append(f"Not drawn: {count_text(left_out, 'more combination')}; see the table.")
    return plot


def plots_of(cells: list[CellResult], links: Links) -> list[Plot]:
    """Plot each metric against each setting that one scenario's cells vary."""
    pairs = ((key, metric) for metric in plotted_metrics(cells) for key in cells[0].settings)
    return [plot for pair in pairs if (plot := _plot(cells, *pair, links))]


def budget_plot(budget: Budget, links: Links) -> Plot | None:
    """Plot success against MIoU, unless there is only one point."""
    cells = [cell for points in budget.curves.values() for _, cell in points]
    if len(cells) + len(budget.models) < 2:
        return None
    success, miou = wording.headlines(cells)[:2]
    plot, axis = _empty_plot(budget.title, cells, success.metric)

    def point(cell: CellResult) -> Point:
        found = _point(cell.metrics[miou.metric].value or 0, cell, success, axis, links)
        return found._replace(ends=[], tip=f"{found.tip}\n{miou.title} {miou.text(cell)}")

    for name, points in budget.curves.items():
        amounts = ", ".join(f"{amount:g}" for amount, _ in points)
        plot.series.append(Series(f"{name} {amounts}", [point(cell) for _, cell in points]))
    plot.series.extend(Series(name, [point(cell)], True) for name, cell in budget.models.items())
    return replace(plot, x_ticks=value_axis([], "score").ticks, x_title="MIoU along the path")
