"""From examples to the tensors that the network takes."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gridpatrol.config.seeds import Seed
from gridpatrol.perception.models.inputs import ModelInput
from gridpatrol.perception.nets.blocks import STRIDE_PX
from gridpatrol.training.segmenters import augment
from gridpatrol.training.segmenters.examples import Example, Source, grown_to
from gridpatrol.training.segmenters.settings import DataSettings, TrainingSettings

INPUTS = {name: ModelInput(source=name, mean=(0.5,), std=(0.25,)) for name in ("rgb", "thermal")}
DARK_NOISE_LEVELS = 6.0  # neighbours differ by more than this only in a picture too dark to use


@dataclass(frozen=True)
class Batch:
    inputs: dict[str, Tensor]  # by source
    labels: Tensor


Sample = tuple[np.ndarray, np.ndarray | None, np.ndarray]  # rgb, thermal, labels


def _planes(pictures: np.ndarray, has_thermal: bool) -> Sample:
    thermal = pictures[..., 3].copy() if has_thermal else None
    return pictures[..., :3].copy(), thermal, pictures[..., 4].copy()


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


def _whole_shape(example: Example) -> tuple[int, int]:
    """Rounded up to the network's stride, with two cells each way for batch normalisation."""
    height, width = (
        max(side + -side % STRIDE_PX, 2 * STRIDE_PX) for side in example.pictures.shape[:2]
    )
    return height, width


def _training_sample(
    example: Example,
    shape: tuple[int, int],
    data: DataSettings,
    photo_share: float,
    rng: np.random.Generator,
) -> Sample:
    patch = augment.crop(example, shape, rng.random() < data.rare_class_share, rng)
    rgb, thermal, labels = _planes(patch, example.has_thermal)
    if rng.random() < photo_share and not _is_too_dark(rgb):
        return augment.as_photograph(rgb, labels, rng), None, labels
    if not data.recolour:
        return rgb, thermal, labels
    rgb = augment.recolour(rgb, 0.4, rng)
    return rgb, None if thermal is None else augment.rescale_thermal(thermal, rng), labels


def photo_share(training: TrainingSettings) -> float:
    """A network that reads thermal alone has nothing to learn from a plain photograph."""
    return training.data.photo_share * ("rgb" in training.network.sources)


def training_batch(
    training: TrainingSettings, source: Source, step: int, device: torch.device
) -> Batch:
    data, rng = training.data, Seed(step, "train").stream(f"batch {training.seed}")
    if data.crops_px:
        side_px = data.crops_px[step % len(data.crops_px)]
        count = max(round(data.batch * (data.crops_px[0] / side_px) ** 2), min(data.batch, 2))
        examples, shape = source.pick(step, count, rng), (side_px, side_px)
    else:
        examples = source.pick(step, data.batch, rng)
        shape = _whole_shape(examples[0])
    share = photo_share(training)
    return _stack([_training_sample(e, shape, data, share, rng) for e in examples], device)


def plain_batch(example: Example, device: torch.device) -> Batch:
    """One whole frame, as it is."""
    pictures = grown_to(example.pictures, _whole_shape(example))
    return _stack([_planes(pictures, example.has_thermal)], device)
