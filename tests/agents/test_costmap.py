"""The costmap, on depth pictures of boards that stand across a long, empty hall."""

import numpy as np
import pytest

from gridpatrol.agents.room.costmap import Costmap
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.interfaces.floor_plan import FloorPlan

HALL = FloorPlan((((30, -9), (30, 9), (-3, 9), (-3, -9)),), ((-2, 8, 1.57, 0.8, 0.5),), ())
VIEW = Camera.aimed(Intrinsics(80, 60, 65), np.array([0.3, 0, 1.65]), 0.0, 0.0)
RAYS, HERE = VIEW.rays(np.indices((80, 60)).T), np.zeros(3)


def depth_m(board_m=None, height_m=1.8, is_black=False):
    """The floor reads as far as 8 m, and the walls are beyond that."""
    found_m = 1.65 / np.maximum(-RAYS[..., 2], 1e-6)
    if board_m:
        _, left_m, up_m = np.moveaxis(VIEW.position_m + RAYS * (board_m - 0.3), -1, 0)
        is_board = (np.abs(left_m) < 0.25) & (up_m > 0) & (up_m < height_m)
        found_m[is_board] = 0 if is_black else board_m - 0.3
    return np.where(found_m < 8, found_m, 0).astype(np.float32)


def having_seen(board_m, for_s, **board):
    costmap = Costmap(HALL, VIEW, HERE)
    for time_s in np.arange(0, for_s, 0.25):
        costmap.see(HERE, depth_m(board_m, **board), time_s)
    assert costmap.room_m(np.array([[board_m, 0]])) < 0.1
    return costmap


def test_someone_who_has_left_is_forgotten_with_no_wall_in_range_behind():
    costmap = having_seen(3.0, 2)
    costmap.see(HERE, depth_m(), 2)
    assert len(costmap.points_m) == 0


@pytest.mark.parametrize("height_m", [1.0, 1.8])
def test_a_thing_that_gives_no_reading_for_once_is_kept(height_m):
    costmap = having_seen(3.0, 2, height_m=height_m)
    before = len(costmap.points_m)
    costmap.see(HERE, depth_m(3.0, height_m, is_black=True), 2)
    assert len(costmap.points_m) == before


@pytest.mark.parametrize(("for_s", "has_settled"), [(2.5, False), (5, True)])
def test_a_tall_thing_closes_the_way_only_once_it_has_stood_for_long(for_s, has_settled):
    costmap = having_seen(3.0, for_s)
    cost = costmap.costs_per_m()[costmap.grid.cells(np.array([3.0, 0]))]
    assert (cost > 100) == has_settled == (costmap.nearest_doubt_m(HERE[:2]) is None)


def test_a_low_thing_closes_the_way_at_once():
    costmap = having_seen(3.0, 0.25, height_m=1.0)
    assert costmap.costs_per_m()[costmap.grid.cells(np.array([3.0, 0]))] > 100
