"""The one wrapper that puts perception in the loop, for evaluation and for training alike."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from gridpatrol.envs.base import Info, Step, TaskEnv, bounded, readings
from gridpatrol.errors import InputError
from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.interfaces.episode import SAME_TIME_S, Observation
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.degrade import MaskCorruptor, restore_classes
from gridpatrol.perception.metrics import confusion_matrix
from gridpatrol.perception.segmenters import Segmenter, blank, oracle

STILL_INTERVAL_S = 60.0  # so that their errors have nothing in common


class SegmentationWrapper(gymnasium.Wrapper):
    """Adds `mask` and `mask_age_s` to the observation, corrupted as the scenario's `degrade` says.

    For each frame that is segmented, `info["confusion"]` scores the mask that is delivered then,
    which may be an older frame's.
    """

    def __init__(self, env: gymnasium.Env, segmenter: Segmenter, classes: ClassSet) -> None:
        super().__init__(env)
        self._segmenter, self._names, self._classes = segmenter, classes.names, len(classes.names)
        assert isinstance(env.observation_space, spaces.Dict)
        assert isinstance(env.unwrapped, TaskEnv)
        self._task_env, sensors = env.unwrapped, env.observation_space.spaces
        self._shape = self._task_env.picture_shape
        mask = spaces.Box(0, self._classes - 1, self._shape, np.uint8)
        self.observation_space = spaces.Dict({**sensors, "mask": mask, "mask_age_s": bounded(2000)})

    def _segment(self, observation: Observation, labels: np.ndarray) -> np.ndarray:
        if self._segmenter in (oracle, blank):  # which need no pictures
            return labels if self._segmenter is oracle else np.zeros_like(labels)
        thermal = observation.get("thermal_raw"), observation.get("thermal")
        return self._segmenter(self._task_env.registered(Frame(observation["rgb"], *thermal)))

    def _perceive(self, observation: Observation, info: Info) -> Observation:
        time_s, in_flight = observation["time_s"].item(), self._in_flight
        if info["segment"]:
            if (label := info["labels"].max()) >= len(self._names):
                raise InputError(
                    f"a material has the label {label}, which is no class of the task."
                )
            mask = self._corruptor.corrupt(self._segment(observation, info["labels"]), time_s)
            if mask is not None:
                in_flight.append(
                    (time_s, restore_classes(mask, info["labels"], self._oracle_classes))
                )
        # The robot stood still before the start, so the first frame's mask is there at once.
        due_s = max(time_s - self._task_env.settings.degrade.latency_s, 0) + SAME_TIME_S
        while in_flight and in_flight[0][0] <= due_s:
            self._mask_time_s, self._mask = in_flight.popleft()
        if info["segment"]:
            info["confusion"] = confusion_matrix(info["labels"], self._mask, self._classes)
        age = readings(mask_age_s=time_s - self._mask_time_s)
        return observation | age | {"mask": self._mask.copy()}

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        degrade = self._task_env.settings.degrade
        self._corruptor = MaskCorruptor(
            degrade, self._classes, self._shape, self._task_env.world_seed
        )
        self._oracle_classes = list(map(self._names.index, self._task_env.settings.oracle_classes))
        self._in_flight: deque[tuple[float, np.ndarray]] = deque()
        self._mask_time_s, self._mask = 0.0, np.zeros(self._shape, np.uint8)
        return self._perceive(observation, info), info

    def still_confusion(self, frames: Iterable[Frame]) -> np.ndarray:
        """Sum the confusion over still frames, corrupted as usual but never late or dropped."""
        degrade = self._task_env.settings.degrade.model_copy(update={"drop_rate": 0})
        corruptor = MaskCorruptor(degrade, self._classes, self._shape, self._task_env.world_seed)
        total = np.zeros((self._classes,) * 2, np.int64)
        for number, frame in enumerate(frames):
            shown = frame if self._segmenter is oracle else replace(frame, labels=None)
            mask = corruptor.corrupt(self._segmenter(shown), number * STILL_INTERVAL_S)
            assert mask is not None and frame.labels is not None
            mask = restore_classes(mask, frame.labels, self._oracle_classes)
            total += confusion_matrix(frame.labels, mask, self._classes)
        return total

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._perceive(observation, info), float(reward), terminated, truncated, info
