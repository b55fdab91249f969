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
_BATCH = 4096


@dataclass(frozen=True)
class Overall:
    """All the cells together."""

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


def p_worse(lost: int, gained: int) -> float:
    """McNemar's exact test, one-sided: with no real change, a flip goes either way alike."""
    return float(special.bdtrc(lost - 1, lost + gained, 0.5))


def is_too_small(pairs: int, cells: int) -> bool:
    """Whether a cell could lose every pair and still not be significant among so many."""
    return cells * p_worse(pairs, 0) >= SIGNIFICANCE


def _swaps(worlds: int) -> Iterator[np.ndarray]:
    """Batches with a row for each world and a column for each way to swap. The first swaps none."""
    rng = np.random.default_rng(0)  # so that the same runs always get the same verdict
    count = 2 ** min(worlds, MAX_EXACT_WORLDS)
    for start in range(0, count, _BATCH):
        ways = np.arange(start, min(start + _BATCH, count))
        if worlds <= MAX_EXACT_WORLDS:
            yield ways >> np.arange(worlds)[:, None] & 1
        else:
            yield rng.integers(2, size=(worlds, len(ways)), dtype=bool) & (ways > 0)


def adjusted_p_values(losses: np.ndarray) -> np.ndarray:
    """One for each cell, and last, one for their sum: Westfall and Young's max-T test.

    With no real change, the two runs of a world could be swapped, in all its cells at once.
    A test's p is the share of such swaps in which any of the tests looks as bad as it does.
    That holds the chance of any false alarm to the level, however alike the cells are.
    """
    if losses.shape[1] == 1:  # the same test, in closed form
        return np.full(2, p_worse(int(np.sum(losses > 0)), int(np.sum(losses < 0))))
    flipped = losses[losses.any(axis=1)].astype(float)
    tests = np.vstack([flipped.T, flipped.sum(axis=1)])
    tests /= np.maximum(np.linalg.norm(tests, axis=1, keepdims=True), 1)
    scores = tests.sum(axis=1, keepdims=True)
    worst = np.hstack(
        [np.max(scores - 2 * tests @ swaps, axis=0) for swaps in _swaps(len(flipped))]
    )
    return np.mean(worst >= scores - 1e-9, axis=1)


def loss_of(net_losses: np.ndarray, pairs: np.ndarray) -> Estimate:
    """The fall in the success rate, from each world's net loss and its number of pairs.

    One world that is wholly lost and one wholly gained are added, so that a few worlds which
    happen to agree give no narrow interval. For one cell, that is Bonett and Price's interval.
    """
    if not pairs.any():
        return Estimate()
    size = pairs.mean()
    net, sizes = np.append(net_losses, [size, -size]), np.append(pairs, [size, size])
    centre = net.sum() / sizes.sum()
    reach = special.ndtri(1 - TAIL) * np.linalg.norm(net - centre * sizes) / sizes.sum()
    value = net_losses.sum() / pairs.sum()
    return Estimate(*np.clip([value, centre - reach, centre + reach], -1, 1).tolist())


def regression_tests(losses: np.ndarray, pairs: np.ndarray) -> tuple[list[float], Overall]:
    """Each cell's adjusted p, and the overall result. `pairs` counts each world's."""
    *p_values, p_overall = adjusted_p_values(losses).tolist()
    return p_values, Overall(
        worlds=len(pairs),
        pairs=int(pairs.sum()),
        lost=int(np.sum(losses > 0)),
        gained=int(np.sum(losses < 0)),
        p_worse=p_overall,
        loss=loss_of(losses.sum(axis=1), pairs),
    )
