import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pvlib.iotools import read_epw
from pvlib.solarposition import get_solarposition

from gridpatrol.config.calendar import parse_time_of_year
from gridpatrol.config.seeds import Seed
from gridpatrol.errors import InputError
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.sim.weather import make_weather
from gridpatrol.sim.worlds.pylon.world import build_world

EXAMPLE = Path(__file__).parents[2] / "examples/weather/two-days.epw"
TEXT = EXAMPLE.read_text()


def cell_of(file, time="07-15 14:00", **world):
    settings = {"world": {"weather": {"file": file, "time": time}, **world}}
    return read_one_scenario("pylon-inspection", as_overrides(settings)).cells[0]


def weather(*arguments, **world):
    return make_weather(
        cell_of(*arguments, **world).template.usual.world, 0, np.random.default_rng(0)
    )


def with_column(column, value, hours):
    rows = [line.split(",") for line in TEXT.splitlines()]
    for row in rows[8:][hours]:
        row[column] = value
    return "\n".join(map(",".join, rows))


def test_the_values_are_those_that_pvlib_reads():
    table, found = read_epw(EXAMPLE)[0], weather(EXAMPLE)
    row = table.iloc[13]  # the hour that ends at 14:00
    assert (found.air_temperature_c, found.wind_mps) == (row.temp_air, row.wind_speed)
    assert (found.humidity, found.cloud_cover, found.visibility_m) == (
        row.relative_humidity / 100,
        0.1,
        30_000,
    )
    assert found.illuminance_lux == pytest.approx(110 * table.ghi.iloc[13:15].mean())
    assert found.sun_lux == pytest.approx(110 * table.dni.iloc[13:15].mean())
    assert math.cos(found.wind_yaw_rad) == pytest.approx(-1)  # from the east


def test_the_sun_is_due_south_at_solar_noon_and_gone_at_night():
    noon, night = weather(EXAMPLE, "07-15 12:34"), weather(EXAMPLE, "7-15 24:00")
    assert noon.sun_elevation_deg == pytest.approx(90 - 47 + 21.5, abs=0.3)
    assert noon.to_sun[:2] == pytest.approx([0, -0.43], abs=0.01)
    assert (night.sun_lux, night.illuminance_lux < 0.01) == (0, True)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("Invented Valley", '"Zürich, Kloten"').encode("cp1252"),
        TEXT.replace("Invented Valley", "北京, 海淀").encode("gbk"),
        TEXT.replace("LOCATION", '"LOCATION"').replace("\n", ",,\r\n").encode("utf-8-sig"),
        TEXT.replace("2021,7,", "2021.0,7.0,").replace(",0,?", ",0.0,?").encode(),
        TEXT.replace(",0,?", ",60,?").encode() + b"\n\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_weather(write, data):
    assert weather(write(data, "a.epw")) == weather(EXAMPLE)


@pytest.mark.parametrize("hours", [slice(13, 14), slice(None)])
@pytest.mark.parametrize(
    ("column", "code"),
    [
        (6, "99.9"),
        (8, "999"),
        (13, "9999"),
        (14, "9999"),
        (20, "999"),
        (21, "999"),
        (22, "99"),
        (24, "9999"),
    ],
)
def test_a_missing_value_code_is_never_taken_for_weather(write, column, code, hours):
    found, clean = weather(write(with_column(column, code, hours), "a.epw")), weather(EXAMPLE)
    for name in (
        "air_temperature_c",
        "humidity",
        "illuminance_lux",
        "sun_lux",
        "wind_mps",
        "cloud_cover",
        "visibility_m",
    ):
        assert 0.35 < getattr(found, name) / getattr(clean, name) < 2.6, name


def test_a_leap_day_is_its_own_or_else_the_day_before(write):
    def february(*days):
        text = TEXT.replace("2021,7,15", f"2020,{days[0]}").replace("2021,7,16", f"2020,{days[1]}")
        return weather(write(text, f"{days[1]}.epw"), "02-29 12:00").wind_mps

    assert (february("2,28", "2,29"), february("2,28", "3,1")) == (7, 2)


def test_a_range_of_times_may_run_over_new_year(write):
    file = write(TEXT.replace("2021,7,15", "2021,12,31").replace("2021,7,16", "2022,1,1"), "a.epw")
    template = cell_of(file, {"uniform": ["12-31 20:00", "01-01 04:00"]}).template
    times = [template.draw(Seed(seed)).world.weather.time for seed in range(20)]
    assert {time[:5] for time in times} == {"12-31", "01-01"}
    assert all(
        not 240 < parse_time_of_year(time) < parse_time_of_year("12-31 20:00") for time in times
    )


def test_it_reaches_the_world_and_a_setting_beside_it_wins():
    world = build_world(cell_of(EXAMPLE, "07-16 12:00", humidity=0.1).template.usual.world, Seed(0))
    assert (world.weather.wind_mps, world.weather.sun_lux, world.weather.humidity) == (7, 0, 0.1)


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (TEXT, {"time": "08-15 14:00"}, "for 08-15 14:00. It covers 07-15 00:00 to 07-17 00:00"),
        (TEXT, {"time": {"uniform": ["07-16 12:00", "07-15 12:00"]}}, "has no weather for"),
        (TEXT, {"time": "15-07 14:00"}, "month, day"),
        (TEXT, {"lighting": "night"}, "would do nothing"),
        (TEXT[:2000], {}, r"a\.epw:\d+: not a row"),
        (TEXT.replace(",", ";"), {}, r"a\.epw:1: .*commas"),
        ("", {}, r"a\.epw:1"),
    ],
    ids=range(7),
)
def test_mistakes_are_named(write, text, arguments, message):
    with pytest.raises(InputError, match=message):
        cell_of(write(text, "a.epw"), **arguments)


@pytest.mark.slow
def test_a_real_year_gives_sound_pictures_at_its_extremes(real_data):
    file = real_data / "weather/chicago.epw"
    table = read_epw(file)[0]
    for moment in (table.temp_air.idxmin(), table.wind_speed.idxmin(), table.visibility.idxmin()):
        cell = cell_of(file, f"{moment:%m-%d} {moment.hour + 1}:00")
        frame = next(cell.task.stills(cell.template.usual, Seed(0), "typical"))
        steel_c = np.median(frame.thermal_raw[frame.labels == 1]) / 100 - 273.15
        assert steel_c == pytest.approx(table.temp_air[moment], abs=15)


def notes(file, **world):
    return cell_of(file, **world).template.usual.world.weather_notes()


@pytest.mark.parametrize(
    ("column", "code", "field", "value", "note"),
    [
        (6, "99.9", "air_temperature_c", 24, "no air temperature, so 24 °C"),
        (8, "999", "humidity", 0.45, "no humidity, so 45%"),
        (21, "", "wind_mps", 3, "no wind speed, so 3 m/s"),
        (22, "99", "cloud_cover", 0.25, "no cloud cover, so 25%"),
        (24, "-9999", "visibility_m", 12_000, "no visibility, so 12 km"),
    ],
)
def test_a_note_gives_the_value_that_stands_in(write, column, code, field, value, note):
    file = write(with_column(column, code, slice(None)), "a.epw")
    assert notes(file) == [f"a.epw has {note} stands in."]
    assert getattr(weather(file), field) == value
    assert notes(file, **{field: value}) == notes(EXAMPLE) == []


def test_a_gap_is_noted_wherever_in_the_file_it_lies(write):
    (note,) = notes(write(with_column(13, "9999", slice(36, 48)), "a.epw"))
    assert note.startswith("a.epw lacks the global irradiance in 25% of its rows.")


def with_header(line, text):
    lines = TEXT.splitlines()
    return "\n".join([*lines[:line], text, *lines[line + 1 :]])


@pytest.mark.parametrize(
    "location",
    [
        "Valley,-,-,invented,0,47.0,8.0,1.0,400,Cfb",
        "Valley,-,-,invented,066700,47.0,8.0,1.0,4,3,2021",
        "Valley, Upper,-,-,invented,0,47.0,8.0,1.0,400,Cfb,5A",
        "Valley,-,-,invented,0,47.0,8.0,1.0,",
        "Valley,47.0,8.0,1.0,400",
    ],
)
def test_extra_fields_in_the_header_change_nothing(write, location):
    assert weather(write(with_header(0, f"LOCATION,{location}"), "a.epw")) == weather(EXAMPLE)


@pytest.mark.parametrize("hours", [slice(13, 14), slice(None)])
@pytest.mark.parametrize("column", [5, 6, 8, 10, 13, 17, 20])
@pytest.mark.parametrize("copies", [0, 2])
def test_a_missing_or_an_extra_column_is_refused(write, copies, column, hours):
    rows = [line.split(",") for line in TEXT.splitlines()]
    for row in rows[8:][hours]:
        row[column : column + 1] = [row[column]] * copies
    with pytest.raises(InputError, match=rf"a\.epw:{9 + (hours.start or 0)}: .*columns.* shifted"):
        cell_of(write("\n".join(map(",".join, rows)), "a.epw"))


def test_one_bad_reading_or_an_odd_unit_in_an_unused_column_is_no_shift(write):
    assert weather(write(with_column(21, "-3", slice(13, 14)), "a.epw")).wind_mps == 2
    assert weather(write(with_column(9, "966", slice(None)), "b.epw")) == weather(EXAMPLE)


@pytest.mark.parametrize(("stated_h", "true_minutes"), [(-0.8, -48), (0.2, 12), (-0.8, 12)])
def test_irradiance_keeps_time_with_the_sun_at_a_stated_offset(write, stated_h, true_minutes):
    """The last case is PVGIS's in central Europe, whose offset counts from the hour in UTC."""
    hours = pd.date_range("2021-07-15 01:00+01:00", periods=48, freq="h")
    zeniths = get_solarposition(hours + pd.Timedelta(minutes=true_minutes), 47, 8).apparent_zenith
    lines = with_header(6, f"COMMENTS 2,Irradiance Time Offset (h):{stated_h}").splitlines()
    rows = [line.split(",") for line in lines]
    for row, zenith_deg in zip(rows[8:], zeniths, strict=True):
        row[13] = f"{max(1000 * math.cos(math.radians(zenith_deg)), 0):.2f}"
    file = write("\n".join(map(",".join, rows)), "a.epw")
    for found in (weather(file, "07-15 07:00"), weather(file, "07-15 18:00")):
        assert found.illuminance_lux == pytest.approx(110 * 1000 * found.to_sun[2], rel=0.01)


def test_a_place_that_puts_the_sunshine_at_night_is_refused(write):
    east, west = (with_header(0, f"LOCATION,a,b,c,d,e,47,{lon},8,4") for lon in (113, -113))
    assert weather(write(east, "east.epw")).sun_lux > 50_000
    with pytest.raises(InputError, match="shines at night, 9 h later than at longitude -113"):
        cell_of(write(west, "west.epw"))


@pytest.mark.parametrize(
    ("depth", "hours", "mm_h"),
    [("6", "1", 6), ("6", "99", 6), ("6", "0", 6), ("6", "3", 2), ("999", "99", 0), ("", "", 0)],
)
def test_the_files_precipitation_falls_as_rain(write, depth, hours, mm_h):
    rows = [line.split(",") for line in TEXT.splitlines()]
    rows[8 + 13][33:35] = depth, hours
    file = write("\n".join(map(",".join, rows)), "a.epw")
    assert weather(file, "07-15 13:30").rain_mm_h == pytest.approx(mm_h)
    assert weather(file, "07-15 16:00").rain_mm_h == 0
    assert weather(file, "07-15 13:30", rain_mm_h=1).rain_mm_h == 1
