"""From examples to the tensors that the network takes."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gridpatrol.core.seeds import Seed
from gridpatrol.perception.models.inputs import ModelInput
from gridpatrol.training import augment
from gridpatrol.training.pool import Example, Pool
from gridpatrol.training.recipe import DataSettings, Recipe

INPUTS = {
    "rgb": ModelInput(source="rgb", mean=(0.5,), std=(0.25,)),
    "thermal": ModelInput(source="thermal", mean=(0.5,), std=(0.25,), optional=True),
}
DARK_NOISE_LEVELS = 6.0  # neighbours differ by more than this only in a picture too dark to use


@dataclass(frozen=True)
class Batch:
    inputs: dict[str, Tensor]  # by source
    labels: Tensor


Sample = tuple[np.ndarray, np.ndarray | None, np.ndarray]  # rgb, thermal, labels


def _planes(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return pictures[..., :3].copy(), pictures[..., 3].copy(), pictures[..., 4].copy()


def _stack(samples: list[Sample], device: torch.device) -> Batch:
    def joined(arrays: list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(device, memory_format=torch.channels_last)

    absent = np.zeros((1, *samples[0][2].shape), np.float32)
    heats = [
        absent if heat is None else INPUTS["thermal"].normalised(heat) for _, heat, _ in samples
    ]
    colours = [INPUTS["rgb"].normalised(rgb) for rgb, _, _ in samples]
    labels = torch.from_numpy(np.stack([labels for _, _, labels in samples])).to(device).long()
    return Batch({"rgb": joined(colours), "thermal": joined(heats)}, labels)


def _is_too_dark(rgb: np.ndarray) -> bool:
    green = rgb[::4, :, 1].astype(np.int16)
    return green.mean() < 40 or float(np.median(np.abs(np.diff(green)))) > DARK_NOISE_LEVELS


def _training_sample(
    example: Example, side_px: int, data: DataSettings, rng: np.random.Generator
) -> Sample:
    patch = augment.crop(example, side_px, rng.random() < data.rare_class_share, rng)
    rgb, thermal, labels = _planes(patch)
    if rng.random() < data.photo_share and not _is_too_dark(rgb):
        return augment.as_photograph(rgb, labels, rng), None, labels
    return augment.recolour(rgb, 0.4, rng), augment.rescale_thermal(thermal, rng), labels


def training_batch(recipe: Recipe, pool: Pool, step: int, device: torch.device) -> Batch:
    data, rng = recipe.training.data, Seed(step, "train").stream(f"batch {recipe.training.seed}")
    side_px = data.crops_px[step % len(data.crops_px)]
    count = max(round(data.batch * (data.crops_px[0] / side_px) ** 2), 2)
    samples = [_training_sample(found, side_px, data, rng) for found in pool.pick(step, count, rng)]
    return _stack(samples, device)


def plain_batch(examples: list[Example], multiple_px: int, device: torch.device) -> Batch:
    """Whole frames as they were rendered, trimmed to the network's stride."""
    height, width = np.array(examples[0].pictures.shape[:2]) // multiple_px * multiple_px
    return _stack([_planes(example.pictures[:height, :width]) for example in examples], device)
