"""Finding the hardest value of a setting at which success is shown to reach a level.

A failing cell shows itself in a few episodes, and a passing one takes dozens. So the search
bisects on short looks, and spends the long test only where it ends. If that test fails, it goes
back to the easier values.

Every look that could pass, at every value, has an equal share of the 2.5% (Bonferroni). So the
chance of passing any value that falls short is at most 2.5%, whichever values the search visits
and however their episodes are correlated. Only the step from the value that passed to the easier
ones assumes that success never rises as the setting gets harder.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from gridpatrol.runs.intervals import TAIL, clopper_pearson
from gridpatrol.runs.looks import looks_between
from gridpatrol.runs.records import EpisodeRecord, ScenarioPlan

Standing = Literal["holds", "open", "out"]  # out: it falls short, or can no longer be shown to hold
Statuses = Sequence[str | None]  # of a cell's episodes in the order of their seeds; None if not run


@dataclass(frozen=True)
class SequentialTest:
    """The test of one value of a sweep."""

    level: float
    looks: list[int]  # the numbers of episodes at which it is judged
    tail: float  # on each side of each look's interval
    max_failures: int  # with more, even the last look cannot pass
    fewest_to_hold: int  # episodes, all of them successes

    @classmethod
    def of(cls, level: float, values: int, episodes: int, least: int = 1) -> "SequentialTest":
        """Place one look where a value can first fail, and one where it can first pass."""
        passing_looks = 1
        while True:
            tail = TAIL / (values * passing_looks)
            to_hold, to_fail = (math.ceil(math.log(tail, rate)) for rate in (level, 1 - level))
            first_pass = min(max(to_hold, least), episodes)
            passing = looks_between(first_pass, episodes)
            early = looks_between(min(max(to_fail, least), first_pass), first_pass)
            looks = sorted({*early, *passing})
            # The second condition keeps each cell's own interval at 95% over all its looks.
            if len(passing) <= passing_looks and len(looks) <= values * passing_looks:
                break
            passing_looks += 1
        lows, _ = clopper_pearson(np.arange(episodes + 1), episodes, tail)
        return cls(level, looks, tail, max(int((lows >= level).sum()) - 1, 0), to_hold)

    def standing(self, statuses: Statuses) -> Standing:
        """Judge a value on the episodes of one look. An error supports nothing."""
        low, high = clopper_pearson(statuses.count("success"), len(statuses), self.tail)
        if "error" in statuses or high < self.level:
            return "out"
        if low >= self.level:
            return "holds"
        # Giving up can never make a claim wrong, so it need not wait for the last failure.
        on_pace = self.max_failures * len(statuses) / self.looks[-1]
        return "out" if statuses.count("failure") > min(on_pace + 1, self.max_failures) else "open"


@dataclass(frozen=True)
class Search:
    """How far a search has come. Its values are numbered from the easiest."""

    planned: list[int]  # episodes at each value, with those that it is waiting for
    edge: int | None  # the hardest value that is shown to hold
    limit: int | None  # the easiest that is out


def search(test: SequentialTest, statuses: Sequence[Statuses]) -> Search:
    """Follow the search through the episodes that exist, until it ends or needs another.

    It tries the easiest value first, so that a sweep declared the wrong way round claims nothing.
    """
    looks, standings = [0] * len(statuses), dict[int, Standing]()
    value, hard = 0, len(statuses)
    while True:
        seen = statuses[value][: test.looks[looks[value]]]
        looks[value] += 1
        if None in seen:
            break
        standings[value] = test.standing(seen)
        if standings[value] == "out":
            hard = value
        if not hard:
            break
        easy = max(tried for tried in standings if tried < hard)
        if hard > easy + 1:
            value = (easy + hard + 1) // 2
        elif standings[easy] == "open" and looks[easy] < len(test.looks):
            value = easy
        else:
            break
    return Search(
        planned=[test.looks[taken - 1] if taken else 0 for taken in looks],
        edge=max((k for k, standing in standings.items() if standing == "holds"), default=None),
        limit=hard if hard < len(statuses) else None,
    )


@dataclass(frozen=True)
class Sweep:
    """The cells of a scenario that differ only in the bisected setting, from the easiest."""

    given: dict[str, Any]  # the other varied settings
    cells: list[int]
    test: SequentialTest

    def search(self, plan: ScenarioPlan, stored: Mapping[str, EpisodeRecord]) -> Search:
        by_cell = (plan.keys_of(cell) for cell in self.cells)
        return search(
            self.test,
            [[stored[k].status if k in stored else None for k in keys] for keys in by_cell],
        )


def sweeps_of(plan: ScenarioPlan) -> Iterator[Sweep]:
    """Yield a sweep for each combination of the other varied settings, if the scenario bisects."""
    if plan.bisect is None:
        return
    key, groups = plan.bisect.setting, defaultdict(list)
    others = [{k: v for k, v in cell.settings.items() if k != key} for cell in plan.cells]
    for index, given in enumerate(others):
        groups[str(given)].append(index)
    test = SequentialTest.of(
        plan.bisect.success_rate,
        len(plan.cells) // len(groups),
        plan.episodes,
        plan.least_episodes or 1,
    )
    for cells in groups.values():
        cells.sort(key=lambda i: plan.cells[i].settings[key], reverse=plan.bisect.harder == "lower")
        yield Sweep(others[cells[0]], cells, test)
