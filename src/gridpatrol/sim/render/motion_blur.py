"""Motion blur, which every camera has."""

import math

import cv2
import numpy as np

MAX_REACH_PX = 15


def motion_blur(picture: np.ndarray, shift_px: np.ndarray) -> np.ndarray:
    """Smear a picture along the way that it moved during the exposure, if that is over a pixel."""
    if np.abs(shift_px).max() <= 1:
        return picture
    reach = min(math.ceil(np.abs(shift_px).max() / 2), MAX_REACH_PX)
    streak = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    steps = np.linspace(-0.5, 0.5, 4 * reach + 1)[:, None] * shift_px
    columns, rows = (np.clip(steps.round(), -reach, reach).astype(int) + reach).T
    np.add.at(streak, (rows, columns), 1 / len(steps))
    return cv2.filter2D(picture, -1, streak)
