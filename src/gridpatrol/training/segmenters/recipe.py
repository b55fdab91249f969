"""A segmenter's recipe, read and checked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field

from gridpatrol.config.documents import Node, resolve_path
from gridpatrol.config.merging import merge_nodes
from gridpatrol.config.settings import Settings
from gridpatrol.config.validation import refuse_unknown_keys, validate
from gridpatrol.errors import suggestion
from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.perception.segmenters import find_card
from gridpatrol.scenarios.ranges import Template, read_template
from gridpatrol.scenarios.tasks import task_of
from gridpatrol.scenarios.tasks.task import Task
from gridpatrol.storage.files import digest
from gridpatrol.training.segmenters.folder_dataset import FolderDataset
from gridpatrol.training.segmenters.settings import KINDS, TrainingSettings

HUB_PREFIX = "hf:"
_STAGE_KEYS = ("world", "cameras", "data", "learning")
_WORLD_KEYS = ("world", "cameras")


@dataclass(frozen=True)
class Worlds:
    task: Task
    template: Template[Any]

    @property
    def classes(self) -> ClassSet:
        return self.task.classes


@dataclass(frozen=True)
class SegmenterRecipe:
    training: TrainingSettings
    frames: Worlds | FolderDataset
    finish: "SegmenterRecipe | None" = None  # how the last steps are taken
    finish_share: float = 0.0

    @property
    def steps(self) -> int:
        training, data = self.training, self.training.data
        rendered = data.pool_worlds * data.frames_per_world
        frames = len(self.frames) if isinstance(self.frames, FolderDataset) else rendered
        return training.steps or (training.epochs or 0) * math.ceil(frames / data.batch)

    @property
    def working_size_px(self) -> int:
        """The longest image side in training or calibration, unless the recipe states one."""
        if isinstance(self.frames, FolderDataset):
            return self.frames.longest_side_px
        rendered_px = self.frames.template.value_of("cameras.size_px")
        finish_px = self.finish.working_size_px if self.finish else 0
        longest_px = max(*rendered_px, *self.training.calibration.size_px, finish_px)
        return self.training.working_size_px or longest_px

    def stage_at(self, step: int) -> tuple["SegmenterRecipe", float]:
        """Give the recipe that holds at a step, and the step's progress through it, from 0 to 1."""
        switch_step = round(self.steps * (1 - self.finish_share))
        if self.finish is None or step < switch_step:
            return self, (step + 0.5) / switch_step
        return self.finish, (step + 0.5 - switch_step) / (self.steps - switch_step)

    def resolved(self) -> dict[str, Any]:
        values = self.training.model_dump(mode="json", exclude_none=True)
        if isinstance(self.frames, Worlds):
            worlds = self.frames.template.resolved()
            values["task"] = self.frames.task.source or values["task"]  # a user's, by its full path
            values |= {key: worlds[key] for key in _WORLD_KEYS}
        if self.finish:
            last = {k: v for k, v in self.finish.resolved().items() if k in _STAGE_KEYS}
            values["finish"] = {"share": self.finish_share} | last
        return values

    def files_digest(self) -> str:
        card = find_card(self.training.start_from) if self.training.start_from else None
        frames = self.frames.digest if isinstance(self.frames, FolderDataset) else ""
        return digest([frames.encode(), (card.digest() if card else "").encode()])


class FinishSettings(Settings):
    """Settings that override the recipe's for the last `share` of the steps."""

    share: float = Field(gt=0, lt=1)
    """The share of the steps, at the end, that have the settings below. The rate starts again."""
    world: Any = None
    """Changes to `world`."""
    cameras: Any = None
    """Changes to `cameras`."""
    data: Any = None
    """Changes to `data`."""
    learning: Any = None
    """Changes to `learning`."""


def _read_training(document: Node) -> TrainingSettings:
    kind = document.entry("network.kind") or Node("fusion", document.place)
    name = str(kind.plain()).lower()
    if name not in KINDS:
        raise kind.error(f'"network.kind" cannot be "{name}". {suggestion(name, KINDS)}')
    training = document.only(set(document.value) - {*_WORLD_KEYS, "finish"})
    weights = training.entry("imagenet_weights")
    if weights and isinstance(weights.value, str) and not weights.value.startswith(HUB_PREFIX):
        located = Node(str(resolve_path(weights.value)), weights.place)
        training = training.with_entry("imagenet_weights", located)
    refuse_unknown_keys(training, KINDS[name])
    return validate(KINDS[name], training)


def _read_worlds(document: Node, training: TrainingSettings) -> Worlds:
    if training.task is None:
        raise document.error(
            'say what to learn from: "frames" with a frame folder, as in --set frames=DIR, '
            'or "task" for rendered worlds.'
        )
    task = task_of(document)
    template = read_template(task.settings, document.only(_WORLD_KEYS))
    if max(training.data.crops_px, default=0) > min(template.value_of("cameras.size_px")):
        raise document.error('"data.crops_px" must fit inside "cameras.size_px".')
    if "thermal" in training.network.sources and not template.usual.cameras.payload.thermal:
        raise document.error(f'{task.name} has no thermal camera: set "network.kind" to unet.')
    return Worlds(task, template)


def _read_folder_dataset(document: Node, training: TrainingSettings) -> FolderDataset:
    frames = FolderDataset(training, task_of(document).classes if training.task else None)
    if frames.without_thermal and "rgb" not in training.network.sources:
        lacking = Path(str(training.frames), "thermal", frames.without_thermal[0])
        raise document.error(f"this network reads thermal alone, and there is no {lacking}.")
    return frames


def read_segmenter_recipe(document: Node, overrides: Mapping[str, Node]) -> SegmenterRecipe:
    """Read a recipe whose document has `overrides` already; they apply to its finish too."""
    training, finish = _read_training(document), document.entry("finish")
    folder = _read_folder_dataset(document, training) if training.frames else None
    recipe = SegmenterRecipe(training, folder or _read_worlds(document, training))
    if finish is None or finish.value is None:
        return recipe
    share = validate(FinishSettings, finish).share
    shared = {key: node for key, node in overrides.items() if f"finish.{key}" not in overrides}
    last = merge_nodes(document, finish.only(_STAGE_KEYS)).with_entries(shared)
    training = _read_training(last)
    stage = SegmenterRecipe(training, folder or _read_worlds(last, training))
    return replace(recipe, finish=stage, finish_share=share)
