"""Pictures for people: overlays, and the sheet that shows a frame's three planes."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from gridpatrol.interfaces.frames import KELVIN_PER_COUNT, ZERO_C_IN_K, Frame
from gridpatrol.runs.panels import class_colours
from gridpatrol.storage.figures import save_figure

KEY_HEIGHT_PX = 22


def _key(names: Sequence[str], present: np.ndarray, width_px: int) -> np.ndarray:
    strip, left = np.full((KEY_HEIGHT_PX, width_px, 3), class_colours(names)[0]), 6
    for index in present[present > 0]:
        font = cv2.FONT_HERSHEY_SIMPLEX, min(width_px / 150 / len(names), 0.5)
        cv2.putText(
            strip,
            names[index],
            (left, 16),
            *font,
            class_colours(names)[index].tolist(),
            1,
            cv2.LINE_AA,
        )
        left += cv2.getTextSize(names[index], *font, 1)[0][0] + 12
    return strip


def overlay(rgb: np.ndarray, mask: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """The mask in colour over its picture, with a key beneath."""
    tinted = cv2.addWeighted(rgb, 0.4, class_colours(names)[mask], 0.6, 0)
    picture = np.where(mask[..., None] > 0, tinted, rgb)
    return np.vstack([picture, _key(names, np.unique(mask), rgb.shape[1])])


def _panels(frame: Frame, names: Sequence[str]) -> dict[str, np.ndarray]:
    panels = {"RGB": frame.rgb}
    if frame.thermal is not None and frame.thermal_raw is not None:
        low, high = np.percentile(frame.thermal_raw, [0.1, 99.9]) * KELVIN_PER_COUNT - ZERO_C_IN_K
        panels[f"Thermal, {low:.0f} to {high:.0f} °C"] = colormaps["inferno"](frame.thermal)
    if frame.labels is not None:
        panels["True labels"] = class_colours(names)[frame.labels]
    return panels


def write_sheet(
    path: Path, rows: Sequence[tuple[str, Frame]], names: Sequence[str], notes: Sequence[str]
) -> None:
    """A row for each captioned frame."""
    height, width = rows[0][1].rgb.shape[:2]
    columns = len(_panels(rows[0][1], names))
    size = 4 * columns, (min(4 * height / width, 8) + 0.3) * len(rows) + 0.45
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(rows), columns, squeeze=False)
    for row, (caption, frame) in zip(grid, rows, strict=True):
        for axes, (title, picture) in zip(row, _panels(frame, names).items(), strict=True):
            axes.imshow(picture)
            axes.set_axis_off()
            is_captioned = caption and axes is row[0]
            axes.set_title(
                f"{title}: {'...' * (len(caption) > 44)}{caption[-44:]}" if is_captioned else title,
                size=10,
                parse_math=False,
            )
    if notes:
        figure.suptitle("\n".join(notes), size=9, parse_math=False)
    key = [
        Patch(color=class_colours(names)[index] / 255, label=name)
        for index, name in enumerate(names)
    ]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False)
    save_figure(path, figure)
