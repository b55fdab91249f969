import cv2
import numpy as np
import pytest
from PIL import Image

from gridpatrol.errors import InputError
from gridpatrol.perception.frame_folder import FrameFolder

CELSIUS = np.linspace(-40, 120, 33).repeat(24).reshape(33, 24)  # the sky is at the top


@pytest.fixture
def folder_with(tmp_path, write):
    def make(pixels, units=None, name="a.tiff", **options):
        Image.new("RGB", (24, 33)).save(write("", "rgb/a.png"))
        assert cv2.imwrite(str(write("", f"thermal/{name}")), pixels)
        if units:
            write(units, "thermal.yaml")
        return FrameFolder(tmp_path, **options)

    return make


@pytest.mark.parametrize(
    ("values", "dtype", "units"),
    [
        (CELSIUS, np.float32, None),
        (CELSIUS, np.float64, None),
        (100 * CELSIUS + 27315, np.uint16, None),
        (100 * CELSIUS + 27315, np.int32, None),
        (10 * CELSIUS, np.int16, "{unit: Celsius, scale: 0.1}"),
        (1000 * CELSIUS, np.int32, "{unit: celsius, scale: 0.001}"),
        (25 * (CELSIUS + 273.15), np.uint16, "{unit: kelvin, scale: 0.04}"),
        (10 * (CELSIUS + 100), np.uint16, "{unit: celsius, scale: 0.1, offset: -100}"),
        (1.8 * CELSIUS + 32, np.float32, "unit: fahrenheit"),
    ],
)
def test_each_kind_of_tiff_gives_its_temperatures(folder_with, values, dtype, units):
    folder = folder_with(values.round(2).astype(dtype), units, needs_temperatures=True)
    np.testing.assert_allclose(folder.read("a", 2).thermal_raw / 100 - 273.15, CELSIUS, atol=0.05)
    assert not folder.notes()


@pytest.mark.parametrize(
    "pixels",
    [
        (10 * CELSIUS).astype(np.int16),
        (CELSIUS * 270).astype(np.int16),
        (CELSIUS * 1e7).astype(np.int32),
        (CELSIUS * 1000 + 273_150).astype(np.int32),
        (CELSIUS + 273.15).astype(np.float32),
        (25 * (CELSIUS + 273.15)).astype(np.uint16),
    ],
)
def test_an_unknown_unit_keeps_its_order_and_is_never_guessed(folder_with, pixels):
    frame = (folder := folder_with(pixels)).read("a", 2)
    assert (np.diff(frame.thermal_raw[:, 0].astype(int)) > 0).all()
    assert (np.diff(frame.thermal[:, 0].astype(int)) >= 0).all() and np.ptp(frame.thermal) > 200
    assert "thermal.yaml" in folder.notes()[0]
    with pytest.raises(InputError, match=r"unit is not known.*thermal\.yaml"):
        folder_with(pixels, needs_temperatures=True).read("a", 2)


def test_gaps_are_cold_and_a_fire_stays_the_hottest(folder_with):
    pixels = CELSIUS.astype(np.float32)
    pixels[16, :5] = np.nan, -9999, -3.4e38, 900, np.inf
    folder = folder_with(pixels)
    assert folder.read("a", 2).thermal_raw[16, :5].tolist() == [23315] * 3 + [65535] * 2
    assert "above 382" in folder.notes()[0]


def test_units_that_cannot_be_right_are_refused(folder_with):
    with pytest.raises(InputError, match='Check "unit" and "scale"'):
        folder_with(np.full((33, 24), 29315, np.uint16), "unit: kelvin").read("a", 2)


def test_a_palette_jpeg_is_refused_with_the_way_out_and_a_grey_one_is_read(folder_with):
    grey = (CELSIUS + 40).astype(np.uint8)
    with pytest.raises(InputError, match=r"a\.jpg.*grey \(white hot\).*raw counts"):
        folder_with(cv2.applyColorMap(grey, cv2.COLORMAP_INFERNO), name="a.jpg").read("a", 2)
    frame = folder_with(np.dstack([grey, grey, grey + 1]), name="a.jpg").read("a", 2)
    np.testing.assert_allclose(frame.thermal.astype(int), grey, atol=3)


@pytest.mark.parametrize("fill", [-9999, np.nan, 3.4e38, 9.96921e36, 1e20])
def test_a_fill_value_of_either_sign_is_a_gap_and_is_noted(folder_with, fill):
    pixels = CELSIUS.astype(np.float32)
    pixels[11:] = fill
    folder = folder_with(pixels)
    assert (folder.read("a", 2).thermal_raw[11:] == 23315).all()
    (note,) = folder.notes()
    assert "no reading" in note and note.endswith("a.tiff (67%).")
