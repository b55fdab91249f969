import cv2
import numpy as np

from gridpatrol.agents.pylon.solid_finder import SolidFinder
from gridpatrol.geometry.camera import Camera, Intrinsics

LENS, WALL_M = Intrinsics(320, 256, 40), 14.0
PAINT = cv2.GaussianBlur(
    np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8), (0, 0), 1.5
)


def points_of_a_flight_at_a_wall(label):
    finder, found_m, pixels = SolidFinder(), [], np.indices((320, 256)).T
    for step in range(8):
        view = Camera.aimed(LENS, np.array([0.7 * step, 0, 0]), 0.02 * step, 0)
        rays = view.rays(pixels)
        hits_m = (WALL_M - view.position_m[0]) * rays[..., 1:] / rays[..., :1]
        grey = cv2.remap(PAINT, (100 + 10 * hits_m).astype(np.float32), None, cv2.INTER_LINEAR)
        found_m.append(finder.update(view, grey, np.full_like(grey, label)))
    return np.concatenate(found_m)


def test_a_wall_ahead_is_placed_by_parallax_unless_the_mask_accounts_for_it():
    points_m = points_of_a_flight_at_a_wall(label=0)
    assert len(points_m) > 50
    assert np.quantile(np.abs(points_m[:, 0] - WALL_M), 0.9) < 0.7
    assert not len(points_of_a_flight_at_a_wall(label=1))
