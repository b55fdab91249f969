"""Offsets to the logits that undo training's taste for rare classes.

Crops are centred on rare classes, and the loss favours them, so on whole frames a network marks
too much as damper or knob. One offset for each class, fitted on training worlds, corrects that.
"""

from collections.abc import Iterator

import numpy as np

from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.perception.metrics import confusion, scores

SURE_MARGIN = 4.0  # no offset is large enough to change a pixel won by this much
MAX_OFFSET = SURE_MARGIN / 2
STEPS = (0.8, 0.4, 0.2)


def fit_offsets(frames: Iterator[tuple[np.ndarray, np.ndarray]], classes: ClassSet) -> np.ndarray:
    """Those that maximise MIoU, by coordinate ascent. Each frame is its logits and its labels."""
    count, doubts, truths = len(classes.names), [], []
    settled = np.zeros((count, count), np.int64)
    for logits, labels in frames:
        best = logits.max(axis=0)
        is_sure = (logits > best - SURE_MARGIN).sum(axis=0) == 1
        settled += confusion(labels[is_sure], logits.argmax(axis=0)[is_sure], count)
        doubts.append(logits[:, ~is_sure].T.astype(np.float16))
        truths.append(labels[~is_sure])
    doubt, truth = np.concatenate(doubts), np.concatenate(truths)

    def miou(offsets: np.ndarray) -> float:
        return float(
            scores(settled + confusion(truth, (doubt + offsets).argmax(axis=1), count), classes)[
                "miou"
            ]
        )

    offsets = np.zeros(count, np.float32)
    reached = miou(offsets)
    for step in STEPS:
        for change in np.vstack([-np.eye(count)[1:], np.eye(count)[1:]]).astype(np.float32) * step:
            while (
                np.abs(offsets + change).max() <= MAX_OFFSET
                and (found := miou(offsets + change)) > reached
            ):
                offsets, reached = offsets + change, found
    return offsets
