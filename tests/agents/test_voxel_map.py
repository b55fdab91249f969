import cv2
import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from gridpatrol.agents.pylon.overhead import overhead_m
from gridpatrol.agents.pylon.path_search import cheapest_path, clearances_m
from gridpatrol.agents.pylon.voxel_map import VoxelMap
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.interfaces.classes import Outdoor

LENS, NO_SOLIDS = Intrinsics(320, 256, 40), np.zeros((0, 3))


def map_of(views, first_m, last_m, label=Outdoor.CONDUCTOR, solids_m=NO_SOLIDS):
    """Map one straight thing."""
    space = VoxelMap((-30, -30, 0), (30, 30, 40), LENS, (3.2, 36.0))
    for view in views:
        pixels, depths_m = view.project(np.linspace(first_m, last_m, 200))
        mask, line = np.zeros((256, 320), np.uint8), pixels[depths_m > 1].round().astype(np.int32)
        space.add_mask(view, cv2.polylines(mask, [line], False, int(label)), solids_m)
    return space


CLIMB = [Camera.aimed(LENS, np.array([0, 0, z]), 0, 0) for z in np.arange(12, 28, 0.7)]


def test_a_climb_places_a_level_wire_and_frees_the_space_before_it():
    space = map_of(CLIMB, (12, -30, 20), (12, 30, 20))
    found_m = space.obstacles_m(np.array([8.0, 0, 20]), 7)
    assert np.ptp(found_m[:, 1]) > 8
    assert np.abs(found_m[:, [0, 2]] - (12, 20)).max() <= 2
    assert space.is_seen(np.array([(8.0, 0, 20), (-8, 0, 20)])).tolist() == [True, False]


def test_what_lies_behind_a_solid_stays_unseen():
    wall_m = np.array([(6, y, z) for y in np.arange(-4, 4, 0.2) for z in np.arange(8, 32, 0.2)])
    space = map_of(CLIMB, (12, -30, 20), (12, 30, 20), solids_m=wall_m)
    assert space.is_seen(np.array([(5.0, 0, 20), (10, 0, 20)])).tolist() == [True, False]


@pytest.mark.parametrize(("aside_m", "is_overhead"), [(0, True), (12, False)])
def test_a_wire_overhead_is_followed_into_the_cone_that_the_gimbal_cannot_see(aside_m, is_overhead):
    yaws_rad = np.arange(0, 6.3, 0.35)
    turn = [Camera.aimed(LENS, np.array([0, 0, 4 + 0.3 * yaw]), yaw, 0.6) for yaw in yaws_rad]
    space = map_of(turn, (aside_m, -60, 14), (aside_m, 60, 14))
    gaps_m = np.linalg.norm(
        overhead_m(space, np.array([0, 0, 6.0]), 0, np.array([25, 0]))[:, 0] - (0, 0, 14), axis=1
    )
    assert (gaps_m.min(initial=99) < 1.5) == is_overhead


def test_clearances_agree_with_scipy_s_distance_transform():
    is_occupied = np.random.default_rng(0).random((31, 24, 27)) < 0.001
    expected_m = np.minimum(distance_transform_edt(~is_occupied, 0.5), 4)[::2, ::2, ::2]
    np.testing.assert_allclose(clearances_m(is_occupied, 4), expected_m, atol=1e-5)


def test_a_path_goes_through_the_only_hole_in_a_wall_and_there_is_none_without_it():
    costs, ends = np.ones((15, 15, 15), np.float32), np.array([(1, 2, 2), (13, 2, 2)])
    costs[7] = np.inf
    assert cheapest_path(costs, costs > 0, *ends) is None
    costs[7, 11, 9] = 1
    path = cheapest_path(costs, costs > 0, *ends)
    assert np.abs(path[np.abs(path[:, 0] - 7).argmin()] - (7, 11, 9)).max() < 1
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).sum() < 1.1 * 2 * np.linalg.norm((6, 9, 7))
