"""Behaviour cloning: fitting a policy to a teacher's actions, and its critic to the returns."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from torch.nn.functional import smooth_l1_loss

from gridpatrol.training.policies.demonstrations import Demonstration, join_rows
from gridpatrol.training.policies.recipe import ImitationSettings

HUBER_BETA = 0.05  # larger errors count linearly, which limits the weight of the teacher's slips
SWITCH_WEIGHT = 0.3


def _take(rows: np.ndarray, device: torch.device, arrays: list[np.ndarray]) -> torch.Tensor:
    return torch.as_tensor(arrays[0][rows], device=device)


def imitate(
    policy: ActorCriticPolicy,
    episodes: Sequence[Demonstration],
    switches: int,
    settings: ImitationSettings,
    seed: int,
) -> Iterator[float]:
    """Train the policy, and yield the action loss after each update."""
    observations = join_rows([episode.observations for episode in episodes], np.concatenate)
    actions, returns = (
        torch.tensor(np.concatenate([episode[part] for episode in episodes]), dtype=torch.float32)
        for part in (1, 2)
    )
    motions = actions.shape[1] - switches
    # A switch such as `finish` is on for one step in a hundred, and must still be learnt.
    positive_rates = (actions[:, motions:] > 0).float().mean(dim=0).clamp(1e-3, 0.5)
    positive_weights = positive_rates**-0.5 / 2**0.5
    optimiser = torch.optim.Adam(policy.parameters(), fused=True)
    generator = torch.Generator().manual_seed(seed)
    for update in range(settings.updates):
        optimiser.param_groups[0]["lr"] = settings.rate * (1 - update / settings.updates)
        rows = torch.randint(len(actions), (settings.batch,), generator=generator)
        seen = join_rows([observations], partial(_take, rows.numpy(), policy.device))
        target, value = (x[rows].to(policy.device) for x in (actions, returns))
        features: Any = policy.extract_features(seen)
        latent_pi = policy.mlp_extractor.forward_actor(features)
        latent_vf = policy.mlp_extractor.forward_critic(features.detach())
        predicted, signs = policy.action_net(latent_pi), target[:, motions:]
        hinge = (1 - signs * predicted[:, motions:]).relu()
        weights = torch.where(signs > 0, positive_weights.to(policy.device), 1)
        loss = smooth_l1_loss(predicted[:, :motions], target[:, :motions], beta=HUBER_BETA)
        if switches:
            loss += SWITCH_WEIGHT * (weights * hinge.square()).mean()
        optimiser.zero_grad()
        (loss + (policy.value_net(latent_vf)[:, 0] - value).square().mean()).backward()
        optimiser.step()
        yield loss.item()
