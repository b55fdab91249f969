"""The networks of a policy: what reads its images, and the whole as it is exported."""

import copy
from collections.abc import Mapping

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from gridpatrol.agents.images import STATE

PATCH_PX = 4
HEADS = 4
PLACE_GAIN = 3.0  # a place runs this far from the picture's middle to its edge


class AttentionPool(nn.Module):
    """A spatial softmax: each head gives the place that it attends to, and the features there.

    A flattened map would have to learn each place apart, which takes far more episodes.
    """

    def __init__(self, channels: int, rows: int, columns: int) -> None:
        super().__init__()
        self.scores = nn.Conv2d(channels, HEADS, 1)
        axes = (torch.linspace(-PLACE_GAIN, PLACE_GAIN, side) for side in (rows, columns))
        self.places: Tensor
        self.register_buffer("places", torch.cartesian_prod(*axes), persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        weights = (4 * self.scores(maps)).flatten(2).softmax(dim=2)
        pooled = weights @ self.places, weights @ maps.flatten(2).transpose(1, 2)
        return torch.cat(pooled, dim=2).flatten(1)


class ImageEncoder(BaseFeaturesExtractor):
    """Reads all the images as one stack, and sets the state beside what it finds."""

    def __init__(self, space: spaces.Dict, channels: int) -> None:
        shapes = {name: box.shape or () for name, box in space.items()}
        super().__init__(space, HEADS * (channels + 2) + shapes.pop(STATE)[0])
        self._names, (_, height, width) = list(shapes), next(iter(shapes.values()))
        self.layers = nn.Sequential(
            nn.Conv2d(sum(shape[0] for shape in shapes.values()), channels, PATCH_PX, PATCH_PX),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=2, dilation=2),
            nn.ReLU(),
            AttentionPool(channels, height // PATCH_PX, width // PATCH_PX),
        )

    def forward(self, observation: Mapping[str, Tensor]) -> Tensor:
        """The images run from 0 to 1."""
        images = [observation[name] for name in self._names]
        stack = torch.cat(images, dim=1) if len(images) > 1 else images[0]
        return torch.cat([self.layers(stack), observation[STATE]], dim=1)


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
