"""Shrinking failed trials to the fewest settings that still fail in fresh worlds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gridpatrol.runs.regression import mcnemar_p
from gridpatrol.stress.exploration import Margins, Point, Trial

FIRST_FRESH_WORLD = 1_000_000  # no trial's, whatever the budget
# Candidates are screened and shrunk in the first worlds, and confirmed in others.
SCREENING_WORLDS = range(FIRST_FRESH_WORLD, FIRST_FRESH_WORLD + 6)
HOLDOUT_WORLDS = range(SCREENING_WORLDS.stop, SCREENING_WORLDS.stop + 12)
MIN_FAILURES = 2  # of those tried
SIGNIFICANCE = 0.07  # met by four failures that the defaults lack, and none the other way
MAX_COUNTEREXAMPLES, MAX_CANDIDATES = 3, 6
NEAR_SHARE = 0.35  # of a range


@dataclass(frozen=True)
class Counterexample:
    point: Point
    shares: Mapping[str, float]
    failures: int  # in the holdout worlds
    default_failures: int | None  # there; None if the defaults cannot be run, or are what fails

    def explains(self, shares: Mapping[str, float]) -> bool:
        return all(
            key in shares and abs(shares[key] - own) <= NEAR_SHARE
            for key, own in self.shares.items()
        )


class Reducer:
    def __init__(self, margins: Margins, is_runnable: Callable[[Point], bool]) -> None:
        self._margins, self._is_runnable = margins, is_runnable

    def _failing_worlds(self, point: Point, worlds: range) -> set[int]:
        margins = self._margins([(point, world) for world in worlds])
        return {world for world, margin in zip(worlds, margins, strict=True) if (margin or 0) < 0}

    def _count_failures(self, point: Point, min_count: int) -> int:
        """Count a point's failures, or give 0 as soon as they must be under `min_count`."""
        half = len(SCREENING_WORLDS) // 2
        count = len(self._failing_worlds(point, SCREENING_WORLDS[:half]))
        if count + half < min_count or not count:
            return 0
        count += len(self._failing_worlds(point, SCREENING_WORLDS[half:]))
        return count if count >= min_count else 0

    def _shrink(self, point: Point, failures: int) -> Point:
        """Drop each setting that is not needed to fail. One failure in all may be lost."""
        min_count = max(failures - 1, MIN_FAILURES)
        for key in point:
            without = {other: value for other, value in point.items() if other != key}
            if self._is_runnable(without) and self._count_failures(without, min_count):
                point = without
        return point

    def _confirm(self, point: Point, shares: Mapping[str, float]) -> Counterexample | None:
        """Confirm that a point fails more often than the defaults, by McNemar's test."""
        failed = self._failing_worlds(point, HOLDOUT_WORLDS)
        if mcnemar_p(len(failed), 0) > SIGNIFICANCE:
            return None
        if not (point and self._is_runnable({})):
            return Counterexample(point, shares, len(failed), None)
        by_default = self._failing_worlds({}, HOLDOUT_WORLDS)
        is_worse = mcnemar_p(len(failed - by_default), len(by_default - failed)) <= SIGNIFICANCE
        return Counterexample(point, shares, len(failed), len(by_default)) if is_worse else None

    def counterexamples(self, trials: Sequence[Trial]) -> Iterator[Counterexample]:
        """Yield confirmed failures, lowest margin first, skipping any near an earlier one."""
        found, tried = list[Counterexample](), 0
        for trial in sorted((t for t in trials if t.has_failed), key=lambda t: t.margin or 0):
            if any(example.explains(trial.shares) for example in found):
                continue
            if (tried := tried + 1) > MAX_CANDIDATES or len(found) == MAX_COUNTEREXAMPLES:
                return
            if failures := self._count_failures(trial.point, MIN_FAILURES):
                point = self._shrink(trial.point, failures)
                if example := self._confirm(point, {key: trial.shares[key] for key in point}):
                    found.append(example)
                    yield example
