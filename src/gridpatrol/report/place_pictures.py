"""The similarity matrix, and the sheet of keyframes."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from gridpatrol.perception.places.loops import Match
from gridpatrol.report.pictures import show_image
from gridpatrol.storage.figures import save_figure

MAX_SHOWN = 96
PREVIEW_WIDTH_PX = 160


def preview(rgb: np.ndarray) -> np.ndarray:
    height_px = round(PREVIEW_WIDTH_PX * rgb.shape[0] / rgb.shape[1])
    size_px = PREVIEW_WIDTH_PX, min(max(height_px, 1), 2 * PREVIEW_WIDTH_PX)
    return cv2.resize(rgb, size_px, interpolation=cv2.INTER_AREA)


def write_similarity_plot(
    path: Path, values: np.ndarray, matches: Sequence[Match], labels: tuple[str, str, str]
) -> None:
    """Plot a similarity matrix. `labels` name its columns, its marks and its colours."""
    figure = Figure(figsize=(7.5, 6.5), layout="constrained")
    axes = figure.subplots()
    low, high = np.quantile(values, [0.02, 0.98])
    shown = axes.imshow(values, cmap="viridis", vmin=low, vmax=max(high, low + 1e-6), aspect="auto")
    frames, others = [match.frame for match in matches], [match.other for match in matches]
    axes.plot(others, frames, "o", color="red", markersize=3, label=f"{labels[1]} ({len(matches)})")
    axes.set(xlabel=f"{labels[0]}, counted from 0", ylabel="frame, counted from 0")
    axes.locator_params(integer=True)
    figure.colorbar(shown, label=labels[2])
    figure.legend(loc="outside upper center", frameon=False)
    save_figure(path, figure)


def write_keyframe_sheet(path: Path, keyframes: Sequence[tuple[str, np.ndarray]]) -> None:
    """Write a contact sheet of named keyframes, evenly thinned if there are very many."""
    shown = keyframes[:: math.ceil(len(keyframes) / MAX_SHOWN)]
    columns = min(len(shown), 8 if len(shown) > 25 else 5)
    rows, (height, width) = math.ceil(len(shown) / columns), shown[0][1].shape[:2]
    size = 1.8 * max(columns, 2), (1.8 * height / width + 0.25) * rows + 0.4
    figure = Figure(figsize=size, layout="constrained")
    for number, (name, picture) in enumerate(shown, 1):
        title = name if len(name) < 24 else f"...{name[-21:]}"
        show_image(figure.add_subplot(rows, columns, number), picture, title, font_size=8)
    figure.suptitle(f"Keyframes: {len(shown)} of {len(keyframes)} shown", size=11)
    save_figure(path, figure)
