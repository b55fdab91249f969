"""Model cards: what a model takes and what it gives."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic_core import to_json

from gridpatrol.compute.onnx_sessions import onnx_files
from gridpatrol.config.documents import Node, read_document
from gridpatrol.config.settings import Arguments, Settings, existing_file
from gridpatrol.config.user_code import code_files, is_factory, locate_factory
from gridpatrol.config.validation import validate
from gridpatrol.errors import InputError, suggestion
from gridpatrol.perception.labels.labels import class_key
from gridpatrol.perception.models.inputs import ModelInput, Placement, Size, TensorSide
from gridpatrol.storage.files import digest, escape_surrogates

PICKLES = (".pt", ".pth", ".pkl", ".ckpt")
YOLO_SIZE_PX, YOLO_STRIDE_PX = 640, 32
Share = Annotated[float, Field(ge=0, le=1)]


def _locate_model(model: Any) -> str:
    if isinstance(model, str) and is_factory(model):
        return locate_factory(model)
    if Path(str(model)).suffix.lower() in (*PICKLES, ".py"):
        raise InputError("give an ONNX file, or FILE.py:FACTORY for code that builds the model.")
    return str(existing_file(model))


def _parse_device(device: Any) -> str:
    if not re.fullmatch(r"cpu|cuda(:[0-9]{1,3})?", name := str(device).strip().lower()):
        raise ValueError("it should be cpu, cuda or cuda:N")
    return name


def _in_index_order(classes: Any) -> Any:
    """Accept classes as a mapping from their indices, as YOLO's own files have them."""
    is_numbered = isinstance(classes, dict) and set(classes) == set(map(str, range(len(classes))))
    return [classes[str(index)] for index in range(len(classes))] if is_numbered else classes


class CardSettings(Settings):
    format: Literal[1] = 1
    model: Annotated[str, BeforeValidator(_locate_model)]
    args: Arguments = Field({})  # for a Python factory
    device: Annotated[str, BeforeValidator(_parse_device)] = "cpu"
    inputs: dict[str, ModelInput] = Field(min_length=1)
    working_size_px: TensorSide | None = None  # a longer side than this is reduced to it
    pad_to_multiple_px: int = Field(1, ge=1, le=256)
    output: Literal["logits", "labels", "yolo-seg"] = "logits"
    output_name: str | None = None  # by default the first
    output_layout: Literal["nchw", "nhwc"] | None = None  # by default the first input's
    threshold: float | None = None  # between two classes that share one channel
    confidence: Share = 0.25  # below which a YOLO detection is dropped
    nms_iou: Share = 0.7
    classes: Annotated[tuple[str, ...], BeforeValidator(_in_index_order)] = Field(
        min_length=1, max_length=254
    )
    map: dict[str, str] = Field({})  # from its classes to ours

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if len(self.classes) < 2 and self.output != "yolo-seg":
            raise InputError('"classes" names at least two, with the background among them.')
        for name in self.map:
            if name not in self.classes:
                hint = suggestion(name, self.classes)
                raise InputError(f'"map" has "{name}", which is not in "classes". {hint}')
        if self.args and not is_factory(self.model):
            raise InputError('"args" is for a Python factory, and "model" is a file.')
        return self

    @property
    def reads_thermal(self) -> bool:
        return any("thermal" in feed.source for feed in self.inputs.values())

    @property
    def reads_celsius(self) -> bool:
        return any("thermal-celsius" in feed.sources for feed in self.inputs.values())

    def placement(self, feed: ModelInput, frame_px: Size) -> tuple[ModelInput, Placement]:
        """Place a frame of this size in an input. Also give the input, with its size filled in.

        YOLO is fed as Ultralytics feeds it: letterboxed, and bilinear however far it is reduced.
        """
        is_yolo, size_px = self.output == "yolo-seg", feed.size_px
        side_px = self.working_size_px or (YOLO_SIZE_PX if is_yolo else math.inf)
        if not size_px and max(frame_px) > side_px:
            sides = (max(round(side * side_px / max(frame_px)), 1) for side in frame_px)
            width, height = (side + -side % (YOLO_STRIDE_PX if is_yolo else 1) for side in sides)
            size_px = width, height
        is_letterboxed = is_yolo and size_px and "resize" not in feed.model_fields_set
        if is_letterboxed or size_px != feed.size_px:
            resize = "letterbox" if is_letterboxed else feed.resize
            feed = feed.model_copy(update={"size_px": size_px, "resize": resize})
        return feed, feed.placement(frame_px, self.pad_to_multiple_px, antialias=not is_yolo)

    @property
    def own_names(self) -> tuple[str, ...]:
        """What each index of the model's mask stands for. YOLO has no class for the rest."""
        return ("background", *self.classes) if self.output == "yolo-seg" else self.classes

    @property
    def mapped_names(self) -> tuple[str, ...]:
        """The task's class that each index of the model's mask stands for."""
        return tuple(class_key(self.map.get(name, name)) for name in self.own_names)

    def files(self) -> list[Path]:
        model = code_files(self.model) if is_factory(self.model) else onnx_files(Path(self.model))
        return [*model, *super().files()]


def _escape_paths(value: Any) -> Any:
    """Turn every path into text that JSON can hold, even if its name is not UTF-8."""
    if isinstance(value, dict):
        return {key: _escape_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_escape_paths(item) for item in value]
    return escape_surrogates(str(value)) if isinstance(value, str | Path) else value


@dataclass(frozen=True)
class Card:
    path: Path
    settings: CardSettings
    document: Node

    def error(self, key: str, cause: str) -> InputError:
        """Make an error that names a key, and its line if the card has it."""
        steps = key.split(".")
        nodes = (self.document.entry(".".join(steps[:n])) for n in range(len(steps), 0, -1))
        return InputError(f'{next((n.place for n in nodes if n), self.path)}: "{key}" {cause}')

    def check_classes(self, ours: Sequence[str]) -> None:
        for own, mapped in zip(self.settings.own_names, self.settings.mapped_names, strict=True):
            if mapped not in ours and own in self.settings.map:
                raise self.error(f"map.{own}", f'cannot be "{mapped}". {suggestion(mapped, ours)}')
            if mapped not in ours:
                raise self.error(
                    "map", f'must say what the class "{own}" is: one of {", ".join(ours)}.'
                )

    def not_predicted(self, ours: Sequence[str]) -> list[str]:
        return [name for name in ours if name not in self.settings.mapped_names]

    def digest(self) -> str:
        """Hash the model and how it is fed, wherever the files lie."""
        files = self.settings.files()
        values = _escape_paths(self.settings.model_dump(exclude_defaults=True))
        described = to_json(values).decode()
        for path in files:
            described = described.replace(to_json(_escape_paths(path)).decode()[1:-1], "")
        return digest([described.encode(), *files])


def read_card(path: Path) -> Card:
    document = read_document(path)
    if "policy" in document.mapping("the file"):
        raise InputError(f'{path}: this is a policy\'s card, which goes under "controller".')
    return Card(path, validate(CardSettings, document), document)
