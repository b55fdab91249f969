"""Segmentation and detection scores as the terminal shows them."""

from collections.abc import Mapping

from rich import box
from rich.table import Column, Table
from rich.text import Text

from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.perception.conditions import Band
from gridpatrol.storage.files import escape_surrogates


def new_table(*headers: str | Column) -> Table:
    return Table(*headers, box=box.SIMPLE_HEAD, pad_edge=False)


def _format_scores(scores: Mapping[str, float | None], *keys: str) -> list[str]:
    return ["-" if scores[key] is None else f"{scores[key]:.3f}" for key in keys]


def class_score_table(scores: Mapping[str, float | None], classes: ClassSet) -> Table:
    table = new_table("class", "Acc (recall)", "IoU", "precision", "F1")
    for name in classes.names:
        keys = (f"{kind}.{name}" for kind in ("acc", "iou", "precision", "f1"))
        label = name if name in classes.scored else f"{name} (not in the mean)"
        table.add_row(Text(label), *_format_scores(scores, *keys))
    table.add_row("mean: MAcc, MIoU", *_format_scores(scores, "macc", "miou"), style="bold")
    return table


_BOX_SCORES = {"AP50-95": "ap", "AP50": "ap50", "AP75": "ap75", "AR100": "ar"}


def box_score_table(scores: Mapping[str, float | None], classes: ClassSet) -> Table:
    table, kinds = new_table("class", *_BOX_SCORES), _BOX_SCORES.values()
    for name in classes.scored:
        table.add_row(Text(name), *_format_scores(scores, *(f"{kind}.{name}" for kind in kinds)))
    table.add_row("mean", *_format_scores(scores, *kinds), style="bold")
    return table


def band_score_table(column: str, bands: list[Band], classes: ClassSet) -> Table:
    """Tabulate scores by band. With one foreground class, its scores stand beside MIoU."""
    name = classes.names[-1]
    keys = {"MIoU": "miou", "MAcc": "macc"}
    if "ap" in bands[0].scores:
        keys = _BOX_SCORES
    elif len(classes.names) == 2:
        keys = {"MIoU": "miou"} | {k: f"{k.lower()}.{name}" for k in ("precision", "recall", "F1")}
    table = new_table(Column(Text(escape_surrogates(column))), "frames", *keys)
    for band in bands:
        values = _format_scores(band.scores, *keys.values())
        table.add_row(f"{band.low:g} to {band.high:g}", str(band.frames), *values)
    return table
