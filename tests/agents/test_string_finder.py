import cv2
import numpy as np
import pytest

from gridpatrol.agents.pylon.string_finder import find_segments, segment_near
from gridpatrol.agents.pylon.string_survey import StringSurvey
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.interfaces.classes import Outdoor

LENS = Intrinsics(320, 256, 40)
STRINGS_M = np.array(
    [
        [(10, 0.5, 19), (10, 0.5, 21)],  # hanging
        [(9, 0.1, 25), (9, 1.5, 26.5)],  # the legs of a V
        [(9, -0.1, 25), (9, -1.5, 26.5)],
        [(10, 0.5, 32), (11, 2.3, 31.8)],  # level
    ]
)


def mask_of(lines_px):
    mask = np.zeros((256, 320), np.uint8)
    for first, last in np.round(lines_px).astype(int):
        cv2.line(mask, first, last, int(Outdoor.INSULATOR), 5)
    return mask


def test_a_gap_does_not_split_a_string_and_the_picture_s_edge_disqualifies_one():
    mask = mask_of([[(100, 50), (100, 90)], [(100, 102), (100, 150)], [(200, 0), (200, 60)]])
    (segment,) = find_segments(mask, 10)
    np.testing.assert_allclose(np.sort(segment.ends_px[:, 1]), (48, 152), atol=1.5)
    assert 0.9 < segment.fill < 0.98


def test_strings_at_any_slant_are_triangulated_through_dropouts_and_false_blobs():
    survey, rng = StringSurvey((1.8, 2.6)), np.random.default_rng(0)
    for height_m in np.arange(12, 40, 0.6):
        view = Camera.aimed(LENS, np.array([0, 0, height_m]), 0, 0)
        ghost_m = view.position_m + rng.uniform((6, -3, -2), (12, 3, 2)) + [(0, 0, 1), (0, 0, -1)]
        shown_m = np.array([*STRINGS_M[rng.random(4) > 0.15], ghost_m])
        survey.add(view, find_segments(mask_of(view.project(shown_m)[0]), 10))
    found = survey.strings([], lambda points_m: points_m[:, 0] > 3)
    assert len(found) == len(STRINGS_M)
    for ends_m in STRINGS_M:
        misses_m = [np.abs(s.ends_m[::way] - ends_m).max() for s in found for way in (1, -1)]
        assert min(misses_m) < 0.45


def test_a_string_that_runs_into_another_is_measured_where_it_is_expected():
    mask = mask_of([[(100, 60), (100, 160)], [(100, 165), (100, 250)], [(104, 100), (250, 140)]])
    segment = segment_near(mask, np.array([(108.0, 55), (108, 155)]), 20)
    assert segment.centre_px == pytest.approx((100, 110), abs=6)
    assert segment.length_px == pytest.approx(100, abs=15)
    assert segment_near(mask, np.array([(30.0, 55), (30, 155)]), 20) is None
