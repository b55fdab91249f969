"""The training loop of a controller: imitation if asked for, then Stable-Baselines3's PPO."""

import math
import warnings
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

from gridpatrol.compute.batching import serving
from gridpatrol.config.seeds import Seed
from gridpatrol.progress import Progress
from gridpatrol.scenarios.vector_envs import batch_envs
from gridpatrol.training.checkpoints import TrainingFolder, optimiser_state, restore_optimiser
from gridpatrol.training.onnx_files import MODEL, write_card, write_onnx
from gridpatrol.training.policies.curves import CurvePoint, write_curves
from gridpatrol.training.policies.demonstrations import Demonstration, Round, collect_demonstrations
from gridpatrol.training.policies.imitation import imitate
from gridpatrol.training.policies.networks import Actor, ImageEncoder
from gridpatrol.training.policies.recipe import PolicyRecipe
from gridpatrol.training.policies.sb3 import to_sb3

IMITATION_POINTS = 20
SWITCH_OFF_SIGMAS = 2.0  # standard deviations below zero at which a new policy's switches start


def _make_ppo(recipe: PolicyRecipe, envs: VecEnv, device: torch.device) -> PPO:
    training, ppo = recipe.training, recipe.training.ppo
    policy_kwargs: dict[str, Any] = {
        "net_arch": list(training.policy.widths),
        "activation_fn": nn.ELU,
        "log_std_init": math.log(ppo.exploration),
    }
    if recipe.images:
        policy_kwargs["features_extractor_class"] = ImageEncoder
        policy_kwargs["features_extractor_kwargs"] = {"channels": training.policy.channels}
    with warnings.catch_warnings(action="ignore"):  # advice on batch sizes and devices
        model = PPO(
            "MultiInputPolicy" if recipe.images else "MlpPolicy",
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


def _clone_teacher(
    recipe: PolicyRecipe, model: PPO, device: str, progress: Progress
) -> list[CurvePoint]:
    """Each round adds episodes to those so far, and fits the policy to them all."""
    settings = recipe.training.imitation
    every = math.ceil(settings.rounds * settings.updates / IMITATION_POINTS)
    episodes, losses, points = list[Demonstration](), list[float](), []
    with serving(device) as server:
        for number in range(settings.rounds):
            lesson = Round(number, Actor(model.policy).act if number else None, server)
            episodes += (new := collect_demonstrations(recipe, lesson, progress))
            scores = len(new), *np.mean([(e.reward, e.is_success) for e in new], axis=0).tolist()
            fit = imitate(recipe, model.policy, episodes, recipe.training.seed + number)
            for update, loss in enumerate(fit, 1):
                losses.append(loss)
                if update % every == 0 or update == settings.updates:
                    recent = float(np.mean(losses[-min(every, update) :]))
                    points.append(CurvePoint("imitation", len(losses), *scores, recent))  # type: ignore[call-arg]
                progress(update, settings.updates, f"imitating, round {number + 1}")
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
    actor = Actor(model.policy)
    write_onnx(folder, actor, actor.examples(), "action", {0: torch.export.Dim("batch")})
    write_card(folder, {"policy": MODEL, **recipe.card()})


def _train(
    recipe: PolicyRecipe, out: Path, device: torch.device, progress: Progress
) -> list[CurvePoint]:
    training, folder = recipe.training, TrainingFolder(out, recipe)
    start, rollout = folder.open(), training.ppo.envs * training.ppo.rollout_steps
    history = [CurvePoint(*row) for row in start.history]
    total = math.ceil(training.steps / rollout) * rollout
    interval = math.ceil(total / rollout / training.ppo.checkpoints) * rollout
    # Labels alone are drawn sooner than they are sent, so the GPU then only learns.
    renders_on = "cpu" if recipe.fidelity.labels_only or device.type != "cuda" else str(device)
    with closing(to_sb3(batch_envs(recipe.make_env, training.ppo.envs, renders_on))) as envs:
        model = _make_ppo(recipe, envs, device)
        policy = model.policy

        def save(points: list[CurvePoint]) -> None:
            history.extend(points)
            # The actor and the critic share their encoder, and safetensors refuses shared memory.
            weights = {name: tensor.clone() for name, tensor in policy.state_dict().items()}
            parts = {"policy": weights, "optimiser": optimiser_state(policy.optimizer)}
            folder.save(history, parts)
            write_curves(out, history)

        if history:
            policy.load_state_dict(start.part("policy"))
            restore_optimiser(policy.optimizer, start.part("optimiser"))
        elif training.imitation.episodes:
            save(_clone_teacher(recipe, model, renders_on, progress))
        elif recipe.compact.BINARY_ACTIONS and not recipe.images:
            # Start with the switches off, or every other step would end its episode.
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
    if not recipe.images:  # the envs have the cores, and the policy is too small to share out
        torch.set_num_threads(1)
    try:
        return _train(recipe, out, device, progress)
    finally:
        torch.set_num_threads(threads)
