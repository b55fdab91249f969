"""The docs' plots: python benchmarks/plots.py RUN docs/NAME.png, for lighting, angles or budget."""

import sys
from collections import defaultdict
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

import gridpatrol
from gridpatrol.report.budget import Budget, budgets_of
from gridpatrol.runs.envelopes import USUAL_LEVEL, numeric_keys
from gridpatrol.runs.results import CellResult
from gridpatrol.storage.figures import save_figure


def draw_success(axes: Axes, places: list[float], cells: list[CellResult], **style: object) -> str:
    """With its intervals. Gives the line's colour."""
    rates = [cell.metrics["success_rate"] for cell in cells]
    reach = [[r.value - r.low for r in rates], [r.high - r.value for r in rates]]
    line = axes.errorbar(
        places, [r.value for r in rates], reach, marker="o", markersize=4, elinewidth=0.6, **style
    )
    return line[0].get_color()


def draw_sweep(axes: Axes, cells: list[CellResult]) -> None:
    key, series = numeric_keys(cells)[-1], defaultdict(list)
    for cell in cells:
        others = (f"{k.rpartition('.')[2]} {v}" for k, v in cell.settings.items() if k != key)
        series[", ".join(others)].append(cell)
    values = [cell.settings[key] for cell in next(iter(series.values()))]
    for number, (name, own) in enumerate(series.items()):
        places = [index + 0.06 * number for index in range(len(own))]
        colour = draw_success(axes, places, own, label=name)
        for metric, line in (("miou", "--"), ("fixed_miou", ":")):
            axes.plot(places, [cell.metrics[metric].value for cell in own], line, color=colour)
    axes.axhline(USUAL_LEVEL, color="grey", linewidth=0.6)
    axes.set_xticks(range(len(values)), [f"{value:g}" for value in values])
    axes.set(title=cells[0].scenario, xlabel=key, ylim=(-0.03, 1.04))
    if len(series) > 1:
        axes.legend(fontsize=8, loc="lower right")


def draw_budget(axes: Axes, budget: Budget) -> None:
    for name, points in budget.curves.items():
        places = [cell.metrics["miou"].value for _, cell in points]
        rates = [cell.metrics["success_rate"].value for _, cell in points]
        (line,) = axes.plot(places, rates, "o-", markersize=4, label=name)
        for (amount, _), *place in (p for p in zip(points, places, rates, strict=True) if p[2] < 1):
            axes.annotate(
                f"{amount:g}",
                place,
                (3, -10),
                textcoords="offset points",
                size=8,
                color=line.get_color(),
            )
    for name, cell in budget.models.items():
        axes.plot(cell.metrics["miou"].value, cell.metrics["success_rate"].value, "kD", label=name)
    axes.set(
        title=budget.title,
        xlabel="MIoU along the path",
        ylabel="success",
        ylim=(-0.08, 1.05),
    )
    axes.legend(fontsize=8, loc="lower right")


def main(run: str, out: str) -> None:
    results = gridpatrol.rebuild(run)
    if budgets := list(budgets_of(results)):
        figure = Figure(figsize=(11, 4.4), layout="constrained")
        for axes, budget in zip(figure.subplots(1, len(budgets)), budgets, strict=True):
            draw_budget(axes, budget)
    else:
        figure = Figure(figsize=(11, 6), layout="constrained")
        for axes, plan in zip(figure.subplots(2, 3).flat, results.manifest.scenarios, strict=True):
            draw_sweep(axes, results.cells_of(plan))
        figure.suptitle(
            "Solid: success. Dashed: MIoU along the path. Dotted: MIoU on fixed views.",
            size=10,
        )
    save_figure(Path(out), figure)


if __name__ == "__main__":
    main(*sys.argv[1:])
