"""Muon for the hidden convolutions and AdamW for the rest, on one schedule."""

import torch
from torch import Tensor, nn

from gridpatrol.training.recipe import LearningSettings

WARM_UP_SHARE = 0.02


def _as_matrix(weight: Tensor) -> Tensor:
    """A view of a channels-last convolution's weights, one row for each output."""
    return weight.permute(0, 2, 3, 1).view(len(weight), -1)


class Optimiser:
    def __init__(self, network: nn.Module, settings: LearningSettings) -> None:
        self._network = network
        weights = [layer.weight for layer in network.modules() if isinstance(layer, nn.Conv2d)]
        self._hidden = [w for w in weights if w.shape[2] == 3 and w.shape[0] >= 16]
        self._matrices = [_as_matrix(weight.detach()) for weight in self._hidden]
        others = [p for p in network.parameters() if not any(p is w for w in self._hidden)]
        groups = [
            {"params": [p for p in others if p.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [p for p in others if p.ndim == 1], "weight_decay": 0.0},
        ]
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True),
            torch.optim.Muon(
                self._matrices, weight_decay=settings.weight_decay, adjust_lr_fn="match_rms_adamw"
            ),
        ]

    def step(self, loss: Tensor, rate: float, progress: float) -> None:
        """The rate rises briefly and then falls in a line, to zero when `progress` is one."""
        self._network.zero_grad()
        loss.backward()
        for matrix, weight in zip(self._matrices, self._hidden, strict=True):
            assert weight.grad is not None
            matrix.grad = _as_matrix(weight.grad)
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = rate * min(progress / WARM_UP_SHARE, 1 - progress)
            part.step()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}.{index}.{name}": value
            for number, part in enumerate(self._parts)
            for index, values in part.state_dict()["state"].items()
            for name, value in values.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        saved = [part.state_dict() for part in self._parts]
        for key, value in tensors.items():
            number, index, name = key.split(".")
            if value.ndim == 4:  # the fused step needs its state laid out as the weights are
                value = value.contiguous(memory_format=torch.channels_last)
            saved[int(number)]["state"].setdefault(int(index), {})[name] = value
        for part, state in zip(self._parts, saved, strict=True):
            part.load_state_dict(state)
