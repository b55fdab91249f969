"""A trained policy as a controller: its card, and running it in ONNX Runtime."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gridpatrol.agents.compact import Compact
from gridpatrol.agents.images import MAX_SIDE_PX, MIN_SIDE_PX, SOURCES, STATE, Image, ImageSet
from gridpatrol.compute.onnx_sessions import open_session
from gridpatrol.config.catalogue import YAML_SUFFIXES
from gridpatrol.config.documents import read_document
from gridpatrol.config.settings import File, Settings
from gridpatrol.config.validation import validate
from gridpatrol.errors import InputError
from gridpatrol.interfaces.episode import Observation

SHIPPED = {"learned": "", "learned-pixels": "-pixels"}  # each name, and the end of its card's
_WEIGHTS = Path(__file__).parent / "weights"
_DTYPES = {"tensor(float)": np.float32, "tensor(uint8)": np.uint8}
ImageSide = Annotated[int, Field(ge=MIN_SIDE_PX, le=MAX_SIDE_PX)]


class PolicyCard(Settings):
    format: Literal[1] = 1
    """The version of the card's format."""
    policy: File
    """The ONNX file, which maps a batch of observations to a batch of actions."""
    compact: str | None = None
    """The name of the compact observation that it learnt on. Give this or `pixels`."""
    pixels: str | None = None
    """The name of the pixel observation that it learnt on, such as `pylon-pixels-1`."""
    images: tuple[Image, ...] = Field(("mask",), min_length=1)
    """The images that a pixel policy reads."""
    size_px: tuple[ImageSide, ImageSide] | None = None
    """The width and height of those images."""

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if bool(self.compact) == bool(self.pixels):
            raise InputError('a policy\'s card has one of the keys "compact" and "pixels".')
        if self.pixels and not self.size_px:
            raise InputError('"pixels" needs "size_px", the images\' width and height.')
        if self.compact and {"images", "size_px"} & self.model_fields_set:
            raise InputError('a "compact" policy reads no images. Remove "images" and "size_px".')
        return self


def shipped_cards(compact: type[Compact] | None) -> dict[str, Path]:
    """Find a task's trained policies, by their controllers' names. They share its `GOAL`."""
    if compact is None:
        return {}
    paths = {name: _WEIGHTS / f"{compact.NAME}{end}.yaml" for name, end in SHIPPED.items()}
    return {name: path for name, path in paths.items() if path.exists()}


def card_path(controller: object, compact: type[Compact] | None) -> Path | None:
    """Return the policy card that a controller's name stands for, or None."""
    if isinstance(controller, str) and controller in SHIPPED:
        return shipped_cards(compact).get(controller)
    is_card = isinstance(controller, str) and controller.lower().endswith(YAML_SUFFIXES)
    return Path(str(controller)) if is_card else None


def read_policy_card(
    path: Path, compact: type[Compact] | None, pixels: type[Compact] | None
) -> PolicyCard:
    """Read a card, and refuse it unless it is for one of a task's two kinds of policy."""
    document = read_document(path)
    if "classes" in document.mapping("the file"):
        raise InputError(f'{path}: this is a segmenter\'s card, which goes under "perception".')
    card = validate(PolicyCard, document)
    key, name, kind = (
        ("pixels", card.pixels, pixels) if card.pixels else ("compact", card.compact, compact)
    )
    if kind is None or name != kind.NAME:
        need = f'needs "{kind.NAME}"' if kind else f'takes no "{key}" policy'
        raise document.value[key].error(
            f'the policy was trained for "{name}", and this task {need}.'
        )
    return card


def check_images(names: Collection[Image], observed: Collection[str]) -> None:
    if absent := [name for name in names if SOURCES[name] not in observed]:
        raise InputError(f'the policy reads the image "{absent[0]}", which this env does not have.')


def _shapes_text(shapes: dict[str, tuple[int, ...]]) -> str:
    return ", ".join(f'"{k}" of {" x ".join(map(str, (1, *shape)))}' for k, shape in shapes.items())


class PolicyController:
    def __init__(self, card: PolicyCard, kind: type[Compact], classes: int) -> None:
        self._kind, self._session = kind, open_session(card.policy)
        inputs, action = self._session.get_inputs(), self._session.get_outputs()[0]
        self._images = ImageSet(card.images, card.size_px, classes) if card.size_px else None
        self._state = STATE if self._images or not inputs else inputs[0].name
        shapes: dict[str, tuple[int, ...]] = {self._state: (len(kind.OBSERVATION),)}
        if self._images:
            shapes |= self._images.shapes
            self.pictures_read = self._images.pictures_read_with(kind)
        self._dtypes = {end.name: _DTYPES.get(end.type) for end in inputs}
        found = {end.name: tuple(end.shape[1:]) for end in inputs}
        if (
            found != shapes
            or None in self._dtypes.values()
            or self._dtypes[self._state] is not np.float32
            or (action.type, action.shape[1:]) != ("tensor(float)", [len(kind.ACTION)])
        ):
            takes = _shapes_text(shapes) if self._images else f"1 x {len(kind.OBSERVATION)}"
            by = ' with the card\'s "images" and "size_px"' if self._images else ""
            raise InputError(
                f'{card.policy}: a policy for "{kind.NAME}"{by} takes {takes} and gives '
                f"1 x {len(kind.ACTION)}, in float32. This one takes {_shapes_text(found)} and "
                f"gives {_shapes_text({action.name: tuple(action.shape[1:])})}."
            )

    def reset(self, briefing: Any, seed: int) -> None:
        self._compact = self._kind(briefing)

    def act(self, observation: Observation) -> np.ndarray:
        seen = {self._state: self._compact.observe(observation)}
        seen |= self._images(observation) if self._images else {}
        feed = {name: seen[name][None].astype(dtype) for name, dtype in self._dtypes.items()}
        return self._compact.expand(self._session.run(None, feed)[0][0])
