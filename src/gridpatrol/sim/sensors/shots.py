"""What a camera's device functions are told about one frame of each view."""

from typing import Any

import numpy as np

from gridpatrol.compute.lanes import ceil_to_int, floor, load_clamped, to_float, to_int

ShotRecord = Any  # one record of `SHOT`
SHOT = np.dtype(
    [
        ("flow", "f4", 2),  # how fast things cross the picture, in pixels a second
        ("exposure_s", "f4"),
        ("gain", "f4"),
        ("surround", "f4"),  # the radiance that dirt and rain scatter into the lens
        ("noise", "f4"),  # the noise's scale; 0 for a perfect sensor
        ("seed", "i4"),
        ("is_frozen", "i4"),
    ]
)
MAX_SMEAR_PX = 30.0


def motion_blurred(plane: np.ndarray, shot: ShotRecord, y: int, x: int) -> float:
    """Average a pixel along the way that the picture moved, if that is over a pixel."""
    across, down = shot["flow"][0] * shot["exposure_s"], shot["flow"][1] * shot["exposure_s"]
    length = max(abs(across), abs(down))
    if length <= 1.0:
        return plane[y][x]
    count, total = 2 * ceil_to_int(min(length, MAX_SMEAR_PX)) + 1, 0.0
    for step in range(count):
        share = ((to_float(step) + 0.5) / to_float(count) - 0.5) * min(MAX_SMEAR_PX / length, 1.0)
        row = min(max(y + to_int(floor(share * down + 0.5)), 0), plane.shape[0] - 1)
        total += load_clamped(plane[row], x + to_int(floor(share * across + 0.5)))
    return total / to_float(count)
