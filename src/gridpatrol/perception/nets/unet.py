"""The knob network: a U-Net with attention and multi-scale fusion, after Hua et al. (2023).

Formula numbers are the paper's. docs/papers.md lists where this module departs from it.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from gridpatrol.perception.nets.blocks import conv_block, upsample_2x


class SqueezeExcitation(nn.Module):
    """Channel attention: global pooling (1), two layers (2), and each channel rescaled (3)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.reduce, self.expand = nn.Conv2d(width, width // 4, 1), nn.Conv2d(width // 4, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        squeezed = x.mean(dim=(2, 3), keepdim=True)
        return x * self.expand(self.reduce(squeezed).relu()).sigmoid()


class Up(nn.Module):
    """One step of the expansive path."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(inputs, width, 2, stride=2)
        self.convolutions = nn.Sequential(conv_block(2 * width, width, 1), conv_block(width, width))

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        return self.convolutions(torch.cat([self.up(x), skip], dim=1))


class MultiScaleFusion(nn.Module):
    """Carries local features up through the decoder's last three scales, joining each in turn."""

    def __init__(self, widths: Sequence[int], classes: int) -> None:
        super().__init__()
        fine, middle, coarse = widths
        self.from_coarse = conv_block(coarse, middle, 1)
        self.from_middle = conv_block(middle, fine, 1)
        self.joined = conv_block(fine, fine)
        self.edges = nn.ModuleList(nn.Conv2d(width, classes, 1) for width in (middle, fine))

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Give result I's features and, in training, the edge logits of results III and II."""
        local_2 = upsample_2x(self.from_coarse(coarse))
        local_1 = upsample_2x(self.from_middle(local_2 + middle))
        heads = zip(self.edges, (local_2, local_1), strict=True)
        return self.joined(local_1 + fine), [head(x) for head, x in heads if self.training]


class KnobNet(nn.Module):
    """Logits at the size of the input. In training they are followed by any edge logits.

    With a `patch_px` of 2, each cell of the first level stands for 2 x 2 pixels, which costs
    a quarter as much as the paper's 1.
    """

    def __init__(
        self, classes: int, widths: Sequence[int], patch_px: int, attention: bool, multi_scale: bool
    ) -> None:
        super().__init__()
        entries = [conv_block(3, widths[0], 2 + patch_px, patch_px)]
        entries += [nn.Sequential(nn.MaxPool2d(2), conv_block(*pair)) for pair in pairwise(widths)]
        self.downs = nn.ModuleList(
            nn.Sequential(entry, conv_block(width, width), *[SqueezeExcitation(width)] * attention)
            for entry, width in zip(entries, widths, strict=True)
        )
        self.ups = nn.ModuleList(Up(*pair) for pair in pairwise(reversed(widths)))
        self.fusion = MultiScaleFusion(widths[:3], classes) if multi_scale else None
        self.classifier = nn.Conv2d(widths[0], patch_px**2 * classes, 1)
        self.unpack = nn.PixelShuffle(patch_px)

    def forward(self, rgb: Tensor) -> Tensor | tuple[Tensor, ...]:
        x, skips, scales = rgb, [], []
        for down in self.downs:
            x = down(x)
            skips.append(x)
        for up, skip in zip(self.ups, reversed(skips[:-1]), strict=True):
            x = up(x, skip)
            scales.append(x)
        x, edges = (x, []) if self.fusion is None else self.fusion(*scales[:-4:-1])
        logits = self.unpack(self.classifier(x))
        return (logits, *edges) if edges else logits
