"""Finding a segmenter by its name or card, and the two baselines that need no model."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from gridpatrol.compute.batching import CLIENT
from gridpatrol.config.catalogue import Catalogue
from gridpatrol.config.documents import folder_of
from gridpatrol.errors import InputError
from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.labels.labels import UNLABELLED
from gridpatrol.perception.models.cards import PICKLES, SHIPPED_FOLDER, Card, read_card
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.served import ServedModel

Segmenter = Callable[[Frame], np.ndarray]  # gives a mask of class indices
MODELS = Catalogue("model", SHIPPED_FOLDER)


def oracle(frame: Frame) -> np.ndarray:
    """Give the true labels as the mask, with unlabelled pixels as background."""
    if frame.labels is None:
        raise InputError('"oracle" gives the true labels, so each frame needs them. One has none.')
    return np.where(frame.labels == UNLABELLED, 0, frame.labels)


def blank(frame: Frame) -> np.ndarray:
    """Give a mask that is all background."""
    return np.zeros(frame.rgb.shape[:2], np.uint8)


BASELINES: dict[str, Segmenter] = {"oracle": oracle, "blank": blank}


def locate(name: str) -> str:
    """Resolve a segmenter's name to a built-in's in lower case, or to its card's full path."""
    if (baseline := name.strip().lower()) in BASELINES:
        return baseline
    path = MODELS.find(name, folder_of(name), tuple(BASELINES))
    if MODELS.paths().get(path.stem) == path and Path(name).name == name:
        return path.stem
    if path.is_dir() or path.suffix.lower() in (".onnx", *PICKLES):
        raise InputError(f"{path}: give the model's card, a YAML file (see docs/your-model.md).")
    return str(path.resolve())


def float_variant(name: str) -> str:
    """Name a shipped 8-bit model's floating-point version; any other name is unchanged."""
    return twin if (twin := f"{name}-float") in MODELS.paths() else name


def find_card(name: str) -> Card | None:
    """Read the card for a name that `locate` gave. A baseline has none."""
    return None if name in BASELINES else read_card(MODELS.paths().get(name) or Path(name))


def remap_classes(model: Model, indices: Sequence[int]) -> Segmenter:
    """Wrap a model so that each of its card's `own_names` becomes the index given for it."""
    table = np.zeros(256, np.uint8)
    table[: len(indices)] = indices
    return lambda frame: cv2.LUT(model(frame), table)


def class_indices(card: Card, names: Sequence[str]) -> list[int]:
    """Find each of a card's `own_names` among `names`. A kind of defect counts as background."""
    return [names.index(name) if name in names else 0 for name in card.settings.mapped_names]


def load_segmenter(name: str, classes: ClassSet) -> Segmenter:
    """Load a segmenter whose masks hold indices into `classes`. A server may run its network."""
    card = find_card(name)
    if card is None:
        return BASELINES[name]
    card.check_classes(classes.names)
    unused = set(card.settings.mapped_names) - set(classes.names)
    model = (ServedModel if CLIENT.get() else Model)(card, unused)
    return remap_classes(model, class_indices(card, classes.names))
