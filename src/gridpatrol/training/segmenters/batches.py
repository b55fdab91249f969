"""From examples to the tensors that the network takes."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from gridpatrol.compute.pool import Later, Workers
from gridpatrol.config.seeds import Seed
from gridpatrol.perception.models.inputs import ModelInput
from gridpatrol.perception.nets.blocks import STRIDE_PX
from gridpatrol.training.segmenters.augmentation import augment, random_crop
from gridpatrol.training.segmenters.examples import Crops, Dataset, Example, pad_to
from gridpatrol.training.segmenters.settings import TrainingSettings

MEAN, STD = 0.5, 0.25
INPUTS = {name: ModelInput(source=name, mean=(MEAN,), std=(STD,)) for name in ("rgb", "thermal")}
BATCHES_AHEAD_PER_WORKER = 3


@dataclass(frozen=True)
class Batch:
    inputs: dict[str, Tensor]  # by source
    labels: Tensor


def _to_device(crops: Crops, device: torch.device) -> Batch:
    """Send bytes, and normalise them on the device. Absent thermal is zero after that."""
    pictures, has_thermal = (torch.from_numpy(array).to(device) for array in crops)
    rgb, thermal = ((pictures[..., part] / 255 - MEAN) / STD for part in (np.s_[:3], np.s_[3:4]))
    inputs = {"rgb": rgb, "thermal": thermal * has_thermal[:, None, None, None]}
    return Batch({k: v.permute(0, 3, 1, 2) for k, v in inputs.items()}, pictures[..., 4].long())


def _padded_shape(example: Example) -> tuple[int, int]:
    """Round an example's shape up to the stride, with at least two cells for batch norm."""
    height, width = (max(n + -n % STRIDE_PX, 2 * STRIDE_PX) for n in example.pictures.shape[:2])
    return height, width


class BatchLoader:
    """Gives each step's batch, which depends on the step alone. Workers prepare the next ones.

    With a `stride` over one, a batch stands for that many steps, and is as many times as large.
    """

    def __init__(
        self, training: TrainingSettings, dataset: Dataset, workers: Workers, stride: int
    ) -> None:
        self._training, self._dataset = training, dataset
        self._workers, self._stride = workers, stride
        self._pending: dict[int, Later[Crops]] = {}

    def _order(self, step: int) -> Later[Crops]:
        training, data = self._training, self._training.data
        rng = Seed(step, "train").stream(f"batch {training.seed}")
        if data.crops_px:
            side_px = data.crops_px[step // self._stride % len(data.crops_px)]
            count = self._stride * data.batch * (data.crops_px[0] / side_px) ** 2
            examples = self._dataset.sample(step, max(round(count), min(data.batch, 2)), rng)
            shape = side_px, side_px
        else:
            examples = self._dataset.sample(step, self._stride * data.batch, rng)
            shape = _padded_shape(examples[0])
        patches = [
            random_crop(e, shape, rng.random() < data.rare_class_share, rng) for e in examples
        ]
        crops = Crops(np.stack(patches), np.array([example.has_thermal for example in examples]))
        return self._workers.submit(partial(augment, crops, training, rng))

    def batch(self, step: int, device: torch.device) -> Batch:
        for ahead in range(1 + BATCHES_AHEAD_PER_WORKER * self._workers.count):
            if (later := step + ahead * self._stride) not in self._pending:
                self._pending[later] = self._order(later)
        return _to_device(self._pending.pop(step)(), device)


def whole_frame_batch(example: Example, device: torch.device) -> Batch:
    """Make a batch of one whole frame, padded and not augmented."""
    pictures = pad_to(example.pictures, _padded_shape(example))
    return _to_device(Crops(pictures[None], np.array([example.has_thermal])), device)
