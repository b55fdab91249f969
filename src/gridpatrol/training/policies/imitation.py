"""Fitting a policy to a teacher's actions, and its critic to the teacher's returns."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy

from gridpatrol.training.policies.demonstrations import Demonstration
from gridpatrol.training.policies.recipe import ImitationSettings

BATCH = 256
SMOOTH_WITHIN = 0.05  # larger misses count only in proportion, as the teacher's own slips should
SWITCH_WEIGHT = 0.3


def imitate(
    policy: ActorCriticPolicy,
    shown: Sequence[Demonstration],
    switches: int,
    settings: ImitationSettings,
    seed: int,
) -> Iterator[float]:
    """Gives the action's loss after each update."""
    observations, actions, returns = (
        torch.tensor(np.concatenate([episode[part] for episode in shown]), dtype=torch.float32)
        for part in range(3)
    )
    motions = actions.shape[1] - switches
    # A switch such as `finish` is on for one step in a hundred, and must still be learnt.
    on_weights = (actions[:, motions:] > 0).float().mean(dim=0).clamp(1e-3, 0.5) ** -0.5 / 2**0.5
    optimiser = torch.optim.Adam(policy.parameters(), fused=True)
    generator = torch.Generator().manual_seed(seed)
    for update in range(settings.updates):
        optimiser.param_groups[0]["lr"] = settings.rate * (1 - update / settings.updates)
        rows = torch.randint(len(actions), (BATCH,), generator=generator)
        seen, wanted, value = (x[rows].to(policy.device) for x in (observations, actions, returns))
        for_action, for_value = policy.mlp_extractor(seen)
        given, sides = policy.action_net(for_action), wanted[:, motions:]
        shortfalls = (1 - sides * given[:, motions:]).relu()
        weights = torch.where(sides > 0, on_weights.to(policy.device), 1)
        loss = SWITCH_WEIGHT * (weights * shortfalls.square()).mean()
        loss += torch.nn.functional.smooth_l1_loss(
            given[:, :motions], wanted[:, :motions], beta=SMOOTH_WITHIN
        )
        optimiser.zero_grad()
        (loss + (policy.value_net(for_value)[:, 0] - value).square().mean()).backward()
        optimiser.step()
        yield loss.item()
