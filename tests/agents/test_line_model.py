import numpy as np
import pytest

from gridpatrol.agents.pylon.carving import LEAST, MOST, STEEL, WIRE
from gridpatrol.agents.pylon.line_model import LineModel
from gridpatrol.agents.pylon.rigging import Rigging
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.agents.pylon.voxel_map import VoxelMap
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.interfaces.pylon import PylonBriefing, TypeSheet

ROBOT, LENS = PylonSettings().robot, PylonSettings().cameras.lens


def mapped(boxes, wire=0, height_m=30.0, strings=()):
    """Map a line that runs east, with a mast and some more evidence of steel, all else empty."""
    space = VoxelMap((-15, -15, 0), (15, 15, 45), LENS, (3.2, 36.0))
    space.evidence[STEEL], space.evidence[WIRE] = LEAST, wire
    for (south_m, north_m, low_m, high_m), steel in [((0, 0, 0, 26), MOST), *boxes]:
        box = space.box(np.array([-0.5, south_m, low_m]), np.array([0.5, north_m, high_m]))
        space.evidence[STEEL][box] = steel
    briefing = PylonBriefing((0, 0), height_m, 0, 110, 3, 300, LENS, ROBOT)
    line = LineModel(briefing, tuning_for(briefing), space)
    line.update(strings)
    Rigging(briefing, tuning_for(briefing), line, space).draw(strings, hoped=[])
    return line, space


@pytest.mark.parametrize("has_wires", [True, False])
def test_an_unfound_string_may_hide_a_wire_unless_the_sheet_says_that_there_are_none(has_wires):
    sheet = TypeSheet((1, 1), (3, 4), (5, 12), 3, True, has_wires, 3)
    briefing = PylonBriefing((0, 0), 30, 0, 110, 3, 300, LENS, ROBOT, sheet)
    line = LineModel(briefing, tuning_for(briefing), mapped([])[1])
    assert line.may_hide_wire(*np.array([8.0, 2.0, 22.0])) == has_wires


def hanging(north_m):
    return String(np.array([(0, north_m, 22.0), (0, north_m, 23.3)]))


def wired(*evidence, **tower):
    space = mapped(*evidence, **tower)[1]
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


def test_until_its_strings_are_found_a_line_is_as_wide_as_its_steel():
    line, _ = mapped([((-9, 9, 24, 25), MOST)], strings=[hanging(0)])
    assert 9 < line.reach_m < 11


def test_a_string_s_arm_and_its_twin_are_in_the_map_though_no_mask_showed_them():
    bare, rigged = (mapped([], LEAST, strings=strings)[1] for strings in ([], [hanging(6)]))
    for north_m in (4, -6):
        place_m = np.array([0, north_m, 23.8])
        assert rigged.gap_m(place_m, 3) < 1 < bare.gap_m(place_m, 3)


def test_a_tower_with_all_its_strings_on_one_side_has_empty_arms_on_the_other():
    line, space = mapped([], LEAST, strings=[hanging(4), hanging(6), hanging(8)])
    assert line.axis_m[1] > 3 and space.gap_m(np.array([0, -8, 23.8]), 3) < 1


def test_a_portal_s_axis_is_between_its_legs_though_one_shows_more():
    line, _ = mapped([((0, 8, 24, 25), MOST), ((8, 8, 15, 26), MOST)])
    assert line.axis_m == pytest.approx((0, 4), abs=0.5)


@pytest.mark.parametrize(
    ("found_m", "is_feared"),
    [([0], [True, True]), ([0, 4], [False, True]), ([0, 4, -4], [False] * 2)],
)
def test_a_wire_is_feared_on_each_side_whose_strings_are_not_all_found(found_m, is_feared):
    line, _ = mapped([((-4, 4, 24, 25), MOST)], strings=list(map(hanging, found_m)))
    assert [line.may_hide_wire(*np.array([3.0, m, 22])) for m in (5, -5)] == is_feared
