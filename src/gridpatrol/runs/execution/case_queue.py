"""Dealing out cases so that each world is built by as few workers as will keep all of them busy."""

from collections import defaultdict, deque
from collections.abc import Iterable
from threading import Lock

from gridpatrol.runs.episode import Case

World = tuple[str, int]  # a task and a seed


def world_of(case: Case) -> World:
    return case.task, case.seed


class CaseQueue:
    """Cases for several threads. A worker keeps its last world, such as a room and its map."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._lock, self._left = Lock(), defaultdict[World, deque[Case]](deque)
        for case in cases:
            self._left[world_of(case)].append(case)
        self._unbegun = deque(self._left)

    def take(self, last: World | None) -> Case:
        """Give a case in a worker's last world, or else in a new one, or else in another's."""
        with self._lock:
            world = last
            while world not in self._left:
                world = self._unbegun.popleft() if self._unbegun else self._busiest()
            assert world is not None
            case = self._left[world].popleft()
            if not self._left[world]:
                del self._left[world]
            return case

    def _busiest(self) -> World:
        return max(self._left, key=lambda world: len(self._left[world]))
