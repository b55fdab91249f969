"""The search, on planted margins that cost nothing to work out."""

import math
import zlib
from statistics import median

import numpy as np
import pytest

from gridpatrol.scenarios.ranges import Range
from gridpatrol.stress.exploration import Trial, explore
from gridpatrol.stress.reduction import Reducer

SPACE = {key: Range("uniform", (0.0, 1.0), is_whole=False) for key in "abcde"}
SHARE = 0.02
RANDOM_EPISODES = math.ceil(math.log(0.5) / math.log(1 - SHARE))  # the median of a geometric law


def planted(settings, is_at_an_edge, seed):
    """A margin that is below 0 in a box over some of the settings, with 2% of the space."""
    rng, side = np.random.default_rng(seed), SHARE ** (1 / settings)
    corner = (rng.integers(2, size=settings) if is_at_an_edge else rng.random(settings)) * (
        1 - side
    )
    return lambda point: (
        np.abs(np.array(list(point.values()))[:settings] - corner - side / 2).max() - side / 2
    )


@pytest.mark.parametrize(
    ("settings", "is_at_an_edge"), [(2, True), (3, False), (5, True), (5, False)]
)
def test_it_finds_a_planted_region_in_half_the_episodes_of_random_sampling(settings, is_at_an_edge):
    counts = []
    for seed in range(41):
        margin = planted(settings, is_at_an_edge, seed)
        trials = explore(SPACE, lambda batch, m=margin: [m(point) for point, _ in batch], 18, seed)
        counts.append(next((n for n, trial in enumerate(trials, 1) if trial.has_failed), math.inf))
    drawn = np.random.default_rng(0).random((5000, 5))
    assert np.mean([margin(dict(enumerate(row))) < 0 for row in drawn]) == pytest.approx(
        SHARE, abs=0.006
    )
    assert median(counts) <= RANDOM_EPISODES / 2


def test_a_larger_budget_goes_on_from_a_smaller_one_and_errors_do_not_stop_it():
    def margins(batch):
        return [None if world % 5 == 0 else point["a"] for point, world in batch]

    assert explore(SPACE, margins, 31, 0)[:19] == explore(SPACE, margins, 19, 0)


def counterexamples(fails, *points, is_runnable=lambda point: True):
    def margins(batch):
        return [-1 if fails(point, world) else 1 for point, world in batch]

    trials = [Trial(point, point, world, -1) for world, point in enumerate(points)]
    return [find.point for find in Reducer(margins, is_runnable).counterexamples(trials)]


def test_only_the_settings_that_matter_are_kept_and_each_cause_is_found_once():
    def fails(point, _):
        return min(point.get("a", 0), point.get("b", 0)) > 0.5 or point.get("c", 0) > 0.5

    points = (
        {"a": 0.9, "b": 0.8, "c": 0.1},
        {"a": 0.7, "b": 0.7, "c": 0.2},
        {"a": 0.1, "b": 0.8, "c": 0.9},
    )
    assert counterexamples(fails, *points) == [{"a": 0.9, "b": 0.8}, {"c": 0.9}]


def test_a_failure_of_one_world_alone_is_not_confirmed():
    assert counterexamples(lambda _, world: world == 0, {"a": 1}) == []


def test_a_setting_with_no_default_stays():
    assert counterexamples(lambda *_: True, {"a": 1, "b": 2}, is_runnable=lambda p: "b" in p) == [
        {"b": 2}
    ]


def test_both_ends_of_a_setting_are_found_however_many_trials_crowd_at_one():
    points = [{"a": 0.9 + n / 100} for n in range(9)] + [{"a": 0.05}]
    assert counterexamples(lambda point, _: abs(point.get("a", 0.5) - 0.5) > 0.3, *points) == [
        points[0],
        points[-1],
    ]


def test_no_setting_is_blamed_for_failures_that_have_nothing_to_do_with_it():
    def blames_a_setting(seed):
        def fails(point, world):
            return (
                np.random.default_rng([seed, world, zlib.crc32(str(point).encode())]).random() < 0.2
            )

        points = np.random.default_rng(seed).random((12, 5)).tolist()
        return any(
            counterexamples(fails, *(dict(zip("abcde", row, strict=True)) for row in points))
        )

    assert np.mean([blames_a_setting(seed) for seed in range(100)]) <= 0.05
