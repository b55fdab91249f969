"""Illuminance and air temperature from the sun's position."""

import math

import numpy as np

from gridpatrol.geometry.transforms import yaw_and_pitch

LUX_PER_W_M2 = 110.0  # the luminous efficacy of daylight
MIN_SUN_ELEVATION_DEG = -18.0  # lower, and the sky is no darker
# Under a clear sky, by the sun's elevation. There is no moon.
_TWILIGHT_DEG = MIN_SUN_ELEVATION_DEG, -12, -6, 0, 3
_TWILIGHT_LUX = 0.002, 0.01, 3.4, 500, 2500
LATITUDE_RAD = math.radians(35)
AIR_SWING_K, WARMEST_HOUR = 6.0, 15.0  # about the day's mean, under a clear sky
MEAN_AIR_C = 18.0


def illuminance_lux(global_w_m2: float | None, elevation_deg: float, cloud: float) -> float:
    """Convert irradiance to lux; in twilight, or without it, estimate from sun and cloud."""
    dimming = 1 - 0.75 * cloud**3.4  # Kasten and Czeplak's
    twilight_lux = math.exp(np.interp(elevation_deg, _TWILIGHT_DEG, np.log(_TWILIGHT_LUX)))
    if elevation_deg < 0:
        return twilight_lux * dimming
    if global_w_m2 is None:
        global_w_m2 = (910 * math.sin(math.radians(elevation_deg)) - 30) * dimming
    return max(global_w_m2 * LUX_PER_W_M2, twilight_lux * dimming)


def weather_at_hour(hour: float, cloud: float) -> dict[str, float]:
    """Give `Weather`'s fields at a solar time on an equinox. The soil is at the day's mean."""
    hour_angle_rad = math.tau * (hour - 12) / 24
    south, up = math.cos(hour_angle_rad) * np.array(
        [math.sin(LATITUDE_RAD), math.cos(LATITUDE_RAD)]
    )
    yaw_rad, pitch_rad = yaw_and_pitch(np.array([-math.sin(hour_angle_rad), -south, up]))
    elevation_deg = max(math.degrees(pitch_rad), MIN_SUN_ELEVATION_DEG)
    warmth_k = AIR_SWING_K * (1 - 0.6 * cloud) * math.cos(math.tau * (hour - WARMEST_HOUR) / 24)
    return {
        "sun_elevation_deg": elevation_deg,
        "sun_yaw_rad": yaw_rad,
        "illuminance_lux": illuminance_lux(None, elevation_deg, cloud),
        "air_temperature_c": MEAN_AIR_C + warmth_k,
        "ground_offset_k": -warmth_k,
    }
