import numpy as np
import pytest

from gridpatrol.agents.pylon.line_finder import LineFinder
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import UP, direction, yaw_and_pitch


@pytest.mark.parametrize("error_deg", [-14, 0, 11])
def test_the_wires_correct_the_briefed_bearing(pylon_world, render, error_deg):
    string_m = pylon_world.strings[0].centre_m
    finder = LineFinder(pylon_world.line_yaw_rad + np.radians(error_deg))
    for below_m in (5, 4, 3):
        place_m = string_m + 10 * direction(yaw_and_pitch(string_m)[0] + 0.6) - below_m * UP
        view = Camera.looking_at(Intrinsics(320, 256, 40), place_m, string_m)
        finder.update(view, render(pylon_world.scene, view).labels, string_m[:2])
    assert np.degrees(finder.yaw_rad - pylon_world.line_yaw_rad) == pytest.approx(0, abs=3)
