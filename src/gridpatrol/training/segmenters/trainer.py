"""The training loop of a segmentation network."""

import copy
import math
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from gridpatrol.compute.pool import Workers
from gridpatrol.compute.workers import usable_cores
from gridpatrol.errors import InputError
from gridpatrol.perception.metrics import confusion_matrix, scores
from gridpatrol.perception.nets.devices import half_precision
from gridpatrol.perception.nets.fusion import FusionNet
from gridpatrol.perception.nets.losses import edge_loss, segmentation_loss
from gridpatrol.perception.nets.unet import KnobNet
from gridpatrol.progress import Progress
from gridpatrol.training.checkpoints import Checkpoint, TrainingFolder
from gridpatrol.training.onnx_files import write_card
from gridpatrol.training.segmenters.batches import Batch, BatchLoader, whole_frame_batch
from gridpatrol.training.segmenters.calibration import fit_offsets
from gridpatrol.training.segmenters.curves import CurvePoint, write_curves
from gridpatrol.training.segmenters.examples import Dataset, Example
from gridpatrol.training.segmenters.export import network_card, write_network
from gridpatrol.training.segmenters.optimiser import Optimiser
from gridpatrol.training.segmenters.pretrained import load_imagenet, load_pretrained
from gridpatrol.training.segmenters.quantisation import write_quantised
from gridpatrol.training.segmenters.recipe import SegmenterRecipe, Worlds
from gridpatrol.training.segmenters.rendered_dataset import RenderedDataset

NETWORKS = {"fusion": FusionNet, "unet": KnobNet}
QUANTISED_STEM = "model-8bit"
CPU_CORES_PER_WORKER = 5  # on a CPU, preparing batches is about a fifth of the work
MAX_WORKERS = 24


def class_weights(examples: list[Example], classes: int, power: float) -> Tensor:
    """Weigh each class by its share of the pixels to the power of `-power`."""
    counts = sum(np.bincount(e.pictures[..., 4].ravel(), minlength=256)[:classes] for e in examples)
    return torch.tensor((counts / max(np.sum(counts), 1) + 1e-4) ** -power, dtype=torch.float32)


def build_network(recipe: SegmenterRecipe) -> nn.Module:
    shape, classes = recipe.training.network, recipe.frames.classes
    return NETWORKS[shape.kind](len(classes.names), **shape.model_dump(exclude={"kind"}))


def worker_count(device: torch.device) -> int:
    """Count the processes that render and augment beside the one that learns."""
    cores = usable_cores()
    return min(cores // CPU_CORES_PER_WORKER if device.type == "cpu" else cores - 1, MAX_WORKERS)


class Trainer:
    def __init__(
        self,
        recipe: SegmenterRecipe,
        device: torch.device,
        start: Checkpoint,
        workers: Workers | None = None,
    ) -> None:
        self._recipe, self._device, self._classes = recipe, device, recipe.frames.classes
        training, self._workers = recipe.training, workers or Workers()
        self.stride = 1 if device.type == "cpu" else training.learning.steps_at_once_on_gpu
        torch.manual_seed(training.seed)
        network = build_network(recipe)
        if start.history:
            network.load_state_dict(start.part("network"))
        elif training.start_from:
            load_pretrained(network, self._classes, training.start_from)
        elif training.imagenet_weights:
            load_imagenet(network, training.imagenet_weights)
        self.network: nn.Module = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._half = half_precision(device)
        scaler = torch.GradScaler(device.type, enabled=self._half == torch.float16)
        self.optimiser = Optimiser(self.network, training.learning, scaler)
        self.optimiser.restore(start)
        self.validation_set = self._dataset_of(recipe).validation_set()
        self._begin_stage(recipe)

    def _dataset_of(self, stage: SegmenterRecipe) -> Dataset:
        if isinstance(stage.frames, Worlds):
            return RenderedDataset(stage.frames, stage.training, self._workers)
        return stage.frames

    def _begin_stage(self, stage: SegmenterRecipe) -> None:
        self._stage, dataset = stage, self._dataset_of(stage)
        self._loader = BatchLoader(stage.training, dataset, self._workers, self.stride)
        power, count = stage.training.learning.class_weighting, len(self._classes.names)
        self._weights = class_weights(self.validation_set, count, power).to(self._device)
        self._resume_training()

    def _resume_training(self) -> None:
        self.network.train()
        if self._stage.training.learning.freeze_batch_norm:
            for layer in self.network.modules():
                if isinstance(layer, nn.BatchNorm2d):
                    layer.eval()

    def evaluate(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Run the network on a batch, and give its logits and the loss."""
        training, labels = self._stage.training, batch.labels
        with torch.autocast(self._device.type, self._half, enabled=self._half is not None):
            outputs = self.network(*(batch.inputs[source] for source in training.network.sources))
        logits, *edges = outputs if isinstance(outputs, tuple) else (outputs,)
        learning = training.learning
        loss = segmentation_loss(
            logits, labels, self._weights, learning.focal_gamma, learning.dice_weight
        )
        return logits, loss + learning.edge_weight * sum(edge_loss(edge, labels) for edge in edges)

    def train_step(self, step: int) -> float:
        stage, progress = self._recipe.stage_at(step)
        if stage is not self._stage:
            self._begin_stage(stage)
        loss = self.evaluate(self._loader.batch(step, self._device))[1]
        self.optimiser.step(loss, stage.training.learning.rate, progress)
        return loss.item()

    @torch.no_grad()
    def _predict(self, example: Example) -> tuple[np.ndarray, np.ndarray, float]:
        """Give a whole frame's logits, its labels and its loss."""
        batch = whole_frame_batch(example, self._device)
        logits, loss = self.evaluate(batch)
        return logits[0].float().cpu().numpy(), batch.labels[0].byte().cpu().numpy(), loss.item()

    def validate(self) -> tuple[float, float, float]:
        """Give the loss, MAcc and MIoU on the validation set."""
        self.network.eval()
        count = len(self._classes.names)
        losses, matrix = [], np.zeros((count, count), np.int64)
        for logits, labels, loss in map(self._predict, self.validation_set):
            losses.append(loss)
            matrix += confusion_matrix(labels, logits.argmax(axis=0), count)
        self._resume_training()
        values = scores(matrix, self._classes)
        return float(np.mean(losses)), float(values["macc"]), float(values["miou"])

    @torch.no_grad()
    def calibrate(self) -> None:
        """Fold the class offsets into the classifier. No training may follow this."""
        self.network.eval()
        if self._recipe.training.calibration.frames:
            examples = self._dataset_of(self._recipe).calibration_set()
            frames = (self._predict(example)[:2] for example in examples)
            offsets = torch.from_numpy(fit_offsets(frames, self._classes))
            bias = self.network.get_parameter("classifier.bias")
            bias.view(len(offsets), -1).add_(offsets[:, None].to(self._device))

    def export(self, folder: Path) -> None:
        """Write the ONNX file and its card. Thermal is optional if training ever lacked it."""
        training, frames = self._recipe.training, self._recipe.frames
        saw_photos = training.data.photo_share and "rgb" in training.network.sources
        saw_no_thermal = saw_photos or getattr(frames, "without_thermal", None)
        network = copy.deepcopy(self.network).eval()
        network.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
        sources = training.network.sources
        size_px = self._recipe.working_size_px
        card = network_card(sources, not saw_no_thermal, self._classes, size_px)
        write_network(folder, network, sources)
        write_card(folder, card)
        if training.eight_bit:
            name = f"{QUANTISED_STEM}.onnx"
            write_quantised(folder / name, network, sources, self.validation_set)
            write_card(folder, card | {"model": name}, f"{QUANTISED_STEM}.yaml")


def train_segmenter(
    recipe: SegmenterRecipe, out: Path, device: torch.device, progress: Progress
) -> list[CurvePoint]:
    """Train, or go on from the folder's checkpoint, and export the model."""
    folder, steps = TrainingFolder(out, recipe), recipe.steps
    start = folder.open()
    history, losses = [CurvePoint(*row) for row in start.history], []
    every = math.ceil(steps / recipe.training.learning.checkpoints)
    with closing(Workers(worker_count(device))) as workers:
        trainer = Trainer(recipe, device, start, workers)
        for step in range(history[-1].step if history else 0, steps, trainer.stride):
            losses.append(trainer.train_step(step))
            if not math.isfinite(losses[-1]):
                raise InputError(f'the loss diverged at step {step}. Lower "learning.rate".')
            done = min(step + trainer.stride, steps)
            if done // every > step // every or done == steps:
                history.append(CurvePoint(done, float(np.mean(losses)), *trainer.validate()))
                parts = {"network": trainer.network.state_dict(), **trainer.optimiser.state()}
                folder.save(history, parts)
                write_curves(out, history)
                losses = []
            progress(done, steps, f"MIoU {history[-1].miou:.3f}" if history else "")
        progress(steps, steps, "calibrating and exporting")
        trainer.calibrate()
    trainer.export(out)
    return history
