"""A frame folder's `conditions.csv`, and scores broken down by each of its columns."""

import csv
import io
import math
from collections.abc import Container, Mapping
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


def read_conditions(path: Path, frames: Container[str]) -> Conditions:
    text = read_text(path, MOST_BYTES)
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if any(row)]
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: not valid CSV: {error}.") from error
    header = ["frame" if name.lower() == "frame" else name for name in (rows[0][1] if rows else [])]
    names, found = [name for name in header if name], {}
    if "frame" not in names or len(set(names)) < len(names):
        raise InputError(f'{path}:1: expected different column names, one of them "frame".')
    for line, cells in rows[1:]:
        if len(cells) != len(header):
            raise InputError(
                f"{path}:{line}: expected {len(header)} columns, as the first line has."
            )
        row = {column: cell for column, cell in zip(header, cells, strict=True) if column}
        if (name := row.pop("frame")) not in frames or name in found:
            raise InputError(f'{path}:{line}: the frame "{name}" is repeated, or has no picture.')
        found[name] = dict(zip(row, _numbers(list(row.values()), f"{path}:{line}"), strict=True))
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
