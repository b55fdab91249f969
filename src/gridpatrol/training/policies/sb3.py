"""A Gymnasium vector env as one of Stable-Baselines3's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import iterate
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from gridpatrol.errors import InputError


def _info_of(infos: dict[str, Any], index: int) -> dict[str, Any]:
    """Take one env's `info` out of a batch's, in which `_KEY` says which envs have `KEY`."""
    return {
        key: _info_of(values, index) if isinstance(values, dict) else values[index]
        for key, values in infos.items()
        if f"_{key}" in infos and infos[f"_{key}"][index]
    }


class _Adapter(VecEnv):
    """Stable-Baselines3 wants an episode's last step to return the next one's first observation."""

    def __init__(self, envs: SyncVectorEnv) -> None:
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def _reset(self, chosen: np.ndarray, seeds: Any = None, options: Any = None) -> Any:
        observations, infos = self.envs.reset(
            seed=seeds, options={**(options or {}), "reset_mask": chosen}
        )
        for index in np.flatnonzero(chosen).tolist():
            self.reset_infos[index] = _info_of(infos, index)
        return observations

    def reset(self) -> Any:
        seeds, options = self._seeds, self._options
        self._reset_seeds()
        self._reset_options()
        if all(own == options[0] for own in options):
            observations, infos = self.envs.reset(seed=list(seeds), options=options[0] or None)
            self.reset_infos = [_info_of(infos, index) for index in range(self.num_envs)]
            return observations
        self.envs.reset()
        for index, own in enumerate(options):
            observations = self._reset(np.arange(self.num_envs) == index, list(seeds), own)
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, batch = self.envs.step(self._actions)
        infos, is_over = [_info_of(batch, i) for i in range(self.num_envs)], terminated | truncated
        for info, is_cut in zip(infos, truncated & ~terminated, strict=True):
            info["TimeLimit.truncated"] = bool(is_cut)
        if is_over.any():
            for index, last in enumerate(iterate(self.envs.observation_space, observations)):
                if is_over[index]:
                    infos[index]["terminal_observation"] = last
            observations = self._reset(is_over)
        return observations, rewards.astype(np.float32), is_over, infos

    def close(self) -> None:
        self.envs.close()

    def _chosen(self, indices: VecEnvIndices) -> list[Any]:
        return [self.envs.unwrapped.envs[index] for index in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        return self.envs.render() or []

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [env.get_wrapper_attr(attr_name) for env in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for env in self._chosen(indices):
            env.set_wrapper_attr(attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        return [method(*arguments, **keywords) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(self._chosen(indices))


def to_sb3(envs: SyncVectorEnv) -> VecEnv:
    """Adapt what `gymnasium.make_vec` gave. It logs each episode's reward and length."""
    if not isinstance(getattr(envs, "unwrapped", None), SyncVectorEnv):
        raise InputError("to_sb3 takes the batched env that gymnasium.make_vec gives.")
    if envs.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP:
        raise InputError('to_sb3 resets the envs itself. Leave "autoreset_mode" out.')
    return VecMonitor(_Adapter(envs))
