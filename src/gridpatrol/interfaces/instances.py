"""Instance ids: the low bits tell physical parts apart, and the high bits mark a defect."""

import numpy as np

from gridpatrol.interfaces.inspection import DEFECT_KINDS

MAX_PARTS = 2**18  # with its mark, an id is still exact in the renderer's float32


def defect_mark(kind: str, number: int = 0) -> int:
    """Give what is added to a part's id where it has a defect. `number` parts two of a kind."""
    return (1 + DEFECT_KINDS.index(kind) + number * len(DEFECT_KINDS)) * MAX_PARTS


def part_of(instances: np.ndarray) -> np.ndarray:
    """Give the id of the whole part, such as the string that a broken disc is in."""
    return instances % MAX_PARTS


def defect_of(instances: np.ndarray) -> np.ndarray:
    """Give each id's index in `DEFECT_KINDS`, or -1 for a sound part."""
    return np.where(instances < MAX_PARTS, -1, (instances // MAX_PARTS - 1) % len(DEFECT_KINDS))
