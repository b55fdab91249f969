"""Whether one run is worse than another. The world is the unit, since cells share worlds.

`losses` has a row for each world and a column for each cell: 1 where only the baseline
succeeded, -1 where only the new run did, and otherwise 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from gridpatrol.runs.intervals import TAIL, Estimate
from gridpatrol.runs.verdicts import Verdict

SIGNIFICANCE = 0.05  # for all the tests together
MAX_HARMLESS_LOSS = 0.05  # of the success rate
MAX_EXACT_WORLDS = 14  # past this, as many swaps are drawn as these worlds have
_BATCH_SIZE = 4096


@dataclass(frozen=True)
class Overall:
    """The regression test of all the cells together."""

    worlds: int
    pairs: int
    lost: int
    gained: int
    p_worse: float  # adjusted for the cells' own tests
    loss: Estimate  # the fall in the success rate

    @property
    def verdict(self) -> Verdict:
        if self.p_worse < SIGNIFICANCE:
            return "fail"
        is_small = self.loss.high is not None and self.loss.high < MAX_HARMLESS_LOSS
        return "undecided" if self.lost > self.gained and not is_small else "pass"


def mcnemar_p(lost: int, gained: int) -> float:
    """McNemar's exact test, one-sided: with no real change, a flip goes either way alike."""
    return float(special.bdtrc(lost - 1, lost + gained, 0.5))


def is_too_small(pairs: int, cells: int) -> bool:
    """Whether a cell could lose every pair and still not be significant among so many."""
    return cells * mcnemar_p(pairs, 0) >= SIGNIFICANCE


def _permutations(worlds: int) -> Iterator[np.ndarray]:
    """Yield batches of swaps: a row for each world, a column for each swap, none first."""
    rng = np.random.default_rng(0)  # so that the same runs always get the same verdict
    count = 2 ** min(worlds, MAX_EXACT_WORLDS)
    for start in range(0, count, _BATCH_SIZE):
        ways = np.arange(start, min(start + _BATCH_SIZE, count))
        if worlds <= MAX_EXACT_WORLDS:
            yield ways >> np.arange(worlds)[:, None] & 1
        else:
            yield rng.integers(2, size=(worlds, len(ways)), dtype=bool) & (ways > 0)


def adjusted_p_values(losses: np.ndarray) -> np.ndarray:
    """Give each cell's p, and last that of their sum, by Westfall and Young's max-T test.

    With no real change, the two runs of a world could be swapped, in all its cells at once.
    A test's p is the share of such swaps in which any of the tests looks as bad as it does.
    That holds the chance of any false alarm to the level, however alike the cells are.
    """
    if losses.shape[1] == 1:  # the same test, in closed form
        return np.full(2, mcnemar_p(int(np.sum(losses > 0)), int(np.sum(losses < 0))))
    flipped = losses[losses.any(axis=1)].astype(float)
    tests = np.vstack([flipped.T, flipped.sum(axis=1)])
    tests /= np.maximum(np.linalg.norm(tests, axis=1, keepdims=True), 1)
    scores = tests.sum(axis=1, keepdims=True)
    worst = np.hstack(
        [np.max(scores - 2 * tests @ swaps, axis=0) for swaps in _permutations(len(flipped))]
    )
    return np.mean(worst >= scores - 1e-9, axis=1)


def estimate_loss(net_losses: np.ndarray, pairs: np.ndarray) -> Estimate:
    """Estimate the fall in the success rate, from each world's net loss and number of pairs.

    One world that is wholly lost and one wholly gained are added, so that a few worlds which
    happen to agree give no narrow interval. For one cell, that is Bonett and Price's interval.
    """
    if not pairs.any():
        return Estimate()
    size = pairs.mean()
    net, sizes = np.append(net_losses, [size, -size]), np.append(pairs, [size, size])
    centre = net.sum() / sizes.sum()
    half_width = special.ndtri(1 - TAIL) * np.linalg.norm(net - centre * sizes) / sizes.sum()
    value = net_losses.sum() / pairs.sum()
    return Estimate(*np.clip([value, centre - half_width, centre + half_width], -1, 1).tolist())


def regression_tests(losses: np.ndarray, pairs: np.ndarray) -> tuple[list[float], Overall]:
    """Test each cell and the whole run. `pairs` is the number of pairs in each world."""
    *p_values, p_overall = adjusted_p_values(losses).tolist()
    return p_values, Overall(
        worlds=len(pairs),
        pairs=int(pairs.sum()),
        lost=int(np.sum(losses > 0)),
        gained=int(np.sum(losses < 0)),
        p_worse=p_overall,
        loss=estimate_loss(losses.sum(axis=1), pairs),
    )
