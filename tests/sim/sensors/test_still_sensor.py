"""A picture made in tiles and strips is the one that the video camera makes whole."""

import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.camera_feed import CameraFeed
from gridpatrol.envs.pylon.views import site_of
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import direction, yaw_and_pitch
from gridpatrol.sim.render import tiles
from gridpatrol.sim.sensors import still_sensor
from gridpatrol.sim.sensors.payload import Effects, GimbalCameraSettings, StillSettings

CALIBRATION = """image_width: 4000
image_height: 3000
camera_matrix: {rows: 3, cols: 3, data: [4000, 0, 2040, 0, 4000, 1470, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.25, 0.08, 0, 0, 0]}
"""


@pytest.fixture
def both(pylon_world, monkeypatch):
    """Take one view with a still camera and with a video camera that is built alike."""
    monkeypatch.setattr(tiles, "MAX_TILE_PX", 70)
    monkeypatch.setattr(still_sensor, "STRIP_ROWS", 32)

    def take(flow_px_s=(0.0, 0.0), **given):
        cameras = GimbalCameraSettings(size_px=(200, 150), **given)
        feed = CameraFeed(site_of(pylon_world).stage(cameras, Seed(5000)))
        centre_m = pylon_world.strings[0].centre_m
        away = direction(yaw_and_pitch(centre_m)[0] + 0.6, 0.2)
        view = Camera.looking_at(cameras.lens, centre_m + 6 * away, centre_m)
        rng = np.random.default_rng(0)
        sensor = still_sensor.StillSensor(
            feed.rig.renderer, cameras.lens, Effects().over(cameras), rng
        )
        still = sensor.take(view, (), np.array(flow_px_s))[1]
        return still, feed.expose(view, (), flow_px_s).bands()["visible"]

    return take


@pytest.mark.parametrize("effect", ["none", "defocus", "rolling_shutter", "calibration"])
def test_it_agrees_with_the_whole_picture(both, write, effect):
    given = {
        "none": {},
        "defocus": {"defocus_px": 8},
        "rolling_shutter": {"rolling_shutter_s": 0.05, "flow_px_s": (200.0, 100.0)},
        "calibration": {"calibration": write(CALIBRATION)},
    }[effect]
    still, video = both(**given)
    errors = still.noiseless.astype(int) - video.noiseless
    errors = np.abs(errors - np.median(errors))  # the two cameras meter a little differently
    assert np.mean(still.labels == video.labels) > 0.995
    assert errors.mean(axis=(1, 2)).max() < 3  # in every row, so there are no seams
    assert still.detail_px == video.detail_px


def test_dirt_and_drops_spoil_the_picture_but_not_its_noiseless_twin(both):
    clean, soiled = both()[0], both(lens_dirt=0.3, lens_drops=0.2)[0]
    assert np.array_equal(clean.noiseless, soiled.noiseless)
    spoiled = np.abs(soiled.delivered.astype(int) - clean.delivered).max(axis=2) > 8
    assert 0.2 < spoiled.mean() < 0.7


def test_zoom_enlarges_the_middle_of_a_calibrated_picture_of_full_size(write):
    camera = StillSettings(calibration=write(CALIBRATION), zoom=5).camera
    point_m = np.array([0.01, 0.0, 1.0])
    pixels = [
        Camera(camera.zoomed(zoom), np.zeros(3), np.eye(3)).project(point_m)[0] for zoom in (1, 5)
    ]
    np.testing.assert_allclose(pixels, [(2040 + 40, 1470), (2040 + 200, 1470)], atol=0.05)
