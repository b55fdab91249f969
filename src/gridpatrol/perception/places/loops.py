"""Loops in one sequence: frames that show a place which it has left and come back to.

Distance along the sequence is counted in views, not in frames, so that neither the frame rate nor
a halt changes the answer. A view is a run of frames that show nearly the same picture.
"""

import functools
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from gridpatrol.perception.places.features import Features
from gridpatrol.perception.places.verification import agreeing_features, agreeing_shifts

SAME_VIEW_SHARE = 0.3  # of the features of a view's first frame, which its other frames keep
MAX_VIEW_SHIFT = 0.15  # of the picture's side, by which those features move
MAX_STILL_SHIFT = 0.02  # the same, however few are kept: a noisy camera that stands still
MIN_FEATURE_SIZE = 0.01  # of the picture's side: noise makes only smaller features
RECENT_VIEWS = 8  # however fast it moves, these are its own surroundings and not a return
MIN_VIEWS_AWAY = 6  # between the two ends of a loop, that show the place of neither
LEFT_BEHIND_SHARE = 0.25  # of the last view's similarity, above the usual: then it has moved on
CANDIDATES = 3
# Unrelated corridors reach about 16 agreeing features by chance. So a loop needs a sure one at a
# neighbouring view that lands near it.
MIN_AGREEING, SURE_AGREEING = 14, 24
SUPPORT_VIEWS = 2
SUPPORT_SPREAD = 3


class Match(NamedTuple):
    frame: int
    other: int
    score: float


def _is_same_view(first: Features, frame: Features) -> bool:
    shifts = agreeing_shifts(frame, first)
    max_shift = MAX_VIEW_SHIFT if len(shifts) >= SAME_VIEW_SHARE * len(first) else MAX_STILL_SHIFT
    return len(shifts) >= MIN_AGREEING and float(np.median(shifts)) < max_shift


def _view_starts(frames: Sequence[Features]) -> list[int]:
    """Each view's first frame. A frame that is dark or blurred past knowing starts none."""
    starts = [0]
    for index, frame in enumerate(frames[1:], 1):
        is_clear = np.sum(frame.sizes_px > MIN_FEATURE_SIZE * frame.side_px) >= MIN_AGREEING
        if is_clear and not _is_same_view(frames[starts[-1]], frame):
            starts.append(index)
    return starts


def _earlier_views(row: np.ndarray, view: int) -> int:
    """How many views lie before this one's own stretch, given a frame's similarity to each."""
    if view <= RECENT_VIEWS:
        return 0
    usual, recent = np.quantile(row, 0.3), view - RECENT_VIEWS
    apart = row[:recent] < usual + LEFT_BEHIND_SHARE * (row[recent:view].max() - usual)
    return int(np.flatnonzero(apart).max(initial=0))


class _Views:
    def __init__(self, frames: Sequence[Features]) -> None:
        self.starts = starts = _view_starts(frames)
        self.spans = list(pairwise([*starts, len(frames)]))
        self.of_frame = np.searchsorted(starts, np.arange(len(frames)), "right") - 1
        self._overlap = functools.cache(
            lambda a, b: agreeing_features(frames[starts[a]], frames[starts[b]]) >= MIN_AGREEING
        )

    def candidates(self, frame: int, row: np.ndarray) -> list[int]:
        """The most similar frame in each of the most similar earlier views."""
        best = np.maximum.reduceat(row, self.starts)
        earlier = best[: _earlier_views(row[self.starts], self.of_frame[frame])]
        spans = (self.spans[view] for view in np.argsort(-earlier, kind="stable")[:CANDIDATES])
        return [
            first + int(row[first:end].argmax()) for first, end in spans if row[first:end].any()
        ]

    def has_been_away(self, loop: Match) -> bool:
        """Something far off can stay in sight all the way, and seeing it again is no return."""
        first, last = self.of_frame[[loop.other, loop.frame]].tolist()
        between = sorted(range(first + 1, last), key=lambda view: abs(2 * view - first - last))
        away = (v for v in between if not (self._overlap(v, first) or self._overlap(last, v)))
        return len(list(islice(away, MIN_VIEWS_AWAY))) == MIN_VIEWS_AWAY

    def supported(self, loops: Sequence[Match], sure: Sequence[Match]) -> Iterator[Match]:
        """The loops that have a sure one at a neighbouring view, which lands near them."""
        ends = self.of_frame[np.array([match[:2] for match in sure], int).reshape(-1, 2)]
        for loop in loops:
            apart, off = np.abs(ends - self.of_frame[[loop.frame, loop.other]]).T
            if np.any((apart > 0) & (apart <= SUPPORT_VIEWS) & (off <= apart + SUPPORT_SPREAD)):
                yield loop


def find_loops(frames: Sequence[Features], similarities: np.ndarray) -> list[Match]:
    """At most one for each frame: its best verified candidate, scored by their similarity."""
    views, loops, sure = _Views(frames), [], []
    for frame, row in enumerate(similarities):
        counts = {
            Match(frame, other, float(row[other])): agreeing_features(frames[frame], frames[other])
            for other in views.candidates(frame, row)
        }
        verified = [m for m, n in counts.items() if n >= MIN_AGREEING and views.has_been_away(m)]
        if verified:
            loops.append(best := max(verified, key=lambda match: counts[match] * match.score))
            if counts[best] >= SURE_AGREEING:
                sure.append(best)
    return list(views.supported(loops, sure))
