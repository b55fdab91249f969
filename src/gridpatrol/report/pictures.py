"""Mask overlays, and the contact sheet of frames' RGB, thermal and label images."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from gridpatrol.interfaces.frames import KELVIN_PER_COUNT, ZERO_C_IN_K, Frame
from gridpatrol.perception.labels.labels import FoundBox
from gridpatrol.runs.panels import class_colours
from gridpatrol.storage.figures import save_figure

LEGEND_HEIGHT_PX = 22


def show_image(axes: Axes, image: np.ndarray, title: str, font_size: int = 10) -> None:
    axes.imshow(image)
    axes.set_axis_off()
    axes.set_title(title, size=font_size, parse_math=False)


def _legend(names: Sequence[str], present: np.ndarray, width_px: int) -> np.ndarray:
    colours, left = class_colours(names), 6
    strip = np.full((LEGEND_HEIGHT_PX, width_px, 3), colours[0])
    font = cv2.FONT_HERSHEY_SIMPLEX, min(width_px / 150 / len(names), 0.5)
    for index in present[present > 0]:
        cv2.putText(strip, names[index], (left, 16), *font, colours[index].tolist(), 1, cv2.LINE_AA)
        left += cv2.getTextSize(names[index], *font, 1)[0][0] + 12
    return strip


def overlay(rgb: np.ndarray, mask: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Draw a mask in colour over its image, with a legend beneath."""
    tinted = cv2.addWeighted(rgb, 0.4, class_colours(names)[mask], 0.6, 0)
    picture = np.where(mask[..., None] > 0, tinted, rgb)
    return np.vstack([picture, _legend(names, np.unique(mask), rgb.shape[1])])


def draw_boxes(rgb: np.ndarray, boxes: Sequence[FoundBox], names: Sequence[str]) -> np.ndarray:
    """Outline each box in the colour of its class, which is one of `names`, with its score."""
    picture, colours, scale = rgb.copy(), class_colours(names), max(max(rgb.shape) / 1400, 0.35)
    line_px = max(round(2.5 * scale), 1)
    for name, box_px, score in reversed(boxes):
        (left, top, right, bottom), colour = map(round, box_px), colours[names.index(name)].tolist()
        cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), colour, line_px)
        at = left, max(top - 2 * line_px, round(24 * scale))
        font = cv2.FONT_HERSHEY_SIMPLEX, scale, colour, max(line_px // 2, 1), cv2.LINE_AA
        cv2.putText(picture, f"{name} {score:.2f}", at, *font)
    return picture


def _panels(frame: Frame, names: Sequence[str]) -> dict[str, np.ndarray]:
    panels = {"RGB": frame.rgb}
    if frame.thermal is not None and frame.thermal_raw is not None:
        low, high = np.percentile(frame.thermal_raw, [0.1, 99.9]) * KELVIN_PER_COUNT - ZERO_C_IN_K
        panels[f"Thermal, {low:.0f} to {high:.0f} °C"] = colormaps["inferno"](frame.thermal)
    if frame.labels is not None:
        panels["True labels"] = class_colours(names)[frame.labels]
    return panels


def write_contact_sheet(
    path: Path, rows: Sequence[tuple[str, Frame]], names: Sequence[str], notes: Sequence[str]
) -> None:
    """Write a contact sheet with a row for each (caption, frame)."""
    height, width = rows[0][1].rgb.shape[:2]
    columns = len(_panels(rows[0][1], names))
    size = 4 * columns, (min(4 * height / width, 8) + 0.3) * len(rows) + 0.45
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(rows), columns, squeeze=False)
    for row, (caption, frame) in zip(grid, rows, strict=True):
        for axes, (title, picture) in zip(row, _panels(frame, names).items(), strict=True):
            if caption and axes is row[0]:
                title += f": ...{caption[-44:]}" if len(caption) > 44 else f": {caption}"
            show_image(axes, picture, title)
    if notes:
        figure.suptitle("\n".join(notes), size=9, parse_math=False)
    patches = [Patch(color=class_colours(names)[i] / 255, label=n) for i, n in enumerate(names)]
    figure.legend(handles=patches, loc="outside lower center", ncols=len(names), frameon=False)
    save_figure(path, figure)
