import cv2
import numpy as np

from gridpatrol.agents.pylon.string_finder import StringSurvey
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.interfaces.classes import Outdoor

STRINGS_M = np.array([[9, 0.5, 20], [7, 0.5, 26], [10, 0.5, 32.0]])


def test_strings_are_triangulated_through_dropouts_and_false_blobs():
    survey, rng = StringSurvey((1.9, 2.6), 0.45), np.random.default_rng(0)
    for height_m in np.arange(12, 40, 0.6):
        view = Camera.aimed(Intrinsics(320, 256, 40), np.array([0, 0, height_m]), 0, 0)
        mask = np.zeros((256, 320), np.uint8)
        ghost_m = view.position_m + rng.uniform((6, -3, -2), (12, 3, 2))
        for centre_m in [*STRINGS_M[rng.random(3) > 0.15], ghost_m]:
            top, bottom = (
                view.project(centre_m + np.array([[0, 0, 1], [0, 0, -1]]))[0].round().astype(int)
            )
            cv2.line(mask, top, bottom, int(Outdoor.INSULATOR), 5)
        survey.update(view, mask, 9)
    found = survey.strings_m(20, lambda points: points[:, 0] > 3)
    np.testing.assert_allclose(sorted(found, key=lambda m: m[2]), STRINGS_M, atol=0.3)
