"""Train the default inspector's network on tiles, and write it into the package.

python benchmarks/inspector/train.py [--anew] STEPS TILES.npz...
"""

import argparse

import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional

from gridpatrol.perception.inspection.discs import KINDS, ROW_PX, TILE_ROWS, WEIGHTS, tile_planes
from gridpatrol.perception.inspection.strips import STRIP_PX
from gridpatrol.training.muon import orthogonalise

BATCH, CROP_ROWS, SHIFT_PX = 32, 96, 4
LEVELS = 24  # to a unit of a stored plane
MUON_RATE, ADAM_RATE, RESUMED_SHARE = 0.025, 0.01, 0.6
HIDDEN_CHIP = 0.03  # the chance that a broken disc looks sound, which the network need not guess
HARDNESS = 0.25, 2.0  # the bounds of a tile's last loss, in proportion to which it is drawn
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
    update = orthogonalise(update).reshape(weight.shape)
    weight.mul_(len(weight) ** 0.5 / weight.norm()).sub_(update, alpha=rate)


@torch.no_grad()
def resume(network: DiscNet, batch: torch.Tensor) -> None:
    """Load the shipped weights. Their batch norms were folded in, and a batch unfolds them."""
    graph = onnx.load(WEIGHTS).graph
    arrays = {a.name: torch.tensor(onnx.numpy_helper.to_array(a)) for a in graph.initializer}
    *layers, head = ([arrays[n] for n in c.input[1:]] for c in graph.node if c.op_type == "Conv")
    network.head.load_state_dict(dict(zip(("weight", "bias"), head, strict=True)))
    hooks, blocks = [], [*network.across, *network.along]
    for (convolution, norm, _), (weight, bias) in zip(blocks, layers, strict=True):
        lengths = weight.flatten(1).norm(dim=1)
        convolution.weight.copy_(weight / lengths[:, None, None, None])

        def unfold(norm: nn.Module, seen: tuple, lengths=lengths, bias=bias) -> None:
            spread, mean = torch.std_mean(seen[0], (0, 2, 3))
            norm.weight.copy_(lengths * spread)
            norm.bias.copy_(lengths * mean + bias)

        hooks.append(norm.register_forward_pre_hook(unfold))
    network(batch)
    for hook in hooks:
        hook.remove()


def tile_losses(logits: torch.Tensor, classes: torch.Tensor) -> torch.Tensor:
    """Sum the cross-entropy over each tile's rows, but for those whose class is unsure."""
    sound, missing, broken = logits.softmax(dim=1).unbind(1)
    chances = torch.stack([sound, missing, broken + HIDDEN_CHIP * sound], dim=1)
    losses = functional.nll_loss((chances + 1e-9).log(), classes, ignore_index=-1, reduction="none")
    return losses.sum(dim=1)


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


def main(steps: int, paths: list[str], is_anew: bool) -> None:
    torch.manual_seed(0)
    (planes, labels, scales), rng = load(paths), np.random.default_rng(0)

    def batch_of(chosen: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        crops = (crop(planes[index], labels[index], rng) for index in chosen)
        batch, classes = map(np.array, zip(*crops, strict=True))
        return recolour(batch, rng), torch.tensor(classes).long()

    network = DiscNet().to(memory_format=torch.channels_last)
    if not is_anew:
        resume(network, batch_of(rng.integers(len(planes), size=8 * BATCH))[0])
    filters = [p for p in network.parameters() if p.ndim == 4 and p is not network.head.weight]
    momenta = {weight: torch.zeros_like(weight) for weight in filters}
    optimiser = torch.optim.Adam([p for p in network.parameters() if p not in momenta], fused=True)
    losses, hardness = [], np.ones(len(planes))
    for step in range(steps):
        chosen = rng.choice(len(planes), BATCH, p=hardness / hardness.sum())
        batch, classes = batch_of(chosen)
        answers, scale = network(batch), torch.from_numpy(scales[chosen])
        own = tile_losses(answers[:, :-1], classes)
        hardness[chosen] = (hardness[chosen] + own.detach().numpy().clip(*HARDNESS)) / 2
        loss = own.sum() / (classes >= 0).sum()
        scale_loss = (answers[scale.isfinite(), -1] - scale[scale.isfinite(), None]).abs().mean()
        network.zero_grad()
        (loss + SCALE_WEIGHT * scale_loss).backward()
        share = min((step + 1) / 20, 1 - step / steps) * (1 if is_anew else RESUMED_SHARE)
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=int)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--anew", action="store_true", help="do not start from the shipped weights")
    given = parser.parse_args()
    main(given.steps, given.paths, given.anew)
