"""The RGB + thermal network of the paper "Semantic Segmentation Algorithm Fusing Infrared
and Natural Light Images for Automatic Navigation in Transmission Line Inspection".

Formula numbers are the paper's. docs/perception.md lists where this module departs from it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from gridpatrol.perception.nets.blocks import conv_block

LOW_LEVELS = 3


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x + self.norm(self.convolution(x)))


class Encoder(nn.Module):
    """Five levels, at strides 2 to 32, as a ResNet has."""

    def __init__(self, channels: int, widths: Sequence[int], depths: Sequence[int]) -> None:
        super().__init__()
        self.levels = nn.ModuleList(
            nn.Sequential(
                conv_block(inputs, width, kernel=4 if level == 0 else 3, stride=2),
                *(Residual(width) for _ in range(depths[level])),
            )
            for level, (inputs, width) in enumerate(zip([channels, *widths], widths, strict=False))
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        features = []
        for level in self.levels:
            x = level(x)
            features.append(x)
        return features


class CrossModalFusion(nn.Module):
    """Each modality takes in what the other attends to (2, 3, 6); then the two merge (4, 7)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.rgb_conv, self.thermal_conv = nn.Conv2d(width, width, 1), nn.Conv2d(width, width, 1)
        self.merge = nn.Conv2d(2 * width, width, 1, bias=False)
        self.norm = nn.BatchNorm2d(width)

    def pool(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, rgb: Tensor, thermal: Tensor) -> Tensor:
        rgb_attention = torch.tanh(self.pool(self.rgb_conv(rgb)))
        thermal_attention = torch.tanh(self.pool(self.thermal_conv(thermal)))
        enhanced = rgb * rgb_attention + thermal, thermal * thermal_attention + rgb
        return self.norm(self.merge(torch.cat(enhanced, dim=1)))


class LLFB(CrossModalFusion):
    """Lower-level fusion block: attention over places, from the strongest channel at each (1)."""

    def pool(self, x: Tensor) -> Tensor:
        return x.amax(dim=1, keepdim=True)


class HLFB(CrossModalFusion):
    """Higher-level fusion block: attention over channels, from each one's mean (5)."""

    def pool(self, x: Tensor) -> Tensor:
        return x.mean(dim=(2, 3), keepdim=True)


class GIB(nn.Module):
    """Global information block: five parallel branches of growing reach, and a skip."""

    BRANCHES = ((1, 1), (3, 1), (3, 2), (5, 1), (5, 2))  # kernel, dilation

    def __init__(self, width: int) -> None:
        super().__init__()
        branches = [
            nn.Conv2d(
                width, width // 6, kernel, padding=dilation * (kernel // 2), dilation=dilation
            )
            for kernel, dilation in self.BRANCHES
        ]
        for branch in branches[2:]:
            # Taps that reach past a training crop get no gradient, and must not be left random.
            nn.init.zeros_(branch.weight)
        self.branches = nn.ModuleList(branches)
        self.merge = nn.Conv2d(len(branches) * (width // 6), width, 1, bias=False)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, x: Tensor) -> Tensor:
        pyramid = torch.cat([branch(x) for branch in self.branches], dim=1)
        return self.norm(x + self.merge(pyramid))


class IAB(nn.Module):
    """Information aggregation block: adds every deeper stage to one level's fused features."""

    def __init__(self, fused_width: int, deeper_widths: Sequence[int], width: int) -> None:
        super().__init__()
        previous, *guides = deeper_widths
        self.guides = nn.ModuleList(nn.Conv2d(guide, previous, 1, bias=False) for guide in guides)
        self.up = nn.ConvTranspose2d(previous, width, 2, stride=2, bias=False)
        self.lateral = nn.Conv2d(fused_width, width, 1, bias=False)
        self.norm = nn.BatchNorm2d(width)
        self.refine = Residual(width)

    def forward(self, fused: Tensor, deeper: Sequence[Tensor]) -> Tensor:
        """`deeper` runs from the stage just below to the GIB's output."""
        # Guides are summed on the way up, so that only one sum is resized to the finest size.
        context: Tensor | float = 0.0
        for guide, features in reversed(list(zip(self.guides, deeper[1:], strict=True))):
            context = functional.interpolate(
                guide(features) + context, scale_factor=2.0, mode="bilinear"
            )
        total = self.lateral(fused) + self.up(deeper[0] + context)
        return self.refine(functional.relu(self.norm(total)))


class FusionNet(nn.Module):
    """Logits at the size of the input."""

    def __init__(
        self,
        classes: int,
        encoder_widths: Sequence[int],
        encoder_depths: Sequence[int],
        decoder_widths: Sequence[int],
    ) -> None:
        super().__init__()
        self.rgb_encoder = Encoder(3, encoder_widths, encoder_depths)
        self.thermal_encoder = Encoder(1, encoder_widths, encoder_depths)
        self.fusions = nn.ModuleList(
            (LLFB if level < LOW_LEVELS else HLFB)(width)
            for level, width in enumerate(encoder_widths)
        )
        self.gib = GIB(encoder_widths[-1])
        stages = [*decoder_widths, encoder_widths[-1]]
        self.iabs = nn.ModuleList(
            IAB(encoder_widths[level], stages[level + 1 :], width)
            for level, width in enumerate(decoder_widths)
        )
        # The pictures themselves reach the last stage too: the encoders keep too little of edges.
        self.detail = nn.Conv2d(4, encoder_widths[0], 4, stride=2, padding=1, bias=False)
        # Each of the last stage's cells predicts its own 2 x 2 pixels, which keeps wires thin.
        self.classifier = nn.Conv2d(decoder_widths[0], 4 * classes, 1)

    def forward(self, rgb: Tensor, thermal: Tensor) -> Tensor:
        levels = zip(
            self.fusions, self.rgb_encoder(rgb), self.thermal_encoder(thermal), strict=True
        )
        *fused, deepest = (fusion(r, t) for fusion, r, t in levels)
        fused[0] = fused[0] + self.detail(torch.cat([rgb, thermal], dim=1))
        stages = [self.gib(deepest)]
        for iab, features in reversed(list(zip(self.iabs, fused, strict=True))):
            stages.insert(0, iab(features, stages))
        return functional.pixel_shuffle(self.classifier(stages[0]), 2)
