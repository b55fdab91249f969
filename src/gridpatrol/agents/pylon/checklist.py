"""Which of a tower's strings have their photograph, and which string or side is due next."""

from collections import Counter
from collections.abc import Callable, Iterator

from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.scout import Scout
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.visits import Visit, Visits
from gridpatrol.interfaces.drone import SPARE_PHOTOS

CROSSING_M = 40.0  # that a way over the line counts as


class Checklist:
    def __init__(self, pilot: Pilot, scout: Scout, tries: int, wanted: Callable[[], int]) -> None:
        """`wanted` gives how many strings the tower has, which may depend on those found."""
        self._pilot, self._scout, self._line, self._wanted = pilot, scout, scout.line, wanted
        self._visits = Visits(tries)
        self._hopes = Visits(tries=1)  # of the places where symmetry suggests a string
        self.unknown_side = 0  # of the line, whose wires no survey has placed yet

    @property
    def photos(self) -> int:
        return self._visits.photos

    @property
    def covered(self) -> int:
        """How many of the strings that it still believes in have a photograph."""
        return sum(visit.is_done for visit in self._visits_by_string().values())

    @property
    def is_finished(self) -> bool:
        visits = self._visits_by_string().items()
        is_owed = any(string.is_sure and not (v.is_done or v.tried_m) for string, v in visits)
        is_covered = self.covered >= self._wanted() and not is_owed
        return is_covered or self.photos >= self._wanted() + SPARE_PHOTOS

    def _on_side(self, side: int) -> list[String]:
        return self._line.on_side(side, self._scout.strings)

    def _visits_by_string(self) -> dict[String, Visit]:
        return self._visits.of(self._scout.strings)

    def next_side(self, side: int, surveys: Counter[int]) -> int:
        """Choose the side to survey after this one, given how many surveys each has had."""
        return min(side, -side, key=lambda side: self._fruitlessness(side, surveys[side]))

    def _fruitlessness(self, side: int, surveys: int) -> float:
        """Rank a side for the next survey. The least is where a missing string most likely is."""
        visits = self._visits_by_string()
        is_done = [visits[string].is_done for string in self._on_side(side)]
        lack = max(len(self._on_side(-side)) - len(is_done), 0) if is_done else -1.5
        if not surveys:
            return -9
        is_bare = not is_done and len(self._scout.strings) >= 2  # a tower may have arms on one side
        return surveys - 0.6 * min(lack, 1) - 0.6 * (not all(is_done)) + 0.7 * is_bare

    def attempts(self, side: int) -> Iterator[tuple[String, Visit, bool]]:
        """Yield each string to fly to next, its visit, and whether it is only hoped for.

        They are on one side of the line, or on both once both are surveyed.
        """
        scout = self._scout
        self._visits.renew_tries()
        self._hopes.renew_tries()
        lean = 1.5 if self.unknown_side else -1.5  # it ends at the top if it has yet to cross
        while self.photos < self._wanted() + SPARE_PHOTOS:
            scout.review()
            visits = self._visits_by_string()
            near = self._on_side(side) if self.unknown_side else scout.strings
            waiting = [
                s
                for s, v in visits.items()
                if (s in near or v.is_put_off) and v.tries_left and not v.is_done
            ]
            if self.covered >= self._wanted():  # so one photograph may have been a second
                waiting = [s for s in waiting if s.is_sure]
            hopes = self._hopes.of(scout.hoped)
            waiting += [
                s for s, v in hopes.items() if v.tries_left and self._is_in_surveyed_part(s)
            ]
            if not waiting:
                return
            string = min(waiting, key=lambda s: self._effort_m(s) + lean * s.centre_m[2])
            visit = (visits | hopes)[string]
            visit.tries_left -= 1
            yield string, visit, string in hopes

    def _effort_m(self, string: String) -> float:
        """Guess the length of the way to a string. One across the line is much farther."""
        line, pilot = self._line, self._pilot
        is_across = line.across_m(string.centre_m) * line.across_m(pilot.position_m) < -line.reach_m
        return pilot.distance_m(string.centre_m) + CROSSING_M * is_across

    def _is_in_surveyed_part(self, string: String) -> bool:
        return self.unknown_side * self._line.across_m(string.centre_m) < 1
