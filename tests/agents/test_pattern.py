"""Expecting a tower's strings from the pattern of the last one."""

import numpy as np
import pytest

from gridpatrol.agents.patrol.pattern import missing_strings
from gridpatrol.agents.pylon.strings import String

ARMS_M = np.array(
    [(side * out, 0, up) for out, up in [(5, 40), (7, 33), (6, 26)] for side in (1, -1)]
)
EXPECTED_M = ARMS_M[:, None] - np.array([(0, 0, 0), (0, 0, 2.0)])
SHIFT_M = np.array([0.8, -1.0, 1.5])
LEVEL = String(np.array([(5, 1, 39.0), (5, 3, 39)]) + SHIFT_M, 20, 30)


def found(*indices):
    return [String(EXPECTED_M[index] + SHIFT_M, 20, 30) for index in indices]


def test_two_strings_place_the_other_four():
    missing = missing_strings(EXPECTED_M, found(0, 4))
    ends_m = np.array([string.ends_m for string in missing])
    assert ends_m == pytest.approx(EXPECTED_M[[1, 2, 3, 5]] + SHIFT_M)


@pytest.mark.parametrize(
    "strings",
    [found(0), [*found(0, 2), LEVEL], [*found(0), String(EXPECTED_M[2] - SHIFT_M, 20, 30)]],
    ids=["one string", "a tension tower's jumpers", "other arms"],
)
def test_nothing_is_expected_of_a_tower_that_does_not_bear_the_pattern_out(strings):
    assert missing_strings(EXPECTED_M, strings) == []
