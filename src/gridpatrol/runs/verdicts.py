"""Whether a measurement meets its requirement, and what that makes of a run."""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np

from gridpatrol.runs.intervals import Counted, Estimate, clopper_pearson
from gridpatrol.scenarios.requirements import Bounds

Verdict = Literal["pass", "undecided", "fail", "error"]
# Mildest first.
EXIT_STATUS: dict[Verdict, int] = {"pass": 0, "undecided": 3, "fail": 1, "error": 4}
MAX_NEEDED = 100_000


def worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(EXIT_STATUS).index, default="pass")


def _limits(bounds: Bounds) -> tuple[float, float]:
    return (
        -math.inf if bounds.min is None else bounds.min,
        math.inf if bounds.max is None else bounds.max,
    )


def judge(
    measured: Counted | Estimate,
    bounds: Bounds,
    is_whole: bool = True,
    is_final: bool = True,
    is_falling: bool = False,
) -> Verdict:
    """Judge a measurement. An interval decides only as a whole, and with no episode missing.

    A count only rises with more episodes, and a minimum only falls. So before the final
    episode they fail only where more could not mend them.
    """
    lower, upper = _limits(bounds)
    if isinstance(measured, Counted):
        if measured.value is None:
            return "undecided"
        if lower <= measured.value <= upper:
            return "pass" if is_whole else "undecided"
        return "fail" if is_final or (measured.value < lower) == is_falling else "undecided"
    if measured.low is None or measured.high is None or not is_whole:
        return "undecided"
    if measured.high < lower or measured.low > upper:
        return "fail"
    return "pass" if lower <= measured.low and measured.high <= upper else "undecided"


def episodes_to_settle(
    measured: Counted | Estimate, bounds: Bounds, count: int, is_rate: bool, tail: float
) -> int | None:
    """Estimate how many episodes in all would decide a requirement, if the value held."""
    if isinstance(measured, Counted) or measured.value is None:
        return None
    if measured.low is None or measured.high is None:
        return None
    value, (lower, upper) = measured.value, _limits(bounds)
    counts = np.unique(np.geomspace(count + 1, max(MAX_NEEDED, count + 1), 800).round())
    if is_rate:
        lows, highs = clopper_pearson(value * counts, counts, tail)
    else:
        half_width = max(measured.high - value, value - measured.low) * np.sqrt(count / counts)
        lows, highs = value - half_width, value + half_width
    settled = counts[(highs < lower) | (lows > upper) | ((lower <= lows) & (highs <= upper))]
    return int(settled[0]) if settled.size else None
