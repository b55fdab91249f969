"""Losses for segmentation. Each takes log-probabilities as batch x classes x height x width."""

import torch
from torch import Tensor


def _of_true_class(log_probabilities: Tensor, labels: Tensor) -> Tensor:
    return log_probabilities.gather(1, labels[:, None])[:, 0]


def focal_loss(log_probabilities: Tensor, labels: Tensor, weights: Tensor, gamma: float) -> Tensor:
    """The mean over pixels of -w (1 - p)^gamma log p, for the true class's weight and p."""
    log_p = _of_true_class(log_probabilities, labels)
    return -(weights[labels] * (1 - log_p.exp()) ** gamma * log_p).mean()


def dice_loss(log_probabilities: Tensor, labels: Tensor) -> Tensor:
    """One minus the soft Dice score, pooled over the batch and averaged over non-background classes."""
    classes, flat = log_probabilities.shape[1], labels.flatten()
    right = _of_true_class(log_probabilities, labels).exp().flatten()
    overlap = right.new_zeros(classes).scatter_add(0, flat, right)
    total = log_probabilities.exp().sum(dim=(0, 2, 3)) + torch.bincount(flat, minlength=classes)
    return 1 - ((2 * overlap + 1) / (total + 1))[1:].mean()
