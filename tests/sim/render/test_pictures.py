"""What light and weather do to the two cameras."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.camera_feed import CameraFeed
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.views import site_of, still_frames, typical_view
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.sensors.payload import GimbalCameraSettings


@cache
def frame(**world):
    return next(iter(still_frames(PylonSettings(world=world), Seed(0, "train"), "typical")))


def apparent_c(label, **world):
    found = frame(**world)
    return found.thermal_raw[found.labels == label].mean() / 100 - 273.15


def test_steel_is_warmed_by_the_sun_and_cooled_by_the_wind():
    calm = apparent_c(Outdoor.PYLON, wind_mps=0.5)
    assert calm > apparent_c(Outdoor.PYLON, wind_mps=0.5, illuminance_lux=1) + 3
    assert calm > apparent_c(Outdoor.PYLON, wind_mps=10) + 2


def test_load_heats_the_conductors_and_not_the_steel():
    idle, loaded = ({"lighting": "night", "current_a": amperes} for amperes in (0, 1200))
    assert apparent_c(Outdoor.CONDUCTOR, **loaded) > apparent_c(Outdoor.CONDUCTOR, **idle) + 4
    assert apparent_c(Outdoor.PYLON, **loaded) == pytest.approx(
        apparent_c(Outdoor.PYLON, **idle), abs=0.3
    )


def test_steel_reflects_the_sky():
    clear, cloudy = (apparent_c(Outdoor.PYLON, lighting="night", cloud_cover=c) for c in (0, 1))
    assert cloudy > clear + 2


def test_hot_clamps_show_in_thermal_alone():
    settings = {"lighting": "overcast", "tower": "220kv-single-suspension"}
    sound, hot = frame(**settings), frame(**settings, hot_clamps=3, hot_clamp_rise_k=60)
    assert hot.thermal_raw.max() > sound.thermal_raw.max() + 1000
    assert np.array_equal(hot.rgb, sound.rgb)


def noise_of(picture):
    return np.median(np.abs(picture.astype(float) - cv2.medianBlur(picture, 5)))


def test_night_hurts_rgb_and_spares_thermal():
    noon, night = frame(), frame(lighting="night")
    assert noise_of(night.rgb) > 3 * max(noise_of(noon.rgb), 1)
    assert night.thermal_raw.std() > 100


def test_crossover_hurts_thermal_and_spares_rgb():
    noon, crossover = frame(), frame(lighting="crossover")
    assert crossover.thermal_raw.std() < noon.thermal_raw.std() / 5
    assert noise_of(crossover.rgb) <= 2


def test_fog_takes_contrast_from_rgb():
    assert (
        frame(lighting="fog").rgb.std() < 0.8 * frame(lighting="fog", visibility_m=9000).rgb.std()
    )


def test_motion_blurs_the_picture_only_in_the_dark(pylon_world):
    def sharpness(lux, flow_px_s):
        world = replace(pylon_world, weather=replace(pylon_world.weather, illuminance_lux=lux))
        cameras = GimbalCameraSettings()
        feed = CameraFeed(site_of(world).stage(cameras, Seed(0)))
        rgb = feed.expose(typical_view(world, cameras.lens), (), flow_px_s).frame().rgb
        return np.abs(np.diff(rgb.astype(float), axis=1)).mean()

    panning = np.array([300.0, 0])
    assert sharpness(100_000, panning) == sharpness(100_000, (0, 0))
    assert sharpness(100, panning) < 0.8 * sharpness(100, (0, 0))
