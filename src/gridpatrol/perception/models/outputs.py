"""From a model's output back to a mask of the frame's size."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from gridpatrol.compute.kernels import kernel
from gridpatrol.errors import InputError, suggestion
from gridpatrol.perception.models.cards import Card
from gridpatrol.perception.models.inputs import Placement

MAX_DETECTIONS = 300
Outputs = dict[str, np.ndarray]


class NotANumberError(InputError):
    """The model gave NaN: its own fault, and no disagreement with its card."""


@kernel
def _update_argmax(plane: np.ndarray, index: int, best: np.ndarray, out: np.ndarray) -> None:
    """Add a plane to a running argmax. numpy's, over axis 0, costs a third of the network."""
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):  # indices only rise, so a maximum needs no branch
            out[y, x] = max(out[y, x], np.uint8(index * (plane[y, x] > best[y, x])))
            best[y, x] = max(plane[y, x], best[y, x])


def _to_frame(plane: np.ndarray, at: Placement, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    grid_px, (width, height) = (plane.shape[1], plane.shape[0]), at.frame_px
    if grid_px == at.tensor_px and at.scaled_px == at.frame_px:
        return np.ascontiguousarray(plane[at.corner_px[1] :, at.corner_px[0] :][:height, :width])
    return _warp(plane, at.to_grid(grid_px), at.frame_px, method)


def _warp(
    plane: np.ndarray,
    to_plane: np.ndarray,
    size_px: tuple[int, int],
    method: int = cv2.INTER_LINEAR,
) -> np.ndarray:
    flags = method | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, to_plane, size_px, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _shapes(outputs: Outputs) -> str:
    return ", ".join(f"{name} {list(found.shape)}" for name, found in outputs.items()) or "no array"


def _mismatch(card: Card, outputs: Outputs, wanted: str) -> InputError:
    return card.error(
        "output", f"is {card.settings.output}: {wanted}. The model gives {_shapes(outputs)}."
    )


def _select_output(card: Card, outputs: Outputs) -> np.ndarray:
    name = card.settings.output_name
    if name is not None and name not in outputs:
        raise card.error("output_name", f'cannot be "{name}". {suggestion(name, outputs)}')
    return outputs[name] if name is not None else next(iter(outputs.values()), np.zeros(()))


def _as_floats(card: Card, values: np.ndarray) -> np.ndarray:
    if np.isnan(values.max(initial=0)):
        raise NotANumberError(f"{card.path}: the model's output holds NaN.")
    return values.astype(np.float32, copy=False)


def _has_tensor_aspect(shape: tuple[int, ...], at: Placement) -> bool:
    """Whether a plane has the tensor's aspect ratio, and so covers it at some stride."""
    (height, width), (tensor_width, tensor_height) = shape, at.tensor_px
    return abs(width * tensor_height - height * tensor_width) <= tensor_width + tensor_height


def _from_logits(card: Card, outputs: Outputs, at: Placement) -> np.ndarray:
    settings, found = card.settings, _select_output(card, outputs)
    layout = settings.output_layout or next(iter(settings.inputs.values())).layout
    if found.ndim == 4 and len(found) == 1:
        found = found[0]
    may_be_indices = found.dtype.kind != "f" and found.size == math.prod(at.tensor_px)
    if (
        found.ndim != 3
        or found.dtype.kind not in "fiub"
        or (may_be_indices and settings.threshold is None)
    ):
        wanted = 'a plane of scores for each class (for class indices, write "output: labels")'
        raise _mismatch(card, outputs, wanted)
    first, last = found, found.transpose(2, 0, 1)
    planes, other = (last, first) if layout.endswith("c") else (first, last)
    count = len(settings.classes)
    if not _has_tensor_aspect(planes.shape[1:], at):
        if len(other) in (1, count) and _has_tensor_aspect(other.shape[1:], at):
            raise card.error(
                "output_layout", f"is {layout}, and the model gives {_shapes(outputs)}."
            )
        raise _mismatch(card, outputs, "planes of the input's shape")
    planes = _as_floats(card, planes)
    if len(planes) == 1 and count == 2:
        if settings.threshold is None:
            raise card.error(
                "threshold", "is needed for one plane: 0 for logits, or 0.5 for probabilities."
            )
        return (_to_frame(planes[0], at) > settings.threshold).view(np.uint8)
    if len(planes) != count:
        raise card.error("classes", f"names {count}, and the model gives {len(planes)} planes.")
    best, mask = _to_frame(planes[0], at).copy(), np.zeros(at.frame_px[::-1], np.uint8)
    for index in range(1, count):
        _update_argmax(_to_frame(planes[index], at), index, best, mask)
    return mask


def _from_labels(card: Card, outputs: Outputs, at: Placement) -> np.ndarray:
    found, count = _as_floats(card, _select_output(card, outputs)), len(card.settings.classes)
    while found.ndim > 2 and 1 in (found.shape[0], found.shape[-1]):
        found = found[0] if len(found) == 1 else found[..., 0]
    if found.ndim != 2 or not _has_tensor_aspect(found.shape, at) or (found % 1).any():
        raise _mismatch(card, outputs, "one plane of whole numbers, the class indices")
    if invalid := found[(found < 0) | (found >= count)][:1].tolist():
        raise card.error("classes", f"names {count}, and the model gives the index {invalid[0]:g}.")
    return _to_frame(found.astype(np.uint8), at, cv2.INTER_NEAREST)


def _detections(
    card: Card, table: np.ndarray, prototypes: int
) -> Iterator[tuple[np.ndarray, int, np.ndarray]]:
    """Yield each detection's corners, class and mask weights, the least confident first."""
    settings, count = card.settings, len(card.settings.classes)
    if len(table) == 4 + count + prototypes:
        rows, weights = table.T, table.T[:, 4 + count :]
        scores, labels = rows[:, 4 : 4 + count].max(axis=1), rows[:, 4 : 4 + count].argmax(axis=1)
        corners = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])
        likely = np.flatnonzero(scores > settings.confidence)
        boxes = np.hstack([corners[likely, :2], rows[likely, 2:4]]).tolist()
        survivors = cv2.dnn.NMSBoxesBatched(
            boxes, scores[likely].tolist(), labels[likely].tolist(), 0.0, settings.nms_iou
        )
        kept = likely[np.array(survivors, int)]
    elif table.shape[1] == 6 + prototypes and not (table[:, 5] % 1).any():  # already suppressed
        corners, scores, weights = table[:, :4], table[:, 4], table[:, 6:]
        labels, kept = table[:, 5].astype(int), np.flatnonzero(scores > settings.confidence)
        if (labels[kept] >= count).any():
            raise card.error("classes", f"names {count}, and the model gives class {labels.max()}.")
    else:
        raise card.error(
            "classes",
            f"names {count}, so detections should have 4 + {count} + {prototypes} rows, and "
            f"the model gives {len(table)}. YOLO has no class for the background.",
        )
    for index in kept[np.argsort(scores[kept], kind="stable")][-MAX_DETECTIONS:]:
        yield corners[index], labels[index], weights[index]


def _from_yolo(card: Card, outputs: Outputs, at: Placement) -> np.ndarray:
    by_rank = {found.ndim: found for found in outputs.values()}
    if len(outputs) != 2 or set(by_rank) != {3, 4}:
        raise _mismatch(card, outputs, "a table of detections, and their prototype masks")
    table, prototypes = _as_floats(card, by_rank[3][0]), _as_floats(card, by_rank[4][0])
    mask, to_tensor = np.zeros(at.frame_px[::-1], np.uint8), at.to_grid(at.tensor_px)
    grid_px = prototypes.shape[2], prototypes.shape[1]
    for corners, label, weights in _detections(card, table, len(prototypes)):
        if corners.max() < 1.5:  # some exporters give shares of the tensor, and not its pixels
            corners = corners * np.tile(at.tensor_px, 2)
        box_px = (corners.reshape(2, 2) - 0.5 - to_tensor[:, 2]) / to_tensor.diagonal()
        (left, top), (right, bottom) = np.ceil(box_px.clip(0, at.frame_px)).astype(int)
        if right > left and bottom > top:  # only the box is scaled up: a photo may be very large
            plane, to_grid = np.tensordot(weights, prototypes, 1), at.to_grid(grid_px)
            to_grid[:, 2] += to_grid.diagonal() * (left, top)
            inside = _warp(plane, to_grid, (right - left, bottom - top)) > 0
            mask[top:bottom, left:right][inside] = label + 1
    return mask


def decode_mask(card: Card, outputs: Outputs, at: Placement) -> np.ndarray:
    """Decode a model's outputs to a mask of indices into the card's `own_names`."""
    read = {"logits": _from_logits, "labels": _from_labels, "yolo-seg": _from_yolo}
    return read[card.settings.output](card, outputs, at)
