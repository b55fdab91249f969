"""The wrapper that gives `info` the same keys from the reset on."""

from typing import Any

import gymnasium
import numpy as np

from gridpatrol.envs.base import Info, Step
from gridpatrol.interfaces.episode import Observation


class InfoKeysWrapper(gymnasium.Wrapper):
    """Fills in the keys that an env gives only at times: with None, False or zeros.

    It leaves out `outcome`, because programs find an episode's end by `"outcome" in info`.
    """

    def __init__(self, env: gymnasium.Env, classes: int) -> None:
        super().__init__(env)
        self._classes = classes

    def _complete(self, info: Info) -> Info:
        unscored = np.zeros((self._classes,) * 2, np.int64)
        absent = {"briefing": None, "confusion": unscored, "violation": False, "is_success": False}
        return absent | info

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, self._complete(info)

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, float(reward), terminated, truncated, self._complete(info)
