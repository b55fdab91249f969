import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from gridpatrol.runs.regression import adjusted_p_values, estimate_loss

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "comparison.py"))


@pytest.mark.parametrize("cells", [1, 3])
@pytest.mark.parametrize(("lost", "gained"), [(5, 0), (9, 2), (1, 6), (26, 14)])
def test_identical_cells_get_scipys_exact_binomial_test(lost, gained, cells):
    losses = np.repeat([1, 0, -1], [lost, 4, gained])[:, None].repeat(cells, axis=1)
    expected = stats.binomtest(lost, lost + gained, alternative="greater").pvalue
    is_drawn = cells > 1 and lost + gained > 14
    assert adjusted_p_values(losses) == pytest.approx(expected, abs=0.003 if is_drawn else 1e-12)


def test_unlike_cells_get_scipys_permutation_test_of_the_worst_score():
    losses = np.random.default_rng(1).choice([-1, 0, 1], (8, 3), p=[0.1, 0.3, 0.6])
    columns = np.column_stack([losses, losses.sum(axis=1)])

    def worst_score(signs):
        return np.max(signs @ columns / np.sqrt(np.sum(columns**2, axis=0)))

    expected = stats.permutation_test(
        (np.ones(8),), worst_score, permutation_type="samples", alternative="greater"
    )
    assert adjusted_p_values(losses).min() == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("cells", [1, 4])
def test_the_loss_has_bonett_and_prices_interval_however_often_a_cell_is_repeated(cells):
    found = estimate_loss(cells * np.repeat([1, -1, 0], [7, 1, 13]), np.full(21, cells))
    lost, gained = 8 / 23, 2 / 23
    reach = 1.959964 * np.sqrt((lost + gained - (lost - gained) ** 2) / 23)
    assert (found.value, found.low, found.high) == pytest.approx(
        (6 / 21, lost - gained - reach, lost - gained + reach)
    )


@pytest.mark.parametrize("between_cells", [0, 0.9])
def test_an_unchanged_system_fails_at_most_one_time_in_twenty(between_cells):
    assert SIMULATION["verdict_shares"](25, [0] * 4, between_cells, repeats=500)["fail"] <= 0.05


def test_a_loss_of_twenty_points_in_forty_worlds_is_caught_and_never_passes():
    shares = SIMULATION["verdict_shares"](40, [0.2] * 4, repeats=50)
    assert shares["fail"] >= 0.9 and shares["pass"] == 0
