"""Finding the columns of discs that a photograph was taken of."""

import cv2
import numpy as np

from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.inspection.strips import Column, find_columns
from gridpatrol.perception.segmenters import Segmenter

WHOLE_PX, CLOSE_PX = 352, 480  # the longer side that is segmented, at the first look and the second
MIN_LENGTH_SHARE = 0.1  # of the picture's height
MAX_OFFSET_SHARE = 0.22  # of its longer side, from its middle to a column


def _columns_in(
    rgb: np.ndarray, corners_px: np.ndarray, side_px: int, segmenter: Segmenter
) -> list[Column]:
    """Find the columns in a window that are long enough, and near the photograph's middle."""
    (left, top), (right, bottom) = corners_px
    scale = max(max(right - left, bottom - top) / side_px, 1)
    window = rgb[top:bottom, left:right]
    if (whole := int(scale)) > 1:  # averaging whole blocks first is many times as fast
        window = cv2.resize(window, None, fx=1 / whole, fy=1 / whole, interpolation=cv2.INTER_AREA)
    small = cv2.resize(window, None, fx=whole / scale, fy=whole / scale)
    is_disc = segmenter(Frame(small)) == Outdoor.INSULATOR
    found = find_columns(is_disc, scale, MIN_LENGTH_SHARE * len(rgb))
    columns = (column._replace(centre_px=column.centre_px + corners_px[0]) for column in found)
    middle_px = np.array(rgb.shape[1::-1]) / 2
    return [c for c in columns if c.gap_px(middle_px) <= MAX_OFFSET_SHARE * max(rgb.shape)]


def subject_columns(rgb: np.ndarray, segmenter: Segmenter) -> list[Column]:
    """Look at the whole photograph, and then more closely, which parts a twin's columns."""
    size_px = rgb.shape[1::-1]
    if not (rough := _columns_in(rgb, np.array([(0, 0), size_px]), WHOLE_PX, segmenter)):
        return []
    boxes_px = np.array([column.box(0, 1.3 * column.length_px) for column in rough])
    margin_px = 1.5 * max(column.width_px for column in rough) + 0.04 * max(size_px)
    corners_px = boxes_px[:, :2].min(axis=0) - margin_px, boxes_px[:, 2:].max(axis=0) + margin_px
    window = np.clip(corners_px, 0, size_px).astype(int)
    return _columns_in(rgb, window, CLOSE_PX, segmenter) or rough
