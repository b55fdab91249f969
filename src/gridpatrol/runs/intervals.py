"""95% confidence intervals. The unit of sampling is always the episode."""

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
    """A value and its confidence interval, whose ends are None if the episodes are too few."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


def clopper_pearson(
    totals: ArrayLike, counts: ArrayLike, tail: float
) -> tuple[np.ndarray, np.ndarray]:
    hits, misses = np.asarray(totals, float), np.subtract(counts, totals)
    lows = special.betaincinv(hits, misses + 1, tail)
    highs = special.betaincinv(hits + 1, misses, 1 - tail)
    return np.where(hits > 0, lows, 0), np.where(misses > 0, highs, 1)


def estimate_proportion(values: np.ndarray, tail: float = TAIL) -> Estimate:
    """Estimate the mean of values from 0 to 1, with the Clopper-Pearson interval.

    It is exact for successes, and cautious for anything between: unlike a t interval, it does
    not shrink to a point when a few episodes happen to agree.
    """
    count, total = len(values), float(np.sum(values))
    if not count:
        return Estimate()
    low, high = clopper_pearson(total, count, tail)
    return Estimate(total / count, float(low), float(high))


def _t_interval(value: float, error: float, count: int, max_value: float, tail: float) -> Estimate:
    if math.isnan(value):
        return Estimate()
    if count < 2 or math.isnan(error):
        return Estimate(value)
    half_width = float(special.stdtrit(count - 1, 1 - tail)) * error
    return Estimate(value, max(value - half_width, 0.0), min(value + half_width, max_value))


def estimate_mean(values: np.ndarray, tail: float = TAIL) -> Estimate:
    """Estimate the mean of values that are never negative, with Student's t interval."""
    if len(values) < 2:
        return Estimate(*values.tolist())
    error = float(values.std(ddof=1)) / math.sqrt(len(values))
    return _t_interval(float(values.mean()), error, len(values), math.inf, tail)


def estimate_segmentation_scores(
    matrices: np.ndarray, classes: ClassSet, tail: float = TAIL
) -> dict[str, Estimate]:
    """Score the pooled confusion matrix, with jackknife standard errors over episodes."""
    count, pooled = len(matrices), matrices.sum(axis=0)
    leave_one_out = scores(pooled - matrices, classes)
    errors = {
        name: math.sqrt((count - 1) * v.var()) if count else math.nan
        for name, v in leave_one_out.items()
    }
    return {
        name: _t_interval(float(value), errors[name], count, 1.0, tail)
        for name, value in scores(pooled, classes).items()
    }
