"""Rewriting a trained network to give the same logits from operators that have 8-bit kernels."""

import copy

import torch
from torch import Tensor, nn

from gridpatrol.perception.nets.fusion import IAB


class SubPixelConv(nn.Module):
    """A 1 x 1 convolution followed by a pixel shuffle, laid out channels last.

    The 8-bit kernels hold a picture that way, so ONNX Runtime drops the outer permutations.
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        """`weight` is outputs x rows x columns x inputs, and `bias` that less the inputs."""
        super().__init__()
        self.side = weight.shape[1]
        self.convolution = nn.Conv2d(weight.shape[-1], bias.numel(), 1)
        self.convolution.weight.data = weight.permute(1, 2, 0, 3).flatten(0, 2)[..., None, None]
        self.convolution.bias = nn.Parameter(bias.permute(1, 2, 0).flatten())

    def forward(self, x: Tensor) -> Tensor:
        (rows, columns), side = x.shape[2:], self.side
        patches = self.convolution(x).permute(0, 2, 3, 1).reshape(rows, columns, side, -1)
        pixels = patches.transpose(1, 2).reshape(1, rows * side, columns * side, -1)
        return pixels.permute(0, 3, 1, 2)


def _fold_norm(block: IAB) -> None:
    """Fold a block's batch normalisation into both terms of the sum that it follows."""
    block.lateral = nn.utils.fuse_conv_bn_eval(block.lateral, block.norm)
    assert block.norm.running_var is not None
    gain = block.norm.weight / (block.norm.running_var + block.norm.eps).sqrt()
    block.up.weight *= gain[:, None, None]
    block.add_module("norm", nn.Identity())


@torch.no_grad()
def fold_for_quantisation(network: nn.Module) -> nn.Module:
    """Copy a network, with norms folded and sub-pixel upsampling, for a batch size of one."""
    network = copy.deepcopy(network).eval()
    for block in list(network.modules()):
        if isinstance(block, IAB):
            _fold_norm(block)
        if isinstance(up := getattr(block, "up", None), nn.ConvTranspose2d):
            bias = torch.zeros(up.out_channels) if up.bias is None else up.bias
            biases = bias[:, None, None].expand(-1, 2, 2)
            block.up = SubPixelConv(up.weight.permute(1, 2, 3, 0), biases)
    side = network.get_submodule("unpack").upscale_factor
    classifier = network.get_submodule("classifier")
    weight, bias = (p.unflatten(0, (-1, side, side)) for p in classifier.parameters())
    network.classifier, network.unpack = SubPixelConv(weight[..., 0, 0], bias), nn.Identity()
    return network
