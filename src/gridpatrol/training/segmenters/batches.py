"""From examples to the tensors that the network takes."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gridpatrol.config.seeds import Seed
from gridpatrol.perception.models.inputs import ModelInput
from gridpatrol.perception.nets.blocks import STRIDE_PX
from gridpatrol.training.segmenters import augmentation
from gridpatrol.training.segmenters.examples import Dataset, Example, pad_to
from gridpatrol.training.segmenters.settings import DataSettings, TrainingSettings

INPUTS = {name: ModelInput(source=name, mean=(0.5,), std=(0.25,)) for name in ("rgb", "thermal")}
DARK_NOISE_LEVELS = 6.0  # neighbours differ by more than this only in a picture too dark to use


@dataclass(frozen=True)
class Batch:
    inputs: dict[str, Tensor]  # by source
    labels: Tensor


Sample = tuple[np.ndarray, np.ndarray | None, np.ndarray]  # rgb, thermal, labels


def _split_channels(pictures: np.ndarray, has_thermal: bool) -> Sample:
    thermal = pictures[..., 3].copy() if has_thermal else None
    return pictures[..., :3].copy(), thermal, pictures[..., 4].copy()


def _collate(samples: list[Sample], device: torch.device) -> Batch:
    def stack(arrays: list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(device, memory_format=torch.channels_last)

    absent = np.zeros((1, *samples[0][2].shape), np.float32)
    thermals = [absent if t is None else INPUTS["thermal"].normalised(t) for _, t, _ in samples]
    rgbs = [INPUTS["rgb"].normalised(rgb) for rgb, _, _ in samples]
    labels = torch.from_numpy(np.stack([labels for _, _, labels in samples])).to(device).long()
    return Batch({"rgb": stack(rgbs), "thermal": stack(thermals)}, labels)


def _is_too_dark(rgb: np.ndarray) -> bool:
    green = rgb[::4, :, 1].astype(np.int16)
    return green.mean() < 40 or float(np.median(np.abs(np.diff(green)))) > DARK_NOISE_LEVELS


def _padded_shape(example: Example) -> tuple[int, int]:
    """Round an example's shape up to the stride, with at least two cells for batch norm."""
    height, width = (max(n + -n % STRIDE_PX, 2 * STRIDE_PX) for n in example.pictures.shape[:2])
    return height, width


def _training_sample(
    example: Example,
    shape: tuple[int, int],
    data: DataSettings,
    photo_share: float,
    rng: np.random.Generator,
) -> Sample:
    patch = augmentation.random_crop(example, shape, rng.random() < data.rare_class_share, rng)
    rgb, thermal, labels = _split_channels(patch, example.has_thermal)
    if rng.random() < photo_share and not _is_too_dark(rgb):
        return augmentation.imitate_photograph(rgb, labels, rng), None, labels
    if not data.recolour:
        return rgb, thermal, labels
    rgb = augmentation.jitter_colour(rgb, 0.4, rng)
    return rgb, None if thermal is None else augmentation.jitter_tone(thermal, 0.6, rng), labels


def photo_share(training: TrainingSettings) -> float:
    """The share of crops made to look like plain photos: none for a thermal-only network."""
    return training.data.photo_share if "rgb" in training.network.sources else 0.0


def training_batch(
    training: TrainingSettings, dataset: Dataset, step: int, device: torch.device
) -> Batch:
    data, rng = training.data, Seed(step, "train").stream(f"batch {training.seed}")
    if data.crops_px:
        side_px = data.crops_px[step % len(data.crops_px)]
        count = max(round(data.batch * (data.crops_px[0] / side_px) ** 2), min(data.batch, 2))
        examples, shape = dataset.sample(step, count, rng), (side_px, side_px)
    else:
        examples = dataset.sample(step, data.batch, rng)
        shape = _padded_shape(examples[0])
    share = photo_share(training)
    return _collate([_training_sample(e, shape, data, share, rng) for e in examples], device)


def whole_frame_batch(example: Example, device: torch.device) -> Batch:
    """Make a batch of one whole frame, padded and not augmented."""
    pictures = pad_to(example.pictures, _padded_shape(example))
    return _collate([_split_channels(pictures, example.has_thermal)], device)
