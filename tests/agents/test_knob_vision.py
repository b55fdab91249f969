import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import floats

from gridpatrol.agents.knob.door_finder import match_drawing_m
from gridpatrol.agents.knob.handle_reader import read_handle
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.door import DrawnKnob

ROW = [DrawnKnob("any", (0.08 * index, 1.8), (0, 1), ("LOCAL", "REMOTE")) for index in range(4)]
PLACES_M = np.array([knob.place_m for knob in ROW])


@given(floats(-0.04, 0.04), floats(-0.04, 0.04))
def test_the_row_is_matched_however_wrong_the_briefing_may_be(right_m, up_m):
    seen_m = np.vstack([PLACES_M + np.array([right_m, up_m]), [(0.1, 1.9)]])
    np.testing.assert_allclose(match_drawing_m(seen_m, ROW), (right_m, up_m), atol=1e-9)


def test_a_row_that_fits_in_two_places_is_not_guessed():
    assert match_drawing_m(PLACES_M[1:] - (0.04, 0), ROW) is None
    assert match_drawing_m(np.zeros((0, 2)), ROW) is None


@pytest.mark.parametrize("angle_deg", [-60, -22.5, 0, 45, 80])
def test_a_handles_pivot_and_angle_are_read_from_its_mask(angle_deg):
    view = Camera.at_pose(Intrinsics(320, 240, 58), pose_of(np.diag([1, -1, -1]), (0, 0, 0.16)))
    pivot_m = np.array([0.004, -0.006, 0.008])
    tail = np.array([np.sin(np.radians(angle_deg)), -np.cos(np.radians(angle_deg)), 0])
    pivot, end = view.project(np.array([pivot_m, pivot_m + 0.028 * tail]))[0].round().astype(int)
    mask = cv2.line(cv2.circle(np.zeros((240, 320), np.uint8), pivot, 20, 1, -1), pivot, end, 1, 14)
    reading = read_handle(view, mask, np.eye(4))
    np.testing.assert_allclose(reading.pivot_m, pivot_m[:2], atol=0.001)
    assert abs(np.sin(reading.angle_rad - np.radians(angle_deg))) < 0.035
