"""When a cell that may stop early is judged. Its looks are fixed before it runs."""

import math

LOOK_GROWTH = 2.0  # at most, from one look at a cell to the next


def looks_between(first: int, last: int) -> list[int]:
    """Space numbers of episodes from the first to the last, each by the same factor."""
    steps = math.ceil(math.log(last / first, LOOK_GROWTH) - 1e-9)
    return sorted({last, *(round(first * (last / first) ** (i / steps)) for i in range(steps))})
