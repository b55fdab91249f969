"""The weather at one time of year, read from an EPW file."""

import math
from collections.abc import Container
from datetime import timedelta, timezone
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from gridpatrol.config import calendar
from gridpatrol.config.settings import File, Settings
from gridpatrol.errors import InputError
from gridpatrol.sim.daylight import LUX_PER_W_M2, MIN_SUN_ELEVATION_DEG, illuminance_lux
from gridpatrol.sim.epw import DAY_MINUTES, INTERVAL_MEANS, TITLES, WeatherRecord, read_epw
from gridpatrol.storage.files import escape_surrogates

MAX_SPANS = 4  # of a file's dates, in a message
# For each column: the setting that overrides it, and what stands in where the file lacks it.
_FALLBACKS = {
    "air_c": ("air_temperature_c", "24 °C"),
    "humidity_percent": ("humidity", "45%"),
    "global_w_m2": ("illuminance_lux", "an estimate from the sun and the cloud"),
    "beam_w_m2": ("cloud_cover", "an estimate from the sun and the cloud"),
    "wind_from_deg": ("", "a direction drawn from the seed"),
    "wind_mps": ("wind_mps", "3 m/s"),
    "cloud_tenths": ("cloud_cover", "25%"),
    "visibility_km": ("visibility_m", "12 km"),
    "rain_mm_h": ("rain_mm_h", "dry weather"),
}


def _sun_position_deg(record: WeatherRecord, minutes: int) -> tuple[float, float]:
    """The sun's elevation, and its azimuth clockwise from north."""
    from pvlib.solarposition import get_solarposition  # which takes over a second to import

    zone = timezone(timedelta(hours=record.utc_offset_h))
    moment = calendar.to_datetime(minutes).replace(tzinfo=zone)
    sun = get_solarposition(moment, record.latitude_deg, record.longitude_deg).iloc[0]
    return float(sun["apparent_elevation"]), float(sun["azimuth"])


class RecordedWeather(Settings):
    file: File
    """An EnergyPlus weather file (EPW)."""
    time: calendar.TimeOfYear
    """The date and the local standard time, as in `"07-15 14:00"`."""
    hour: float | None = Field(None, ge=0, le=24)
    """Replaces the time of day."""

    @property
    def _minutes(self) -> int:
        minutes = calendar.parse_time_of_year(self.time)
        midnight = minutes - minutes % DAY_MINUTES
        return minutes if self.hour is None else midnight + round(60 * self.hour)

    @model_validator(mode="after")
    def _is_in_the_file(self) -> Self:
        if not (record := read_epw(self.file)).covers(self._minutes):
            spans = [" to ".join(map(calendar.format_time_of_year, s)) for s in record.spans()]
            more = f", and {len(spans) - MAX_SPANS:,} more" if len(spans) > MAX_SPANS else ""
            raise InputError(
                f"{self.file} has no weather for {calendar.format_time_of_year(self._minutes)}. "
                f"It covers {', '.join(spans[:MAX_SPANS])}{more}."
            )
        return self

    def notes(self, overridden: Container[str] = ()) -> list[str]:
        """Say what replaces each column that the file lacks, wholly or in some rows."""
        record, notes = read_epw(self.file), []
        for name, (setting, fallback) in _FALLBACKS.items():
            if not (share := record.missing_shares[name]) or setting in overridden:
                continue
            title = TITLES[name]
            if share == 1:
                notes.append(f"{self.file.name} has no {title}, so {fallback} stands in.")
                continue
            rows = f"{100 * share:.2g}%" if share < 0.99 else "nearly all"
            reach = "in the next row" if name in INTERVAL_MEANS else "within six hours"
            notes.append(
                f"{self.file.name} lacks the {title} in {rows} of its rows. "
                f"A reading {reach} stands in, or else {fallback}."
            )
        return [escape_surrogates(note) for note in notes]

    def conditions(self) -> dict[str, float]:
        """Give the fields of `Weather`, except those that the file lacks around this time."""
        record, minutes = read_epw(self.file), self._minutes
        readings = {k: v for k in record.values if (v := record.at(k, minutes)) is not None}
        elevation_deg, azimuth_deg = _sun_position_deg(record, minutes)
        cloud = readings.get("cloud_tenths", 2.5) / 10
        lux = illuminance_lux(readings.get("global_w_m2"), elevation_deg, cloud)
        fields = {
            "sun_elevation_deg": max(elevation_deg, MIN_SUN_ELEVATION_DEG),
            "sun_yaw_rad": math.radians(90 - azimuth_deg),
            "illuminance_lux": lux,
            "cloud_cover": cloud,
        }
        if "air_c" in readings:  # the soil lags the air, and holds about the last day's mean
            earlier = (record.at("air_c", minutes - 120 * step) for step in range(12))
            mean_c = float(np.mean([air_c for air_c in earlier if air_c is not None]))
            fields |= {
                "air_temperature_c": readings["air_c"],
                "ground_offset_k": mean_c - readings["air_c"],
            }
        conversions = {
            "humidity_percent": ("humidity", lambda percent: min(max(percent / 100, 0.02), 1)),
            "beam_w_m2": ("beam_share", lambda beam: beam * LUX_PER_W_M2 / lux),
            "wind_mps": ("wind_mps", float),
            "wind_from_deg": ("wind_yaw_rad", lambda bearing: math.radians(-90 - bearing)),
            "rain_mm_h": ("rain_mm_h", lambda mm_h: min(mm_h, 100)),
            "visibility_km": ("visibility_m", lambda km: min(max(1000 * km, 10), 100_000)),
        }
        for name, (key, convert) in conversions.items():
            if name in readings:
                fields[key] = convert(readings[name])
        return fields
