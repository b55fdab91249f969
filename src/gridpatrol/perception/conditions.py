"""A frame folder's `conditions.csv`, and scores broken down by each of its columns."""

import csv
import io
import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator

from gridpatrol.core.classes import ClassSet
from gridpatrol.core.errors import InputError
from gridpatrol.core.files import read_text, write_csv
from gridpatrol.perception.metrics import known_scores

CONDITIONS_FILE = "conditions.csv"
MOST_BANDS = 4
MOST_BYTES = 1 << 26
Conditions = Mapping[str, Mapping[str, float]]  # by frame, then by column


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    frames: int
    scores: dict[str, float | None]


def write_conditions(folder: Path, conditions: Conditions) -> None:
    columns = list(dict.fromkeys(column for row in conditions.values() for column in row))
    if columns:
        rows = (
            [name, *(round(row[c], 3) for c in columns)] for name, row in sorted(conditions.items())
        )
        write_csv(folder / CONDITIONS_FILE, ["frame", *columns], rows)


def _numbers(cells: list[str], place: str) -> list[float]:
    try:
        numbers = [float(cell) for cell in cells]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"{place}: expected a number in each column, not {', '.join(cells)}.")
    return numbers


def read_conditions(path: Path, frames: Mapping[str, object]) -> Conditions:
    reader = csv.reader(io.StringIO(read_text(path, MOST_BYTES), newline=""), skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if any(row)]
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: not valid CSV: {error}.") from error
    header, found = rows[0][1] if rows else [""], {}
    if header[0].lower() != "frame" or len(set(header)) < len(header):
        raise InputError(f'{path}:1: expected "frame" and then different names, between commas.')
    for line, (name, *cells) in rows[1:]:
        if len(cells) != len(header) - 1:
            raise InputError(
                f"{path}:{line}: expected {len(header)} columns, as in the first line."
            )
        if name not in frames or name in found:
            raise InputError(f'{path}:{line}: the frame "{name}" is repeated, or has no picture.')
        found[name] = dict(zip(header[1:], _numbers(cells, f"{path}:{line}"), strict=True))
    return found


def scores_by_band(
    conditions: Conditions, matrices: Mapping[str, np.ndarray], classes: ClassSet
) -> dict[str, list[Band]]:
    """For each column, a few bands with round edges, each scored on its own pooled frames."""
    names = [name for name in matrices if name in conditions]
    stacked, found = np.array([matrices[name] for name in names]), {}
    for column in conditions[names[0]] if names else ():
        values = np.array([conditions[name][column] for name in names])
        edges = np.round(MaxNLocator(MOST_BANDS).tick_values(values.min(), values.max()), 9)
        bands = np.digitize(values, edges[1:-1])
        found[column] = [
            Band(
                low,
                high,
                int(np.sum(bands == i)),
                known_scores(stacked[bands == i].sum(axis=0), classes),
            )
            for i, (low, high) in enumerate(pairwise(edges.tolist()))
            if i in bands
        ]
    return found
