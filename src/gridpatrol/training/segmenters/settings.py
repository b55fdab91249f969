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
    """The RGB and thermal network."""
    fusion: Literal["paper", "sum", "early", "rgb-only", "thermal-only"] = "paper"
    """How the two bands are joined: by the paper's blocks, by a sum as in RTFNet, at the input, or
    not at all."""
    encoder: Literal["compact", "resnet50"] = "compact"
    """The kind of encoder."""
    encoder_widths: tuple[Width, Width, Width, Width, Width] = (16, 32, 48, 64, 96)
    """The channels of each level of a compact encoder."""
    encoder_depths: tuple[Depth, Depth, Depth, Depth, Depth] = (0, 1, 1, 1, 1)
    """The residual blocks in each of those levels."""
    decoder_widths: tuple[Width, Width, Width, Width] = (32, 32, 48, 64)
    """The channels of each level of the decoder."""

    @property
    def sources(self) -> tuple[str, ...]:
        return SOURCES.get(self.fusion, ("rgb", "thermal"))


class UNetSettings(Settings):
    kind: Literal["unet"] = "unet"
    """The knob's U-Net."""
    widths: tuple[Width, Width, Width, Width, Width] = (16, 32, 48, 64, 96)
    """The channels of each level."""
    patch_px: int = Field(2, ge=1, le=2)
    """The side, in pixels, of a cell of the first level."""
    attention: bool = True
    """Whether each encoder level has squeeze-and-excitation attention."""
    multi_scale: bool = True
    """Whether the decoder fuses its last three scales."""

    @property
    def sources(self) -> tuple[str, ...]:
        return ("rgb",)


class DataSettings(Settings):
    frames_per_world: int = Field(16, ge=1, le=1000)
    """How many frames are rendered of each world."""
    steps_per_world: int = Field(24, ge=1)
    """After this many steps, a new world replaces the oldest in the pool."""
    pool_worlds: int = Field(200, ge=1, le=5000)
    """How many worlds the pool holds."""
    validation_worlds: int = Field(60, ge=1, le=5000)
    """How many worlds are held out."""
    crops_px: tuple[Crop, ...] = (64, 96, 64, 96, 160)
    """The sides of the crops, taken in turn. `[]` trains on whole frames."""
    batch: int = Field(26, ge=1, le=1024)
    """How many crops of the first size a step has. Other sizes get as many pixels."""
    rare_class_share: Share = 0.55
    """The share of crops that are centred near a class picked evenly."""
    photo_share: Share = 0.25
    """The share of crops that are made to look like a real camera's, with one band only."""
    recolour: bool = True
    """Whether the other crops get random tones."""


class LearningSettings(Settings):
    optimiser: Literal["muon", "adamw"] = "muon"
    """With `muon`, the 3 x 3 convolutions learn with Muon and the rest with AdamW."""
    rate: float = Field(4e-3, gt=0, le=1)
    """The learning rate."""
    weight_decay: float = Field(0.02, ge=0, le=1)
    """The weight decay."""
    focal_gamma: float = Field(2.0, ge=0, le=5)
    """The exponent of the focal loss."""
    class_weighting: float = Field(0.125, ge=0, le=1)
    """A class weighs its share of the pixels to the power of minus this."""
    edge_weight: float = Field(0.5, ge=0, le=10)
    """The weight of the loss on the U-Net's two coarse outputs."""
    dice_weight: float = Field(0.5, ge=0, le=10)
    """The weight of the Dice term."""
    freeze_batch_norm: bool = False
    """Keeps batch normalisation at its running statistics, for batches of only a few crops."""
    steps_at_once_on_gpu: int = Field(1, ge=1, le=64)
    """A GPU takes this many steps' crops as one batch. `steps` counts as on a CPU."""
    checkpoints: int = Field(40, ge=1, le=1000)
    """How many checkpoints to write. Each is also a point on the curves."""


class CalibrationSettings(Settings):
    """Whole frames through the task's own lens, on which each class's threshold is set."""

    frames: int = Field(100, ge=0, le=2000)
    """On how many whole frames the last step fits each class's offset."""
    size_px: tuple[Side, Side] = (640, 480)
    """Their width and height."""


def _locate_model(name: object) -> str:
    return locate(name if isinstance(name, str) else str(name))


Frames = Annotated[Path, BeforeValidator(partial(existing_path, kind="folder"))]  # or a COCO file


class TrainingSettings(Settings):
    task: str | None = None
    """The task whose worlds are rendered. `world` and `cameras` are then as in a scenario."""
    frames: Frames | None = None
    """A frame folder to learn from, in place of the task's worlds."""
    validation_frames: Frames | None = None
    """A frame folder to score on. By default the last fifth of `frames` is held out."""
    working_size_px: Side | None = None
    """The working size for the card, to which a folder's larger frames are reduced. By default it
    is the longest side that is learnt or calibrated on."""
    start_from: Annotated[str, BeforeValidator(_locate_model)] | None = None
    """A shipped network, or the card of one trained here, whose weights it starts from."""
    imagenet_weights: str | None = None
    """A safetensors file with timm's names, or `hf:OWNER/NAME` to download one. `start_from` wins
    over it."""
    seed: int = Field(0, ge=0, le=1_000_000)
    """The seed of the training."""
    steps: int | None = Field(None, ge=1, le=10_000_000)
    """How many steps to train for. Give this or `epochs`."""
    epochs: int | None = Field(None, ge=1, le=100_000)
    """How many epochs to train for, over a pool of worlds that stays fixed."""
    network: FusionSettings | UNetSettings
    data: DataSettings = DataSettings()
    learning: LearningSettings = LearningSettings()
    calibration: CalibrationSettings = CalibrationSettings()
    eight_bit: bool = False
    """Also writes `model-8bit.onnx` and its card, in 8-bit integers."""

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
