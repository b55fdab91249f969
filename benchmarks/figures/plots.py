"""The docs' plots of envelopes and of the perception budget."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from figures.figure import Data
from figures.rows import Summary, all_rows, value
from gridpatrol.runs.intervals import TAIL, clopper_pearson
from gridpatrol.storage.figures import save_figure

MAX_COLUMNS, PANEL_IN = 3, (3.7, 3.0)


def _rates(points: list[Summary]) -> np.ndarray:
    return np.array([point["successes"] / point["episodes"] for point in points])


def _draw_sweep(axes: Axes, sweep: Data) -> None:
    values, points = sweep["values"], sweep["points"]
    places = [values.index(point["at"]) for point in points]
    counts = ([point[key] for point in points] for key in ("successes", "episodes"))
    reach = np.abs(np.array(clopper_pearson(*counts, TAIL)) - _rates(points))
    axes.errorbar(places, _rates(points), reach, marker="o", markersize=4, elinewidth=0.6)
    for metric, line in (("miou", "x--"), ("fixed_miou", "+:")):
        scores = np.array([value(point, metric) for point in points], float)
        axes.plot(places, scores, line, color="C1", markersize=4)
    axes.axhline(sweep["level"], color="grey", linewidth=0.6)
    axes.set_xticks(range(len(values)), [f"{at:g}" for at in values], size=8)
    limits = {"xlim": (-0.3, len(values) - 0.7), "ylim": (-0.03, 1.04)}
    axes.set(title=sweep["label"], xlabel=sweep["key"], **limits)


def plot_sweeps(data: Data, path: Path) -> None:
    sweeps = all_rows(data)
    columns, rows = min(len(sweeps), MAX_COLUMNS), math.ceil(len(sweeps) / MAX_COLUMNS)
    size_in = max(columns, 2) * PANEL_IN[0], rows * PANEL_IN[1] + 0.3
    figure = Figure(figsize=size_in, layout="constrained")
    for number, sweep in enumerate(sweeps, 1):
        _draw_sweep(figure.add_subplot(rows, columns, number), sweep)
    key = "Solid: success. Dashed: MIoU along the path. Dotted: MIoU on fixed views."
    figure.suptitle(key, size=10)
    save_figure(path, figure)


def _draw_budget(axes: Axes, budget: Data) -> None:
    for kind, points in budget["curves"].items():
        places = [value(point, "miou") for point in points]
        (line,) = axes.plot(places, _rates(points), "o-", markersize=4, label=kind)
        style = {"textcoords": "offset points", "size": 8, "color": line.get_color()}
        for point, *place in zip(points, places, _rates(points), strict=True):
            if point["at"] and point["successes"] < point["episodes"]:
                axes.annotate(f"{point['at']:g}", place, (3, -10), **style)
    for name, point in budget["models"].items():
        axes.plot(value(point, "miou"), _rates([point]), "kD", label=name)
    axes.set(
        title=budget["label"], xlabel="MIoU along the path", ylabel="success", ylim=(-0.08, 1.05)
    )
    axes.legend(fontsize=8)


def plot_budgets(data: Data, path: Path) -> None:
    budgets = all_rows(data)
    figure = Figure(figsize=(5.5 * len(budgets), 4.4), layout="constrained")
    for number, budget in enumerate(budgets, 1):
        _draw_budget(figure.add_subplot(1, len(budgets), number), budget)
    save_figure(path, figure)
