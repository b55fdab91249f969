import numpy as np
import pytest
import torch
from scipy.special import expit

from gridpatrol.perception.nets.losses import edge_loss
from gridpatrol.perception.nets.unet import KnobNet, SqueezeExcitation


def test_attention_follows_formulas_1_to_3():
    torch.manual_seed(0)
    block, x = SqueezeExcitation(8).requires_grad_(False), torch.randn(1, 8, 5, 7)
    (w1, b1), (w2, b2) = (
        (layer.weight[..., 0, 0].numpy(), layer.bias.numpy())
        for layer in (block.reduce, block.expand)
    )
    weights = expit(w2 @ np.maximum(w1 @ x[0].numpy().mean(axis=(1, 2)) + b1, 0) + b2)
    np.testing.assert_allclose(block(x)[0], weights[:, None, None] * x[0].numpy(), atol=1e-6)


def test_the_edge_loss_is_the_squared_error_on_each_classs_outline():
    labels = torch.zeros(1, 8, 8, dtype=torch.long)
    labels[:, :, 4:] = 1
    logits = torch.full((1, 2, 8, 8), -30.0)
    assert edge_loss(logits, labels).item() == pytest.approx(16 / 128)
    logits[0, 0, :, 3] = logits[0, 1, :, 4] = 30
    assert edge_loss(logits, labels).item() == pytest.approx(0)


@pytest.mark.parametrize("patch_px", [1, 2])
@pytest.mark.parametrize("attention", [True, False])
@pytest.mark.parametrize("multi_scale", [True, False])
def test_attention_and_multi_scale_fusion_each_switch_off(patch_px, attention, multi_scale):
    network, rgb = KnobNet(2, [8] * 5, patch_px, attention, multi_scale), torch.randn(2, 3, 64, 96)
    assert sum(isinstance(layer, SqueezeExcitation) for layer in network.modules()) == 5 * attention
    outputs = network(rgb) if multi_scale else (network(rgb),)
    heights = [64, 32 // patch_px, 64 // patch_px] if multi_scale else [64]
    assert [output.shape[2] for output in outputs] == heights
    sum(output.square().sum() for output in outputs).backward()
    assert all(weight.grad is not None for weight in network.parameters())
    assert network.eval()(rgb).shape == (2, 2, 64, 96)
