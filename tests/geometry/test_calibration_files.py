import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml

from gridpatrol.errors import InputError
from gridpatrol.geometry.calibration import Calibration
from gridpatrol.geometry.calibration_files import read_calibration

K = [600.5, 0.0, 322.0, 0.0, 601.0, 238.0, 0.0, 0.0, 1.0]
D = [-0.1, 0.02, 1e-05, -0.0003, 0.0]
LENS = Calibration((640, 480), (600.5, 601), (322, 238), tuple(D))
SAVED = {
    "image_width": 640,
    "image_height": 480,
    "camera_name": "tête",
    "camera_matrix": {"rows": 3, "cols": 3, "data": K},
    "distortion_model": "plumb_bob",
    "distortion_coefficients": {"rows": 1, "cols": 5, "data": D},
}
KALIBR = {
    "camera_model": "pinhole",
    "intrinsics": [600.5, 601.0, 322.0, 238.0],
    "distortion_model": "radtan",
    "distortion_coeffs": D[:4],
    "resolution": [640, 480],
}


def topic_echo(k=f"K: {K}", d=f"D: {D}", binning=0, roi=(0, 0, 0, 0)):
    return f"""header: \n  seq: 7
  stamp: \n    secs: 1700000000
    nsecs:  40000000
  frame_id: "camera"
height: 480
width: 640
distortion_model: "plumb_bob"
{d}
{k}
binning_x: {binning}
binning_y: {binning}
roi: \n  x_offset: {roi[0]}
  y_offset: {roi[1]}
  height: {roi[3]}
  width: {roi[2]}
  do_rectify: False
---
"""


def chain(**changes):
    return yaml.dump({"cam0": KALIBR | changes, "cam1": KALIBR | {"resolution": [600, 400]}})


LOST = "A message was lost!!!\n\ttotal count change:1\n\ttotal count: 1---\n"
FORMS = {
    "block": yaml.dump(SAVED),
    "flow": yaml.dump(SAVED, default_flow_style=True),
    "cp1252": yaml.dump(SAVED, allow_unicode=True).encode("cp1252"),
    "json": json.dumps(SAVED, indent="\t"),
    "nested lists": yaml.dump(
        {"mtx": np.reshape(K, (3, 3)).tolist(), "dist": [tuple(D)], "width": 640, "height": 480}
    ),
    "parameters": yaml.dump({"/**": {"ros__parameters": SAVED}}),
    "ros 1": topic_echo(),
    "ros 2": topic_echo(yaml.dump({"k": K}), yaml.dump({"d": D})),
    "arrays": topic_echo(f"k: {np.array(K)!r}".replace(", ", ",\n   "), f"d: array('d', {D})"),
    "a minute of it, interrupted": LOST + topic_echo() * 1800 + topic_echo()[:190],
    "interrupted early": topic_echo() + topic_echo()[:190],
    "kalibr": chain(),
    "kalibr for opencv": "%YAML:1.0 # a comment\n" + chain(),
    "euroc": yaml.dump(KALIBR | {"distortion_model": "radial-tangential"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_lens(write, form):
    assert read_calibration(write(FORMS[form])) == LENS


@pytest.mark.parametrize("flags", [0, cv2.FILE_STORAGE_BASE64])
@pytest.mark.parametrize("name", ["a.yml", "a.xml", "a.json"])
def test_all_that_opencvs_calibration_sample_writes_is_read(tmp_path, name, flags):
    storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE | flags)
    storage.write("calibration_time", "Mon 10 o'clock")
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.writeComment("flags: +fix_k3")
    storage.write("fisheye_model", 0)
    storage.write("camera_matrix", np.reshape(K, (3, 3)))
    storage.write("distortion_coefficients", np.reshape(D, (5, 1)))
    storage.write("image_points", np.ones((20, 54, 2), np.float32))
    storage.release()
    assert read_calibration(tmp_path / name) == LENS


@pytest.mark.parametrize("text", [topic_echo(d="D: []"), chain(distortion_model="none")])
def test_a_rectified_camera_has_no_distortion(write, text):
    assert read_calibration(write(text)) == replace(LENS, distortion=(0,) * 5)


def test_a_region_and_binning_give_the_lens_of_the_delivered_picture(write):
    found = read_calibration(write(topic_echo(binning=2, roi=(100, 40, 400, 300))))
    assert found == Calibration((200, 150), (300.25, 300.5), (110.75, 98.75), tuple(D))


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
MISTAKES = {
    "equidistant": (chain(distortion_model="equidistant"), '"equidistant", a fisheye'),
    "omni": (chain(camera_model="omni", intrinsics=[1, 6, 6, 3, 2]), '"omni", a fisheye'),
    "double sphere": (chain(camera_model="ds", distortion_model="none"), '"ds", a fisheye'),
    "opencv's": ("%YAML:1.0\n" + yaml.dump(SAVED | {"fisheye_model": 1}), "of a fisheye"),
    "unknown": (topic_echo().replace("plumb_bob", "ftheta"), 'is "ftheta"'),
    "uncalibrated": (topic_echo(f"K: {[0.0] * 9}", "D: []"), "not calibrated"),
    "two lenses": (topic_echo() + topic_echo(d="D: []"), "2 different calibrations"),
    "stereo": (yaml.dump({"left": SAVED, "right": SAVED}), "cameras left, right"),
    "pickled": (yaml.dump(SAVED | {"camera_matrix": np.eye(3)}), r"\.tolist\(\)"),
    "a word": (topic_echo(d="D: [-0.1, k2, 0, 0, 0]"), 'needs "d"'),
    "its line": ("---\n\nwidth: 1\nwidth: 2\n", 'my.yaml:4: the key "width" is repeated'),
    "utf-16": (topic_echo().encode("utf-16"), "not UTF-8"),
    "aliases": (f"%YAML:1.0\n{BOMB}camera_matrix: *a9\n", "past the limit"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_refusal_gives_the_true_cause(write, mistake):
    text, message = MISTAKES[mistake]
    with pytest.raises(InputError, match=message):
        read_calibration(write(text))
