"""The light of day, from where the sun stands."""

import math

import numpy as np

from gridpatrol.geometry.transforms import yaw_and_pitch

LUX_PER_W_M2 = 110.0  # the luminous efficacy of daylight
LOWEST_SUN_DEG = -18.0  # lower, and the sky is no darker
# Under a clear sky, by the sun's elevation. There is no moon.
_TWILIGHT_DEG, _TWILIGHT_LUX = (LOWEST_SUN_DEG, -12, -6, 0, 3), (0.002, 0.01, 3.4, 500, 2500)
LATITUDE_RAD = math.radians(35)
AIR_SWING_K, WARMEST_HOUR = 6.0, 15.0  # about the day's mean, under a clear sky
MEAN_AIR_C = 18.0


def illuminance_lux(global_w_m2: float | None, elevation_deg: float, cloud: float) -> float:
    """From the measured irradiance; in twilight, or without one, from the sun and the cloud."""
    dimming = 1 - 0.75 * cloud**3.4  # Kasten and Czeplak's
    twilight_lux = math.exp(np.interp(elevation_deg, _TWILIGHT_DEG, np.log(_TWILIGHT_LUX)))
    if elevation_deg < 0:
        return twilight_lux * dimming
    if global_w_m2 is None:
        global_w_m2 = (910 * math.sin(math.radians(elevation_deg)) - 30) * dimming
    return max(global_w_m2 * LUX_PER_W_M2, twilight_lux * dimming)


def at_hour(hour: float, cloud: float) -> dict[str, float]:
    """Fields of `Weather`, by solar time at an equinox. The soil holds the day's mean warmth."""
    turn_rad = math.tau * (hour - 12) / 24
    south, up = math.cos(turn_rad) * np.array([math.sin(LATITUDE_RAD), math.cos(LATITUDE_RAD)])
    yaw_rad, pitch_rad = yaw_and_pitch(np.array([-math.sin(turn_rad), -south, up]))
    elevation_deg = max(math.degrees(pitch_rad), LOWEST_SUN_DEG)
    warmth_k = AIR_SWING_K * (1 - 0.6 * cloud) * math.cos(math.tau * (hour - WARMEST_HOUR) / 24)
    return {
        "sun_elevation_deg": elevation_deg,
        "sun_yaw_rad": yaw_rad,
        "illuminance_lux": illuminance_lux(None, elevation_deg, cloud),
        "air_temperature_c": MEAN_AIR_C + warmth_k,
        "ground_offset_k": -warmth_k,
    }
