"""The wrapper that puts a localizer in the loop."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from gridpatrol.core.episode import Observation, Outcome
from gridpatrol.envs.base import Info, Step, bounded, readings
from gridpatrol.envs.room.navigation import RoomNavigationEnv
from gridpatrol.envs.room.settings import RoomSettings
from gridpatrol.perception.localizing.localizers import Fix, OdometryLocalizer, WordsLocalizer

_LOCALIZERS = {"words": WordsLocalizer, "odometry": OdometryLocalizer, "oracle": None}


class Localizing(gymnasium.Wrapper):
    """Adds `pose`, `pose_sigmas` and `keyframe` to observations, and map scores to the outcome."""

    def __init__(self, env: gymnasium.Env, settings: RoomSettings) -> None:
        super().__init__(env)
        assert isinstance(env.unwrapped, RoomNavigationEnv)
        self._room, self._kind = env.unwrapped, _LOCALIZERS[settings.localizer]
        assert isinstance(env.observation_space, spaces.Dict)
        own = {"pose": bounded(1000, 3), "pose_sigmas": bounded(1000, 3), "keyframe": bounded(1000)}
        self.observation_space = spaces.Dict({**env.observation_space.spaces, **own})

    def _locate(self, observation: Observation, info: Info) -> Observation:
        fix = (
            self.localizer.update(observation) if self.localizer else Fix(info["pose"], np.zeros(3))
        )
        return observation | readings(pose=fix.pose, pose_sigmas=fix.sigmas, keyframe=fix.keyframe)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.localizer = self._kind(info["briefing"]) if self._kind else None
        return self._locate(observation, info), info

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if "outcome" in info and self.localizer and self.localizer.report:
            outcome, scores = info["outcome"], self._room.map_scores(self.localizer.report)
            info["outcome"] = Outcome(outcome.cause, {**outcome.metrics, **scores})
        return self._locate(observation, info), float(reward), terminated, truncated, info
