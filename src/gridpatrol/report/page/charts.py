"""The numbers behind the page's charts. The template and its style sheet draw them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice
from operator import itemgetter

import numpy as np

from gridpatrol.report.wording import Headline, headlines, setting_text, settings_text
from gridpatrol.runs.envelopes import numeric_keys
from gridpatrol.runs.intervals import Counted, Estimate
from gridpatrol.runs.results import CellResult
from gridpatrol.runs.story import Evidence

MAX_SERIES = 6
MAX_HEAT_MAPS = 12
MAX_HEAT_MAP_SIDE = 24


@dataclass(frozen=True)
class Plot:
    """One metric against one setting. A point is an x from 0 to 1, and an estimate."""

    title: str
    ticks: list[tuple[float, str]]
    series: dict[str, list[tuple[float, Counted | Estimate]]]
    is_continuous: bool
    left_out: int


def _plot(cells: list[CellResult], key: str, headline: Headline) -> Plot:
    metric = headline.metric
    values = {setting_text(cell.settings[key]): cell.settings[key] for cell in cells}
    is_continuous = key in numeric_keys(cells)
    xs = np.array(list(values.values()) if is_continuous else range(len(values)), float)
    if is_continuous and xs.min() > 0 and xs.max() >= 50 * xs.min():
        xs = np.log(xs)
    margin = 0.06 if is_continuous else 0.5 / len(values)
    shares = (xs - xs.min()) / np.ptp(xs) if len(xs) > 1 else np.array([0.5])
    x_by_value = dict(zip(values, (margin + (1 - 2 * margin) * shares).tolist(), strict=True))
    series = defaultdict(list)
    for cell in cells:
        if cell.metrics[metric].value is not None:
            others = settings_text({k: v for k, v in cell.settings.items() if k != key})
            series[others].append(
                (x_by_value[setting_text(cell.settings[key])], cell.metrics[metric])
            )
    shown = {name: sorted(points, key=itemgetter(0)) for name, points in series.items()}
    shown = dict(islice(shown.items(), MAX_SERIES))
    ticks = sorted((x, text) for text, x in x_by_value.items())[:: len(x_by_value) // 9 + 1]
    return Plot(f"{headline.title} by {key}", ticks, shown, is_continuous, len(series) - len(shown))


def plots_of(cells: list[CellResult]) -> list[Plot]:
    """Plot each headline metric against each setting that one scenario's cells vary."""
    return [_plot(cells, key, metric) for key in cells[0].settings for metric in headlines(cells)]


@dataclass(frozen=True)
class HeatMap:
    """One metric over two settings: the first down the rows, the second across the columns."""

    title: str
    headline: Headline
    keys: tuple[str, str]
    columns: list[str]
    rows: dict[str, list[CellResult]]


def _heat_maps(cells: list[CellResult], keys: tuple[str, str]) -> Iterator[HeatMap]:
    """Yield a heat map over `keys` for each metric and each combination of other settings."""
    tables: dict[str, dict[str, list[CellResult]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        others = settings_text({k: v for k, v in cell.settings.items() if k not in keys})
        tables[others][setting_text(cell.settings[keys[0]])].append(cell)
    for others, rows in tables.items():
        columns = [setting_text(cell.settings[keys[1]]) for cell in next(iter(rows.values()))]
        if min(len(rows), len(columns)) > 1 and max(len(rows), len(columns)) <= MAX_HEAT_MAP_SIDE:
            for headline in headlines(cells):
                title = ", ".join(filter(None, [headline.title, others]))
                yield HeatMap(title, headline, keys, columns, dict(rows))


def heat_maps_of(cells: list[CellResult]) -> list[HeatMap]:
    """Make the heat maps of each pair of settings that one scenario's cells vary."""
    pairs = combinations(cells[0].settings, 2)
    return list(islice((m for keys in pairs for m in _heat_maps(cells, keys)), MAX_HEAT_MAPS))


def plan_view(evidence: Evidence) -> dict[str, object]:
    """Draw the robot's path from above as SVG path data, with north up, framed on the path."""
    path = np.array(evidence.path_m) * (1, -1)
    lines = np.array(evidence.outline_m).reshape(-1, 2, 2) * (1, -1)
    ends = lines.reshape(-1, 2)
    points = np.vstack([path, np.median(ends, axis=0)])
    side = float(max(1.35 * np.ptp(points, axis=0).max(), 0.5 * np.ptp(ends, axis=0).min(), 0.5))
    corner = (points.min(axis=0) + points.max(axis=0) - side) / 2

    def svg_path(polylines: np.ndarray) -> str:
        scaled = ((polylines - corner) * 100 / side).round(1).tolist()
        return "".join("M" + " ".join(f"{x:g},{y:g}" for x, y in line) for line in scaled)

    marks = np.array([path[0], np.multiply(evidence.moment_m, (1, -1))])
    return {
        "outline": svg_path(lines),
        "path": svg_path(path[None]),
        "marks": ((marks - corner) * 100 / side).round(1).tolist(),
        "side_m": round(side, 1),
    }
