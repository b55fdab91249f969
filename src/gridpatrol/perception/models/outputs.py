"""From a segmenter's output back to a mask of the frame's size."""

import math

import cv2
import numpy as np

from gridpatrol.compute.kernels import kernel
from gridpatrol.perception.models.boxes import decode_boxes
from gridpatrol.perception.models.cards import Card
from gridpatrol.perception.models.inputs import Placement
from gridpatrol.perception.models.tensors import (
    Outputs,
    as_floats,
    mismatch,
    select_output,
    shapes_text,
)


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


def _has_tensor_aspect(shape: tuple[int, ...], at: Placement) -> bool:
    """Whether a plane has the tensor's aspect ratio, and so covers it at some stride."""
    (height, width), (tensor_width, tensor_height) = shape, at.tensor_px
    return abs(width * tensor_height - height * tensor_width) <= tensor_width + tensor_height


def _from_logits(card: Card, outputs: Outputs, at: Placement) -> np.ndarray:
    settings, found = card.settings, select_output(card, outputs)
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
        raise mismatch(card, outputs, wanted)
    first, last = found, found.transpose(2, 0, 1)
    planes, other = (last, first) if layout.endswith("c") else (first, last)
    count = len(settings.classes)
    if not _has_tensor_aspect(planes.shape[1:], at):
        if len(other) in (1, count) and _has_tensor_aspect(other.shape[1:], at):
            raise card.error(
                "output_layout", f"is {layout}, and the model gives {shapes_text(outputs)}."
            )
        raise mismatch(card, outputs, "planes of the input's shape")
    planes = as_floats(card, planes)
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
    found, count = as_floats(card, select_output(card, outputs)), len(card.settings.classes)
    while found.ndim > 2 and 1 in (found.shape[0], found.shape[-1]):
        found = found[0] if len(found) == 1 else found[..., 0]
    if found.ndim != 2 or not _has_tensor_aspect(found.shape, at) or (found % 1).any():
        raise mismatch(card, outputs, "one plane of whole numbers, the class indices")
    if invalid := found[(found < 0) | (found >= count)][:1].tolist():
        raise card.error("classes", f"names {count}, and the model gives the index {invalid[0]:g}.")
    return _to_frame(found.astype(np.uint8), at, cv2.INTER_NEAREST)


def _from_yolo(card: Card, outputs: Outputs, at: Placement) -> np.ndarray:
    by_rank = {found.ndim: found for found in outputs.values()}
    if len(outputs) != 2 or set(by_rank) != {3, 4}:
        raise mismatch(card, outputs, "a table of detections, and their prototype masks")
    prototypes, found = as_floats(card, by_rank[4][0]), decode_boxes(card, outputs, at)
    mask, grid_px = np.zeros(at.frame_px[::-1], np.uint8), prototypes.shape[:0:-1]
    boxes_px = np.ceil(found.boxes_px - 0.5).astype(int)
    for index in reversed(range(len(boxes_px))):
        left, top, right, bottom = boxes_px[index]
        if right > left and bottom > top:  # only the box is scaled up: a photo may be very large
            plane = np.tensordot(found.mask_weights[index], prototypes, 1)
            to_grid = at.to_grid((grid_px[0], grid_px[1]))
            to_grid[:, 2] += to_grid.diagonal() * (left, top)
            inside = _warp(plane, to_grid, (right - left, bottom - top)) > 0
            mask[top:bottom, left:right][inside] = found.labels[index] + 1
    return mask


def decode_mask(card: Card, outputs: Outputs, at: Placement) -> np.ndarray:
    """Decode a segmenter's outputs to a mask of indices into the card's `own_names`."""
    read = {"logits": _from_logits, "labels": _from_labels, "yolo-seg": _from_yolo}
    return read[card.settings.output](card, outputs, at)
