"""The networks of a policy: what reads its images, and the whole as it is exported."""

import copy
from collections.abc import Mapping

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from gridpatrol.agents.compact import PLACE_SPAN
from gridpatrol.agents.images import STATE

PATCH_PX = 4
HEADS = 4
MOMENTS = 5  # of a head's attention: its mean place, and its spread
PRIOR_WIDTH = 32
SCORE_GAIN, MASK_GAIN = 4.0, 4.0


class AttentionPool(nn.Module):
    """A spatial softmax: each head gives the place that it attends to, and the features there.

    A flattened map would have to learn each place apart, which takes far more episodes. The state
    adds a Gaussian prior on the place, by which a head picks one of several things that look alike.
    """

    def __init__(self, channels: int, rows: int, columns: int, state_size: int) -> None:
        super().__init__()
        self.scores = nn.Linear(channels, HEADS, bias=False)
        self.prior = nn.Sequential(
            nn.Linear(state_size, PRIOR_WIDTH), nn.ELU(), nn.Linear(PRIOR_WIDTH, HEADS * MOMENTS)
        )
        axes = (torch.linspace(-PLACE_SPAN, PLACE_SPAN, side) for side in (rows, columns))
        y, x = torch.cartesian_prod(*axes).T
        self.powers: Tensor
        self.register_buffer("powers", torch.stack([y, x, y * y, x * x, y * x], 1), False)

    def forward(self, maps: Tensor, state: Tensor) -> Tensor:
        cells = maps.flatten(2).transpose(1, 2)
        prior = self.prior(state).unflatten(1, (HEADS, MOMENTS)) @ self.powers.T
        weights = (SCORE_GAIN * self.scores(cells).transpose(1, 2) + prior).softmax(dim=2)
        y, x, yy, xx, yx = (weights @ self.powers).unbind(dim=2)
        spread = torch.cat([yy - y * y, xx - x * x, yx - y * x], dim=1).tanh()
        return torch.cat([y, x, spread, (weights @ cells).flatten(1)], dim=1)


class ImageEncoder(BaseFeaturesExtractor):
    """Reads all the images as one stack, and sets the state beside what it finds."""

    def __init__(self, space: spaces.Dict, channels: int) -> None:
        shapes = {name: box.shape or () for name, box in space.items()}
        (state_size,) = shapes.pop(STATE)
        super().__init__(space, HEADS * (channels + MOMENTS) + state_size)
        self._names, (_, height, width) = list(shapes), next(iter(shapes.values()))
        planes = sum(shape[0] for shape in shapes.values()) - ("mask" in shapes)
        self.layers = nn.Sequential(
            nn.Conv2d(planes, channels, PATCH_PX, PATCH_PX),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=2, dilation=2),
            nn.ReLU(),
        )
        self.pool = AttentionPool(channels, height // PATCH_PX, width // PATCH_PX, state_size)

    def forward(self, observation: Mapping[str, Tensor]) -> Tensor:
        """The images run from 0 to 1. A mask's first plane is what its others leave over."""
        images = [
            MASK_GAIN * observation[name][:, 1:] if name == "mask" else observation[name]
            for name in self._names
        ]
        stack = torch.cat(images, dim=1) if len(images) > 1 else images[0]
        state = observation[STATE]
        return torch.cat([self.pool(self.layers(stack), state), state], dim=1)


class Actor(nn.Module):
    """A copy of a policy's deterministic action, on the CPU. It takes a tensor for each `name`."""

    def __init__(self, policy: ActorCriticPolicy) -> None:
        super().__init__()
        space = policy.observation_space
        self.spaces = (
            dict(space.spaces) if isinstance(space, spaces.Dict) else {"observation": space}
        )
        self.encoder = copy.deepcopy(policy.features_extractor)
        head = policy.mlp_extractor.policy_net, policy.action_net, nn.Hardtanh()
        self.head = copy.deepcopy(nn.Sequential(*head))
        self.cpu().eval()

    def forward(self, *inputs: Tensor) -> Tensor:
        if len(inputs) == 1:
            return self.head(inputs[0])
        named = zip(self.spaces, inputs, strict=True)
        return self.head(self.encoder({k: x if k == STATE else x.float() / 255 for k, x in named}))

    def examples(self) -> dict[str, Tensor]:
        return {
            name: torch.tensor(np.stack([box.sample()] * 2)) for name, box in self.spaces.items()
        }

    @torch.no_grad()
    def act(self, observation: np.ndarray | Mapping[str, np.ndarray]) -> np.ndarray:
        parts = (
            [observation]
            if isinstance(observation, np.ndarray)
            else map(observation.get, self.spaces)
        )
        return self(*(torch.tensor(part)[None] for part in parts))[0].numpy()
