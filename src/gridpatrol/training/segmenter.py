"""The training loop of a segmentation network."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from gridpatrol.core.errors import InputError
from gridpatrol.core.progress import Progress
from gridpatrol.perception.metrics import confusion, scores
from gridpatrol.perception.nets.blocks import STRIDE_PX
from gridpatrol.perception.nets.devices import find_device
from gridpatrol.perception.nets.fusion import FusionNet
from gridpatrol.perception.nets.losses import edge_loss, segmentation_loss
from gridpatrol.perception.nets.unet import KnobNet
from gridpatrol.training.batches import Batch, plain_batch, training_batch
from gridpatrol.training.calibration import fit_offsets
from gridpatrol.training.checkpoints import open_folder, save_checkpoint
from gridpatrol.training.curves import Point, write_curves
from gridpatrol.training.export import export
from gridpatrol.training.optimiser import Optimiser
from gridpatrol.training.pool import Example, Pool, calibration_examples, validation_examples
from gridpatrol.training.recipe import Recipe

VALIDATION_BATCH = 20
NETWORKS = {"fusion": FusionNet, "unet": KnobNet}


def _has_fast_bfloat16(device: torch.device) -> bool:
    """Where the hardware has to emulate it, it is slower than full precision."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def class_weights(examples: list[Example], classes: int, power: float) -> Tensor:
    """Rarer classes weigh more."""
    counts = sum(np.bincount(e.pictures[..., 4].ravel(), minlength=classes) for e in examples)
    return torch.tensor((counts / np.sum(counts) + 1e-4) ** -power, dtype=torch.float32)


class Trainer:
    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        self._recipe, self._device = recipe, device
        self._classes = len(recipe.task.classes.names)
        torch.manual_seed(recipe.training.seed)
        shape = recipe.training.network
        network = NETWORKS[shape.kind](self._classes, **shape.model_dump(exclude={"kind"}))
        self.network: nn.Module = network.to(device, memory_format=torch.channels_last)
        self.optimiser = Optimiser(self.network, recipe.training.learning)
        self._held_out = validation_examples(recipe)
        self._begin(recipe)

    def _begin(self, stage: Recipe) -> None:
        self._stage, self._pool = stage, Pool(stage)
        power = stage.training.learning.class_weighting
        self._weights = class_weights(self._held_out, self._classes, power).to(self._device)

    def evaluate(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The logits and the loss."""
        training, labels = self._stage.training, batch.labels
        with torch.autocast(self._device.type, torch.bfloat16, _has_fast_bfloat16(self._device)):
            outputs = self.network(*(batch.inputs[source] for source in training.network.sources))
        logits, *edges = outputs if isinstance(outputs, tuple) else (outputs,)
        learning = training.learning
        loss = segmentation_loss(
            logits, labels, self._weights, learning.focal_gamma, learning.dice_weight
        )
        return logits, loss + learning.edge_weight * sum(edge_loss(edge, labels) for edge in edges)

    def learn(self, step: int) -> float:
        stage, progress = self._recipe.stage_at(step)
        if stage is not self._stage:
            self._begin(stage)
        loss = self.evaluate(training_batch(stage, self._pool, step, self._device))[1]
        self.optimiser.step(loss, stage.training.learning.rate, progress)
        return loss.item()

    @torch.no_grad()
    def validate(self) -> tuple[float, float, float]:
        """Loss, MAcc and MIoU."""
        self.network.eval()
        losses, matrix = [], np.zeros((self._classes,) * 2, np.int64)
        for first in range(0, len(self._held_out), VALIDATION_BATCH):
            batch = plain_batch(self._held_out[first:][:VALIDATION_BATCH], STRIDE_PX, self._device)
            logits, loss = self.evaluate(batch)
            losses.append(loss.item())
            pair = (x.flatten(0, 1).byte().cpu().numpy() for x in (batch.labels, logits.argmax(1)))
            matrix += confusion(next(pair), next(pair), self._classes)
        self.network.train()
        found = scores(matrix, self._recipe.task.classes)
        return float(np.mean(losses)), float(found["macc"]), float(found["miou"])

    @torch.no_grad()
    def calibrate(self) -> None:
        """The last step: it leaves the network ready to export, and unfit to train on."""
        recipe = self._recipe
        self.network.eval()
        batches = (
            plain_batch([found], STRIDE_PX, self._device) for found in calibration_examples(recipe)
        )
        frames = (
            (self.evaluate(b)[0][0].float().cpu().numpy(), b.labels[0].byte().cpu().numpy())
            for b in batches
        )
        if recipe.training.calibration.frames:
            offsets = torch.from_numpy(fit_offsets(frames, recipe.task.classes))
            bias = self.network.get_parameter("classifier.bias")
            bias.view(self._classes, -1).add_(offsets[:, None].to(self._device))


def train_segmenter(recipe: Recipe, folder: Path, device: str, progress: Progress) -> list[Point]:
    """Train, or go on from the folder's checkpoint, and export the model."""
    try:
        steps, place = recipe.training.steps, find_device(device)
    except InputError as error:
        raise InputError(f"--device {device}: {error}") from error
    checkpoint = open_folder(folder, recipe)
    trainer, history = Trainer(recipe, place), checkpoint.history
    checkpoint.restore(trainer.network, trainer.optimiser)
    every, losses = math.ceil(steps / recipe.training.learning.checkpoints), []
    for step in range(history[-1].step if history else 0, steps):
        losses.append(trainer.learn(step))
        if not math.isfinite(losses[-1]):
            raise InputError(f'the loss diverged at step {step}. Lower "learning.rate".')
        if (step + 1) % every == 0 or step + 1 == steps:
            history.append(Point(step + 1, float(np.mean(losses)), *trainer.validate()))
            save_checkpoint(folder, recipe, trainer.network, trainer.optimiser, history)
            write_curves(folder, history)
            losses = []
        progress(step + 1, steps, f"MIoU {history[-1].miou:.3f}" if history else "")
    trainer.calibrate()
    export(trainer.network, recipe.training.network.sources, recipe.task.classes, folder)
    return history
