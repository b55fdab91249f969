import numpy as np
import pytest

from gridpatrol.agents.pylon.carving import LEAST
from gridpatrol.agents.pylon.line_model import LineModel
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.symmetry import hoped_strings
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.agents.pylon.voxel_map import VoxelMap
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.interfaces.pylon import PylonBriefing

ROBOT, LENS = PylonSettings().robot, PylonSettings().cameras.lens
NORTH, SOUTH = [(0, 5, 20), (0, 5, 22)], [(0, -5, 20), (0, -5, 22)]


def hoped_m(found, wanted, evidence=0):
    """Give the middles of the strings hoped for, on a line that runs east."""
    space = VoxelMap((-15, -15, 0), (15, 15, 45), LENS, (3.2, 36.0))
    space.evidence[:] = evidence
    briefing = PylonBriefing((0, 0), 30, 0, 220, wanted, 300, LENS, ROBOT)
    line = LineModel(briefing, tuning_for(briefing), space)
    hoped = hoped_strings([String(np.array(ends, float)) for ends in found], line, space)
    return [string.centre_m.round(6).tolist() for string in hoped]


@pytest.mark.parametrize(
    ("found", "wanted", "expected"),
    [
        ([NORTH], 2, [[0, -5, 21]]),
        ([NORTH, SOUTH], 3, [[0, 0, 21]]),
        ([[(0, 5, 20), (0, 6.5, 21.5)]], 2, [[0, 4.25, 20.75]]),
        ([[(1, 5, 20), (3, 5, 20)]], 2, [[-2, 5, 20]]),
        ([NORTH], 1, []),
    ],
    ids=["other side", "middle phase", "other leg", "partner", "none missing"],
)
def test_a_missing_string_is_hoped_for_in_a_mirror(found, wanted, expected):
    assert hoped_m(found, wanted) == expected


def test_no_string_is_hoped_for_in_space_that_was_seen_empty():
    assert hoped_m([NORTH], 2, LEAST) == []
