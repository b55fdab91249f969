import numpy as np
import pytest

from gridpatrol.agents.pylon.carving import LEAST, MOST, STEEL, WIRE
from gridpatrol.agents.pylon.line_model import LineModel
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.agents.pylon.voxel_map import VoxelMap
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.interfaces.pylon import PylonBriefing

ROBOT, LENS = PylonSettings().robot, PylonSettings().cameras.lens


def wired(boxes, wire=0, height_m=30.0):
    """Map a line that runs east, with a mast and some more evidence of steel, all else empty."""
    space = VoxelMap((-15, -15, 0), (15, 15, 45), LENS, (3.2, 36.0))
    space.evidence[STEEL], space.evidence[WIRE] = LEAST, wire
    for (south_m, north_m, low_m, high_m), steel in [((0, 0, 0, 26), MOST), *boxes]:
        box = space.box(np.array([-0.5, south_m, low_m]), np.array([0.5, north_m, high_m]))
        space.evidence[STEEL][box] = steel
    briefing = PylonBriefing((0, 0), height_m, 0, 110, 3, 300, LENS, ROBOT)
    LineModel(briefing, tuning_for(briefing), space).update([])
    return lambda north_m, up_m=30: space.gap_m(np.array([3, north_m, up_m]), 3) < 1


@pytest.mark.parametrize(("wire", "has_middle"), [(0, True), (LEAST, False)])
def test_a_level_top_has_wires_between_its_tips_until_they_are_seen_not_to_be(wire, has_middle):
    has_wire = wired([((-4, 4, 26, 30), MOST)], wire)
    assert [has_wire(-4), has_wire(0), has_wire(4)] == [True, has_middle, True]


@pytest.mark.parametrize(("steel", "has_twin"), [(0, True), (LEAST, False)])
def test_a_peak_has_a_twin_unless_its_place_has_been_seen_empty(steel, has_twin):
    has_wire = wired([((3, 3, 26, 30), MOST), ((-4, -2, 26, 30), steel)])
    assert [has_wire(3), has_wire(-3)] == [True, has_twin]


def test_a_tower_a_quarter_taller_than_briefed_has_its_earth_wire():
    assert wired([((0, 0, 26, 30), MOST)], height_m=24.0)(0)
