"""What `check` shows: a frame, the tensors that were made of it, and the model's answer."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from rich.table import Table
from rich.text import Text

from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.labels.labels import FoundBox
from gridpatrol.perception.models.inputs import ModelInput
from gridpatrol.report.pictures import draw_boxes, overlay, show_image
from gridpatrol.report.score_tables import new_table
from gridpatrol.storage.figures import save_figure

COLUMNS = 3
MAX_BOXES = 10  # in the terminal


def _channels_last(feed: ModelInput, tensor: np.ndarray) -> np.ndarray:
    """An input tensor as height x width x channels, whatever its layout."""
    planes = (tensor[0] if feed.layout[0] == "n" else tensor).astype(np.float32)
    return planes if feed.layout.endswith("c") else planes.transpose(1, 2, 0)


def _tensor_panels(
    name: str, feed: ModelInput, tensor: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield a title and an image for each source. BGR looks swapped, as it is."""
    planes, first = _channels_last(feed, tensor), 0
    for source in feed.sources:
        last = first + (3 if source == "rgb" else 1)
        values = planes[..., first:last]
        which = f"channels {first}-{last - 1}" if source == "rgb" else f"channel {first}"
        title = f'Input "{name}", {which}: {values.min():.3g} to {values.max():.3g}'
        yield (
            title,
            np.broadcast_to(
                (values - values.min()) / (np.ptp(values) or 1), (*values.shape[:2], 3)
            ),
        )
        first = last


def write_check_sheet(
    path: Path,
    frame: Frame,
    feeds: Mapping[str, ModelInput],
    tensors: Mapping[str, np.ndarray],
    mask: np.ndarray,
    names: Sequence[str],
    boxes: Sequence[FoundBox] | None = None,
) -> None:
    panels = [(f"The frame, {mask.shape[1]} x {mask.shape[0]}", frame.rgb)]
    panels += [p for name, feed in feeds.items() for p in _tensor_panels(name, feed, tensors[name])]
    if boxes is not None:
        shown = list(dict.fromkeys([*names, *(box.name for box in boxes)]))
        panels.append(("The model's boxes", draw_boxes(frame.rgb, boxes, shown)))
    panels.append(("The model's mask, mapped and resized back", overlay(frame.rgb, mask, names)))
    if frame.labels is not None:
        panels.append(("The truth", overlay(frame.rgb, frame.labels, names)))
    columns = 2 if len(panels) == 4 else COLUMNS
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(4.6 * columns, 4.3 * rows), layout="constrained")
    for number, (title, picture) in enumerate(panels, 1):
        show_image(figure.add_subplot(rows, columns, number), picture, title)
    save_figure(path, figure)


def tensor_table(feeds: Mapping[str, ModelInput], tensors: Mapping[str, np.ndarray]) -> Table:
    table = new_table("input tensor", "channel", "min", "mean", "max")
    for name, feed in feeds.items():
        tensor, colours = tensors[name], iter(feed.channel_order.upper() * len(feed.sources))
        for index, source in enumerate(feed.channel_sources):
            plane = _channels_last(feed, tensor)[..., index]
            table.add_row(
                Text(f"{name} {list(tensor.shape)} {tensor.dtype}" if index == 0 else ""),
                f"{index}: {next(colours) if source == 'rgb' else source}",
                *(f"{value:.4g}" for value in (plane.min(), plane.mean(), plane.max())),
            )
    return table


def box_table(boxes: Sequence[FoundBox]) -> Table:
    table = new_table("box of", "score", "left", "top", "right", "bottom")
    for name, box_px, score in boxes[:MAX_BOXES]:
        table.add_row(Text(name), f"{score:.2f}", *(f"{edge:.0f}" for edge in box_px))
    if len(boxes) > MAX_BOXES or not boxes:
        table.add_row(f"and {len(boxes) - MAX_BOXES} more" if boxes else "none")
    return table


def class_table(own_names: Sequence[str], mapped: Sequence[str], own_mask: np.ndarray) -> Table:
    table = new_table("model's class", "mapped to", "share of the frame")
    for index, names in enumerate(zip(own_names, mapped, strict=True)):
        table.add_row(*map(Text, names), f"{np.mean(own_mask == index):.1%}")
    return table
