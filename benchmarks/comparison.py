"""Simulated comparisons with a baseline, for the figure `power` and the tests."""

from collections import Counter

import numpy as np
from scipy.special import ndtri

from gridpatrol.runs.regression import SIGNIFICANCE, regression_tests

REPEATS = 1000
BASELINE_RATE = 0.9
BETWEEN_RUNS = 0.8  # the correlation of an episode's difficulty for the two systems


def simulated_losses(rng, worlds, drops, between_cells):
    """An episode succeeds if its difficulty, a normal variable, is under its system's limit."""

    def difficulty():
        shared, own = rng.normal(size=(worlds, 1)), rng.normal(size=(worlds, len(drops)))
        return np.sqrt(between_cells) * shared + np.sqrt(1 - between_cells) * own

    before = difficulty()
    now = BETWEEN_RUNS * before + np.sqrt(1 - BETWEEN_RUNS**2) * difficulty()
    return (before < ndtri(BASELINE_RATE)).astype(int) - (now < ndtri(BASELINE_RATE - drops))


def verdict_shares(worlds, drops, between_cells=0.5, repeats=REPEATS):
    """`drops` has each cell's true fall in the success rate."""
    rng, verdicts = np.random.default_rng(0), Counter()
    for _ in range(repeats):
        losses = simulated_losses(rng, worlds, np.array(drops), between_cells)
        p_values, overall = regression_tests(losses, np.full(worlds, len(drops)))
        verdicts["fail" if min(p_values) < SIGNIFICANCE else overall.verdict] += 1
    return {name: verdicts[name] / repeats for name in ("fail", "undecided", "pass")}
