import math
from dataclasses import replace

import pytest

from gridpatrol.sim.heat import conductor_temperature_c, part_temperatures_k, sky_emissivity
from gridpatrol.sim.materials import Material, Wire
from gridpatrol.sim.render import infrared
from gridpatrol.sim.weather import Weather

DRAKE = Wire(0.0281, 7.283e-5 / (1 + 5 * 0.00393))
NIGHT = Weather(0.2, 35, 0, 0, 12_000, 20, 0.525, 0, 2.0, 0)


def test_conductor_temperature_matches_cigre_601_example_a():
    # The example's sun gives 27.2 W/m. Ours is set by illuminance, so it agrees less closely.
    example = replace(
        NIGHT, illuminance_lux=108_000, sun_elevation_deg=75, air_temperature_c=40, wind_mps=0.61
    )
    assert conductor_temperature_c(DRAKE, example, 976) == pytest.approx(100, abs=2)


@pytest.mark.parametrize(
    ("wind_mps", "current_a", "rise_k"), [(2, 0, 0), (2, 600, 8.5), (5, 1000, 12.4)]
)
def test_a_conductor_at_night_is_only_a_little_above_the_air(wind_mps, current_a, rise_k):
    found = conductor_temperature_c(DRAKE, replace(NIGHT, wind_mps=wind_mps), current_a, 90)
    assert found - 20 == pytest.approx(rise_k, abs=0.3)


def test_sky_emissivity_matches_the_energyplus_example():
    assert sky_emissivity(NIGHT) == pytest.approx(0.815, abs=0.002)


def test_radiance_mixes_as_the_band_does():
    mixed = 0.3 * infrared.radiance(353.15) + 0.7 * infrared.radiance(253.15)
    assert infrared.temperature_k(mixed) - 273.15 == pytest.approx(20.5, abs=0.7)


def test_a_faults_rise_grows_with_the_square_of_the_load():
    sound, windy = Material(4, (0.3, 0.3, 0.3), wire=DRAKE), replace(NIGHT, wind_mps=3)

    def rise_k(current_a):
        faulty = part_temperatures_k(replace(sound, fault_rise_k=20), windy, current_a)
        return faulty[0] - part_temperatures_k(sound, windy, current_a)[0]

    assert math.isclose(rise_k(400), 20) and math.isclose(rise_k(800), 80)


def test_a_heavy_part_lags_behind_the_air_and_leakage_needs_damp():
    shed, evening = Material(2, (0.2, 0.2, 0.2)), replace(NIGHT, ground_offset_k=5, humidity=1)

    def rise_k(weather, **changes):
        changed, plain = (
            part_temperatures_k(m, weather, 0)[0] for m in (replace(shed, **changes), shed)
        )
        return changed - plain

    assert 1 < rise_k(evening, storage_w_per_m2k=20) < 5
    assert rise_k(replace(evening, ground_offset_k=-5), storage_w_per_m2k=20) < -1
    assert rise_k(evening, leakage_k=3) == pytest.approx(3)
    assert rise_k(replace(evening, humidity=0.2), leakage_k=3) < 0.3
