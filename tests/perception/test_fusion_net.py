"""Each block against its formula, written out again in numpy and SciPy."""

import cv2
import numpy as np
import pytest
import torch
from scipy.signal import correlate
from torch.nn import functional

from gridpatrol.perception.nets.fusion import GIB, HLFB, IAB, LLFB, FusionNet
from gridpatrol.perception.nets.losses import segmentation_loss


def randomise(block):
    torch.manual_seed(0)
    for tensor in block.double().eval().state_dict().values():
        if tensor.is_floating_point():
            tensor.uniform_(-0.4, 0.4)
    for layer in block.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.running_var.uniform_(0.5, 2)
    return block.requires_grad_(False)


def features(channels, side, seed):
    return np.random.default_rng(seed).normal(size=(channels, side, side))


def run(block, *inputs):
    def tensor(x):
        return [tensor(item) for item in x] if isinstance(x, list) else torch.from_numpy(x)[None]

    return block(*map(tensor, inputs))[0].numpy()


def conv(layer, x, dilation=1):
    weight = layer.weight.numpy()
    holed = np.zeros((*weight.shape[:2], *[(weight.shape[2] - 1) * dilation + 1] * 2))
    holed[..., ::dilation, ::dilation] = weight
    padded = np.pad(x, [(0, 0), *[(holed.shape[2] // 2,) * 2] * 2])
    out = np.concatenate([correlate(padded, kernel, "valid") for kernel in holed])
    return out if layer.bias is None else out + layer.bias.numpy()[:, None, None]


def norm(layer, x):
    mean, var, gain, bias = (
        t.numpy()[:, None, None]
        for t in (layer.running_mean, layer.running_var, layer.weight, layer.bias)
    )
    return (x - mean) / np.sqrt(var + layer.eps) * gain + bias


@pytest.mark.parametrize(
    ("kind", "pool"),
    [(LLFB, lambda x: x.max(axis=0)), (HLFB, lambda x: x.mean(axis=(1, 2), keepdims=True))],
    ids=["LLFB, formulas 1-4", "HLFB, formulas 5-7"],
)
def test_a_fusion_block_follows_its_formulas(kind, pool):
    block, r, t = randomise(kind(6)), features(6, 5, 1), features(6, 5, 2)
    v_r, v_t = np.tanh(pool(conv(block.rgb_conv, r))), np.tanh(pool(conv(block.thermal_conv, t)))
    expected = norm(block.norm, conv(block.merge, np.concatenate([r * v_r + t, t * v_t + r])))
    np.testing.assert_allclose(run(block, r, t), expected, atol=1e-9)


def test_the_gib_merges_five_dilated_branches_and_a_skip():
    block, x = randomise(GIB(12)), features(12, 9, 1)
    branches = [conv(layer, x, d) for layer, d in zip(block.branches, (1, 1, 2, 1, 2), strict=True)]
    assert [layer.kernel_size[0] for layer in block.branches] == [1, 3, 3, 5, 5]
    expected = norm(block.norm, x + conv(block.merge, np.concatenate(branches)))
    np.testing.assert_allclose(run(block, x), expected, atol=1e-9)


def test_the_iab_adds_every_deeper_stage_to_the_fused_features():
    def doubled(x):
        return np.stack([cv2.resize(plane, None, fx=2, fy=2) for plane in x])

    block = randomise(IAB(3, [4, 5, 6], 7))
    fused, deeper = features(3, 16, 0), [features(4, 8, 1), features(5, 4, 2), features(6, 2, 3)]
    guides = doubled(conv(block.guides[0], deeper[1])) + doubled(
        doubled(conv(block.guides[1], deeper[2]))
    )
    raised = np.einsum("iyx,iovu->oyvxu", deeper[0] + guides, block.up.weight.numpy()).reshape(
        7, 16, 16
    )
    total = np.maximum(norm(block.norm, conv(block.lateral, fused) + raised), 0)
    expected = np.maximum(total + norm(block.refine.norm, conv(block.refine.convolution, total)), 0)
    np.testing.assert_allclose(run(block, fused, deeper), expected, atol=1e-6)


def test_the_network_has_the_papers_layout_and_reads_both_cameras():
    network = FusionNet(6, [8] * 5, [0] * 5, [8] * 4).double().eval().requires_grad_(False)
    assert [type(block) for block in network.fusions] == [LLFB, LLFB, LLFB, HLFB, HLFB]
    rgb, thermal = features(3, 64, 0), features(1, 64, 1)
    logits = run(network, rgb, thermal)
    assert logits.shape == (6, 64, 64)
    assert not np.allclose(logits, run(network, 0 * rgb, thermal))
    assert not np.allclose(logits, run(network, rgb, 0 * thermal))


def test_focal_loss_is_weighted_cross_entropy_damped_where_the_network_is_sure():
    torch.manual_seed(0)
    logits = torch.randn(2, 3, 4, 4)
    labels = torch.randint(3, (2, 4, 4))
    weights = torch.tensor([1, 2, 5.0])
    entropy = functional.cross_entropy(logits, labels, reduction="none")
    expected = (weights[labels] * (1 - (-entropy).exp()) ** 2 * entropy).mean()
    assert segmentation_loss(logits, labels, weights, 2, 0).item() == pytest.approx(expected.item())


def test_the_dice_term_is_one_minus_the_overlap():
    labels = (torch.arange(4000) < 2000).long().view(1, 40, 100)
    guess = ((torch.arange(4000) >= 1000) & (torch.arange(4000) < 3000)).long().view(1, 40, 100)
    logits = 50.0 * functional.one_hot(guess).permute(0, 3, 1, 2)
    # They share 1,000 pixels, and the smoothing is 0.5% of all 4,000.
    assert segmentation_loss(logits, labels, torch.zeros(2), 2, 1).item() == pytest.approx(
        1 - (2 * 1000 + 20) / (4000 + 20), abs=1e-5
    )
