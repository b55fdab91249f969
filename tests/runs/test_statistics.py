import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import booleans, lists
from scipy import stats

from gridpatrol.interfaces.classes import class_set
from gridpatrol.runs.intervals import (
    Counted,
    Estimate,
    estimate_mean,
    estimate_proportion,
    estimate_segmentation_scores,
)
from gridpatrol.runs.verdicts import episodes_to_settle, judge, worst_verdict
from gridpatrol.scenarios.requirements import Bounds


@given(lists(booleans(), min_size=1, max_size=200))
def test_a_rates_interval_is_scipys_exact_one(outcomes):
    found = estimate_proportion(np.array(outcomes))
    expected = stats.binomtest(sum(outcomes), len(outcomes)).proportion_ci()
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-9)


def test_a_means_interval_is_scipys():
    values = np.array([61.0, 70, 64, 80, 59])
    found = estimate_mean(values)
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    assert estimate_mean(values[:1]) == Estimate(61.0)


def test_the_miou_interval_covers_the_truth_about_95_times_in_100():
    rng, classes = np.random.default_rng(0), class_set(("background", "thing"))

    def episodes(count):
        right = rng.uniform(500, 1000, count)
        return np.array([[np.full(count, 9000), 1000 - right], [1000 - right, right]]).transpose(
            2, 0, 1
        )

    truth = estimate_segmentation_scores(episodes(100_000), classes)["miou"].value
    found = [estimate_segmentation_scores(episodes(10), classes)["miou"] for _ in range(400)]
    assert 0.92 <= np.mean([one.low <= truth <= one.high for one in found]) <= 0.98


@pytest.mark.parametrize(
    ("measured", "bounds", "verdict"),
    [
        (Estimate(0.95, 0.83, 0.99), {"min": 0.8}, "pass"),
        (Estimate(0.95, 0.83, 0.99), {"min": 0.9}, "undecided"),
        (Estimate(0.5, 0.3, 0.7), {"min": 0.8}, "fail"),
        (Estimate(0.5, 0.3, 0.7), {"min": 0.1, "max": 0.2}, "fail"),
        (Estimate(0.95), {"min": 0.1}, "undecided"),
        (Counted(0), {"max": 0}, "pass"),
        (Counted(1), {"max": 0}, "fail"),
    ],
)
def test_a_requirement_is_judged_by_the_whole_interval(measured, bounds, verdict):
    assert judge(measured, Bounds(**bounds)) == verdict


def test_an_error_outranks_a_failure_which_outranks_undecided():
    assert worst_verdict(["fail", "error", "undecided"]) == "error"
    assert worst_verdict(["pass", "undecided", "fail"]) == "fail"


@pytest.mark.parametrize(("rate", "least"), [(1.0, 0.9), (0.9, 0.8), (0.5, 0.6)])
def test_the_episodes_said_to_settle_a_rate_do_and_a_tenth_fewer_do_not(rate, least):
    bounds = Bounds(min=least)
    needed = episodes_to_settle(estimate_proportion(np.full(10, rate)), bounds, 10, True, 0.025)
    assert judge(estimate_proportion(np.full(needed, rate)), bounds) != "undecided"
    assert judge(estimate_proportion(np.full(int(0.9 * needed), rate)), bounds) == "undecided"


def test_a_count_fails_early_only_where_more_episodes_could_not_mend_it():
    early = {"is_whole": True, "is_final": False}
    assert judge(Counted(1), Bounds(max=0), **early) == "fail"
    assert judge(Counted(1), Bounds(min=5), **early) == "undecided"
    assert judge(Counted(2.0), Bounds(min=3), **early, is_falling=True) == "fail"
    assert judge(Counted(0), Bounds(max=0), is_whole=False, is_final=False) == "undecided"
