"""95% intervals. The unit of sampling is always the episode."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from gridpatrol.core.classes import ClassSet
from gridpatrol.perception.metrics import scores

TAIL = 0.025


@dataclass(frozen=True)
class Counted:
    """A count or an extreme, which is judged as it stands."""

    value: float | None


@dataclass(frozen=True)
class Estimate:
    """The ends are None where there are too few episodes to give them."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


def share_of(values: np.ndarray) -> Estimate:
    """The Clopper-Pearson interval, for the mean of values from 0 to 1.

    It is exact for successes, and cautious for anything between: unlike a t interval, it does
    not shrink to a point when a few episodes happen to agree.
    """
    count, total = len(values), float(np.sum(values))
    if not count:
        return Estimate()
    low = stats.beta.ppf(TAIL, total, count - total + 1) if total > 0 else 0
    high = stats.beta.isf(TAIL, total + 1, count - total) if total < count else 1
    return Estimate(total / count, float(low), float(high))


def _t_interval(value: float, error: float, count: int, most: float) -> Estimate:
    if math.isnan(value):
        return Estimate()
    if count < 2 or math.isnan(error):
        return Estimate(value)
    reach = float(stats.t.isf(TAIL, count - 1)) * error
    return Estimate(value, max(value - reach, 0.0), min(value + reach, most))


def mean_of(values: np.ndarray) -> Estimate:
    """Student's t interval, for values that are never negative."""
    if len(values) < 2:
        return Estimate(*values.tolist())
    return _t_interval(float(values.mean()), float(stats.sem(values)), len(values), math.inf)


def segmentation_of(matrices: np.ndarray, classes: ClassSet) -> dict[str, Estimate]:
    """Scores of the pooled matrix. Errors come from the jackknife: leaving out each episode."""
    count, pooled = len(matrices), matrices.sum(axis=0)
    without_each = scores(pooled - matrices, classes)
    errors = {
        name: math.sqrt((count - 1) * v.var()) if count else math.nan
        for name, v in without_each.items()
    }
    return {
        name: _t_interval(float(value), errors[name], count, 1.0)
        for name, value in scores(pooled, classes).items()
    }
