"""Converting a user's thermal pictures, in whatever unit, to a frame's 16-bit counts."""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from gridpatrol.config.documents import read_document
from gridpatrol.config.settings import Settings
from gridpatrol.config.validation import validate
from gridpatrol.errors import InputError
from gridpatrol.interfaces.frames import KELVIN_PER_COUNT, ZERO_C_IN_K

UNITS_FILE = "thermal.yaml"
MAX_COUNT = 65_535
PLAUSIBLE_K = 180.0, 470.0  # for a frame's median: from the coldest sky to a close, hot fault
NO_DATA_BELOW = -9_000.0  # mapping tools fill gaps with -9999, -32767 or the lowest float
NO_DATA_ABOVE = 1e19  # or with 1e20, netCDF's 9.97e36 or the highest float


class ThermalUnits(Settings):
    """A pixel's temperature is `scale * value + offset`, in `unit`."""

    unit: Literal["celsius", "kelvin", "fahrenheit"]
    """The unit of `scale * value + offset`, which is a pixel's temperature."""
    scale: float = Field(1.0, gt=0)
    """The temperature of one count."""
    offset: float = 0.0
    """The temperature of a pixel whose value is 0."""

    def kelvin(self, values: np.ndarray) -> np.ndarray:
        degrees = self.scale * values + self.offset
        if self.unit == "fahrenheit":
            degrees = (degrees - 32) / 1.8
        return degrees if self.unit == "kelvin" else degrees + ZERO_C_IN_K


class Counts(NamedTuple):
    values: np.ndarray  # uint16, in the order of the file's values
    are_temperatures: bool  # in steps of `KELVIN_PER_COUNT`; otherwise their unit is unknown
    is_saturated: bool
    gap_share: float  # of the pixels, that held no reading


def read_units(path: Path) -> ThermalUnits:
    return validate(ThermalUnits, read_document(path))


def _fill_gaps(pixels: np.ndarray, path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Fill a floating-point picture's gaps with its coldest reading, and give their mask too."""
    values = pixels.astype(np.float64)
    if pixels.dtype.kind != "f":
        return values, np.zeros(values.shape, bool)
    is_valid = (values > NO_DATA_BELOW) & (values < NO_DATA_ABOVE)
    if not is_valid.any():
        raise InputError(f"{path}: no pixel holds a reading.")
    coldest, hottest = values[is_valid].min(), values[is_valid].max()
    is_gap = ~is_valid & ~np.isposinf(values)  # infinity is a reading past the sensor's range
    return np.where(is_gap, coldest, values.clip(max=hottest)), is_gap


def _fit_to_uint16(values: np.ndarray) -> np.ndarray:
    """Shift values of an unknown unit into 16 bits, and scale them only if they do not fit."""
    shifted = values + round(ZERO_C_IN_K / KELVIN_PER_COUNT)
    if shifted.min() < 0 or shifted.max() > MAX_COUNT:
        shifted = (values - values.min()) * MAX_COUNT / max(np.ptp(values), MAX_COUNT)
    return shifted.round().astype(np.uint16)


def to_counts(pixels: np.ndarray, units: ThermalUnits | None, path: Path) -> Counts:
    """Convert to counts. Without `units`, floats are °C and integers 0.01 K, if plausible."""
    (values, is_gap), is_float = _fill_gaps(pixels, path), pixels.dtype.kind == "f"
    gap_share = float(is_gap.mean())
    default = {"unit": "celsius"} if is_float else {"unit": "kelvin", "scale": KELVIN_PER_COUNT}
    kelvin = (units or ThermalUnits.model_validate(default)).kelvin(values)
    counts, median_k = (kelvin / KELVIN_PER_COUNT).round(), float(np.median(kelvin[~is_gap]))
    if units and not 0 < median_k < MAX_COUNT * KELVIN_PER_COUNT:
        raise InputError(
            f"{path}: in the units of {UNITS_FILE} its median is {median_k - ZERO_C_IN_K:,.0f} °C. "
            'Check "unit" and "scale" there.'
        )
    if units or (PLAUSIBLE_K[0] < median_k < PLAUSIBLE_K[1] and counts.min() >= 0):
        return Counts(
            counts.clip(0, MAX_COUNT).astype(np.uint16), True, counts.max() > MAX_COUNT, gap_share
        )
    if pixels.dtype == np.uint16:
        return Counts(pixels, False, False, gap_share)
    return Counts(
        _fit_to_uint16(values / KELVIN_PER_COUNT if is_float else values), False, False, gap_share
    )
