import math

import pandas as pd
import pytest
from pvlib.solarposition import get_solarposition

from gridpatrol.sim.daylight import weather_at_hour


@pytest.mark.parametrize("hour", [7, 10, 12, 16.5])
def test_the_sun_stands_where_pvlib_puts_it_at_an_equinox(hour):
    noon = pd.Timestamp("2026-03-20 12:07:30", tz="UTC")  # by the equation of time
    sun = get_solarposition(noon + pd.Timedelta(hours=hour - 12), 35, 0).iloc[0]
    found = weather_at_hour(hour, cloud=0)
    assert found["sun_elevation_deg"] == pytest.approx(sun["elevation"], abs=0.3)
    assert (90 - math.degrees(found["sun_yaw_rad"])) % 360 == pytest.approx(sun["azimuth"], abs=0.3)
