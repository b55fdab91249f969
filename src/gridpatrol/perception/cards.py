"""Model cards: what a model takes and what it gives."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gridpatrol.core.documents import read_document
from gridpatrol.core.files import blaming
from gridpatrol.core.settings import Settings
from gridpatrol.core.validation import validate

CHANNELS = {"rgb": 3, "thermal": 1}


class ModelInput(Settings):
    """An 8-bit picture, scaled to 0-1 and then normalised, as 1 x channels x height x width."""

    source: Literal["rgb", "thermal"]
    mean: tuple[float, ...] = (0.0,)
    std: tuple[Annotated[float, Field(gt=0)], ...] = (1.0,)
    optional: bool = False  # the model was trained to take zeros where this camera is absent

    @model_validator(mode="after")
    def _fits_the_channels(self) -> Self:
        if not {len(self.mean), len(self.std)} <= {1, CHANNELS[self.source]}:
            raise ValueError("mean and std hold one number, or one for each channel")
        return self

    def tensor(self, picture: np.ndarray) -> np.ndarray:
        planes = np.atleast_3d(picture).transpose(2, 0, 1).astype(np.float32, order="C")
        planes -= 255 * np.array(self.mean, np.float32)[:, None, None]
        planes /= 255 * np.array(self.std, np.float32)[:, None, None]
        return planes[None]


class CardSettings(Settings):
    format: Literal[1] = 1
    model: str
    inputs: dict[str, ModelInput] = Field(min_length=1)
    pad_to_multiple_px: int = Field(1, ge=1, le=256)
    output: Literal["logits"] = "logits"
    classes: tuple[str, ...] = Field(min_length=2, max_length=255)


@dataclass(frozen=True)
class Card:
    path: Path
    settings: CardSettings

    @property
    def model_path(self) -> Path:
        return self.path.parent / self.settings.model

    def model_bytes(self) -> bytes:
        with blaming(self.model_path):
            return self.model_path.read_bytes()

    def digest(self) -> str:
        """SHA-256 of the model and of how it is fed, wherever the files lie."""
        described = self.settings.model_dump_json(exclude={"model"}, exclude_defaults=True)
        return sha256(self.model_bytes() + described.encode()).hexdigest()


def read_card(path: Path) -> Card:
    return Card(path, validate(CardSettings, read_document(path)))
