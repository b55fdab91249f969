"""Muon (Jordan et al., 2024): momentum whose matrices are made orthogonal before each step.

torch's own works in bfloat16, which many CPUs emulate so slowly that it doubles a step's time.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
QUINTIC = 3.4445, -4.775, 2.0315  # the published coefficients of the Newton-Schulz iteration
ITERATIONS = 5
ADAMW_RMS = 0.2  # the usual size of AdamW's updates, so that one rate serves both


def orthogonalise(matrix: Tensor) -> Tensor:
    """Bring each singular value near to one, and keep the singular vectors."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    (linear, cubic, quintic), result = QUINTIC, matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ITERATIONS):
        gram = result @ result.T
        result = result.addmm(
            gram.addmm(gram, gram, beta=cubic, alpha=quintic), result, beta=linear
        )
    return result


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            mean = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            mean.lerp_(matrix.grad, 1 - MOMENTUM)
            update = orthogonalise(matrix.grad.lerp(mean, MOMENTUM))  # Nesterov's look ahead
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(update, alpha=group["lr"] * ADAMW_RMS * max(matrix.shape) ** 0.5)
