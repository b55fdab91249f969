"""From failed trials to conditions that fail in any world, with no setting that they can spare."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from gridpatrol.stress.exploring import Margins, Point, Trial

WORLDS, LEAST_FAILURES = 6, 2  # for a condition to count as failing
MOST_FINDS, MOST_SUSPECTS = 3, 8
FRESH_WORLD = 1_000_000  # no trial's, whatever the budget


@dataclass(frozen=True)
class Find:
    point: Point
    worlds: range  # that played no part in choosing it
    failures: int  # in those


class Reducer:
    def __init__(self, margins: Margins, is_runnable: Callable[[Point], bool]) -> None:
        self._margins, self._is_runnable = margins, is_runnable
        self._trying = range(FRESH_WORLD, FRESH_WORLD + WORLDS)
        self._proving = range(self._trying.stop, self._trying.stop + WORLDS)

    def _failures(self, point: Point, worlds: range) -> int:
        return sum(m is not None and m < 0 for m in self._margins([(point, n) for n in worlds]))

    def _fails(self, point: Point, least: int) -> int:
        """Its failures, or 0 if they are fewer. Half the worlds may be enough to tell that."""
        count = self._failures(point, self._trying[: WORLDS // 2])
        if count + WORLDS // 2 < least or not count:
            return 0
        count += self._failures(point, self._trying[WORLDS // 2 :])
        return count if count >= least else 0

    def _reduced(self, point: Point, failures: int) -> Point:
        """It may lose one failure in all, so that it cannot drift to the edge of failing."""
        least = max(failures - 1, LEAST_FAILURES)
        for key in point:
            without = {other: value for other, value in point.items() if other != key}
            if self._is_runnable(without) and self._fails(without, least):
                point = without
        return point

    def _is_explained(self, point: Point, finds: Sequence[Find]) -> bool:
        """Whether it stops failing once the settings of the earlier finds have their defaults."""
        known = {key for find in finds for key in find.point}
        rest = {key: value for key, value in point.items() if key not in known}
        return rest != point and self._is_runnable(rest) and not self._fails(rest, LEAST_FAILURES)

    def finds(self, trials: Sequence[Trial]) -> Iterator[Find]:
        """The deepest failures come first. A later find needs a setting that no earlier one has."""
        failed = sorted((t for t in trials if t.has_failed), key=lambda trial: trial.margin or 0)
        finds: list[Find] = []
        for trial in failed[:MOST_SUSPECTS]:
            if self._is_explained(trial.point, finds):
                continue
            if not (failures := self._fails(trial.point, LEAST_FAILURES)):
                continue
            point = self._reduced(trial.point, failures)
            is_new = all(not find.point.keys() >= point.keys() for find in finds)
            if is_new and (proved := self._failures(point, self._proving)) >= LEAST_FAILURES:
                finds.append(Find(point, self._proving, proved))
                yield finds[-1]
                if len(finds) == MOST_FINDS or not point:
                    return
