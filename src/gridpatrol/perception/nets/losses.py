"""Losses for segmentation."""

import torch
from torch import Tensor
from torch.nn import functional

# Of a batch's pixels. With less, a batch that lacks a rare class punishes any trace of it so hard
# that the network stops marking that class.
DICE_SMOOTHING_SHARE = 0.005


def focal_loss(p_true: Tensor, weights: Tensor, gamma: float) -> Tensor:
    """The mean of -w (1 - p)^gamma log p, given each pixel's p and w for its true class."""
    return -(weights * (1 - p_true) ** gamma * (p_true + 1e-12).log()).mean()


def dice_loss(p_true: Tensor, labels: Tensor, predicted: Tensor) -> Tensor:
    """One minus the soft Dice score of the whole batch, averaged over all but the background.

    `predicted` is the total probability given to each class.
    """
    overlap = torch.zeros_like(predicted).index_add(0, labels, p_true)
    total = predicted + torch.bincount(labels, minlength=len(predicted))
    smoothing = DICE_SMOOTHING_SHARE * len(labels)
    return 1 - ((2 * overlap + smoothing) / (total + smoothing))[1:].mean()


def segmentation_loss(
    logits: Tensor, labels: Tensor, class_weights: Tensor, gamma: float, dice_weight: float
) -> Tensor:
    """Weighted focal loss, plus a Dice term, without which dampers are hardly learnt.

    A label that is no class's index is left out.
    """
    probabilities, is_labelled = (
        logits.contiguous().float().softmax(dim=1),
        labels < logits.shape[1],
    )
    if not is_labelled.all():
        if not is_labelled.any():
            return 0 * probabilities.sum()
        probabilities = probabilities.transpose(0, 1)[None, :, is_labelled, None]
        labels = labels[None, is_labelled, None]
    p_true, flat = probabilities.gather(1, labels[:, None]).flatten(), labels.flatten()
    focal = focal_loss(p_true, class_weights.take(flat), gamma)
    return focal + dice_weight * dice_loss(p_true, flat, probabilities.sum(dim=(0, 2, 3)))


def edge_loss(edge_logits: Tensor, labels: Tensor) -> Tensor:
    """The squared error in where each class's edge lies, averaged over pixels and classes."""
    classes = torch.arange(edge_logits.shape[1], device=labels.device)[:, None, None]
    inside = (labels[:, None] == classes).float().contiguous(memory_format=torch.channels_last)
    edges = inside * functional.max_pool2d(1 - inside, 3, stride=1, padding=1)
    coarse = functional.max_pool2d(edges, edges.shape[2] // edge_logits.shape[2])
    return (edge_logits.float().sigmoid() - coarse).square().mean()
