"""Loop closure detection: frames that show a place which the sequence left and came back to.

Distance along the sequence is counted in views, not in frames, so that neither the frame rate nor
a halt changes the answer. A view is a run of frames that show nearly the same picture.
"""

import functools
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from gridpatrol.perception.places.features import Features
from gridpatrol.perception.places.verification import count_inliers, inlier_shifts

SAME_VIEW_SHARE = 0.3  # of the features of a view's first frame, which its other frames keep
MAX_VIEW_SHIFT = 0.15  # of the picture's side, by which those features move
MAX_STILL_SHIFT = 0.02  # a shift that counts however few are kept: a noisy camera at rest
MIN_FEATURE_SIZE = 0.01  # of the picture's side: noise makes only smaller features
RECENT_VIEWS = 8  # the latest views are never loop candidates, at any speed
MIN_VIEWS_AWAY = 6  # between the two ends of a loop, that show the place of neither
LEFT_BEHIND_SHARE = 0.25  # of the last view's similarity above the baseline: below, it moved on
MAX_CANDIDATES = 3
# Unrelated corridors reach about 16 inliers by chance. So a loop needs a confident one at a
# neighbouring view that lands near it.
MIN_INLIERS, CONFIDENT_INLIERS = 14, 24
SUPPORT_VIEWS = 2
SUPPORT_SPREAD = 3


class Match(NamedTuple):
    frame: int
    other: int
    score: float


def _is_same_view(first: Features, frame: Features) -> bool:
    shifts = inlier_shifts(frame, first)
    max_shift = MAX_VIEW_SHIFT if len(shifts) >= SAME_VIEW_SHARE * len(first) else MAX_STILL_SHIFT
    return len(shifts) >= MIN_INLIERS and float(np.median(shifts)) < max_shift


def _view_starts(frames: Sequence[Features]) -> list[int]:
    """Find each view's first frame. A frame that is too dark or blurred starts no view."""
    starts = [0]
    for index, frame in enumerate(frames[1:], 1):
        is_clear = np.sum(frame.sizes_px > MIN_FEATURE_SIZE * frame.side_px) >= MIN_INLIERS
        if is_clear and not _is_same_view(frames[starts[-1]], frame):
            starts.append(index)
    return starts


def _earlier_views(row: np.ndarray, view: int) -> int:
    """Count the views before the current neighbourhood, given a frame's similarity to each."""
    if view <= RECENT_VIEWS:
        return 0
    baseline, recent = np.quantile(row, 0.3), view - RECENT_VIEWS
    apart = row[:recent] < baseline + LEFT_BEHIND_SHARE * (row[recent:view].max() - baseline)
    return int(np.flatnonzero(apart).max(initial=0))


class _Views:
    def __init__(self, frames: Sequence[Features]) -> None:
        self.starts = starts = _view_starts(frames)
        self.spans = list(pairwise([*starts, len(frames)]))
        self.of_frame = np.searchsorted(starts, np.arange(len(frames)), "right") - 1
        self._overlap = functools.cache(
            lambda a, b: count_inliers(frames[starts[a]], frames[starts[b]]) >= MIN_INLIERS
        )

    def candidates(self, frame: int, row: np.ndarray) -> list[int]:
        """The most similar frame in each of the most similar earlier views."""
        best = np.maximum.reduceat(row, self.starts)
        earlier = best[: _earlier_views(row[self.starts], self.of_frame[frame])]
        spans = (self.spans[view] for view in np.argsort(-earlier, kind="stable")[:MAX_CANDIDATES])
        return [a + int(row[a:b].argmax()) for a, b in spans if row[a:b].any()]

    def has_been_away(self, loop: Match) -> bool:
        """Whether enough views between a loop's ends overlap neither; a far landmark is no loop."""
        first, last = self.of_frame[[loop.other, loop.frame]].tolist()
        between = sorted(range(first + 1, last), key=lambda view: abs(2 * view - first - last))
        away = (v for v in between if not (self._overlap(v, first) or self._overlap(last, v)))
        return len(list(islice(away, MIN_VIEWS_AWAY))) == MIN_VIEWS_AWAY

    def temporally_consistent(
        self, loops: Sequence[Match], confident: Sequence[Match]
    ) -> Iterator[Match]:
        """Keep the loops that have a confident one at a neighbouring view, landing near them."""
        ends = self.of_frame[np.array([match[:2] for match in confident], int).reshape(-1, 2)]
        for loop in loops:
            apart, off = np.abs(ends - self.of_frame[[loop.frame, loop.other]]).T
            if np.any((apart > 0) & (apart <= SUPPORT_VIEWS) & (off <= apart + SUPPORT_SPREAD)):
                yield loop


def find_loops(frames: Sequence[Features], similarities: np.ndarray) -> list[Match]:
    """Find at most one loop for each frame: its best verified candidate, scored by similarity."""
    views, loops, confident = _Views(frames), [], []
    for frame, row in enumerate(similarities):
        counts = {
            Match(frame, other, float(row[other])): count_inliers(frames[frame], frames[other])
            for other in views.candidates(frame, row)
        }
        verified = [m for m, n in counts.items() if n >= MIN_INLIERS and views.has_been_away(m)]
        if verified:
            loops.append(best := max(verified, key=lambda match: counts[match] * match.score))
            if counts[best] >= CONFIDENT_INLIERS:
                confident.append(best)
    return list(views.temporally_consistent(loops, confident))
