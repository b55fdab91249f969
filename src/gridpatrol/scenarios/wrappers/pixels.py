"""A task's env as a policy that reads pixels expects it."""

from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces

from gridpatrol.agents.compact import Compact
from gridpatrol.agents.images import STATE, ImageSet
from gridpatrol.envs.base import Info, Step
from gridpatrol.interfaces.episode import Observation
from gridpatrol.scenarios.wrappers.features import FeatureWrapper


class PixelEnv(gymnasium.Env[Observation, np.ndarray]):
    """Observes images and the robot's `state`, and takes motions alone.

    It is an env and no wrapper, so that libraries which check `env.unwrapped` check this.
    Its `info["outcome"]` is None until the last step.
    """

    def __init__(self, env: gymnasium.Env, kind: type[Compact], images: ImageSet) -> None:
        self.env, self.images, self.task_env = FeatureWrapper(env, kind), images, env.unwrapped
        self.metadata, self.render_mode = env.metadata, env.render_mode
        boxes = {name: spaces.Box(0, 255, shape, np.uint8) for name, shape in images.shapes.items()}
        self.observation_space = cast(
            Any, spaces.Dict({**boxes, STATE: self.env.observation_space})
        )
        self.action_space, self.state_names = self.env.action_space, kind.OBSERVATION

    @property
    def compact(self) -> Compact:
        return self.env.compact

    @property
    def whole_observation(self) -> Observation:
        """What the task's own controllers read."""
        return self.env.whole_observation

    def _observe(self, state: np.ndarray) -> Observation:
        return self.images(self.whole_observation) | {STATE: state}

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        state, info = self.env.reset(seed=seed, options=options)
        return self._observe(state), {"outcome": None} | info

    def step(self, action: np.ndarray) -> Step:
        state, reward, terminated, truncated, info = self.env.step(action)
        info = {"outcome": None} | info
        return self._observe(state), reward, bool(terminated), bool(truncated), info

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()
