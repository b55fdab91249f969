import cv2
import numpy as np

from gridpatrol.agents.pylon.occupancy_grid import LOOKING_PITCH_RAD, OccupancyGrid
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.interfaces.classes import Outdoor

MAST_M, TOWER_M = np.array([14.0, 0]), np.array([0, 40.0])


def test_a_route_goes_round_a_mast_that_was_seen():
    steel = OccupancyGrid(TOWER_M, 5)
    for north_m in np.linspace(-3, 3, 12):
        view = Camera.aimed(
            Intrinsics(320, 256, 40), np.array([0, north_m, 4]), 0, LOOKING_PITCH_RAD
        )
        outline = view.project(np.array([[14, -1, 0], [14, 1, 0], [14, 1, 30], [14, -1, 30]]))[0]
        steel.update(
            view,
            cv2.fillConvexPoly(
                np.zeros((256, 320), np.uint8), outline.astype(int), int(Outdoor.PYLON)
            ),
            TOWER_M,
        )
    goal_m, route = np.array([32.0, 0]), [np.zeros(2)]
    for _ in range(12):
        route.append(steel.next_waypoint(route[-1], goal_m))
    flown = np.linspace(route[:-1], route[1:], 20)
    assert np.array_equal(route[-1], goal_m)
    assert np.linalg.norm(flown - MAST_M, axis=-1).min() > 4.5
    assert steel.clearest(np.array([[12.0, 1], [7, 8]])) == 1
