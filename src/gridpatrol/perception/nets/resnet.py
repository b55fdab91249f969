"""ResNet-50 as a five-level encoder. Its layers have the names that ImageNet weights use."""

from collections.abc import Mapping

from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (64, 256, 512, 1024, 2048)


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        inner = width // 4
        self.conv1, self.bn1 = nn.Conv2d(inputs, inner, 1, bias=False), nn.BatchNorm2d(inner)
        self.conv2 = nn.Conv2d(inner, inner, 3, stride, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(inner)
        self.conv3, self.bn3 = nn.Conv2d(inner, width, 1, bias=False), nn.BatchNorm2d(width)
        self.downsample: nn.Module = nn.Identity()
        if inputs != width:
            projection = nn.Conv2d(inputs, width, 1, stride, bias=False)
            self.downsample = nn.Sequential(projection, nn.BatchNorm2d(width))

    def forward(self, x: Tensor) -> Tensor:
        inner = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())).relu()
        return (self.downsample(x) + self.bn3(self.conv3(inner))).relu()


def _layer(level: int, blocks: int) -> nn.Sequential:
    inputs, width = WIDTHS[level - 1 : level + 1]
    rest = (Bottleneck(width, width, 1) for _ in range(blocks - 1))
    return nn.Sequential(Bottleneck(inputs, width, 1 if level == 1 else 2), *rest)


class ResNet50(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, WIDTHS[0], 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(WIDTHS[0])
        self.layer1, self.layer2 = _layer(1, 3), _layer(2, 4)
        self.layer3, self.layer4 = _layer(3, 6), _layer(4, 3)

    def at_level(self, level: int, x: Tensor) -> Tensor:
        if level == 0:
            return self.bn1(self.conv1(x)).relu()
        pooled = functional.max_pool2d(x, 3, 2, 1) if level == 1 else x
        return self.get_submodule(f"layer{level}")(pooled)

    def load_imagenet(self, weights: Mapping[str, Tensor]) -> None:
        """Load ImageNet's weights. Thermal gets the filters summed over colour, as if grey."""
        colours = weights["conv1.weight"]
        grey = colours.sum(dim=1, keepdim=True)
        first = {1: grey, 3: colours, 4: functional.pad(colours, (0, 0, 0, 0, 0, 1))}
        state = {name: weights[name] for name in self.state_dict()}
        self.load_state_dict(state | {"conv1.weight": first[self.conv1.in_channels]})
