"""Placing values and their labels along a plot's axes, from 0 to 1, so that none overprint."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gridpatrol.report.numbers import Style, limit_text

NARROWEST_PX, CHARACTER_PX, GAP_PX = 230, 7, 6  # of a plot on a small phone
MARGIN = 0.08  # at each end
Tick = tuple[float, str]


class ValueAxis(NamedTuple):
    low: float
    high: float
    ticks: list[Tick]

    def place(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def value_axis(values: Iterable[float], style: Style) -> ValueAxis:
    """Span 0 to 1 for a share or a score, and otherwise 0 and all the values, in round steps."""
    low, high, step = 0.0, 1.0, 0.25
    if style == "plain":
        numbers = [0, *values]
        least = (max(numbers) - min(numbers) or 4) / 4
        step = next(
            s for m in (1, 2, 5, 10) if (s := m * 10 ** math.floor(math.log10(least))) >= least
        )
        low = step * math.floor(min(numbers) / step)
        high = max(step * math.ceil(max(numbers) / step), low + step)
    count = round((high - low) / step)
    ticks = [(i / count, limit_text(low + i * step, style)) for i in range(count + 1)]
    return ValueAxis(low, high, ticks)


class SettingAxis(NamedTuple):
    places: list[float]
    ticks: list[Tick]
    note: str  # on the scale, unless it is linear


def _legible(ticks: Sequence[Tick]) -> list[Tick]:
    """Leave out each label that would touch the one before it, or the last."""

    def are_apart(left: Tick, right: Tick) -> bool:
        room_px = (right[0] - left[0]) * NARROWEST_PX
        return room_px >= CHARACTER_PX * (len(left[1]) + len(right[1])) / 2 + GAP_PX

    kept = [ticks[0]]
    for tick in ticks[1:-1]:
        if are_apart(kept[-1], tick) and are_apart(tick, ticks[-1]):
            kept.append(tick)
    return [*kept, ticks[-1]]


def setting_axis(values: Sequence[float], labels: Sequence[str]) -> SettingAxis:
    """Choose the first scale with room for every label, or else for every point. Values rise."""
    scales = {"": np.array(values, float)}
    if values[0] > 0:
        scales["on a logarithmic scale"] = np.log(scales[""])
    scales["evenly spaced, not to scale"] = np.arange(len(values), dtype=float)
    axes = []
    for note, xs in scales.items():
        if np.diff(xs).min() >= 0.3 * np.diff(xs).mean() > 0:
            places = (MARGIN + (1 - 2 * MARGIN) * (xs - xs[0]) / np.ptp(xs)).tolist()
            axes.append(SettingAxis(places, _legible(list(zip(places, labels, strict=True))), note))
    return next((axis for axis in axes if len(axis.ticks) == len(values)), axes[0])
