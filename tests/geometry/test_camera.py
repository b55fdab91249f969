import cv2
import numpy as np
from hypothesis import given
from hypothesis.strategies import floats

from gridpatrol.geometry.camera import Camera, Intrinsics


@given(floats(-3, 3), floats(-1.5, 1.5), floats(-1, 1))
def test_projection_matches_opencv_and_rays_invert_it(yaw, pitch, roll):
    view = Camera.aimed(Intrinsics(320, 256, 40), np.array([1.0, 2, 3]), yaw, pitch, roll)
    point = view.position_m + np.array([0.7, -0.4, 5]) @ view.axes
    focal = 128 / np.tan(np.radians(20))
    matrix = np.array([[focal, 0, 159.5], [0, focal, 127.5], [0, 0, 1]])
    turn = cv2.Rodrigues(view.axes)[0]
    expected = cv2.projectPoints(point[None], turn, -view.axes @ view.position_m, matrix, None)[0]
    pixel, depth_m = view.project(point)
    np.testing.assert_allclose(pixel, expected.ravel(), atol=0.02)
    np.testing.assert_allclose(view.position_m + depth_m * view.rays(pixel), point, atol=1e-9)
