"""A frame folder's `conditions.csv`, and scores broken down by each of its columns."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

import numpy as np
from matplotlib.ticker import MaxNLocator

from gridpatrol.errors import InputError
from gridpatrol.storage.files import read_bytes, write_csv
from gridpatrol.storage.images import SUFFIXES

CONDITIONS_FILE = "conditions.csv"
MAX_BANDS = 4
MAX_BYTES = 1 << 26
MAX_TITLE_ROWS = 10
FRAME_COLUMNS = "frame", "frames", "filename", "file", "image", "picture", "photo", "name"
MISSING_VALUES = (
    "",
    "-",
    "\N{EN DASH}",
    "\N{EM DASH}",
    "?",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_SAVE_AS_UTF8 = 'is not UTF-8 text. Save the file as "CSV UTF-8"'
Row = tuple[int, list[str]]  # with its line's number
Cell = tuple[int, str]  # with its line's number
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
        rows = ([n, *(round(conditions[n][c], 3) for c in columns)] for n in sorted(conditions))
        write_csv(folder / CONDITIONS_FILE, ["frame", *columns], rows)


def _read_rows(path: Path) -> tuple[list[Row], str]:
    """Read the rows from the header on, skipping any title above it, and find the delimiter."""
    text = read_bytes(path, MAX_BYTES).decode("utf-8-sig", "surrogateescape")  # as names are
    for delimiter in ",;\t|":
        file = io.StringIO(text, newline="")
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise InputError(f"{path}:{reader.line_num}: not valid CSV: {error}.") from error
        rows = [(line, cells) for line, cells in rows if any(cells)]
        for first, (line, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
            if _frame_column(cells) is not None:
                if _NOT_UTF8.search("".join(cells)):
                    raise InputError(f"{path}:{line}: the header {_SAVE_AS_UTF8}.")
                return rows[first:], delimiter
    raise InputError(
        f'{path}:1: expected a header with a column named "frame", in a file saved as CSV UTF-8.'
    )


def _frame_column(header: Sequence[str]) -> int | None:
    names = [re.sub("[ _-]", "", name.lower()) for name in header]
    return next((names.index(name) for name in FRAME_COLUMNS if name in names), None)


def _loose_key(name: str) -> str | Decimal:
    """Make a frame's name comparable without its case, or the zeros that a spreadsheet drops."""
    is_number = re.fullmatch(r"[0-9]+([.,][0-9]+)?", name)
    return Decimal(name.replace(",", ".")) if is_number else normalize("NFC", name).casefold()


def _frame_finder(frames: Collection[str]) -> Callable[[str, str], str]:
    alike = defaultdict(list)
    for name in frames:
        alike[_loose_key(name)].append(name)

    def find(cell: str, place: str) -> str:
        file = PureWindowsPath(cell.removeprefix("'"))
        spellings = cell, file.name, file.stem if file.suffix.lower() in SUFFIXES else cell
        matches = [name for name in spellings if name in frames][:1] or next(
            (alike[key] for key in map(_loose_key, spellings) if key in alike), []
        )
        if len(matches) != 1:
            cause = f"could be {' or '.join(matches)}" if matches else "has no picture"
            if _NOT_UTF8.search(cell):
                cause += f", and {_SAVE_AS_UTF8}"
            raise InputError(f'{place}: the frame "{cell}" {cause}.')
        return matches[0]

    return find


def _parse_candidates(cell: str) -> dict[str, float]:
    """Parse a cell with each decimal mark, and give the numbers by the marks that work."""
    text, found = cell.replace("\N{MINUS SIGN}", "-"), {}
    for mark, other in (".,", ",."):
        group = f"[{other}' \xa0\u202f\u2019]"
        whole = f"([0-9]*|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+)"
        pattern = f"[-+]?(?=[{mark}]?[0-9]){whole}([{mark}][0-9]*)?([eE][-+]?[0-9]{{1,2}})?"
        if re.fullmatch(pattern, text):
            found[mark] = float(re.sub(group, "", text).replace(mark, "."))
    return {mark: number for mark, number in found.items() if math.isfinite(number)}


def _parse_number(cell: str, marks: Collection[str], delimiter: str, place: str) -> float:
    """Parse a cell, given the decimal `marks` that the file's other cells prove to be in use."""
    readings = _parse_candidates(cell)
    if not readings:
        raise InputError(f'{place}: expected a number or an empty cell, not "{cell}".')
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if len(marks) == 1:
        return readings[next(iter(marks))]
    if "." in cell and not marks:
        return readings["."]
    if delimiter == ";" and not marks:
        return readings[","]
    raise InputError(
        f'{place}: "{cell}" could be {readings["."]:g} or {readings[","]:g}. '
        "Save the numbers with a decimal point, and with no mark for thousands."
    )


def _strip_unit(cells: dict[str, Cell]) -> dict[str, Cell]:
    """Remove a unit that a whole column shares, as a spreadsheet saves "12 m" or "45%"."""
    units = {re.sub(r"^.*[0-9]", "", cell) for _, cell in cells.values()}
    unit = units.pop() if len(units) == 1 else ""
    return {frame: (line, cell.removesuffix(unit)) for frame, (line, cell) in cells.items()}


def _cells_by_column(
    path: Path, rows: list[Row], frames: Collection[str]
) -> dict[str, dict[str, Cell]]:
    """Collect the cells that hold a value, by column and then by frame."""
    header, find, seen = rows[0][1], _frame_finder(frames), set()
    key = _frame_column(header) or 0
    names = [
        f"{name} (column {index + 1})" if name and name in header[:index] else name
        for index, name in enumerate(header)
    ]
    columns: dict[str, dict[str, Cell]] = {n: {} for n in names if n and n != names[key]}
    for line, cells in (row for row in rows[1:] if row[1] != header):
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}:{line}: expected {len(header)} columns, as the header has. "
                "A cell that holds the delimiter goes in quotes."
            )
        if (frame := find("".join(cells[key : key + 1]), f"{path}:{line}")) in seen:
            raise InputError(f'{path}:{line}: the frame "{frame}" is repeated.')
        seen.add(frame)
        for name, cell in zip(names, cells, strict=False):
            if name in columns and cell.lower() not in MISSING_VALUES:
                columns[name][frame] = line, cell
    return {name: _strip_unit(cells) for name, cells in columns.items()}


def read_conditions(path: Path, frames: Collection[str]) -> tuple[Conditions, list[str]]:
    """Read the numeric columns, and name those that are left out as mostly text."""
    rows, delimiter = _read_rows(path)
    columns, text_columns, marks = _cells_by_column(path, rows, frames), [], set[str]()
    for name, cells in list(columns.items()):
        readings = [_parse_candidates(cell) for _, cell in cells.values()]
        if cells and 2 * sum(map(bool, readings)) <= len(cells):
            text_columns.append(name)
            del columns[name]
        else:
            marks.update(mark for parsed in readings if len(parsed) == 1 for mark in parsed)
    conditions: dict[str, dict[str, float]] = defaultdict(dict)
    for name, cells in columns.items():
        for frame, (line, cell) in cells.items():
            conditions[frame][name] = _parse_number(cell, marks, delimiter, f"{path}:{line}")
    return dict(conditions), text_columns


def scores_by_band(
    conditions: Conditions,
    frames: Collection[str],
    score: Callable[[list[str]], dict[str, float | None]],
) -> dict[str, list[Band]]:
    """Bin the frames by each column, with round edges, and `score` each bin's frames together."""
    by_column: dict[str, list[Band]] = {}
    for column in dict.fromkeys(column for row in conditions.values() for column in row):
        names = [name for name in frames if column in conditions.get(name, ())]
        if not names:
            continue
        values = np.array([conditions[name][column] for name in names])
        edges = np.round(MaxNLocator(MAX_BANDS).tick_values(values.min(), values.max()), 9)
        bands = np.digitize(values, edges[1:-1])
        for index in np.unique(bands):
            members = [name for name, band in zip(names, bands, strict=True) if band == index]
            low, high = edges[index : index + 2].tolist()
            by_column.setdefault(column, []).append(Band(low, high, len(members), score(members)))
    return by_column
