"""The settings of a segmenter's recipe: the network, the data and the learning."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from gridpatrol.config.settings import Settings, existing_path
from gridpatrol.errors import InputError
from gridpatrol.geometry.camera_settings import Side
from gridpatrol.perception.segmenters import locate

Width = Annotated[int, Field(ge=6, le=2048)]
Depth = Annotated[int, Field(ge=0, le=24)]
Share = Annotated[float, Field(ge=0, le=1)]
Crop = Annotated[int, Field(ge=64, le=2048, multiple_of=32)]
SOURCES = {"rgb-only": ("rgb",), "thermal-only": ("thermal",)}


class FusionSettings(Settings):
    kind: Literal["fusion"] = "fusion"
    fusion: Literal["paper", "sum", "early", "rgb-only", "thermal-only"] = "paper"
    encoder: Literal["compact", "resnet50"] = "compact"
    encoder_widths: tuple[Width, Width, Width, Width, Width] = (16, 32, 48, 64, 96)
    encoder_depths: tuple[Depth, Depth, Depth, Depth, Depth] = (0, 1, 1, 1, 1)
    decoder_widths: tuple[Width, Width, Width, Width] = (32, 32, 48, 64)

    @property
    def sources(self) -> tuple[str, ...]:
        return SOURCES.get(self.fusion, ("rgb", "thermal"))


class UNetSettings(Settings):
    kind: Literal["unet"] = "unet"
    widths: tuple[Width, Width, Width, Width, Width] = (16, 32, 48, 64, 96)
    patch_px: int = Field(2, ge=1, le=2)
    attention: bool = True
    multi_scale: bool = True

    @property
    def sources(self) -> tuple[str, ...]:
        return ("rgb",)


class DataSettings(Settings):
    frames_per_world: int = Field(16, ge=1, le=1000)
    steps_per_world: int = Field(24, ge=1)  # then a new world replaces the oldest in the pool
    pool_worlds: int = Field(200, ge=1, le=5000)
    validation_worlds: int = Field(60, ge=1, le=5000)
    crops_px: tuple[Crop, ...] = (64, 96, 64, 96, 160)  # taken in turn; none means whole frames
    batch: int = Field(26, ge=1, le=1024)  # of the first crop size; others get as many pixels
    rare_class_share: Share = 0.55  # of crops centred near a class picked evenly
    photo_share: Share = 0.25  # of crops made to look like a real camera's, with no partner
    recolour: bool = True


class LearningSettings(Settings):
    optimiser: Literal["muon", "adamw"] = "muon"
    rate: float = Field(4e-3, gt=0, le=1)
    weight_decay: float = Field(0.02, ge=0, le=1)
    focal_gamma: float = Field(2.0, ge=0, le=5)
    class_weighting: float = Field(0.125, ge=0, le=1)  # a class weighs its share to minus this
    edge_weight: float = Field(0.5, ge=0, le=10)  # of the U-Net's two coarse outputs
    dice_weight: float = Field(0.5, ge=0, le=10)
    freeze_batch_norm: bool = False  # at its running statistics, which inference uses
    steps_at_once_on_gpu: int = Field(1, ge=1, le=64)  # a GPU takes their crops as one batch
    checkpoints: int = Field(40, ge=1, le=1000)  # each is also a point on the curves


class CalibrationSettings(Settings):
    """Whole frames through the task's own lens, on which each class's threshold is set."""

    frames: int = Field(100, ge=0, le=2000)
    size_px: tuple[Side, Side] = (640, 480)


def _locate_model(name: object) -> str:
    return locate(name if isinstance(name, str) else str(name))


Frames = Annotated[Path, BeforeValidator(partial(existing_path, kind="folder"))]  # or a COCO file


class TrainingSettings(Settings):
    task: str | None = None
    frames: Frames | None = None  # in place of the task's worlds
    validation_frames: Frames | None = None
    working_size_px: Side | None = None  # the card's; larger frames of a folder are reduced to it
    start_from: Annotated[str, BeforeValidator(_locate_model)] | None = None
    imagenet_weights: str | None = None  # a safetensors file, or hf:OWNER/NAME to download it
    seed: int = Field(0, ge=0, le=1_000_000)
    steps: int | None = Field(None, ge=1, le=10_000_000)
    epochs: int | None = Field(None, ge=1, le=100_000)  # over a pool that does not roll
    network: FusionSettings | UNetSettings
    data: DataSettings = DataSettings()
    learning: LearningSettings = LearningSettings()
    calibration: CalibrationSettings = CalibrationSettings()
    eight_bit: bool = False  # also export it in integers

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if bool(self.steps) == bool(self.epochs):
            raise InputError('give one of "steps" and "epochs". "null" removes a base recipe\'s.')
        if self.validation_frames and not self.frames:
            raise InputError('"validation_frames" goes with "frames".')
        if self.imagenet_weights and getattr(self.network, "encoder", None) != "resnet50":
            raise InputError('"imagenet_weights" are for "network.encoder: resnet50".')
        return self


class FusionTraining(TrainingSettings):
    network: FusionSettings = FusionSettings()


class UNetTraining(TrainingSettings):
    network: UNetSettings = UNetSettings()


KINDS: dict[str, type[TrainingSettings]] = {"fusion": FusionTraining, "unet": UNetTraining}
