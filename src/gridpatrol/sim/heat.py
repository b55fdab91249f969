"""Steady temperatures of parts, land and conductors, each from its heat balance."""

import math
from functools import lru_cache

import linerate
import numpy as np
from linerate.models.cigre601 import Cigre601WithSolarRadiation

from gridpatrol.interfaces.frames import ZERO_C_IN_K
from gridpatrol.sim.daylight import LUX_PER_W_M2
from gridpatrol.sim.materials import Cover, Material, Wire
from gridpatrol.sim.weather import Weather

STEFAN_BOLTZMANN = 5.670e-8
GLOW_RISE_K_PER_CD_M2, MAX_GLOW_RISE_K = 0.1, 20.0
GROUND_ALBEDO = 0.15
REFERENCE_CURRENT_A = 400.0  # a fault's stated rise holds at this current
REFERENCE_WIND_MPS = 3.0  # and in this wind


def sky_emissivity(weather: Weather) -> float:
    """The sky's broadband emissivity, from the dew point and the cloud (Clark and Allen)."""
    magnus = math.log(weather.vapour_hpa / 6.112)
    dew_point_k = 243.12 * magnus / (17.62 - magnus) + ZERO_C_IN_K
    tenths = 10 * weather.cloud_cover
    cloud = 1 + 0.0224 * tenths - 0.0035 * tenths**2 + 0.00028 * tenths**3
    return min((0.787 + 0.764 * math.log(dew_point_k / 273)) * cloud, 1.0)


def convection_w_per_m2k(size_m: float, wind_mps: float) -> float:
    """The convection coefficient: still air's, plus a cylinder's in a crosswind."""
    reynolds = wind_mps * size_m / 1.5e-5
    return 4.0 + 0.026 / size_m * 0.193 * reynolds**0.618


def _equilibrium_k(
    weather: Weather, gain_w_m2: float, loss_w_per_m2k: float, emissivity: float, sky_view: float
) -> float:
    """The temperature at which losses match gains, with radiation linearised about the air."""
    emitted = emissivity * STEFAN_BOLTZMANN * weather.air_k**4
    to_sky = sky_view * emitted * (1 - sky_emissivity(weather))
    return weather.air_k + (gain_w_m2 - to_sky) / (loss_w_per_m2k + 4 * emitted / weather.air_k)


def fault_rise_k(material: Material, weather: Weather, current_a: float) -> float:
    """A faulty part's rise over a sound one: as the current squared, and less in wind."""
    cooling, reference = (
        convection_w_per_m2k(material.size_m, mps) for mps in (weather.wind_mps, REFERENCE_WIND_MPS)
    )
    return material.fault_rise_k * (current_a / REFERENCE_CURRENT_A) ** 2 / (cooling / reference)


def part_temperatures_k(
    material: Material, weather: Weather, current_a: float
) -> tuple[float, float]:
    """The temperatures of a part's shaded side and of its sunlit side."""
    convection = convection_w_per_m2k(material.size_m, weather.wind_mps)
    fault_k = fault_rise_k(material, weather, current_a)
    if material.wire is not None:
        wire_k = conductor_temperature_c(material.wire, weather, current_a) + ZERO_C_IN_K
        return wire_k + fault_k, wire_k + fault_k

    own_k = fault_k + material.inner_rise_k + material.leakage_k * weather.humidity**2

    def side_k(facing: float) -> float:
        beam = (1 - material.evenness) * facing + material.evenness / math.pi
        diffuse = (weather.sky_lux + GROUND_ALBEDO * weather.illuminance_lux) / 2
        absorbed = (1 - sum(material.albedo) / 3) * (1 - material.translucency)
        sun = absorbed * (1 - material.evaporation) * (weather.sun_lux * beam + diffuse)
        gain = sun / LUX_PER_W_M2 + material.storage_w_per_m2k * weather.ground_offset_k
        loss = convection + material.storage_w_per_m2k
        return _equilibrium_k(weather, gain, loss, material.emissivity, material.sky_view) + own_k

    return side_k(0.0), side_k(1.0)


def indoor_temperature_k(material: Material, air_k: float) -> float:
    """Give a part's temperature in still air. A lamp or a display is warm."""
    glow_k = min(GLOW_RISE_K_PER_CD_M2 * material.glow_cd_m2, MAX_GLOW_RISE_K)
    return air_k + material.inner_rise_k + material.fault_rise_k + glow_k


def land_temperature_k(cover: Cover, weather: Weather, light_lux: float) -> float:
    """The surface temperature of level land under a given illuminance."""
    sun = (1 - GROUND_ALBEDO) * (1 - cover.evaporation) * light_lux / LUX_PER_W_M2
    stored = cover.storage_w_per_m2k * weather.ground_offset_k
    loss = 5.7 + 3.8 * weather.wind_mps / 2 + cover.storage_w_per_m2k  # half the wind gets down
    return _equilibrium_k(weather, sun + stored, loss, cover.emissivity, sky_view=1.0)


@lru_cache(maxsize=8)
def conductor_temperature_c(
    wire: Wire, weather: Weather, current_a: float, attack_deg: float = 60.0
) -> float:
    """A weathered conductor's temperature by CIGRE TB 601, in a wind at `attack_deg` to it."""
    conductor = linerate.Conductor(
        core_diameter=0.37 * wire.diameter_m,
        conductor_diameter=wire.diameter_m,
        outer_layer_strand_diameter=0.157 * wire.diameter_m,
        emissivity=0.8,
        solar_absorptivity=0.8,
        temperature1=20,
        temperature2=70,
        resistance_at_temperature1=wire.resistance_ohm_per_m,
        resistance_at_temperature2=wire.resistance_ohm_per_m * (1 + 50 * 0.00393),
        aluminium_cross_section_area=math.nan,
        constant_magnetic_effect=1,
        current_density_proportional_magnetic_effect=0,
        max_magnetic_core_relative_resistance_increase=1,
    )
    # linerate places the sun by date and place. This is an east-west span under a high sun,
    # which is square to the beam; the beam's strength is the episode's own.
    span = linerate.Span(conductor, linerate.Tower(0, 30, 0), linerate.Tower(0.003, 30, 0), 1)
    air = linerate.WeatherWithSolarRadiation(
        air_temperature=weather.air_temperature_c,
        wind_direction=math.radians(90 - attack_deg),
        wind_speed=weather.wind_mps,
        ground_albedo=GROUND_ALBEDO,
        diffuse_radiation_intensity=weather.sky_lux / LUX_PER_W_M2,
        direct_radiation_intensity=weather.sun_lux / LUX_PER_W_M2,
    )
    # The default cap on the Reynolds number would stop the wind cooling above 2 m/s.
    model = Cigre601WithSolarRadiation(
        span, air, np.datetime64("2016-06-10T12:00"), max_reynolds_number=50_000
    )
    return float(
        model.compute_conductor_temperature(
            current_a, weather.air_temperature_c - 1, max_temperature=600, tolerance=0.02
        )
    )
