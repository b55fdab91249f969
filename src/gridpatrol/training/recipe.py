"""A recipe: the network, the worlds that it learns from, and how it learns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from gridpatrol.core.catalogue import Catalogue
from gridpatrol.core.documents import Node, read_document
from gridpatrol.core.errors import suggestion
from gridpatrol.core.lens_settings import Side
from gridpatrol.core.merging import merged
from gridpatrol.core.settings import Settings
from gridpatrol.core.validation import refuse_unknown_keys, validate
from gridpatrol.scenarios.ranges import Template, read_template
from gridpatrol.scenarios.tasks import Task, task_of

RECIPES = Catalogue("recipe", Path(__file__).parent / "recipes")

Width = Annotated[int, Field(ge=6, le=2048)]
Depth = Annotated[int, Field(ge=0, le=24)]
Share = Annotated[float, Field(ge=0, le=1)]


class FusionSettings(Settings):
    sources: ClassVar = ("rgb", "thermal")
    kind: Literal["fusion"] = "fusion"
    encoder_widths: tuple[Width, Width, Width, Width, Width] = (16, 32, 48, 64, 96)
    encoder_depths: tuple[Depth, Depth, Depth, Depth, Depth] = (0, 1, 1, 1, 1)
    decoder_widths: tuple[Width, Width, Width, Width] = (32, 32, 48, 64)


class UNetSettings(Settings):
    sources: ClassVar = ("rgb",)
    kind: Literal["unet"] = "unet"
    widths: tuple[Width, Width, Width, Width, Width] = (16, 32, 48, 64, 96)
    patch_px: int = Field(2, ge=1, le=2)
    attention: bool = True
    multi_scale: bool = True


class DataSettings(Settings):
    frames_per_world: int = Field(16, ge=1, le=1000)
    steps_per_world: int = Field(24, ge=1)  # then a new world replaces the oldest in the pool
    pool_worlds: int = Field(200, ge=1, le=5000)
    validation_worlds: int = Field(60, ge=1, le=5000)
    crops_px: tuple[Annotated[int, Field(ge=64, multiple_of=32)], ...] = Field(
        (64, 96, 64, 96, 160), min_length=1
    )  # taken in turn
    batch: int = Field(26, ge=2, le=1024)  # of the first crop size; others get as many pixels
    rare_class_share: Share = 0.55  # of crops centred near a class picked evenly
    photo_share: Share = 0.25  # of crops made to look like a photograph with no thermal partner


class LearningSettings(Settings):
    rate: float = Field(4e-3, gt=0, le=1)
    weight_decay: float = Field(0.02, ge=0, le=1)
    focal_gamma: float = Field(2.0, ge=0, le=5)
    class_weighting: float = Field(0.125, ge=0, le=1)  # a class weighs its share to minus this
    edge_weight: float = Field(0.5, ge=0, le=10)  # of the U-Net's two coarse outputs
    dice_weight: float = Field(0.5, ge=0, le=10)
    checkpoints: int = Field(40, ge=1, le=1000)  # each is also a point on the curves


class CalibrationSettings(Settings):
    """Whole frames through the task's own lens, on which each class's threshold is set."""

    frames: int = Field(100, ge=0, le=2000)
    size_px: tuple[Side, Side] = (640, 480)


class TrainingSettings(Settings):
    task: str
    seed: int = Field(0, ge=0, le=1_000_000)
    steps: int = Field(ge=1, le=10_000_000)
    network: FusionSettings | UNetSettings
    data: DataSettings = DataSettings()
    learning: LearningSettings = LearningSettings()
    calibration: CalibrationSettings = CalibrationSettings()


class FusionTraining(TrainingSettings):
    network: FusionSettings = FusionSettings()


class UNetTraining(TrainingSettings):
    network: UNetSettings = UNetSettings()


_KINDS: dict[str, type[TrainingSettings]] = {"fusion": FusionTraining, "unet": UNetTraining}


@dataclass(frozen=True)
class Recipe:
    task: Task
    training: TrainingSettings
    worlds: Template[Any]
    finish: "Recipe | None" = None  # how the last steps are taken
    finish_share: float = 0.0

    def stage_at(self, step: int) -> tuple["Recipe", float]:
        """The settings for a step, and how far through their stage it is, from 0 to 1."""
        turn = round(self.training.steps * (1 - self.finish_share))
        if self.finish is None or step < turn:
            return self, (step + 0.5) / turn
        return self.finish, (step + 0.5 - turn) / (self.training.steps - turn)

    def resolved(self) -> dict[str, Any]:
        worlds = self.worlds.resolved()
        own = self.training.model_dump(mode="json") | {key: worlds[key] for key in _WORLD_KEYS}
        if self.finish:
            last = self.finish.resolved()
            own["finish"] = {"share": self.finish_share} | {key: last[key] for key in _STAGE_KEYS}
        return own


class FinishSettings(Settings):
    """The last steps' own settings, laid over the recipe's."""

    share: float = Field(gt=0, lt=1)
    world: Any = None
    cameras: Any = None
    data: Any = None
    learning: Any = None


_STAGE_KEYS = ("world", "cameras", "data", "learning")
_WORLD_KEYS = ("world", "cameras")


def _training_model(document: Node) -> type[TrainingSettings]:
    kind = document.entry("network.kind") or Node("fusion", document.place)
    name = str(kind.plain()).lower()
    if name not in _KINDS:
        raise kind.error(f'"network.kind" cannot be "{name}". {suggestion(name, _KINDS)}')
    return _KINDS[name]


def _read_stage(document: Node) -> Recipe:
    task = task_of(document)
    own = document.only(set(document.value) - {*_WORLD_KEYS, "finish"})
    model = _training_model(document)
    refuse_unknown_keys(own, model)
    training = validate(model, own)
    worlds = read_template(task.settings, document.only(_WORLD_KEYS))
    if max(training.data.crops_px) > min(worlds.value_of("cameras.size_px")):
        raise document.error('"data.crops_px" must fit inside "cameras.size_px".')
    if "thermal" in training.network.sources and not task.has_thermal:
        raise document.error(f'{task.name} has no thermal camera: set "network.kind" to unet.')
    return Recipe(task, training, worlds)


def read_recipe(name: str | Path, overrides: Mapping[str, Node]) -> Recipe:
    """An override holds for the finish too."""
    document = read_document(RECIPES.find(name)).with_entries(overrides)
    recipe, finish = _read_stage(document), document.entry("finish")
    if finish is None or finish.value is None:
        return recipe
    share = validate(FinishSettings, finish).share
    shared = {key: node for key, node in overrides.items() if f"finish.{key}" not in overrides}
    last = merged(document, finish.only(_STAGE_KEYS)).with_entries(shared)
    return replace(recipe, finish=_read_stage(last), finish_share=share)
