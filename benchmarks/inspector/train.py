"""Train the default inspector's network on tiles, and write it into the package.

python benchmarks/inspector/train.py STEPS TILES.npz...
"""

import sys

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from gridpatrol.perception.inspection.discs import KINDS, ROW_PX, TILE_ROWS, WEIGHTS, tile_planes
from gridpatrol.perception.inspection.strips import STRIP_PX

BATCH, CROP_ROWS, SHIFT_PX = 32, 96, 4
LEVELS = 24  # to a unit of a stored plane
MUON_RATE, ADAM_RATE = 0.025, 0.01
SCALE_WEIGHT = 0.15


def block(inputs: int, outputs: int, size: tuple[int, int], **more: object) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, bias=False, **more)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class DiscNet(nn.Module):
    """Reads each half of a tile alike, and then compares each row with those along the string."""

    def __init__(self) -> None:
        super().__init__()
        self.across = nn.Sequential(
            block(8, 16, (4, 4), stride=2, padding=1),
            block(16, 32, (4, 4), stride=2, padding=1),
            block(32, 32, (3, 3), padding=1),
            block(32, 48, (4, 4), stride=2, padding=1),
            block(48, 48, (3, STRIP_PX // ROW_PX // 2), padding=(1, 0)),
        )
        self.along = nn.ModuleList(
            block(96, 96, (3, 1), padding=(d, 0), dilation=d) for d in (1, 3)
        )
        self.head = nn.Conv2d(96, len(KINDS) + 2, 1)

    def forward(self, tiles: torch.Tensor) -> torch.Tensor:
        halves = torch.cat([tiles[..., : STRIP_PX // 2], tiles[..., STRIP_PX // 2 :].flip(-1)])
        left, right = self.across(halves).unflatten(0, (2, -1)).unbind()
        rows = torch.cat([torch.maximum(left, right), torch.minimum(left, right)], dim=1)
        for layer in self.along:
            rows = rows + layer(rows)
        return self.head(rows)[..., 0]


@torch.no_grad()
def muon_step(weight: torch.Tensor, momentum: torch.Tensor, rate: float) -> None:
    """Step along the momentum made orthogonal (Muon), and keep the filters' length at about 1."""
    update = weight.grad.add(momentum.mul_(0.9).add_(weight.grad), alpha=0.9).flatten(1)
    update = update / (update.norm() + 1e-7)
    for _ in range(4):  # of Newton and Schulz
        gram = update @ update.T
        update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
    weight.mul_(len(weight) ** 0.5 / weight.norm()).sub_(update.view(weight.shape), alpha=rate)


def load(paths: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the tiles' planes in 8 bits, with the channels last, and their labels and scales."""
    files = [np.load(path) for path in paths]
    tiles, labels, scales = (
        np.concatenate([f[k] for f in files]) for k in ("tiles", "labels", "scales")
    )
    rows = np.s_[(top := (tiles.shape[1] - TILE_ROWS) // 2) : top + TILE_ROWS]
    planes = np.empty((len(tiles), TILE_ROWS, STRIP_PX + 2 * SHIFT_PX, 8), np.int8)
    left = (tiles.shape[2] - planes.shape[2]) // 2
    for tile, own in zip(tiles[:, rows, left:-left], planes, strict=True):
        own[:] = (LEVELS * tile_planes(tile).transpose(1, 2, 0)).round().clip(-127, 127)
    return planes, labels[:, rows], scales.astype(np.float32)


def crop(planes: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> tuple:
    """Shift and turn a tile."""
    top, left = rng.integers(TILE_ROWS - CROP_ROWS + 1), rng.binomial(2 * SHIFT_PX, 0.5)
    rows, way = np.s_[top : top + CROP_ROWS], rng.choice([-1, 1])
    return planes[rows, left : left + STRIP_PX][::way], labels[rows][::way][ROW_PX // 2 :: ROW_PX]


def recolour(planes: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
    """Mix each tile's colours anew, and give the batch as the network takes it."""
    mixing = np.tile(np.eye(8, dtype=np.float32), (len(planes), 1, 1))
    for own in mixing:
        colours = np.eye(3)[rng.permutation(3) if rng.random() < 0.5 else [0, 1, 2]]
        own[:3, :3] = own[3:6, 3:6] = colours * rng.uniform(0.8, 1.25) + rng.normal(0, 0.06, (3, 3))
    mixed = torch.from_numpy(planes).float().flatten(1, 2) @ torch.from_numpy(mixing / LEVELS)
    return mixed.view(planes.shape).permute(0, 3, 1, 2)


def main(steps: int, paths: list[str]) -> None:
    torch.manual_seed(0)
    (planes, labels, scales), rng = load(paths), np.random.default_rng(0)
    network = DiscNet().to(memory_format=torch.channels_last)
    filters = [p for p in network.parameters() if p.ndim == 4 and p is not network.head.weight]
    momenta = {weight: torch.zeros_like(weight) for weight in filters}
    optimiser = torch.optim.Adam([p for p in network.parameters() if p not in momenta], fused=True)
    losses = []
    for step in range(steps):
        chosen = rng.integers(len(planes), size=BATCH)
        crops = (crop(planes[index], labels[index], rng) for index in chosen)
        batch, classes = map(np.array, zip(*crops, strict=True))
        answers, scale = network(recolour(batch, rng)), torch.from_numpy(scales[chosen])
        loss = functional.cross_entropy(
            answers[:, :-1], torch.tensor(classes).long(), ignore_index=-1
        )
        scale_loss = (answers[scale.isfinite(), -1] - scale[scale.isfinite(), None]).abs().mean()
        network.zero_grad()
        (loss + SCALE_WEIGHT * scale_loss).backward()
        share = min((step + 1) / 20, 1 - step / steps)
        optimiser.param_groups[0]["lr"] = share * ADAM_RATE
        optimiser.step()
        for weight, momentum in momenta.items():
            muon_step(weight, momentum, share * MUON_RATE)
        losses.append((loss.item(), scale_loss.item()))
        if len(losses) % 100 == 0:
            print(len(losses), np.mean(losses[-100:], axis=0).round(4), flush=True)
    torch.onnx.export(
        network.eval().to(memory_format=torch.contiguous_format),
        (torch.zeros(2, 8, TILE_ROWS, STRIP_PX),),
        WEIGHTS,
        input_names=["tiles"],
        dynamic_axes={"tiles": {0: "count"}},
        dynamo=False,
    )


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
