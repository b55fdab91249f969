"""The numbers behind the page's heat maps."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from gridpatrol.report.page.plots import plotted_metrics
from gridpatrol.report.wording import Headline, setting_text, settings_text, style_of
from gridpatrol.runs.results import CellResult

MAX_HEAT_MAPS, MAX_SQUARES = 12, 1000


@dataclass(frozen=True)
class HeatMap:
    """One metric over two settings: the first down the rows, the second across the columns."""

    title: str
    headline: Headline
    keys: tuple[str, str]
    columns: list[str]
    rows: dict[str, list[CellResult]]


def _heat_maps(
    cells: list[CellResult], keys: tuple[str, str], headline: Headline
) -> Iterator[HeatMap]:
    """Yield a heat map over `keys` for each combination of the other settings."""
    tables: dict[str, dict[str, list[CellResult]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        others = settings_text({k: v for k, v in cell.settings.items() if k not in keys})
        tables[others][setting_text(cell.settings[keys[0]])].append(cell)
    for others, rows in tables.items():
        columns = [setting_text(cell.settings[keys[1]]) for cell in next(iter(rows.values()))]
        if min(len(rows), len(columns)) > 1:
            title = ", ".join(filter(None, [headline.title, others]))
            yield HeatMap(title, headline, keys, columns, dict(rows))


def heat_maps_of(cells: list[CellResult]) -> tuple[list[HeatMap], int]:
    """Map each share or score over each pair of varied settings, and count the maps left out."""
    found = [
        heat_map
        for headline in plotted_metrics(cells)
        if style_of(cells[0], headline.metric) != "plain"
        for keys in combinations(cells[0].settings, 2)
        for heat_map in _heat_maps(cells, keys, headline)
    ]
    shown = [m for m in found if len(m.rows) * len(m.columns) <= MAX_SQUARES][:MAX_HEAT_MAPS]
    return shown, len(found) - len(shown)
