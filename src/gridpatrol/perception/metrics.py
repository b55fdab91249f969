"""Segmentation scores, from confusion matrices that are pooled before any ratio is taken.

Rows are true classes and columns predicted ones. Leading axes are kept, for resampling.
"""

import numpy as np

from gridpatrol.interfaces.classes import ClassSet

PER_CLASS_SCORES = (
    "iou",
    "acc",
    "precision",
    "recall",
    "f1",
)  # one paper's Acc is the other's recall


def confusion_matrix(labels: np.ndarray, mask: np.ndarray, classes: int) -> np.ndarray:
    """Count pixels by true and predicted class. A label such as 255 is left out."""
    # Most pixels are background in both, and counting a long run of one value is slow.
    others = np.flatnonzero((labels | mask) != 0)
    pairs = labels.take(others).astype(np.intp) * classes + mask.take(others)
    counts = np.bincount(pairs, minlength=classes**2)[: classes**2]
    counts[0] = labels.size - len(others)
    return counts.reshape(classes, classes)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.where(whole > 0, part / np.maximum(whole, 1), np.nan)


def _nanmean(values: np.ndarray) -> np.ndarray:
    return _ratio(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1))


def scores(matrix: np.ndarray, classes: ClassSet) -> dict[str, np.ndarray]:
    """`miou`, `macc`, and `KIND.NAME` for each of `PER_CLASS_SCORES` and each class.

    A class that was neither there nor predicted has NaN, and is left out of both means. One
    that was predicted but not there counts as 0 in both, as in scikit-learn's macro averages.
    """
    hits = np.diagonal(matrix, axis1=-2, axis2=-1)
    true, predicted = matrix.sum(axis=-1), matrix.sum(axis=-2)
    recall = np.where(true + predicted > 0, hits / np.maximum(true, 1), np.nan)
    per_class = {
        "iou": _ratio(hits, true + predicted - hits),
        "acc": recall,
        "precision": _ratio(hits, predicted),
        "recall": recall,
        "f1": _ratio(2 * hits, true + predicted),
    }
    scored = [classes.names.index(name) for name in classes.scored]
    means = {f"m{kind}": _nanmean(per_class[kind][..., scored]) for kind in ("iou", "acc")}
    return means | {
        f"{kind}.{name}": values[..., index]
        for kind, values in per_class.items()
        for index, name in enumerate(classes.names)
    }


def scores_or_none(matrix: np.ndarray, classes: ClassSet) -> dict[str, float | None]:
    """Give one matrix's scores as floats, with None for NaN."""
    values = scores(matrix, classes)
    return {name: None if np.isnan(value) else float(value) for name, value in values.items()}
