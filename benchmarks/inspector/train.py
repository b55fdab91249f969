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

BATCH = 32
SCALE_WEIGHT = 0.3


def block(inputs: int, outputs: int, size: tuple[int, int], **more: object) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, bias=False, **more)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class DiscNet(nn.Module):
    """Reads across a tile, and then compares each row with those up and down the string."""

    def __init__(self) -> None:
        super().__init__()
        self.across = nn.Sequential(
            block(6, 16, (4, 4), stride=2, padding=1),
            block(16, 32, (4, 4), stride=2, padding=1),
            block(32, 32, (3, 3), padding=1),
            block(32, 48, (4, 4), stride=2, padding=1),
            block(48, 96, (3, STRIP_PX // ROW_PX), padding=(1, 0)),
        )
        self.along = nn.ModuleList(
            block(96, 96, (3, 1), padding=(d, 0), dilation=d) for d in (1, 3)
        )
        self.head = nn.Conv2d(96, len(KINDS) + 2, 1)

    def forward(self, tiles: torch.Tensor) -> torch.Tensor:
        rows = self.across(tiles)
        for layer in self.along:
            rows = rows + layer(rows)
        return self.head(rows)[..., 0]


def sample(tile: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> tuple:
    """Shift, mirror and recolour a rendered tile."""
    top = rng.integers(len(tile) - TILE_ROWS + 1)
    left = (tile.shape[1] - STRIP_PX) // 2 + round(np.clip(rng.normal(0, 2), -6, 6))
    down, right = rng.choice([-1, 1], 2)
    tile = tile[top : top + TILE_ROWS, left : left + STRIP_PX][::down, ::right]
    tile = tile[..., rng.permutation(3)] if rng.random() < 0.4 else tile
    tile = (tile / np.float32(255)) ** rng.uniform(0.7, 1.4) * rng.uniform(140, 280)
    return tile_planes(tile), labels[top : top + TILE_ROWS][::down][ROW_PX // 2 :: ROW_PX]


def main(steps: int, paths: list[str]) -> None:
    torch.manual_seed(0)
    files, rng = [np.load(path) for path in paths], np.random.default_rng(0)
    tiles, labels, scales = (
        np.concatenate([f[k] for f in files]) for k in ("tiles", "labels", "scales")
    )
    network = DiscNet().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 5e-3, total_steps=steps, pct_start=0.1
    )
    weights, losses = torch.tensor([1.0, 2, 2]), []
    for step in range(1, steps + 1):
        chosen = rng.integers(len(tiles), size=BATCH)
        planes, classes = zip(*(sample(tiles[i], labels[i], rng) for i in chosen), strict=True)
        answers = network(torch.tensor(np.array(planes)).to(memory_format=torch.channels_last))
        truth = torch.tensor(np.array(classes)).long()
        loss = functional.cross_entropy(answers[:, :-1], truth, weights, ignore_index=-1)
        scale = torch.tensor(scales[chosen]).float()
        is_known = scale.isfinite()
        scale_loss = (answers[is_known, -1] - scale[is_known, None]).abs().mean()
        optimiser.zero_grad()
        (loss + SCALE_WEIGHT * scale_loss).backward()
        optimiser.step()
        schedule.step()
        losses.append((loss.item(), scale_loss.item()))
        if step % 100 == 0:
            print(step, np.mean(losses[-100:], axis=0).round(4), flush=True)
    torch.onnx.export(
        network.eval().to(memory_format=torch.contiguous_format),
        (torch.zeros(2, 6, TILE_ROWS, STRIP_PX),),
        WEIGHTS,
        input_names=["tiles"],
        dynamic_axes={"tiles": {0: "count"}},
        dynamo=False,
    )


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
