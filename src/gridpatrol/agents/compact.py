"""A task as a small policy meets it: a few numbers in, and a few out."""

from typing import Any, ClassVar, Protocol

import numpy as np

from gridpatrol.interfaces.episode import Observation

LIMIT = 5.0  # of each number in a compact observation


class Compact(Protocol):
    """Made anew for each episode. It reads only what a controller may."""

    NAME: ClassVar[str]  # with a version, raised whenever a trained policy would misread it
    GOAL: ClassVar[str | None]  # the one that it is for, if the task has several
    OBSERVATION: ClassVar[tuple[str, ...]]
    ACTION: ClassVar[tuple[str, ...]]
    SWITCHES: ClassVar[int]  # the last so many of the action are on above 0, and else off

    def __init__(self, briefing: Any) -> None: ...

    def observe(self, observation: Observation) -> np.ndarray:
        """Once on every tick."""

    def expand(self, action: np.ndarray) -> np.ndarray:
        """The env's own action."""

    def compress(self, action: np.ndarray) -> np.ndarray:
        """The nearest to one of the env's own actions, for imitating it."""

    def gives_up(self, action: np.ndarray) -> bool:
        """Whether one of the env's own actions does, which no compact one can."""


def packed(*values: Any) -> np.ndarray:
    return np.hstack(values).clip(-LIMIT, LIMIT).astype(np.float32)
