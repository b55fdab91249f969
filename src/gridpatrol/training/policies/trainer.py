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

from gridpatrol.compute.workers import become_a_worker, usable_cores
from gridpatrol.config.seeds import Seed
from gridpatrol.errors import WorkerLostError
from gridpatrol.progress import Progress
from gridpatrol.training.checkpoints import TrainingFolder, optimiser_state, restore_optimiser
from gridpatrol.training.onnx_files import MODEL, write_card, write_onnx
from gridpatrol.training.policies.curves import Point, write_curves
from gridpatrol.training.policies.demonstrations import demonstrations
from gridpatrol.training.policies.imitation import imitate
from gridpatrol.training.policies.recipe import PolicyRecipe

IMITATION_POINTS = 20
OFF_BY = 2.0  # standard deviations, at which a new policy's switches start


def _monitored_env(recipe: PolicyRecipe, is_apart: bool) -> gymnasium.Env:
    if is_apart:
        become_a_worker()
    return Monitor(recipe.make_env())


@contextmanager
def _envs(recipe: PolicyRecipe) -> Iterator[VecEnv]:
    count = recipe.training.ppo.envs
    is_apart = min(count, usable_cores()) > 1
    makers: list[Callable[[], gymnasium.Env]] = [partial(_monitored_env, recipe, is_apart)] * count
    if not is_apart:
        with closing(DummyVecEnv(makers)) as together:
            yield together
        return
    # Unlike multiprocessing's own ways to start, loky's needs no __main__ guard in a user's script.
    envs = SubprocVecEnv(makers, "loky")
    try:
        yield envs
    except (EOFError, ConnectionError) as error:
        raise WorkerLostError('An env\'s process died. With "ppo.envs: 1" none is used.') from error
    finally:
        for process in envs.processes:  # `close` waits for ever if a step was cut short
            process.terminate()
            process.join()


def _learner(recipe: PolicyRecipe, envs: VecEnv, device: torch.device) -> PPO:
    training, ppo = recipe.training, recipe.training.ppo
    shape = {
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
            policy_kwargs=shape,
            seed=training.seed,
            device=device,
        )
    model.set_logger(Logger(None, []))  # its own would leave a folder behind
    return model


def _by_imitation(recipe: PolicyRecipe, model: PPO, progress: Progress) -> list[Point]:
    settings = recipe.training.imitation
    shown = demonstrations(recipe, lambda done: progress(done, settings.episodes, "demonstrating"))
    scores = len(shown), *np.mean([(e.reward, e.is_success) for e in shown], axis=0).tolist()
    every, losses, points = math.ceil(settings.updates / IMITATION_POINTS), [], []
    fitting = imitate(model.policy, shown, recipe.compact.SWITCHES, settings, recipe.training.seed)
    for update, loss in enumerate(fitting, 1):
        losses.append(loss)
        if update % every == 0 or update == settings.updates:
            points.append(Point("imitation", update, *scores, float(np.mean(losses[-every:]))))  # type: ignore[call-arg]
        progress(update, settings.updates, "imitating")
    return points


class _Watcher(BaseCallback):
    def __init__(self, total: int, progress: Progress, note: str) -> None:
        super().__init__()
        self._total, self._progress, self._note = total, progress, note
        self._endings: list[tuple[float, bool]] = []

    def _on_step(self) -> bool:
        ended = (info for info in self.locals["infos"] if "episode" in info)
        self._endings += [(info["episode"]["r"], info["is_success"]) for info in ended]
        self._progress(self.num_timesteps, self._total, self._note)
        return True

    def point(self) -> Point:
        reward, success = np.mean(self._endings, axis=0).tolist() if self._endings else (None, None)
        return Point("ppo", self.num_timesteps, len(self._endings), reward, success)


def _export(recipe: PolicyRecipe, model: PPO, folder: Path) -> None:
    """The action's mean, with no noise."""
    layers = nn.Sequential(
        model.policy.mlp_extractor.policy_net, model.policy.action_net, nn.Hardtanh()
    )
    example = {"observation": torch.zeros(2, len(recipe.compact.OBSERVATION))}
    write_onnx(
        folder, copy.deepcopy(layers).cpu(), example, "action", {0: torch.export.Dim("batch")}
    )
    write_card(folder, {"policy": MODEL, "compact": recipe.compact.NAME})


def _train(
    recipe: PolicyRecipe, out: Path, device: torch.device, progress: Progress
) -> list[Point]:
    training, folder = recipe.training, TrainingFolder(out, recipe)
    start, rollout = folder.open(), training.ppo.envs * training.ppo.rollout_steps
    history = [Point(*row) for row in start.history]
    total = math.ceil(training.steps / rollout) * rollout
    stretch = math.ceil(total / rollout / training.ppo.checkpoints) * rollout
    with _envs(recipe) as envs:
        model = _learner(recipe, envs, device)
        policy = model.policy

        def save(points: list[Point]) -> None:
            history.extend(points)
            parts = {"policy": policy.state_dict(), "optimiser": optimiser_state(policy.optimizer)}
            folder.save(history, parts)
            write_curves(out, history)

        if history:
            policy.load_state_dict(start.part("policy"))
            restore_optimiser(policy.optimizer, start.part("optimiser"))
        elif training.imitation.episodes:
            save(_by_imitation(recipe, model, progress))
        else:  # or every other step would end its episode
            policy.get_parameter("action_net.bias").data[-recipe.compact.SWITCHES :] = (
                -OFF_BY * training.ppo.exploration
            )
        model.num_timesteps = max((p.step for p in history if p.stage == "ppo"), default=0)
        while (done := model.num_timesteps) < total:
            # Each stretch starts its envs afresh, so that a resumed run is the same run.
            model.set_env(envs, force_reset=True)
            model.set_random_seed(Seed(done, "train").own(f"ppo {training.seed}"))
            note = (
                f"PPO, {history[-1].success_rate or 0:.0%} success at the last checkpoint"
                if done
                else "PPO"
            )
            watcher = _Watcher(total, progress, note)
            model.learn(min(stretch, total - done), watcher, None, reset_num_timesteps=False)  # type: ignore[arg-type]
            save([watcher.point()])
    _export(recipe, model, out)
    return history


def train_policy(
    recipe: PolicyRecipe, out: Path, device: torch.device, progress: Progress
) -> list[Point]:
    """Train, or go on from the folder's checkpoint, and export the policy."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # the envs have the cores, and the policy is too small to share out
    try:
        return _train(recipe, out, device, progress)
    finally:
        torch.set_num_threads(threads)
