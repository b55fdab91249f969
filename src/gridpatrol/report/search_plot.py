"""The plot of a search's trials: their margin against each setting."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from gridpatrol.report.wording import setting_text
from gridpatrol.scenarios.ranges import Range
from gridpatrol.storage.figures import save_figure

COLUMNS = 3


def write_search_plot(
    path: Path, ranges: Mapping[str, Range], trials: Sequence[tuple[Mapping[str, Any], float]]
) -> None:
    """Plot the margin against each searched setting. A trial is (settings, margin)."""
    columns = min(len(ranges), COLUMNS)
    rows = -(-len(ranges) // columns)
    figure = Figure(figsize=(4 * columns, 2.8 * rows + 0.4), layout="constrained")
    for number, (key, span) in enumerate(ranges.items(), 1):
        axes = figure.add_subplot(rows, columns, number, ylim=(-1.08, 1.08))
        values, margins = [point[key] for point, _ in trials], [margin for _, margin in trials]
        if span.kind == "choice" or isinstance(span.values[0], str):
            texts = [setting_text(value) for value in values]
            names = sorted(set(texts))
            values, step = list(map(names.index, texts)), len(names) // 8 + 1
            ticks, labels = range(0, len(names), step), [name[-24:] for name in names[::step]]
            axes.set_xticks(ticks, labels, rotation=20, size=8, ha="right", parse_math=False)
        elif span.kind == "log_uniform":
            axes.set_xscale("log")
        axes.scatter(values, margins, 18, ["#c8372d" if m < 0 else "#2470c9" for m in margins])
        axes.axhline(0, color="grey", linewidth=0.7)
        axes.set_xlabel(key, parse_math=False)
    figure.supylabel("margin", size=10)
    figure.suptitle("Each trial's margin; below 0 it failed", size=11)
    save_figure(path, figure)
