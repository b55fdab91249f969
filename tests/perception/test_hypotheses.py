import numpy as np
import pytest

from gridpatrol.perception.localization.hypotheses import Hypotheses


@pytest.mark.parametrize(("seen_m", "moved_m"), [(0.1, 0.05), (0.6, 0.0)])
def test_a_match_to_the_next_cabinet_does_not_move_the_pose(seen_m, moved_m):
    sigmas = np.array([0.08, 0.08, 0.03])
    guesses = Hypotheses.at(np.zeros((1, 3)), sigmas)
    guesses.correct_best(np.array([seen_m, 0, 0]), np.diag(sigmas**2))
    assert guesses.poses[0] == pytest.approx([moved_m, 0, 0])
