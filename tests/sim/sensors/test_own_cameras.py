from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2
import gymnasium
import numpy as np
import pytest

import gridpatrol
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.camera_feed import CameraFeed
from gridpatrol.envs.pylon.views import site_of, typical_view
from gridpatrol.geometry.calibration_files import read_calibration
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.camera_settings import CameraSettings
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.sensors.payload import GimbalCameraSettings, Stereo

EXAMPLE = Path(__file__).parents[3] / "examples/camera/calibration.yaml"
MATRIX = np.array([[1340.0, 0, 652], [0, 1336, 471], [0, 0, 1]])
DISTORTION = np.array([-0.21, 0.06, 0.0004, -0.0003, 0])
ROS = f"""image_width: 1280
image_height: 960
camera_name: narrow
camera_matrix:
  rows: 3
  cols: 3
  data: {MATRIX.ravel().tolist()}
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: {DISTORTION.tolist()}
"""


@pytest.mark.parametrize("name", ["a.xml", "a.json", "a.yml"])
def test_opencvs_formats_and_a_ros_file_give_the_same_lens(tmp_path, write, name):
    storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
    for key, value in {
        "image_width": 1280,
        "image_height": 960,
        "K": MATRIX,
        "D": DISTORTION,
    }.items():
        storage.write(key, value)
    storage.release()
    ros = write(ROS.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_calibration(tmp_path / name) == read_calibration(ros) == read_calibration(EXAMPLE)


def test_a_view_projects_as_opencv_does_and_its_rays_go_back():
    view = Camera(CameraSettings(calibration=EXAMPLE).lens, np.zeros(3), np.eye(3))
    points = np.random.default_rng(0).uniform((-2, -1.5, 5), (2, 1.5, 6), (50, 3))
    expected = cv2.projectPoints(points, np.zeros(3), np.zeros(3), MATRIX, DISTORTION)[0][:, 0]
    np.testing.assert_allclose(view.project(points)[0], expected, atol=1e-6)
    np.testing.assert_allclose(view.rays(expected) * points[:, 2:], points, atol=1e-5)
    assert view.project(np.array([30.0, 0, 5]))[0][0] > 1280


def test_steel_is_drawn_where_the_calibrated_lens_sees_it(pylon_world):
    cameras = GimbalCameraSettings(calibration=EXAMPLE, size_px=(320, 240))
    view, stage = (
        typical_view(pylon_world, cameras.lens),
        site_of(pylon_world).stage(cameras, Seed(0)),
    )
    stereo = Stereo((0.1, 20), baseline_m=0.001, has_projector=True, noise_scale=0)
    frame = (
        CameraFeed(stage._replace(payload=replace(stage.payload, stereo=stereo)))
        .expose(view)
        .frame()
    )
    pixels = np.argwhere((frame.labels == 1) & (frame.depth_m > 0))[::20]
    points_m = view.position_m + view.rays(pixels[:, ::-1]) * frame.depth_m[*pixels.T, None]
    assert len(pixels) > 50
    assert max(clearance_m(pylon_world.scene, point[None]) for point in points_m) < 0.04


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (ROS, {"size_px": [320, 256]}, r"as \[320, 240\] has"),
        (ROS, {"fov_deg": 50, "size_px": [320, 240]}, 'Remove "fov_deg"'),
        (ROS.replace("plumb_bob", "equidistant"), {}, "no fisheye"),
        (ROS.replace("-0.21", "-2.1"), {}, "folds back"),
        (ROS.replace("image_width", "wide"), {}, 'needs "image_width"'),
        ("[1, 2", {}, "not valid YAML"),
        ("", {}, "my.yaml"),
    ],
    ids=range(7),
)
def test_mistakes_are_named(write, text, keys, message):
    with pytest.raises(gridpatrol.InputError, match=message):
        gridpatrol.plan("knob-turn", settings={"cameras": {"calibration": write(text), **keys}})


def repeats(env_id, **cameras):
    """For each picture, whether each step's is the same as the last one; and the masks' ages."""
    settings = {"cameras": {"size_px": [48, 32], **cameras}}
    with gymnasium.make(f"gridpatrol/{env_id}-v0", perception="oracle", settings=settings) as env:
        seen = [env.reset(seed=0)[0]]
        seen += [env.step(0 * env.action_space.sample())[0] for _ in range(80)]
    same = {
        key: np.array([np.array_equal(a[key], b[key]) for a, b in pairwise(seen)])
        for key, value in seen[0].items()
        if value.ndim > 1
    }
    return same, np.array([[o["mask_age_s"], o["frame_age_s"]] for o in seen[1:]])[..., 0]


@pytest.mark.parametrize("env_id", ["PylonInspection", "KnobTurn"])
def test_a_dropped_frame_leaves_the_last_pictures_and_says_how_old_they_are(env_id):
    same, ages_s = repeats(env_id, drop_rate=0.3)
    assert same["rgb"].mean() == pytest.approx(0.3, abs=0.15)
    assert (same["rgb"] == (ages_s.T > 0)).all()
    assert all(repeated[same["rgb"]].all() for repeated in same.values())


def test_the_thermal_shutter_freezes_only_the_thermal_picture():
    same, _ = repeats("PylonInspection", thermal_freeze_s=1, thermal_freeze_every_s=5)
    assert (same["thermal_raw"].sum(), same["rgb"].sum()) == (16, 0)


def test_a_thermal_camera_without_a_lens_has_the_rgb_cameras_calibration():
    given = {"calibration": EXAMPLE, "size_px": (128, 96)}
    cameras = GimbalCameraSettings(**given, thermal={"size_px": (64, 48), "tilt_deg": 10})
    thermal = cameras.payload.thermal_camera
    assert thermal.lens.calibration.focal_px == pytest.approx((1340 / 20, 1336 / 20))
    level = Camera.aimed(cameras.lens, np.zeros(3), 0, 0)
    assert thermal.beside(level).axes[2, 2] == pytest.approx(np.sin(np.radians(10)))
    assert GimbalCameraSettings(**given, thermal={}).payload.thermal_camera is None
