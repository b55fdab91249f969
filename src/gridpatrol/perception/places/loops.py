"""Loops in one sequence: frames that show a place which it has been to before."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gridpatrol.perception.places.features import Features
from gridpatrol.perception.places.verification import agreeing_features

RECENT_FRAMES = 10  # however fast it moves, these are its own surroundings and not a return
LEFT_BEHIND_SHARE = 0.25  # of the last frame's similarity, above the usual: then it has moved on
CANDIDATES = 3
# Unrelated corridors reach about 16 agreeing features by chance. So a loop needs a sure one at a
# neighbouring frame that lands near it.
LEAST_AGREEING, SURE_AGREEING = 14, 24
SUPPORT_FRAMES = 2
SUPPORT_SPREAD = 3


class Match(NamedTuple):
    frame: int
    other: int
    score: float


def _earlier_frames(similarities: np.ndarray, frame: int) -> int:
    """How many frames lie before the stretch that this one still belongs to."""
    row = similarities[frame, :frame]
    if frame <= RECENT_FRAMES:
        return 0
    usual = np.quantile(similarities[frame], 0.3)
    apart = np.flatnonzero(row < usual + LEFT_BEHIND_SHARE * (row[-RECENT_FRAMES:].max() - usual))
    return int(apart[apart < frame - RECENT_FRAMES].max(initial=0))


def candidates(similarities: np.ndarray, frame: int, count: int = CANDIDATES) -> list[int]:
    row = similarities[frame, : _earlier_frames(similarities, frame)]
    return [int(other) for other in np.argsort(-row, kind="stable")[:count] if row[other] > 0]


def _is_supported(loop: Match, sure: Mapping[int, int]) -> bool:
    return any(
        abs(sure[near] - loop.other) <= abs(near - loop.frame) + SUPPORT_SPREAD
        for near in range(loop.frame - SUPPORT_FRAMES, loop.frame + SUPPORT_FRAMES + 1)
        if near in sure and near != loop.frame
    )


def find_loops(frames: Sequence[Features], similarities: np.ndarray) -> list[Match]:
    """At most one for each frame: its best verified candidate, scored by their similarity."""
    loops, sure = [], {}
    for frame, row in enumerate(similarities):
        counts = {
            other: agreeing_features(frames[frame], frames[other])
            for other in candidates(similarities, frame)
        }
        verified = {other: n * row[other] for other, n in counts.items() if n >= LEAST_AGREEING}
        if verified:
            best = max(verified, key=verified.__getitem__)
            loops.append(Match(frame, best, float(row[best])))
            if counts[best] >= SURE_AGREEING:
                sure[frame] = best
    return [loop for loop in loops if _is_supported(loop, sure)]
