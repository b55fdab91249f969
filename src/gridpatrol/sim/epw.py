"""Reading an EnergyPlus weather file.

pvlib's reader splits the header at every comma and takes missing-value codes for data, so this
one reads the few columns that are needed.
"""

import codecs
import csv
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gridpatrol.core.calendar import YEAR_MINUTES, day_minutes
from gridpatrol.core.errors import InputError
from gridpatrol.core.files import read_bytes, remembered

MOST_BYTES = 50 << 20
DAY_MINUTES = 24 * 60
LONGEST_GAP_MINUTES = 12 * 60  # that is bridged
# Each quantity's column, and the range outside which a value is a code for "missing".
COLUMNS = {
    "air_c": (6, -70, 70),
    "humidity_percent": (8, 0, 110),
    "global_w_m2": (13, 0, 2000),
    "beam_w_m2": (14, 0, 2000),
    "wind_from_deg": (20, 0, 360),
    "wind_mps": (21, 0, 40),
    "cloud_tenths": (22, 0, 10),
    "visibility_km": (24, 0, 9998),
}
_SUMMED = ("global_w_m2", "beam_w_m2")  # over the interval that ends at a row's time


@dataclass(frozen=True)
class WeatherRecord:
    latitude_deg: float
    longitude_deg: float
    utc_offset_h: float
    minutes: np.ndarray  # from New Year, in local standard time, at the end of each interval
    step_minutes: float
    values: dict[str, np.ndarray]  # NaN where missing

    def _offsets(self, minutes: float, name: str = "") -> np.ndarray:
        middles = self.minutes - self.step_minutes / 2 * (name in _SUMMED)
        return (middles - minutes + YEAR_MINUTES / 2) % YEAR_MINUTES - YEAR_MINUTES / 2

    def covers(self, minutes: float) -> bool:
        return bool(np.abs(self._offsets(minutes)).min() <= self.step_minutes)

    def at(self, name: str, minutes: float) -> float | None:
        """Between the nearest readings. None if there is none for hours around."""
        offsets, values = self._offsets(minutes, name), self.values[name]
        near = np.flatnonzero((np.abs(offsets) <= LONGEST_GAP_MINUTES / 2) & ~np.isnan(values))
        if name in _SUMMED:  # the sun does not shine in a line from one reading to a far one
            near = near[np.abs(offsets[near]) <= self.step_minutes]
        if not near.size:
            return None
        near = near[offsets[near].argsort()]
        known = np.unwrap(values[near], period=360) if name.endswith("_deg") else values[near]
        return float(np.interp(0, offsets[near], known))


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    # Only the numbers matter, so a place's name may be in any encoding.
    text = read_bytes(path, MOST_BYTES).removeprefix(codecs.BOM_UTF8).decode("latin-1")
    try:
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            row = [field.strip() for field in next(csv.reader([line], skipinitialspace=True), [])]
            while row and not row[-1]:
                row.pop()
            if row:
                yield number, row
    except csv.Error as error:
        raise InputError(f"{path}: not an EPW file: {error}.") from error


def _location(path: Path, header: list[str]) -> list[float]:
    """Counted from the end, since a place's name may hold commas."""
    try:
        found = [float(field) for field in header[-4:-1]]
        if header[0].upper() == "LOCATION" and (np.abs(found) <= (90, 180, 14)).all():
            return found
    except (ValueError, IndexError):
        pass
    raise InputError(
        f"{path}:1: an EPW file is plain text with commas. It starts with LOCATION, and that line "
        "ends with latitude, longitude, time zone and elevation."
    )


def _reading(row: list[str], column: int, least: float, most: float) -> float:
    value = float(row[column] or "nan") if column < len(row) else math.nan
    return value if least <= value <= most else math.nan


@remembered
def read_epw(path: Path) -> WeatherRecord:
    lines = _rows(path)
    location, table = _location(path, next(lines, (1, []))[1]), list[list[float]]()
    for number, row in lines:
        if not table and not row[0].isdigit():
            continue
        try:
            month, day, hour, minute = (int(field) for field in row[1:5])
            if not (1 <= hour <= 24 and 0 <= minute <= 60 and len(row) > COLUMNS["wind_mps"][0]):
                raise ValueError("its hour runs from 1 to 24, and it has at least 22 fields")
            readings = [_reading(row, *column) for column in COLUMNS.values()]
            table.append([day_minutes(month, day) + 60 * hour, minute or 60, *readings])
        except ValueError as error:
            raise InputError(f"{path}:{number}: not a row of an EPW file: {error}.") from error
    if not table:
        raise InputError(f"{path}: it has no rows of weather.")
    rows = np.array(table)
    in_an_hour = len(np.unique(rows[rows[:, 0] == rows[0, 0], 1]))
    rows[:, 0] += (rows[:, 1] - 60) * (in_an_hour > 1)
    days, leap_day = (rows[:, 0] - 1) // DAY_MINUTES, day_minutes(2, 29) // DAY_MINUTES
    if leap_day not in days:  # which a typical year lacks; the 28th stands in
        rows = np.vstack(
            [rows, rows[days == leap_day - 1] + DAY_MINUTES * np.eye(rows.shape[1])[0]]
        )
    rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
    values = dict(zip(COLUMNS, rows.T[2:], strict=True))
    return WeatherRecord(location[0], location[1], location[2], rows[:, 0], 60 / in_an_hour, values)
