"""From failed trials to conditions that fail in any world, with no setting that they can spare."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gridpatrol.runs.regression import p_worse
from gridpatrol.stress.exploration import Margins, Point, Trial

FRESH_WORLD = 1_000_000  # no trial's, whatever the budget
TRYING = range(FRESH_WORLD, FRESH_WORLD + 6)  # the worlds of each step
PROVING = range(TRYING.stop, TRYING.stop + 12)  # those that play no part in any choice
MIN_FAILURES = 2  # of those tried
MAX_BY_CHANCE = 0.07  # which four more failures than the defaults have, and none fewer, meets
MAX_FINDS, MAX_SUSPECTS = 3, 6
NEAR_SHARE = 0.35  # of a range


@dataclass(frozen=True)
class Find:
    point: Point
    shares: Mapping[str, float]
    failures: int  # in the worlds of `PROVING`
    default_failures: int | None  # there; None if the defaults cannot be run, or are the find

    def explains(self, shares: Mapping[str, float]) -> bool:
        return all(
            key in shares and abs(shares[key] - own) <= NEAR_SHARE
            for key, own in self.shares.items()
        )


class Reducer:
    def __init__(self, margins: Margins, is_runnable: Callable[[Point], bool]) -> None:
        self._margins, self._is_runnable = margins, is_runnable

    def _failed(self, point: Point, worlds: range) -> set[int]:
        margins = self._margins([(point, world) for world in worlds])
        return {world for world, margin in zip(worlds, margins, strict=True) if (margin or 0) < 0}

    def _fails(self, point: Point, least: int) -> int:
        """Its failures, or 0 if they are fewer. Half the worlds may be enough to tell that."""
        half = len(TRYING) // 2
        count = len(self._failed(point, TRYING[:half]))
        if count + half < least or not count:
            return 0
        count += len(self._failed(point, TRYING[half:]))
        return count if count >= least else 0

    def _reduced(self, point: Point, failures: int) -> Point:
        """It may lose one failure in all, so that it cannot drift to the edge of failing."""
        least = max(failures - 1, MIN_FAILURES)
        for key in point:
            without = {other: value for other, value in point.items() if other != key}
            if self._is_runnable(without) and self._fails(without, least):
                point = without
        return point

    def _proved(self, point: Point, shares: Mapping[str, float]) -> Find | None:
        """It must fail more than the defaults do in the same worlds, by McNemar's test."""
        failed = self._failed(point, PROVING)
        if p_worse(len(failed), 0) > MAX_BY_CHANCE:
            return None
        if not (point and self._is_runnable({})):
            return Find(point, shares, len(failed), None)
        usual = self._failed({}, PROVING)
        is_worse = p_worse(len(failed - usual), len(usual - failed)) <= MAX_BY_CHANCE
        return Find(point, shares, len(failed), len(usual)) if is_worse else None

    def finds(self, trials: Sequence[Trial]) -> Iterator[Find]:
        """The deepest failures come first. One that lies near an earlier find is passed over."""
        finds, suspects = list[Find](), 0
        for trial in sorted((t for t in trials if t.has_failed), key=lambda t: t.margin or 0):
            if any(find.explains(trial.shares) for find in finds):
                continue
            if (suspects := suspects + 1) > MAX_SUSPECTS or len(finds) == MAX_FINDS:
                return
            if failures := self._fails(trial.point, MIN_FAILURES):
                point = self._reduced(trial.point, failures)
                if find := self._proved(point, {key: trial.shares[key] for key in point}):
                    finds.append(find)
                    yield find
