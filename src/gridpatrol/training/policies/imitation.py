"""Behaviour cloning: fitting a policy to a teacher's actions, and its critic to the returns."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor
from torch.nn.functional import smooth_l1_loss

from gridpatrol.agents.images import STATE
from gridpatrol.training.muon import Muon
from gridpatrol.training.policies.demonstrations import Demonstration, join_rows
from gridpatrol.training.policies.recipe import PolicyRecipe

HUBER_BETA = 0.05  # larger errors count linearly, which limits the weight of the teacher's slips
SWITCH_WEIGHT = 0.3
MUON_ROWS = 16  # a matrix with fewer is a head, and is left to Adam


class _Steps:
    """The steps of all the episodes, to draw batches from."""

    def __init__(self, recipe: PolicyRecipe, episodes: Sequence[Demonstration]) -> None:
        self._observations = join_rows([each.observations for each in episodes], np.concatenate)
        self.actions = np.concatenate([each.actions for each in episodes], dtype=np.float32)
        self._returns = np.concatenate([each.returns for each in episodes], dtype=np.float32)
        self._settings, kind = recipe.training.imitation, recipe.compact
        self._state_signs, self._action_signs = (
            np.where(np.isin(names, getattr(kind, "MIRRORED", ())), -1, 1)
            for names in (kind.OBSERVATION, kind.ACTION)
        )

    def draw(self, rng: np.random.Generator) -> tuple[Any, np.ndarray, np.ndarray]:
        rows = rng.integers(len(self.actions), size=self._settings.batch)
        seen = join_rows([self._observations], lambda columns: columns[0][rows])
        actions, half = self.actions[rows], slice(len(rows) // 2)
        if self._settings.mirror:
            actions[half] *= self._action_signs
            for name, part in seen.items():
                part[half] = (
                    part[half] * self._state_signs if name == STATE else part[half, ..., ::-1]
                )
        return seen, actions, self._returns[rows]


class _Optimiser:
    """Muon for the actor's hidden layers, and Adam for the rest."""

    def __init__(self, policy: ActorCriticPolicy) -> None:
        self._policy = policy
        actor = (
            *policy.features_extractor.parameters(),
            *policy.mlp_extractor.policy_net.parameters(),
        )
        self._hidden = [weight for weight in actor if weight.ndim > 1 and len(weight) >= MUON_ROWS]
        self._matrices = [weight.detach().flatten(1) for weight in self._hidden]  # the same memory
        others = [p for p in policy.parameters() if not any(p is w for w in self._hidden)]
        self._optimisers: list[torch.optim.Optimizer] = [torch.optim.Adam(others, fused=True)]
        if self._matrices:
            self._optimisers.append(Muon(self._matrices, weight_decay=0.0))

    def step(self, loss: Tensor, rate: float) -> None:
        self._policy.zero_grad()
        loss.backward()
        for matrix, weight in zip(self._matrices, self._hidden, strict=True):
            assert weight.grad is not None
            matrix.grad = weight.grad.flatten(1)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()


def imitate(
    recipe: PolicyRecipe, policy: ActorCriticPolicy, episodes: Sequence[Demonstration], seed: int
) -> Iterator[float]:
    """Train the policy, and yield the action loss after each update."""
    settings, steps = recipe.training.imitation, _Steps(recipe, episodes)
    optimiser, rng = _Optimiser(policy), np.random.default_rng(seed)
    motions = len(recipe.compact.ACTION) - recipe.compact.BINARY_ACTIONS

    def tensor(array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=policy.device)

    # A switch such as `finish` is on for one step in a hundred, and must still be learnt.
    positive_rates = tensor(steps.actions[:, motions:] > 0).float().mean(dim=0).clamp(1e-3, 0.5)
    positive_weights = positive_rates**-0.5 / 2**0.5
    for update in range(settings.updates):
        seen, actions, returns = steps.draw(rng)
        features: Any = policy.extract_features(join_rows([seen], lambda one: tensor(one[0])))
        predicted = policy.action_net(policy.mlp_extractor.forward_actor(features))
        values = policy.value_net(policy.mlp_extractor.forward_critic(features.detach()))
        target, signs = tensor(actions[:, :motions]), tensor(actions[:, motions:])
        loss = smooth_l1_loss(predicted[:, :motions], target, beta=HUBER_BETA)
        if recipe.compact.BINARY_ACTIONS:
            hinge = (1 - signs * predicted[:, motions:]).relu()
            weights = torch.where(signs > 0, positive_weights, 1)
            loss += SWITCH_WEIGHT * (weights * hinge.square()).mean()
        critics_loss = (values[:, 0] - tensor(returns)).square().mean()
        optimiser.step(loss + critics_loss, settings.rate * (1 - update / settings.updates))
        yield loss.item()
