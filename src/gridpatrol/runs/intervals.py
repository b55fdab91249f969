"""95% intervals. The unit of sampling is always the episode."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from gridpatrol.interfaces.classes import ClassSet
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


def exact_interval(
    totals: ArrayLike, counts: ArrayLike, tail: float
) -> tuple[np.ndarray, np.ndarray]:
    hits, misses = np.asarray(totals, float), np.subtract(counts, totals)
    lows = special.betaincinv(hits, misses + 1, tail)
    highs = special.betaincinv(hits + 1, misses, 1 - tail)
    return np.where(hits > 0, lows, 0), np.where(misses > 0, highs, 1)


def share_of(values: np.ndarray, tail: float = TAIL) -> Estimate:
    """The Clopper-Pearson interval, for the mean of values from 0 to 1.

    It is exact for successes, and cautious for anything between: unlike a t interval, it does
    not shrink to a point when a few episodes happen to agree.
    """
    count, total = len(values), float(np.sum(values))
    if not count:
        return Estimate()
    low, high = exact_interval(total, count, tail)
    return Estimate(total / count, float(low), float(high))


def _t_interval(value: float, error: float, count: int, most: float, tail: float) -> Estimate:
    if math.isnan(value):
        return Estimate()
    if count < 2 or math.isnan(error):
        return Estimate(value)
    reach = float(special.stdtrit(count - 1, 1 - tail)) * error
    return Estimate(value, max(value - reach, 0.0), min(value + reach, most))


def mean_of(values: np.ndarray, tail: float = TAIL) -> Estimate:
    """Student's t interval, for values that are never negative."""
    if len(values) < 2:
        return Estimate(*values.tolist())
    return _t_interval(
        float(values.mean()),
        float(values.std(ddof=1)) / math.sqrt(len(values)),
        len(values),
        math.inf,
        tail,
    )


def segmentation_of(
    matrices: np.ndarray, classes: ClassSet, tail: float = TAIL
) -> dict[str, Estimate]:
    """Scores of the pooled matrix. Errors come from the jackknife: leaving out each episode."""
    count, pooled = len(matrices), matrices.sum(axis=0)
    without_each = scores(pooled - matrices, classes)
    errors = {
        name: math.sqrt((count - 1) * v.var()) if count else math.nan
        for name, v in without_each.items()
    }
    return {
        name: _t_interval(float(value), errors[name], count, 1.0, tail)
        for name, value in scores(pooled, classes).items()
    }
