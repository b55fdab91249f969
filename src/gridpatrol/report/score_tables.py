"""Segmentation scores as the terminal shows them."""

from collections.abc import Mapping

from rich import box
from rich.table import Column, Table
from rich.text import Text

from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.perception.conditions import Band
from gridpatrol.storage.files import printable


def _shown(scores: Mapping[str, float | None], *keys: str) -> list[str]:
    return ["-" if scores[key] is None else f"{scores[key]:.3f}" for key in keys]


def class_scores(scores: Mapping[str, float | None], classes: ClassSet) -> Table:
    table = Table(
        "class", "Acc (recall)", "IoU", "precision", "F1", box=box.SIMPLE_HEAD, pad_edge=False
    )
    for name in classes.names:
        keys = (f"{kind}.{name}" for kind in ("acc", "iou", "precision", "f1"))
        table.add_row(
            Text(name + ("" if name in classes.scored else " (not in the mean)")),
            *_shown(scores, *keys),
        )
    table.add_row("mean: MAcc, MIoU", *_shown(scores, "macc", "miou"), style="bold")
    return table


def band_scores(column: str, bands: list[Band], classes: ClassSet) -> Table:
    """With one class besides the background, that class's scores stand beside MIoU."""
    name = classes.names[-1]
    keys = {"MIoU": "miou"} | (
        {"precision": f"precision.{name}", "recall": f"recall.{name}", "F1": f"f1.{name}"}
        if len(classes.names) == 2
        else {"MAcc": "macc"}
    )
    table = Table(
        Column(Text(printable(column))), "frames", *keys, box=box.SIMPLE_HEAD, pad_edge=False
    )
    for band in bands:
        table.add_row(
            f"{band.low:g} to {band.high:g}", str(band.frames), *_shown(band.scores, *keys.values())
        )
    return table
