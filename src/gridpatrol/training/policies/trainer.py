"""The training loop of a controller: imitation if asked for, then Stable-Baselines3's PPO."""

import copy
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnv
from torch import nn

from gridpatrol.compute.workers import init_worker, usable_cores
from gridpatrol.config.seeds import Seed
from gridpatrol.errors import WorkerLostError
from gridpatrol.progress import Progress
from gridpatrol.training.checkpoints import TrainingFolder, optimiser_state, restore_optimiser
from gridpatrol.training.onnx_files import MODEL, write_card, write_onnx
from gridpatrol.training.policies.curves import CurvePoint, write_curves
from gridpatrol.training.policies.demonstrations import collect_demonstrations
from gridpatrol.training.policies.imitation import imitate
from gridpatrol.training.policies.recipe import PolicyRecipe

IMITATION_POINTS = 20
SWITCH_OFF_SIGMAS = 2.0  # standard deviations below zero at which a new policy's switches start


def _monitored_env(recipe: PolicyRecipe, in_subprocess: bool) -> gymnasium.Env:
    if in_subprocess:
        init_worker()
    return Monitor(recipe.make_env())


@contextmanager
def _vector_env(recipe: PolicyRecipe) -> Iterator[VecEnv]:
    count = recipe.training.ppo.envs
    in_subprocess = min(count, usable_cores()) > 1
    make: Callable[[], gymnasium.Env] = partial(_monitored_env, recipe, in_subprocess)
    if not in_subprocess:
        with closing(DummyVecEnv([make] * count)) as in_process:
            yield in_process
        return
    # Unlike multiprocessing's own ways to start, loky's needs no __main__ guard in a user's script.
    envs = SubprocVecEnv([make] * count, "loky")
    try:
        yield envs
    except (EOFError, ConnectionError) as error:
        raise WorkerLostError('An env\'s process died. With "ppo.envs: 1" none is used.') from error
    finally:
        for process in envs.processes:  # `close` waits for ever if a step was cut short
            process.terminate()
            process.join()


def _make_ppo(recipe: PolicyRecipe, envs: VecEnv, device: torch.device) -> PPO:
    training, ppo = recipe.training, recipe.training.ppo
    policy_kwargs = {
        "net_arch": list(training.policy.widths),
        "activation_fn": nn.ELU,
        "log_std_init": math.log(ppo.exploration),
    }
    with warnings.catch_warnings(action="ignore"):  # advice on batch sizes and devices
        model = PPO(
            "MlpPolicy",
            envs,
            learning_rate=ppo.rate,
            n_steps=ppo.rollout_steps,
            batch_size=ppo.batch,
            n_epochs=ppo.epochs,
            gamma=ppo.discount,
            target_kl=ppo.target_kl,
            policy_kwargs=policy_kwargs,
            seed=training.seed,
            device=device,
        )
    model.set_logger(Logger(None, []))  # its own would leave a folder behind
    return model


def _clone_teacher(recipe: PolicyRecipe, model: PPO, progress: Progress) -> list[CurvePoint]:
    settings = recipe.training.imitation
    episodes = collect_demonstrations(recipe, progress)
    scores = len(episodes), *np.mean([(e.reward, e.is_success) for e in episodes], axis=0).tolist()
    every, losses, points = math.ceil(settings.updates / IMITATION_POINTS), [], []
    fit = imitate(
        model.policy, episodes, recipe.compact.BINARY_ACTIONS, settings, recipe.training.seed
    )
    for update, loss in enumerate(fit, 1):
        losses.append(loss)
        if update % every == 0 or update == settings.updates:
            points.append(CurvePoint("imitation", update, *scores, float(np.mean(losses[-every:]))))  # type: ignore[call-arg]
        progress(update, settings.updates, "imitating")
    return points


class _EpisodeLogger(BaseCallback):
    def __init__(self, total: int, progress: Progress, note: str) -> None:
        super().__init__()
        self._total, self._progress, self._note = total, progress, note
        self._episodes: list[tuple[float, bool]] = []

    def _on_step(self) -> bool:
        ended = (info for info in self.locals["infos"] if "episode" in info)
        self._episodes += [(info["episode"]["r"], info["is_success"]) for info in ended]
        self._progress(self.num_timesteps, self._total, self._note)
        return True

    def point(self) -> CurvePoint:
        reward, success = np.mean(self._episodes, 0).tolist() if self._episodes else (None, None)
        return CurvePoint("ppo", self.num_timesteps, len(self._episodes), reward, success)


def _export(recipe: PolicyRecipe, model: PPO, folder: Path) -> None:
    """Export the deterministic policy, the action's mean, as ONNX with its card."""
    policy, batch = copy.deepcopy(model.policy.mlp_extractor.policy_net), torch.export.Dim("batch")
    layers = nn.Sequential(policy, copy.deepcopy(model.policy.action_net), nn.Hardtanh()).cpu()
    example = {"observation": torch.zeros(2, len(recipe.compact.OBSERVATION))}
    write_onnx(folder, layers, example, "action", {0: batch})
    write_card(folder, {"policy": MODEL, "compact": recipe.compact.NAME})


def _train(
    recipe: PolicyRecipe, out: Path, device: torch.device, progress: Progress
) -> list[CurvePoint]:
    training, folder = recipe.training, TrainingFolder(out, recipe)
    start, rollout = folder.open(), training.ppo.envs * training.ppo.rollout_steps
    history = [CurvePoint(*row) for row in start.history]
    total = math.ceil(training.steps / rollout) * rollout
    interval = math.ceil(total / rollout / training.ppo.checkpoints) * rollout
    with _vector_env(recipe) as envs:
        model = _make_ppo(recipe, envs, device)
        policy = model.policy

        def save(points: list[CurvePoint]) -> None:
            history.extend(points)
            parts = {"policy": policy.state_dict(), "optimiser": optimiser_state(policy.optimizer)}
            folder.save(history, parts)
            write_curves(out, history)

        if history:
            policy.load_state_dict(start.part("policy"))
            restore_optimiser(policy.optimizer, start.part("optimiser"))
        elif training.imitation.episodes:
            save(_clone_teacher(recipe, model, progress))
        else:  # start with the switches off, or every other step would end its episode
            off = -SWITCH_OFF_SIGMAS * training.ppo.exploration
            policy.get_parameter("action_net.bias").data[-recipe.compact.BINARY_ACTIONS :] = off
        model.num_timesteps = max((p.step for p in history if p.stage == "ppo"), default=0)
        while (done := model.num_timesteps) < total:
            # Each interval starts its envs afresh, so that a resumed run is the same run.
            model.set_env(envs, force_reset=True)
            model.set_random_seed(Seed(done, "train").own(f"ppo {training.seed}"))
            note = "PPO"
            if done:
                note += f", {history[-1].success_rate or 0:.0%} success at the last checkpoint"
            logger = _EpisodeLogger(total, progress, note)
            model.learn(min(interval, total - done), logger, None, reset_num_timesteps=False)  # type: ignore[arg-type]
            save([logger.point()])
    _export(recipe, model, out)
    return history


def train_policy(
    recipe: PolicyRecipe, out: Path, device: torch.device, progress: Progress
) -> list[CurvePoint]:
    """Train, or go on from the folder's checkpoint, and export the policy."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # the envs have the cores, and the policy is too small to share out
    try:
        return _train(recipe, out, device, progress)
    finally:
        torch.set_num_threads(threads)
