"""Each effect on a chequered wall, against what a textbook or another library gives."""

import cv2
import numpy as np
import pytest

from gridpatrol.envs.camera_feed import CameraFeed
from gridpatrol.geometry.camera import Camera
from gridpatrol.sim.materials import Material
from gridpatrol.sim.render.environment import outdoor_environment
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.sensors.payload import GimbalCameraSettings
from gridpatrol.sim.sensors.stills import Stage
from gridpatrol.sim.shapes import box
from gridpatrol.sim.weather import WeatherSettings, make_weather

RANGE_M = 10


@pytest.fixture(scope="module")
def photograph(pylon_world):
    """Of a wall that is dark and hot on the left of a vertical edge, and light on the right."""
    builder = SceneBuilder()
    builder.add(box((RANGE_M + 0.5, 20, 30), (1, 40, 60)), Material(1, (0.1,) * 3, fault_rise_k=40))
    builder.add(box((RANGE_M + 0.5, -20, 30), (1, 40, 60)), Material(2, (0.7,) * 3))
    scene = builder.build(pylon_world.scene.ground)

    def take(flow_px_s=(0, 0), rain_mm_h=0, **given):
        quiet = {"size_px": (160, 128), "misregistration_deg": 0, "thermal_noise_k": 0}
        cameras, rng = GimbalCameraSettings(**quiet | given), np.random.default_rng(0)
        weather = make_weather(WeatherSettings(lighting="overcast", rain_mm_h=rain_mm_h), 0, rng)
        lit = outdoor_environment(scene, weather, 600, (np.zeros(3), 30.0), rng)
        feed = CameraFeed(Stage(scene, lit, cameras.payload, rng))
        view = Camera.aimed(cameras.lens, np.array([0, 0, 30.0]), 0, 0)
        return feed.expose(view, (), flow_px_s).frame()

    return take


def edge(counts):
    """Give the column of a vertical edge, and the standard deviation of its blur."""
    steps = np.abs(np.diff(counts[len(counts) // 2].astype(float)))
    steps[steps < 0.02 * steps.max()] = 0
    columns = np.arange(len(steps)) + 0.5
    middle = np.average(columns, weights=steps)
    return middle, np.sqrt(np.average((columns - middle) ** 2, weights=steps))


def test_a_rolling_shutter_leans_an_edge_by_its_speed_times_the_readout(photograph):
    frame = photograph((400, 0), rolling_shutter_s=0.03)
    top, bottom = (frame.labels[[0, -1]] == 1).sum(axis=1)
    assert bottom - top == pytest.approx(400 * 0.03, abs=1)
    top, bottom = (frame.rgb[[0, -1], :, 1] < frame.rgb.mean()).sum(axis=1)
    assert bottom - top == pytest.approx(400 * 0.03, abs=1)
    assert np.array_equal(photograph(rolling_shutter_s=0.03).labels, photograph().labels)


def test_defocus_spreads_an_edge_as_a_disc_of_that_diameter_would(photograph):
    sharp, soft = photograph(), photograph(defocus_px=12)
    added_px = np.sqrt(edge(soft.thermal_raw)[1] ** 2 - edge(sharp.thermal_raw)[1] ** 2)
    assert added_px == pytest.approx(12 / 4, rel=0.12)
    assert np.abs(np.diff(soft.rgb[64, :, 1].astype(int))).max() < 25
    assert np.array_equal(sharp.labels, soft.labels)


def test_thermal_optics_stay_soft_in_a_picture_finer_than_any_core(photograph):
    fine, finer = (photograph(thermal={"size_px": (w, w // 8)}) for w in (640, 1920))
    assert edge(finer.thermal_raw)[1] == pytest.approx(3 * edge(fine.thermal_raw)[1], rel=0.25)


@pytest.mark.parametrize("effect", ["lens_dirt", "lens_drops"])
def test_what_lies_on_the_lens_covers_the_share_that_is_asked(photograph, effect):
    clean, soiled = photograph(), photograph(**{effect: 0.3})
    hot = clean.labels == 1
    lost = (clean.thermal_raw.astype(int) - soiled.thermal_raw)[hot]
    assert np.mean(lost > 0.5 * lost.max()) == pytest.approx(0.3, abs=0.13)
    assert np.abs(clean.rgb.astype(int) - soiled.rgb).max() > 30
    assert np.array_equal(clean.labels, soiled.labels)


def test_compression_is_what_a_jpeg_file_would_do_and_spares_the_counts(photograph):
    clean, streamed = photograph(), photograph(jpeg_quality=15)
    stored = cv2.imencode(".jpg", clean.rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 15])[1]
    assert np.array_equal(streamed.rgb, cv2.imdecode(stored, cv2.IMREAD_COLOR_RGB))
    assert np.array_equal(streamed.thermal_raw, clean.thermal_raw)
    assert not np.array_equal(streamed.thermal, clean.thermal)


def test_rain_streaks_the_picture_and_veils_the_heat(photograph):
    dry, wet = photograph(), photograph(rain_mm_h=50)
    wet_steps, dry_steps = (np.diff(f.rgb[:, :70, 1].astype(int)) for f in (wet, dry))
    assert np.mean(wet_steps > 8) > 0.03 > 10 * np.mean(dry_steps > 8)
    assert wet.thermal_raw[:, :70].mean() < dry.thermal_raw[:, :70].mean() - 50


def test_an_effect_under_thermal_spares_the_rgb_camera(photograph):
    clean, soiled = photograph(), photograph(thermal={"lens_dirt": 0.5})
    assert np.array_equal(clean.rgb, soiled.rgb)
    assert not np.array_equal(clean.thermal_raw, soiled.thermal_raw)


def test_a_thermal_camera_has_its_own_size_lens_and_place(photograph):
    own = {"size_px": (96, 64), "fov_deg": 20, "position_m": (0.25, 0, 0), "pan_deg": 3}
    frame, focal_px = photograph(thermal=own), 32 / np.tan(np.radians(10))
    assert (frame.rgb.shape, frame.thermal.shape) == ((128, 160, 3), (64, 96))
    aside_rad = np.arctan(0.25 / RANGE_M) + np.radians(3)  # it sits, and looks, to the right
    assert edge(frame.thermal_raw)[0] == pytest.approx(47.5 - focal_px * np.tan(aside_rad), abs=0.4)


def test_registration_puts_a_thermal_picture_on_the_rgb_one(photograph):
    own = {"size_px": (96, 96), "fov_deg": 70, "pan_deg": 5}
    payload = GimbalCameraSettings(size_px=(160, 128), thermal=own).payload
    counts = payload.registered(photograph(thermal=own)).thermal_raw
    assert counts.shape == (128, 160)
    assert edge(counts)[0] == pytest.approx(79.5, abs=1.3)  # half a thermal pixel
