"""The baseline that does nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gridpatrol.interfaces.episode import Observation


class Idle:
    """Holds still until the time is up. The action's size may be a function of the robot."""

    def __init__(self, action_size: int | Callable[[Any], int]) -> None:
        self._action_size = action_size

    def reset(self, briefing: Any, seed: int) -> None:
        self._briefing = briefing

    def act(self, observation: Observation) -> np.ndarray:
        size = self._action_size
        return np.zeros(size(self._briefing.robot) if callable(size) else size, np.float32)
