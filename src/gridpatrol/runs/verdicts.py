"""Whether a measurement meets its requirement, and what that makes of a run."""

from collections.abc import Iterable
from typing import Literal

from gridpatrol.runs.intervals import Counted, Estimate
from gridpatrol.scenarios.requirements import Bounds

Verdict = Literal["pass", "undecided", "fail", "error"]
EXIT_STATUS: dict[Verdict, int] = {
    "pass": 0,
    "undecided": 3,
    "fail": 1,
    "error": 4,
}  # mildest first


def gravest(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(EXIT_STATUS).index, default="pass")


def judge(measured: Counted | Estimate, bounds: Bounds) -> Verdict:
    """It passes or fails only if the whole interval does."""
    if isinstance(measured, Counted):
        low = high = measured.value
    else:
        low, high = measured.low, measured.high
    if low is None or high is None:
        return "undecided"
    least = -float("inf") if bounds.min is None else bounds.min
    most = float("inf") if bounds.max is None else bounds.max
    if high < least or low > most:
        return "fail"
    return "pass" if least <= low and high <= most else "undecided"
