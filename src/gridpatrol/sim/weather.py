"""Outdoor light and air: the settings, the presets that stand for them, and what follows."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gridpatrol.config.settings import Settings
from gridpatrol.errors import InputError
from gridpatrol.geometry.transforms import direction
from gridpatrol.interfaces.frames import ZERO_C_IN_K
from gridpatrol.sim.daylight import weather_at_hour
from gridpatrol.sim.recorded_weather import RecordedWeather

USUAL_WIND_MPS = 3.0
KOSCHMIEDER = 3.912  # extinction times visibility

_PRESET_KEYS = (
    "illuminance_lux",
    "sun_elevation_deg",
    "sun_bearing_deg",
    "cloud_cover",
    "visibility_m",
    "air_temperature_c",
    "humidity",
    "ground_offset_k",
)
_PRESETS: dict[str, tuple[float | None, ...]] = {
    "noon": (100_000, 62, None, 0.25, 12_000, 24, 0.45, -4),
    "overcast": (8_000, 45, None, 1.0, 6_000, 16, 0.75, -1),
    "backlit": (25_000, 14, 0, 0.1, 8_000, 20, 0.5, 0),
    "dusk": (10, -4, None, 0.3, 10_000, 17, 0.6, 5),
    "night": (0.2, 35, None, 0.1, 12_000, 12, 0.7, 5),  # the moon stands in for the sun
    "fog": (4_000, 30, None, 1.0, 120, 9, 1.0, 0),
    "crossover": (1_500, 6, None, 1.0, 4_000, 14, 0.97, 0),
}


class WeatherSettings(Settings):
    """A preset or a weather file, and the physical settings that override it one by one."""

    lighting: Literal["noon", "overcast", "backlit", "dusk", "night", "fog", "crossover"] = "noon"
    """A preset for the light and the air. Any key that is given beside it wins."""
    hour: float | None = Field(None, ge=0, le=24)
    """The solar time at an equinox, which sets the sun, the light and the warmth."""
    illuminance_lux: float | None = Field(None, ge=0.0001, le=150_000)
    """The light on level ground."""
    sun_elevation_deg: float | None = Field(None, ge=-18, le=90)
    """The sun's angle above the horizon."""
    sun_bearing_deg: float | None = Field(None, ge=-360, le=360)
    """Clockwise from the direction that faces the line from the start's side. By default it is
    drawn, or 0 for `backlit`."""
    cloud_cover: float | None = Field(None, ge=0, le=1)
    """The share of the sky that is cloud."""
    visibility_m: float | None = Field(None, ge=10, le=100_000)
    """How far one can see through the haze."""
    air_temperature_c: float | None = Field(None, ge=-40, le=50)
    """The air's temperature."""
    humidity: float | None = Field(None, ge=0.02, le=1)
    """The relative humidity."""
    ground_offset_k: float | None = Field(None, ge=-15, le=15)
    """The soil's stored heat, as its temperature less the air's."""
    wind_mps: float | None = Field(None, ge=0, le=20)
    """The mean wind, which has gusts. By default it is 3, or the weather file's."""
    rain_mm_h: float | None = Field(None, ge=0, le=100)
    """The rate of rain. By default it is dry, or as the weather file says."""
    weather: RecordedWeather | None = None
    """Takes the sun, the light, the air, the wind and the rain from a file, in place of a
    preset."""

    @model_validator(mode="after")
    def _has_one_source_of_light(self) -> Self:
        if self.weather and self.lighting != "noon":
            raise InputError(
                '"weather" sets the light, so "lighting" would do nothing. Remove one.'
            )
        if self.weather and self.hour is not None:
            raise InputError('with a weather file, the hour of day is "world.weather.hour".')
        return self

    def weather_notes(self) -> list[str]:
        """What stands in for the fields that a weather file lacks and no setting gives."""
        given = {key for key, value in self if value is not None}
        return self.weather.notes(given) if self.weather else []


@dataclass(frozen=True)
class Weather:
    """One episode's light and air."""

    illuminance_lux: float  # on level ground, from sun and sky together
    sun_elevation_deg: float
    sun_yaw_rad: float
    cloud_cover: float
    visibility_m: float
    air_temperature_c: float
    humidity: float
    ground_offset_k: float  # the soil's stored heat: its temperature minus the air's
    wind_mps: float
    wind_yaw_rad: float  # where it blows to
    rain_mm_h: float = 0.0
    beam_share: float | None = None  # the beam over the light on level ground, if measured

    @property
    def to_sun(self) -> np.ndarray:
        return direction(self.sun_yaw_rad, math.radians(self.sun_elevation_deg))

    @property
    def sun_lux(self) -> float:
        """The direct beam, on a surface that faces it."""
        height = self.to_sun[2]
        if height <= 0:
            return 0.0
        if self.beam_share is not None:
            return self.illuminance_lux * min(self.beam_share, 0.95 / height)
        beam = math.exp(-(0.185 + 200 / self.visibility_m) / height) * (1 - self.cloud_cover**3)
        return self.illuminance_lux * beam / (beam * height + 0.08 + 0.15 * self.cloud_cover)

    @property
    def rain_extinction_per_m(self) -> float:
        """Drops are far larger than either band's wavelength, so they dim both alike."""
        return 3.65e-4 * self.rain_mm_h**0.63  # for Marshall and Palmer's sizes of drop

    @property
    def extinction_per_m(self) -> float:
        """Of visible light, by Koschmieder's law. Heavy rain overrules a longer visibility."""
        return max(KOSCHMIEDER / self.visibility_m, self.rain_extinction_per_m)

    @property
    def sky_lux(self) -> float:
        """Diffuse light on level ground."""
        return self.illuminance_lux - self.sun_lux * self.to_sun[2]

    @property
    def air_k(self) -> float:
        return self.air_temperature_c + ZERO_C_IN_K

    @property
    def vapour_hpa(self) -> float:
        """Vapour pressure, by the Magnus formula."""
        air_c = self.air_temperature_c
        return self.humidity * 6.112 * math.exp(17.62 * air_c / (243.12 + air_c))


def make_weather(settings: WeatherSettings, facing_rad: float, rng: np.random.Generator) -> Weather:
    """Fill in the preset. The sun's bearing is clockwise from `facing_rad`, or else drawn."""
    sun_yaw, wind_yaw = rng.uniform(-math.pi, math.pi, 2)
    values = dict(zip(_PRESET_KEYS, _PRESETS[settings.lighting], strict=True))
    values |= {"sun_yaw_rad": sun_yaw, "wind_yaw_rad": wind_yaw, "wind_mps": USUAL_WIND_MPS}
    values |= settings.weather.conditions() if settings.weather else {}
    if settings.hour is not None:
        cloud = values["cloud_cover"] if settings.cloud_cover is None else settings.cloud_cover
        values |= weather_at_hour(settings.hour, cloud or 0.0)
    values |= settings.model_dump(
        include={*_PRESET_KEYS, "wind_mps", "rain_mm_h"}, exclude_none=True
    )
    if settings.cloud_cover is not None or settings.sun_elevation_deg is not None:
        values.pop("beam_share", None)
    if (bearing_deg := values.pop("sun_bearing_deg")) is not None:
        values["sun_yaw_rad"] = facing_rad - math.radians(bearing_deg)
    return Weather(**{key: float(value) for key, value in values.items() if value is not None})
