"""The primitives of device functions: code that is written once, and runs on a CPU or a GPU.

A device function is plain Python for one pixel. A GPU gives each pixel a thread. A CPU runs
`LANES` neighbouring pixels at once in its vector registers, so there a value may differ by lane.
That asks three things of the code:

- Branch with `if` only on what all lanes share, or on `any_lane`. Choose by lane with `where`.
- Keep floats and integers apart, with `to_int` and `to_float`. Every float is a float32.
- Index by lane only into one-dimensional arrays, and keep the index in bounds in every lane.

The definitions here are those for one lane. `simd` has them for vectors.
"""

import math
from typing import Any

import numpy as np

from gridpatrol.geometry.transforms import Vec

LANES = 1  # each device puts its own number here
ROW_THREADS = 1  # likewise: how many threads share the rows of one triangle


def where(condition: Any, chosen: Any, other: Any) -> Any:
    return chosen if condition else other


def any_lane(condition: Any) -> bool:
    return condition


def lane_bits(condition: Any) -> int:
    """Give an integer with a bit set for each lane in which a condition holds."""
    return int(condition)


def lowest_bit(bits: int) -> int:
    """Give the first lane of some `lane_bits`."""
    return 0


def max_lane(value: int) -> int:
    """Give the greatest of an integer's lanes."""
    return value


def in_lane(value: Any, lane: int) -> Any:
    """Give one lane of a value."""
    return value


def lanes_from(first: int) -> int:
    """Count up from `first`, one in each lane."""
    return first


def to_int(value: Any) -> int:
    """Round toward zero."""
    return int(value)


def to_float(value: Any) -> Any:
    return np.float32(value)


def floor(value: float) -> Any:
    """Round down, to a float."""
    return np.float32(math.floor(value))


def float_bits(value: float) -> Any:
    return np.float32(value).view(np.int32)


def bits_float(bits: int) -> Any:
    return np.int32(bits).view(np.float32)


def load_clamped(row: np.ndarray, index: int) -> Any:
    """Read an element, or past either end of the row, the one at that end."""
    return row[min(max(index, 0), len(row) - 1)]


def load2(row: np.ndarray, first: int, offset: int) -> tuple[Any, Any]:
    """Read neighbours from `first + offset`. All lanes share the offset, so it is free."""
    return row[first + offset], row[first + offset + 1]


def load4(row: np.ndarray, first: int, offset: int) -> tuple[Any, Any, Any, Any]:
    at = first + offset
    return row[at], row[at + 1], row[at + 2], row[at + 3]


def load12(row: np.ndarray, first: int, offset: int) -> tuple[Any, Any, Any]:
    """Read three fours. It is quickest where all lanes read the same."""
    return load4(row, first, offset), load4(row, first, offset + 4), load4(row, first, offset + 8)


def keep_max(row: np.ndarray, index: int, value: Any) -> None:
    """Raise an element to a value. It is atomic on a GPU."""
    row[index] = max(row[index], value)


def add_to(row: np.ndarray, index: int, value: int) -> None:
    """Add to an element. It is atomic on a GPU."""
    row[index] += value


def keep_nearest(row: np.ndarray, index: int, inverse_depth: float, primitive: int) -> None:
    """Put a primitive into a visibility buffer, if it is nearer than the one that is there.

    An element is 64 bits: the inverse depth's above the primitive's id. Positive floats sort as
    their bits do, so the nearest is the greatest. A row of float32 keeps the inverse depth alone.
    """
    if row.itemsize == 4:
        keep_max(row, index, inverse_depth)
    else:
        keep_max(row, index, (np.int64(float_bits(inverse_depth)) << 32) | primitive)


def where3(condition: Any, chosen: Vec, other: Vec) -> Vec:
    return (
        where(condition, chosen[0], other[0]),
        where(condition, chosen[1], other[1]),
        where(condition, chosen[2], other[2]),
    )


def in_lane3(vector: Vec, lane: int) -> Vec:
    return in_lane(vector[0], lane), in_lane(vector[1], lane), in_lane(vector[2], lane)


def vec(array: Any) -> Vec:
    """Take the first three numbers of an array or a tuple, in their own precision."""
    return array[0], array[1], array[2]


def lerp(start: float, end: float, share: float) -> float:
    return start + (end - start) * share


def ceil_to_int(value: float) -> int:
    return to_int(-floor(-value))
