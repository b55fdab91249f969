"""Model cards: what a model takes and what it gives."""

import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic_core import to_json

from gridpatrol.compute.onnx_sessions import onnx_files
from gridpatrol.config.documents import Node, read_document, to_node
from gridpatrol.config.settings import Arguments, Settings, existing_file
from gridpatrol.config.user_code import code_files, is_factory, locate_factory
from gridpatrol.config.validation import validate
from gridpatrol.errors import InputError, suggestion
from gridpatrol.interfaces.inspection import DEFECT_KINDS
from gridpatrol.perception.labels.labels import class_key
from gridpatrol.perception.models.inputs import ModelInput, Placement, Size, TensorSide
from gridpatrol.perception.models.ultralytics import card_defaults
from gridpatrol.storage.files import digest, escape_surrogates

PICKLES = (".pt", ".pth", ".pkl", ".ckpt")
SHIPPED_FOLDER = Path(__file__).parents[1] / "weights"
YOLO_OUTPUTS, BOX_OUTPUTS = ("yolo", "yolo-seg"), ("yolo", "boxes")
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


def _parse_shipped(model: Any) -> str:
    known = sorted(path.stem for path in SHIPPED_FOLDER.glob("*.yaml"))
    if (name := str(model).strip().lower().removeprefix("model:")) not in known:
        raise InputError(f'"{model}" is no built-in model. {suggestion(name, known)}')
    return name


def _in_index_order(classes: Any) -> Any:
    """Accept classes as a mapping from their indices, as YOLO's own files have them."""
    is_numbered = isinstance(classes, dict) and set(classes) == set(map(str, range(len(classes))))
    return [classes[str(index)] for index in range(len(classes))] if is_numbered else classes


class CardSettings(Settings):
    format: Literal[1] = 1
    """The version of the card's format."""
    model: Annotated[str, BeforeValidator(_locate_model)]
    """An ONNX file, `file.py:factory` or `package.module:factory`."""
    args: Arguments = Field({})
    """Keyword arguments for a Python factory."""
    device: Annotated[str, BeforeValidator(_parse_device)] = "cpu"
    """`cpu`, `cuda` or `cuda:N`."""
    inputs: dict[str, ModelInput] = Field(min_length=1)
    """Each input of the model, by its own name. An Ultralytics export states its own."""
    working_size_px: TensorSide | None = None
    """The longer side that the model learnt at. For an input with no `size_px`, a larger frame is
    reduced to it and keeps its shape."""
    pad_to_multiple_px: int = Field(1, ge=1, le=256)
    """Pads the right and the bottom, until each side is a multiple of this."""
    output: Literal["logits", "labels", "yolo-seg", "yolo", "boxes"] = "logits"
    """What the model gives."""
    output_name: str | None = None
    """Which of several outputs to read. By default it is the first."""
    output_layout: Literal["nchw", "nhwc"] | None = None
    """The order of the axes of `logits`. By default it is the first input's."""
    threshold: float | None = None
    """The score that divides two classes which share one plane."""
    confidence: Share = 0.25
    """A detection that scores below this is dropped."""
    nms_iou: Share = 0.7
    """Of two detections that overlap by more than this, the less confident is dropped."""
    box_format: Literal["xyxy", "yxyx", "xywh", "cxcywh"] = "xyxy"
    """The four numbers of `output: boxes`. `xywh` starts from the top left corner."""
    classes: Annotated[tuple[str, ...], BeforeValidator(_in_index_order)] = Field(
        min_length=1, max_length=254
    )
    """The model's own classes, in index order. An Ultralytics export states its own."""
    map: dict[str, str] = Field({})
    """Our class for each of the model's. One that bears our name needs no entry."""
    fill_from: Annotated[str, BeforeValidator(_parse_shipped)] | None = None
    """A shipped network that supplies the classes which this model lacks."""

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if len(self.classes) < 2 and not self.finds_objects:
            raise InputError('"classes" names at least two, with the background among them.')
        for name in self.map:
            if name not in self.classes:
                hint = suggestion(name, self.classes)
                raise InputError(f'"map" has "{name}", which is not in "classes". {hint}')
        if self.args and not is_factory(self.model):
            raise InputError('"args" is for a Python factory, and "model" is a file.')
        if self.box_format != "xyxy" and self.output != "boxes":
            raise InputError('"box_format" is for "output: boxes".')
        if self.filler and not self.filled_names:
            raise InputError(f'"fill_from": {self.fill_from} has no class that this model lacks.')
        if len(self.own_names) > 255:
            raise InputError('"classes" and those of "fill_from" are past the limit of 254.')
        return self

    @property
    def finds_objects(self) -> bool:
        """Whether the model lists objects, and so needs no class for the background."""
        return self.output in (*YOLO_OUTPUTS, *BOX_OUTPUTS)

    @property
    def is_detector(self) -> bool:
        return self.output in BOX_OUTPUTS

    @property
    def filler(self) -> "Card | None":
        return _read_shipped(self.fill_from) if self.fill_from else None

    @property
    def reads_thermal(self) -> bool:
        is_filled = self.filler is not None and self.filler.settings.reads_thermal
        return is_filled or any("thermal" in feed.source for feed in self.inputs.values())

    @property
    def reads_celsius(self) -> bool:
        return any("thermal-celsius" in feed.sources for feed in self.inputs.values())

    def placement(self, feed: ModelInput, frame_px: Size) -> tuple[ModelInput, Placement]:
        """Place a frame of this size in an input. Also give the input, with its size filled in.

        YOLO is fed as Ultralytics feeds it: letterboxed, and bilinear however far it is reduced.
        """
        is_yolo, size_px = self.output in YOLO_OUTPUTS, feed.size_px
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

    def mapped(self, name: str) -> str:
        """Give our name for one of the model's classes."""
        return class_key(self.map.get(name, name))

    @property
    def filled_names(self) -> tuple[str, ...]:
        """The classes that `fill_from` supplies."""
        taken = {"background", *map(self.mapped, self.classes)}
        offered = self.filler.settings.classes if self.filler else ()
        return tuple(name for name in offered if name not in taken)

    @property
    def own_names(self) -> tuple[str, ...]:
        """What each index of the model's mask stands for. A detector has no class for the rest."""
        own = ("background", *self.classes) if self.finds_objects else self.classes
        return (*own, *self.filled_names)

    @property
    def mapped_names(self) -> tuple[str, ...]:
        """The task's class that each index of the model's mask stands for."""
        filled = self.filled_names
        return (*map(self.mapped, self.own_names[: -len(filled) or None]), *filled)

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
        """Refuse a class that is neither one of `ours` nor a kind of defect."""
        if foreign := [name for name in self.settings.filled_names if name not in ours]:
            raise self.error("fill_from", f'gives "{foreign[0]}", a class of another task.')
        ours = [*ours, *(kind for kind in DEFECT_KINDS if kind not in ours)]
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
        filler = self.settings.filler
        return digest([described.encode(), *files, *([filler.digest().encode()] if filler else [])])


def _with_exported_keys(document: Node) -> Node:
    """Add the keys that a YOLO card leaves out, where its ONNX file states them."""
    given = document.mapping("the file")
    output, model = (given[key].value if key in given else None for key in ("output", "model"))
    is_yolo = str(output).strip().lower() in YOLO_OUTPUTS
    if (
        not is_yolo
        or {"inputs", "classes"} <= set(given)
        or not str(model).lower().endswith("onnx")
    ):
        return document
    try:
        stated = card_defaults(existing_file(model))
    except InputError as error:
        raise given["model"].error(f'"model": {error}') from error
    for key in [key for key in stated if key not in given]:
        document = document.with_entry(key, to_node(stated[key], given["model"].place))
    return document


@functools.cache
def _read_shipped(name: str) -> Card:
    return read_card(SHIPPED_FOLDER / f"{name}.yaml")


def read_card(path: Path) -> Card:
    document = read_document(path)
    if "policy" in document.mapping("the file"):
        raise InputError(f'{path}: this is a policy\'s card, which goes under "controller".')
    document = _with_exported_keys(document)
    return Card(path, validate(CardSettings, document), document)
