"""The wrapper that scores a controller's own masks in place of perception's."""

from typing import Any

import gymnasium
import numpy as np

from gridpatrol.envs.base import Info, Step
from gridpatrol.interfaces.episode import Observation
from gridpatrol.perception.metrics import confusion_matrix


class OwnMaskWrapper(gymnasium.Wrapper):
    """A controller gives its `own_mask` with its action, so each frame is scored a step later.

    While that is None, perception's mask is scored. `info["own_mask"]` is the last frame's.
    """

    def __init__(self, env: gymnasium.Env, controller: Any) -> None:
        super().__init__(env)
        self._controller = controller

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        observation, self._unscored = self.env.reset(seed=seed, options=options)
        self._nothing = 0 * self._unscored["confusion"]
        return observation, self._unscored | {"confusion": self._nothing}

    def _score(self, mask: np.ndarray, labels: np.ndarray) -> np.ndarray:
        classes = len(self._nothing)
        if mask.shape != labels.shape or not 0 <= mask.min() <= mask.max() < classes:
            raise ValueError(
                f"the controller's own mask must have the picture's shape, {labels.shape}, and "
                f"hold classes from 0 to {classes - 1}. Its shape is {mask.shape}, and its "
                f"greatest value {mask.max(initial=0)}."
            )
        return confusion_matrix(labels, mask.astype(np.uint8), classes)

    def step(self, action: Any) -> Step:
        before, mask = self._unscored, self._controller.own_mask
        mask = None if mask is None else np.asarray(mask)
        confusion = before.get("confusion", self._nothing)
        if mask is not None and "confusion" in before:
            confusion = self._score(mask, before["labels"])
        observation, reward, terminated, truncated, self._unscored = self.env.step(action)
        if mask is None and (terminated or truncated):
            confusion = confusion + self._unscored.get("confusion", 0)
        shown = None if mask is None else mask.astype(np.uint8)
        info = self._unscored | {"confusion": confusion, "own_mask": shown}
        return observation, float(reward), terminated, truncated, info
