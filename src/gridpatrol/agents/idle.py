"""The baseline that does nothing."""

from dataclasses import dataclass

import numpy as np

from gridpatrol.interfaces.episode import Observation


@dataclass(frozen=True)
class Idle:
    """Holds still until the time is up."""

    action_size: int

    def reset(self, briefing: object, seed: int) -> None:
        """Do nothing, since there is no state."""

    def act(self, observation: Observation) -> np.ndarray:
        return np.zeros(self.action_size, np.float32)
