"""A detector's scores, as COCO defines them."""

import io
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from gridpatrol.perception.labels.labels import FoundBox, TrueBox, class_key

MIN_SCORE = 0.001  # the usual floor for average precision, which needs the unsure boxes too
_THRESHOLDS = {"ap": slice(None), "ap50": slice(0, 1), "ap75": slice(5, 6)}  # of COCO's ten IoUs


def coco_box(box_px: Sequence[float]) -> list[float]:
    left, top, right, bottom = map(float, box_px)
    return [left, top, right - left, bottom - top]


def _as_coco(frames: Sequence[Sequence[TrueBox | FoundBox]], keys: Sequence[str]) -> COCO:
    listed: list[dict[str, Any]] = []
    for image_id, boxes in enumerate(frames):
        for box in (box for box in boxes if class_key(box.name) in keys):
            entry = {"id": len(listed) + 1, "image_id": image_id, "bbox": coco_box(box.box_px)}
            entry |= {"category_id": keys.index(class_key(box.name)), "area": 1}
            if isinstance(box, FoundBox):
                listed.append(entry | {"score": box.score})
            else:  # an object outside every range of area is ignored
                listed.append(entry | {"iscrowd": box.is_crowd, "area": -int(box.is_difficult)})
    coco = COCO()
    coco.dataset = {
        "images": [{"id": index} for index in range(len(frames))],
        "categories": [{"id": index} for index in range(len(keys))],
        "annotations": listed,
    }
    coco.createIndex()
    return coco


def _mean(values: np.ndarray) -> float | None:
    """Average what COCO gives, where -1 stands for a class that has no true box."""
    return float(values[values >= 0].mean()) if (values >= 0).any() else None


def detection_scores(
    truth: Mapping[str, Sequence[TrueBox]],
    found: Mapping[str, Sequence[FoundBox]],
    names: Sequence[str],
) -> dict[str, float | None]:
    """Give `ap`, `ap50`, `ap75` and `ar` over the frames of `truth`, and each as `KIND.NAME`.

    `ap` and `ar` average over IoUs of 0.5 to 0.95, and take 100 boxes of a class in a picture.
    """
    keys = list(map(class_key, names))
    with redirect_stdout(io.StringIO()):
        detected = _as_coco([found[frame] for frame in truth], keys)
        evaluation = COCOeval(_as_coco(list(truth.values()), keys), detected, "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = [[0, 1]], [100]
        evaluation.evaluate()
        evaluation.accumulate()
    precision, recall = (evaluation.eval[key][..., 0, 0] for key in ("precision", "recall"))
    by_kind = {kind: precision[ious] for kind, ious in _THRESHOLDS.items()} | {"ar": recall}
    return {kind: _mean(values) for kind, values in by_kind.items()} | {
        f"{kind}.{name}": _mean(values[..., index])
        for kind, values in by_kind.items()
        for index, name in enumerate(names)
    }
