"""Muon for the hidden convolutions and AdamW for the rest, on one schedule."""

import torch
from torch import Tensor, nn

from gridpatrol.training.checkpoints import Checkpoint, State, optimiser_state, restore_optimiser
from gridpatrol.training.muon import Muon
from gridpatrol.training.segmenters.settings import LearningSettings

WARM_UP_SHARE = 0.02


def _as_matrix(weight: Tensor) -> Tensor:
    """View a channels-last convolution's weights as a matrix with a row for each output."""
    return weight.permute(0, 2, 3, 1).view(len(weight), -1)


class Optimiser:
    def __init__(
        self, network: nn.Module, settings: LearningSettings, scaler: torch.GradScaler
    ) -> None:
        self._weights, self._scaler = list(network.parameters()), scaler
        weights = [layer.weight for layer in network.modules() if isinstance(layer, nn.Conv2d)]
        self._hidden = [
            w for w in weights if settings.optimiser == "muon" and w.shape[2] == 3 and len(w) >= 16
        ]
        self._matrices = [_as_matrix(weight.detach()) for weight in self._hidden]
        others = [p for p in network.parameters() if not any(p is w for w in self._hidden)]
        groups = [
            {"params": [p for p in others if p.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [p for p in others if p.ndim == 1], "weight_decay": 0.0},
        ]
        self._optimisers: dict[str, torch.optim.Optimizer] = {
            "adamw": torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        }
        if self._matrices:
            self._optimisers["muon"] = Muon(self._matrices, settings.weight_decay)

    def step(self, loss: Tensor, rate: float, progress: float) -> None:
        """Take a step. The rate warms up, then decays linearly to zero when `progress` is one."""
        for parameter in self._weights:
            parameter.grad = None
        self._scaler.scale(loss).backward()
        for matrix, weight in zip(self._matrices, self._hidden, strict=True):
            assert weight.grad is not None
            matrix.grad = _as_matrix(weight.grad)
        for optimiser in self._optimisers.values():
            for group in optimiser.param_groups:
                group["lr"] = rate * min(progress / WARM_UP_SHARE, 1 - progress)
            self._scaler.step(optimiser)
        self._scaler.update()

    def state(self) -> dict[str, State]:
        return {name: optimiser_state(optimiser) for name, optimiser in self._optimisers.items()}

    def restore(self, checkpoint: Checkpoint) -> None:
        for name, optimiser in self._optimisers.items():
            # The fused step needs its state laid out as the weights are.
            tensors = checkpoint.part(name)
            for key, value in tensors.items():
                if value.ndim == 4:
                    tensors[key] = value.contiguous(memory_format=torch.channels_last)
            restore_optimiser(optimiser, tensors)
