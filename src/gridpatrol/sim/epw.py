"""Reading an EnergyPlus weather file.

pvlib's reader splits the header at every comma and takes missing-value codes for data, so this
one reads the few columns that are needed.
"""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np

from gridpatrol.config.calendar import YEAR_MINUTES, day_minutes
from gridpatrol.errors import InputError
from gridpatrol.storage.files import cached_by_mtime, read_bytes


class Column(NamedTuple):
    """A field of a row, with the range and the code for "missing" that the format gives it."""

    position: int
    title: str
    low: float
    high: float
    missing: float


MAX_BYTES = 50 << 20
DAY_MINUTES = 24 * 60
MAX_GAP_MINUTES = 12 * 60  # the longest gap that is interpolated
COLUMNS = {
    "air_c": Column(6, "air temperature", -70, 70, 99.9),
    "humidity_percent": Column(8, "humidity", 0, 110, 999),
    # A pyranometer reads a little under zero at night.
    "global_w_m2": Column(13, "global irradiance", -20, 2000, 9999),
    "beam_w_m2": Column(14, "direct irradiance", -20, 2000, 9999),
    "wind_from_deg": Column(20, "wind direction", 0, 360, 999),
    "wind_mps": Column(21, "wind speed", 0, 40, 999),
    "cloud_tenths": Column(22, "cloud cover", 0, 10, 99),
    "visibility_km": Column(24, "visibility", 0, 9998, 9999),
}
_CHECKED_COLUMNS = (  # most of the extra ones only help to detect shifted columns
    *COLUMNS.values(),
    Column(7, "dew point", -70, 70, 99.9),
    Column(9, "pressure", 31_000, 120_000, 999_999),
    Column(10, "extraterrestrial irradiance", 0, 2000, 9999),
    Column(23, "opaque cloud cover", 0, 10, 99),
    Column(33, "liquid precipitation", -math.inf, math.inf, 999),  # in mm; see `_rain_mm_h`
    Column(34, "hours of precipitation", -math.inf, math.inf, 99),
)
INTERVAL_MEANS = ("global_w_m2", "beam_w_m2", "rain_mm_h")  # of the interval that a row ends
TITLES = {name: column.title for name, column in COLUMNS.items()} | {"rain_mm_h": "precipitation"}
_OTHER_MISSING_CODES = (99, 99.9, 999, 999.9, 9900, 9999, 99_999, 999_999)  # of either sign
MAX_OUTLIER_SHARE = 0.25  # of a column's values, outside its range
MAX_DAYLIGHT_LAG_H = 1.5
_STATED_OFFSET = re.compile(r"Irradiance Time Offset \(h\)\W*?([-+]?\d*\.?\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class WeatherRecord:
    latitude_deg: float
    longitude_deg: float
    utc_offset_h: float
    minutes: np.ndarray  # from New Year, in local standard time, at the end of each interval
    step_minutes: float
    irradiance_offset_minutes: float  # from a row's time to the moment of its irradiance
    values: dict[str, np.ndarray]  # NaN where missing
    missing_shares: dict[str, float]  # of the file's rows

    def _offsets(self, minutes: float, name: str = "") -> np.ndarray:
        moments = self.minutes + (self.irradiance_offset_minutes if name in INTERVAL_MEANS else 0)
        return (moments - minutes + YEAR_MINUTES / 2) % YEAR_MINUTES - YEAR_MINUTES / 2

    def covers(self, minutes: float) -> bool:
        return bool(np.abs(self._offsets(minutes)).min() <= self.step_minutes)

    def spans(self) -> list[tuple[int, int]]:
        """List the unbroken stretches of rows, each by its start and its end in minutes."""
        breaks = np.flatnonzero(np.diff(self.minutes) > 2 * self.step_minutes) + 1
        stretches = np.split(self.minutes, breaks)
        return [(round(rows[0] - self.step_minutes), round(rows[-1])) for rows in stretches]

    def at(self, name: str, minutes: float) -> float | None:
        """Interpolate a column at a time of year. None if it has no reading for hours around."""
        offsets, values = self._offsets(minutes, name), self.values[name]
        near = np.flatnonzero((np.abs(offsets) <= MAX_GAP_MINUTES / 2) & ~np.isnan(values))
        if name in INTERVAL_MEANS:  # which are not linear between distant readings
            near = near[np.abs(offsets[near]) <= self.step_minutes]
        if not near.size:
            return None
        near = near[offsets[near].argsort()]
        known = np.unwrap(values[near], period=360) if name.endswith("_deg") else values[near]
        found = float(np.interp(0, offsets[near], known))
        return max(found, 0.0) if name in INTERVAL_MEANS else found


def _read_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    # Only the numbers matter, so a place's name may be in any encoding.
    text = read_bytes(path, MAX_BYTES).removeprefix(codecs.BOM_UTF8).decode("latin-1")
    try:
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            row = [field.strip() for field in next(csv.reader([line], skipinitialspace=True), [])]
            while row and not row[-1]:
                row.pop()
            if row:
                yield number, row
    except csv.Error as error:
        raise InputError(f"{path}: not an EPW file: {error}.") from error


def _parse_location(path: Path, header: list[str]) -> list[float]:
    """Read latitude, longitude and time zone: from field 7, or later if a name has commas."""
    places = []
    for start in range(1, len(header) - 2):
        try:  # away from the usual place, an elevation must follow
            place = [float(header[start + step]) for step in range(3 if start == 6 else 4)][:3]
        except (ValueError, IndexError):
            continue
        if (np.abs(place) <= (90, 180, 14)).all():
            may_be_a_station_number = not header[start].strip("0")
            places.append((start < 6, may_be_a_station_number, start, place))
    if places and header[0].upper() == "LOCATION":
        return min(places)[-1]
    raise InputError(
        f"{path}:1: an EPW file is plain text with commas. It starts with LOCATION, five names, "
        "and then latitude, longitude, time zone and elevation."
    )


def _parse_row(row: list[str]) -> list[float]:
    """Parse a row into its hour of the year in minutes, its minute and the checked columns."""
    month, day, hour, minute = (int(field.removesuffix(".0")) for field in row[1:5])
    if not (1 <= hour <= 24 and 0 <= minute <= 60 and len(row) > COLUMNS["wind_mps"].position):
        raise ValueError("its hour runs from 1 to 24, and it has at least 22 fields")
    numbers: list[float] = [day_minutes(month, day) + 60 * hour, minute or 60]
    for index, (position, title, *_) in enumerate(_CHECKED_COLUMNS):
        text = row[position] if position < len(row) else ""
        try:
            numbers.append(float(text or "nan"))
        except ValueError:
            if index >= len(COLUMNS):
                numbers.append(math.nan)
                continue
            raise ValueError(
                f'field {position + 1}, the {title}, is "{text[:40]}". Are its columns shifted, '
                "or does it mark a missing value in words? Leave such a field empty"
            ) from None
    return numbers


def _mask_outliers(path: Path, lines: list[tuple[int, int]], readings: np.ndarray) -> np.ndarray:
    """Replace readings that are out of range by NaN. `lines` has each row's number and length.

    One outlier is a bad reading. Several in a row, one in a row of an odd length, or many in a
    column, mean that the columns are not where the format has them.
    """
    low, high, missing = np.array([column[2:] for column in _CHECKED_COLUMNS]).T
    outside = (readings < low) | (readings > high)
    outlier = outside & (readings != missing)
    uncoded = outlier & ~np.isin(np.abs(readings), _OTHER_MISSING_CODES)
    is_bad_column = uncoded.mean(axis=0) > MAX_OUTLIER_SHARE
    is_bad_column[len(COLUMNS) :] = False
    usual_length = mode(length for _, length in lines)
    for row in np.flatnonzero(outlier.any(axis=1)):
        number, length = lines[row]
        values = readings[row, outlier[row]]
        if len(set(values)) > 1 or length != usual_length or (uncoded[row] & is_bad_column).any():
            columns = (_CHECKED_COLUMNS[index] for index in np.flatnonzero(outlier[row]))
            found = "; ".join(
                f"field {c.position + 1}, the {c.title}, is {value:g} and not {c.low} to {c.high}"
                for c, value in sorted(zip(columns, values, strict=True))[:3]
            )
            raise InputError(
                f"{path}:{number}: its columns are shifted, or in other units than an EPW file's: "
                f"{found}. Look for a missing or an extra field, and for decimal commas."
            )
    return np.where(outside, math.nan, readings)[:, : len(COLUMNS)]


def _rain_mm_h(depths_mm: np.ndarray, periods_h: np.ndarray, step_h: float) -> np.ndarray:
    """Divide each depth by the hours over which it fell: those stated, or else the row's own."""
    periods_h = np.where((periods_h > 1) & (periods_h <= 24), periods_h, step_h)
    return np.where((depths_mm >= 0) & (depths_mm < 900), depths_mm / periods_h, math.nan)


def _daylight_lag_h(record: WeatherRecord) -> tuple[float, float]:
    """Measure the lag of the irradiance's centroid after solar noon, and its share at night."""
    from pvlib import solarposition  # which takes over a second to import

    minutes = record.minutes + record.irradiance_offset_minutes
    days, weights = 1 + minutes / DAY_MINUTES, np.nan_to_num(record.values["global_w_m2"]).clip(0)
    minutes = minutes + solarposition.equation_of_time_spencer71(days) - 60 * record.utc_offset_h
    hour_angles = math.tau * minutes / DAY_MINUTES + math.radians(record.longitude_deg - 180)
    phase = np.sum(weights * np.exp(1j * hour_angles))
    if abs(phase) <= weights.sum() / 2:  # it has no day and night
        return 0.0, 0.0
    zeniths = solarposition.solar_zenith_analytical(
        math.radians(record.latitude_deg), hour_angles, solarposition.declination_spencer71(days)
    )
    is_dark = zeniths > math.radians(96)
    return float(np.angle(phase)) * 24 / math.tau, float(np.average(is_dark, weights=weights))


def _align_irradiance(path: Path, record: WeatherRecord, header: str) -> WeatherRecord:
    """Apply the irradiance's stated time offset, and refuse a file with sunshine at night.

    PVGIS counts its offset from the end of the hour in UTC even where the rows are an hour on from
    that, as in central Europe. Only the sun can tell.
    """
    if stated := _STATED_OFFSET.search(header):
        if abs(offset_h := float(stated[1])) > 2:
            raise InputError(f"{path}: an irradiance time offset of {offset_h:g} h is over 2 h.")
        record = replace(record, irradiance_offset_minutes=60 * offset_h)
    lag_h, dark_share = _daylight_lag_h(record)
    if abs(lag_h) > MAX_DAYLIGHT_LAG_H and dark_share > 0.02:
        raise InputError(
            f"{path}:1: its sun shines at night, {abs(lag_h):.0f} h "
            f"{'later' if lag_h > 0 else 'earlier'} than at longitude {record.longitude_deg:g} in "
            f"time zone {record.utc_offset_h:g}. East is positive, and rows in UTC have zone 0."
        )
    if (stated or "ECMWF/ERA" in header) and lag_h < -0.5:
        return replace(record, irradiance_offset_minutes=record.irradiance_offset_minutes + 60)
    return record


@cached_by_mtime
def read_epw(path: Path) -> WeatherRecord:
    source = _read_rows(path)
    header = next(source, (1, []))[1]
    latitude_deg, longitude_deg, zone_h = _parse_location(path, header)
    lines, table = list[tuple[int, int]](), list[list[float]]()
    for number, row in source:
        if not table and not (row[0][:1].isdigit() and len(row) > 5 and row[1][:1].isdigit()):
            header += row
            continue
        try:
            table.append(_parse_row(row))
        except ValueError as error:
            raise InputError(f"{path}:{number}: not a row of an EPW file: {error}.") from error
        lines.append((number, len(row)))
    if not table:
        raise InputError(f"{path}: it has no rows of weather.")
    rows = np.array(table)
    rows_per_hour = len(np.unique(rows[rows[:, 0] == rows[0, 0], 1]))
    rain_mm_h = _rain_mm_h(rows[:, -2], rows[:, -1], 1 / rows_per_hour)
    rows = np.column_stack([rows[:, :2], _mask_outliers(path, lines, rows[:, 2:]), rain_mm_h])
    missing = dict(zip(TITLES, np.isnan(rows[:, 2:]).mean(axis=0).tolist(), strict=True))
    if rows_per_hour > 1:
        rows[:, 0] += rows[:, 1] - 60
    days, leap_day = (rows[:, 0] - 1) // DAY_MINUTES, day_minutes(2, 29) // DAY_MINUTES
    if leap_day not in days:  # which a typical year lacks; the 28th stands in
        one_day_later = DAY_MINUTES * np.eye(rows.shape[1])[0]
        rows = np.vstack([rows, rows[days == leap_day - 1] + one_day_later])
    rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
    values, step = dict(zip(TITLES, rows.T[2:], strict=True)), 60 / rows_per_hour
    record = WeatherRecord(
        latitude_deg, longitude_deg, zone_h, rows[:, 0], step, -step / 2, values, missing
    )
    return _align_irradiance(path, record, ",".join(header))
