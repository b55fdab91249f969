"""The wrapper that gives a task its compact observation and action, for training a policy."""

from typing import Any

import gymnasium
import numpy as np

from gridpatrol.agents.compact import LIMIT, Compact
from gridpatrol.envs.base import Info, bounded
from gridpatrol.interfaces.episode import Observation


class FeatureWrapper(gymnasium.Wrapper):
    """A trained policy's controller uses the same `Compact`, so it meets nothing new in a run."""

    def __init__(self, env: gymnasium.Env, kind: type[Compact]) -> None:
        super().__init__(env)
        self._kind = kind
        self.observation_space = bounded(LIMIT, len(kind.OBSERVATION))
        self.action_space = bounded(1, len(kind.ACTION))

    def _observe(self, observation: Observation) -> np.ndarray:
        self.whole_observation = observation
        return self.compact.observe(observation)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.compact = self._kind(info["briefing"])
        return self._observe(observation), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        if not hasattr(self, "compact"):
            raise gymnasium.error.ResetNeeded("No episode is running: call reset() first.")
        observation, reward, terminated, truncated, info = self.env.step(
            self.compact.expand(action)
        )
        return self._observe(observation), float(reward), terminated, truncated, info
