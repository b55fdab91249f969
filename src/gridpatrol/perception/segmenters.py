"""Finding a segmenter by name or by its card, and the two that need no model."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from gridpatrol.config.catalogue import Catalogue
from gridpatrol.config.documents import folder_of
from gridpatrol.errors import InputError
from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.labels.labels import UNLABELLED
from gridpatrol.perception.models.cards import PICKLES, Card, read_card
from gridpatrol.perception.models.model import Model

Segmenter = Callable[[Frame], np.ndarray]  # gives a mask of class indices
MODELS = Catalogue("model", Path(__file__).parent / "weights")


def oracle(frame: Frame) -> np.ndarray:
    """The true labels, with background where there is none."""
    if frame.labels is None:
        raise InputError('"oracle" gives the true labels, and these frames have none.')
    return np.where(frame.labels == UNLABELLED, 0, frame.labels)


def blank(frame: Frame) -> np.ndarray:
    """All background."""
    return np.zeros(frame.rgb.shape[:2], np.uint8)


BASELINES: dict[str, Segmenter] = {"oracle": oracle, "blank": blank}


def locate(name: str) -> str:
    """A built-in's name in lower case, or else the full path of a card that exists."""
    if (baseline := name.strip().lower()) in BASELINES:
        return baseline
    path = MODELS.find(name, folder_of(name), tuple(BASELINES))
    if MODELS.paths().get(path.stem) == path and Path(name).name == name:
        return path.stem
    if path.is_dir() or path.suffix.lower() in (".onnx", *PICKLES):
        raise InputError(
            f"{path}: give the model's card, a YAML file, as docs/your-model.md shows."
        )
    return str(path.resolve())


def in_floats(name: str) -> str:
    """A shipped model that is in 8 bits has a twin that is not."""
    return twin if (twin := f"{name}-float") in MODELS.paths() else name


def card_of(name: str) -> Card | None:
    """None for a baseline. The name is one that `locate` gave."""
    return None if name in BASELINES else read_card(MODELS.paths().get(name) or Path(name))


def relabelled(model: Model, indices: Sequence[int]) -> Segmenter:
    """`indices` has one for each of the card's `own_names`."""
    table = np.zeros(256, np.uint8)
    table[: len(indices)] = indices
    return lambda frame: cv2.LUT(model(frame), table)


def load_segmenter(name: str, classes: ClassSet) -> Segmenter:
    """A segmenter whose masks hold indices into `classes`."""
    card = card_of(name)
    if card is None:
        return BASELINES[name]
    card.check_classes(classes.names)
    return relabelled(Model(card), [classes.names.index(n) for n in card.settings.mapped_names])
