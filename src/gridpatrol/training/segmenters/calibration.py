"""Logit offsets that undo training's bias towards rare classes.

Crops are centred on rare classes, and the loss favours them, so on whole frames a network marks
too much as damper or knob. One offset for each class, fitted on training worlds, corrects that.
"""

from collections.abc import Iterator

import numpy as np

from gridpatrol.interfaces.classes import ClassSet, Outdoor
from gridpatrol.perception.metrics import confusion_matrix, scores

CONFIDENT_MARGIN = 4.0  # no offset is large enough to change a pixel won by this much
MAX_OFFSET = CONFIDENT_MARGIN / 2
STEP_SIZES = (0.8, 0.4, 0.2)


def fit_offsets(frames: Iterator[tuple[np.ndarray, np.ndarray]], classes: ClassSet) -> np.ndarray:
    """Find the offsets that maximise MIoU, by coordinate ascent. A frame is (logits, labels).

    Wires count here, though MIoU leaves them out: a drone must see them.
    """
    wires = {Outdoor.CONDUCTOR.name.lower()} & {*classes.names} - {*classes.scored}
    classes = ClassSet(classes.names, (*classes.scored, *wires))
    count, close_logits, close_labels = len(classes.names), [], []
    fixed_matrix = np.zeros((count, count), np.int64)
    for logits, labels in frames:
        best = logits.max(axis=0)
        is_confident = (logits > best - CONFIDENT_MARGIN).sum(axis=0) == 1
        fixed_matrix += confusion_matrix(
            labels[is_confident], logits.argmax(axis=0)[is_confident], count
        )
        close_logits.append(logits[:, ~is_confident].T.astype(np.float16))
        close_labels.append(labels[~is_confident])
    all_logits, all_labels = np.concatenate(close_logits), np.concatenate(close_labels)

    def miou(offsets: np.ndarray) -> float:
        matrix = confusion_matrix(all_labels, (all_logits + offsets).argmax(axis=1), count)
        return float(scores(fixed_matrix + matrix, classes)["miou"])

    offsets = np.zeros(count, np.float32)
    best_miou = miou(offsets)
    for step in STEP_SIZES:
        for change in np.vstack([-np.eye(count)[1:], np.eye(count)[1:]]).astype(np.float32) * step:
            while np.abs(offsets + change).max() <= MAX_OFFSET:
                if not (trial_miou := miou(offsets + change)) > best_miou:
                    break
                offsets, best_miou = offsets + change, trial_miou
    return offsets
