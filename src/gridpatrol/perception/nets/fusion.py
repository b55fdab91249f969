"""The RGB + thermal network of the paper "Semantic Segmentation Algorithm Fusing Infrared
and Natural Light Images for Automatic Navigation in Transmission Line Inspection".

Formula numbers are the paper's. docs/papers.md lists where this module departs from it.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from gridpatrol.perception.nets import resnet
from gridpatrol.perception.nets.blocks import conv_block, upsample_2x

LOW_LEVELS = 3
# The channels of each encoder, for the paper's way to fuse and those that it is compared with.
ENCODERS = {
    "paper": {"rgb": 3, "thermal": 1},
    "sum": {"rgb": 3, "thermal": 1},
    "early": {"stacked": 4},
    "rgb-only": {"rgb": 3},
    "thermal-only": {"thermal": 1},
}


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

    def at_level(self, level: int, x: Tensor) -> Tensor:
        return self.levels[level](x)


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
    """Lower-level fusion block: spatial attention, from each pixel's strongest channel (1)."""

    def pool(self, x: Tensor) -> Tensor:
        return x.amax(dim=1, keepdim=True)


class HLFB(CrossModalFusion):
    """Higher-level fusion block: channel attention, from each channel's mean (5)."""

    def pool(self, x: Tensor) -> Tensor:
        return x.mean(dim=(2, 3), keepdim=True)


class Unfused(nn.Module):
    """The 1 x 1 convolution that replaces a fusion block where there is only one stream."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(nn.Conv2d(width, width, 1, bias=False), nn.BatchNorm2d(width))

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(x)


class GIB(nn.Module):
    """Global information block: five branches of growing receptive field, and a skip."""

    BRANCHES = ((1, 1), (3, 1), (3, 2), (5, 1), (5, 2))  # kernel, dilation

    def __init__(self, width: int) -> None:
        super().__init__()
        branches = [
            nn.Conv2d(width, width // 6, size, padding=dilation * (size // 2), dilation=dilation)
            for size, dilation in self.BRANCHES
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
            context = upsample_2x(guide(features) + context)
        total = self.lateral(fused) + self.up(deeper[0] + context)
        return self.refine(functional.relu(self.norm(total)))


class FusionNet(nn.Module):
    """Gives logits at the input's size. A ResNet-50 encoder ignores the widths and depths."""

    def __init__(
        self,
        classes: int,
        encoder_widths: Sequence[int],
        encoder_depths: Sequence[int],
        decoder_widths: Sequence[int],
        fusion: str = "paper",
        encoder: str = "compact",
    ) -> None:
        super().__init__()
        self.fusion, is_compact = fusion, encoder == "compact"
        encoder_widths = encoder_widths if is_compact else resnet.WIDTHS
        self._encoders: list[Encoder | resnet.ResNet50] = []
        for name, channels in ENCODERS[fusion].items():
            self._encoders.append(
                Encoder(channels, encoder_widths, encoder_depths)
                if is_compact
                else resnet.ResNet50(channels)
            )
            self.add_module(f"{name}_encoder", self._encoders[-1])
        self.fusions = nn.ModuleList(
            (Unfused if fusion != "paper" else LLFB if level < LOW_LEVELS else HLFB)(width)
            for level, width in enumerate(encoder_widths)
        )
        self.gib = GIB(encoder_widths[-1])
        stages = [*decoder_widths, encoder_widths[-1]]
        self.iabs = nn.ModuleList(
            IAB(encoder_widths[level], stages[level + 1 :], width)
            for level, width in enumerate(decoder_widths)
        )
        # The pictures themselves reach the last stage too: the encoders keep too little of edges.
        channels = sum(ENCODERS[fusion].values())
        self.detail = nn.Conv2d(channels, encoder_widths[0], 4, stride=2, padding=1, bias=False)
        # Each of the last stage's cells predicts its own 2 x 2 pixels, which keeps wires thin.
        self.classifier = nn.Conv2d(decoder_widths[0], 4 * classes, 1)
        self.unpack = nn.PixelShuffle(2)

    def _encode(self, streams: Sequence[Tensor]) -> Iterator[Tensor]:
        for level, fusion in enumerate(self.fusions):
            streams = [e.at_level(level, x) for e, x in zip(self._encoders, streams, strict=True)]
            if self.fusion == "sum":  # as RTFNet: thermal is added into the RGB encoder
                streams = [streams[0] + streams[1], streams[1]]
            yield fusion(*streams) if self.fusion == "paper" else fusion(streams[0])

    def forward(self, *pictures: Tensor) -> Tensor:
        """`pictures` are RGB and thermal, or the only one that the fusion mode reads."""
        stacked = torch.cat(pictures, dim=1) if len(pictures) > 1 else pictures[0]
        *fused, deepest = self._encode([stacked] if self.fusion == "early" else pictures)
        fused[0] = fused[0] + self.detail(stacked)
        stages = [self.gib(deepest)]
        for iab, features in reversed(list(zip(self.iabs, fused, strict=True))):
            stages.insert(0, iab(features, stages))
        return self.unpack(self.classifier(stages[0]))
