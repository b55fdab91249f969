"""The one wrapper that puts perception in the loop, for evaluation and for training alike."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from gridpatrol.core.classes import ClassSet
from gridpatrol.core.episode import Observation
from gridpatrol.core.frames import Frame
from gridpatrol.envs.base import Info, Step, bounded, readings
from gridpatrol.perception.metrics import confusion
from gridpatrol.perception.segmenters import Segmenter, oracle


class Perceiving(gymnasium.Wrapper):
    """Adds `mask` and `mask_age_s` to the observation, and a new mask's `confusion` to `info`."""

    def __init__(self, env: gymnasium.Env, segmenter: Segmenter, classes: ClassSet) -> None:
        super().__init__(env)
        self._segmenter, self._classes = segmenter, len(classes.names)
        assert isinstance(env.observation_space, spaces.Dict)
        sensors = env.observation_space.spaces
        height, width, _ = sensors["rgb"].shape or ()
        mask = spaces.Box(0, self._classes - 1, (height, width), np.uint8)
        self.observation_space = spaces.Dict({**sensors, "mask": mask, "mask_age_s": bounded(2000)})

    def _perceive(self, observation: Observation, info: Info) -> Observation:
        if info["segment"]:
            truth = info["labels"] if self._segmenter is oracle else None
            thermal = observation.get("thermal_raw"), observation.get("thermal")
            self._mask = self._segmenter(Frame(observation["rgb"], *thermal, truth))
            self._mask_time_s = observation["time_s"].item()
            info["confusion"] = confusion(info["labels"], self._mask, self._classes)
        age = readings(mask_age_s=observation["time_s"] - self._mask_time_s)
        return observation | age | {"mask": self._mask.copy()}

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._perceive(observation, info), info

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._perceive(observation, info), float(reward), terminated, truncated, info
