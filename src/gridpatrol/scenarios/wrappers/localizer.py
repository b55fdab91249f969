"""The wrapper that puts a localizer in the loop."""

import math
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from gridpatrol.agents.idle import Idle
from gridpatrol.agents.script import ScriptedController
from gridpatrol.config.user_code import make
from gridpatrol.envs.base import Info, Step, bounded, readings
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.story import Timeline
from gridpatrol.perception.localization.localizers import (
    OdometryLocalizer,
    RandomWordsLocalizer,
    WordsLocalizer,
)

LOCALIZERS = {
    "words": WordsLocalizer,
    "random-words": RandomWordsLocalizer,
    "odometry": OdometryLocalizer,
    "oracle": None,
}


def has_own_localizer(system: Any) -> bool:
    return system.localizer not in LOCALIZERS


def new_localizer(system: Any) -> Any:
    """Make the localizer that a case names. The oracle is None."""
    if has_own_localizer(system):
        methods = {"reset": ("briefing", "seed"), "update": ("observation",)}
        return make(system.localizer, system.localizer_args, "localizer_args", methods)
    return (kind := LOCALIZERS[system.localizer]) and kind()


def reads_lap(system: Any, controller: object) -> bool:
    """Say whether a system may look at the lap's pictures. No built-in controller does."""
    is_built_in = type(controller) in (ScriptedController, Idle) and ":" not in system.controller
    return not (is_built_in and system.localizer in ("oracle", "odometry"))


def _as_readings(fix: Any) -> Observation:
    """Read a localizer's answer: a pose, (pose, sigmas) or (pose, sigmas, keyframe)."""
    try:
        parts = [fix] if np.ndim(fix[0]) == 0 else list(fix)
        parts += [np.zeros(3), -1][len(parts) - 1 :]
        found = readings(**dict(zip(("pose", "pose_sigmas", "keyframe"), parts, strict=True)))
        values = np.concatenate(list(found.values()))
        if [len(part) for part in found.values()] == [3, 3, 1] and np.isfinite(values).all():
            return found
    except (TypeError, ValueError, LookupError):
        pass
    raise ValueError(f"a localizer gives a finite pose (x, y, yaw), or (pose, sigmas), not {fix!r}")


class LocalizerWrapper(gymnasium.Wrapper):
    """Adds `pose`, `pose_sigmas` and `keyframe` to observations, and map scores to the outcome."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        assert isinstance(env.observation_space, spaces.Dict)
        own = {"pose": bounded(1000, 3), "pose_sigmas": bounded(1000, 3), "keyframe": bounded(1000)}
        self.observation_space = spaces.Dict({**env.observation_space.spaces, **own})

    def _locate(self, observation: Observation, info: Info) -> Observation:
        fix = info["pose"] if self.localizer is None else self.localizer.update(observation)
        found = _as_readings(fix)
        if not observation.get("is_parked", False):
            error_m = math.dist(found["pose"][:2], info["pose"][:2])
            self._errors.add(observation["time_s"].item(), error_m)
        return observation | found

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.localizer = new_localizer(self.get_wrapper_attr("settings"))
        self._errors = Timeline("Error of the localizer's position", "m")
        if self.localizer is not None:
            own_seed = self.get_wrapper_attr("world_seed").own("localizer")
            self.localizer.reset(info["briefing"], own_seed)
        return self._locate(observation, info), info

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        observation = self._locate(observation, info)
        if "outcome" in info and self.localizer is not None:
            info["outcome"] = info["outcome"].with_story(timelines=[self._errors])
        if "outcome" in info and hasattr(self.localizer, "report"):
            scores = self.get_wrapper_attr("map_scores")(self.localizer.report())
            info["outcome"] = replace(info["outcome"], metrics=info["outcome"].metrics | scores)
        return observation, float(reward), terminated, truncated, info
