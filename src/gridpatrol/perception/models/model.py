"""A card's model, from a frame to a mask or to boxes."""

from collections.abc import Callable, Container

import cv2
import numpy as np

from gridpatrol.config.user_code import is_factory
from gridpatrol.errors import InputError
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.models.boxes import Detections, boxes_of_mask, decode_boxes, fill_boxes
from gridpatrol.perception.models.cards import Card
from gridpatrol.perception.models.inputs import ModelInput, Placement
from gridpatrol.perception.models.onnx_model import OnnxModel
from gridpatrol.perception.models.outputs import decode_mask
from gridpatrol.perception.models.python_model import PythonModel
from gridpatrol.perception.models.tensors import Outputs


class Model:
    def __init__(self, card: Card, unused: Container[str] = ()) -> None:
        """Boxes of the `unused` classes, by our names, are left out of masks."""
        self.card, settings = card, card.settings
        names = map(settings.mapped, settings.classes)
        self._is_painted = np.array([n != "background" and n not in unused for n in names])
        self._filler = type(self)(settings.filler) if settings.filler else None
        self.run = self._load()

    def _load(self) -> Callable[[dict[str, np.ndarray]], Outputs]:
        card = self.card
        return PythonModel(card) if is_factory(card.settings.model) else OnnxModel(card)

    def _placement(self, feed: ModelInput, frame: Frame) -> tuple[ModelInput, Placement]:
        height, width = frame.rgb.shape[:2]
        return self.card.settings.placement(feed, (width, height))

    def tensors(self, frame: Frame) -> dict[str, np.ndarray]:
        """Prepare exactly the tensors that the model receives."""
        found = {}
        for name, feed in self.card.settings.inputs.items():
            sized, at = self._placement(feed, frame)
            try:
                found[name] = sized.to_layout(sized.planes(frame, at))
            except InputError as error:
                raise self.card.error(
                    f"inputs.{name}.source", f"is {feed.source}: {error}"
                ) from error
        return found

    def _output_placement(self, frame: Frame) -> Placement:
        """Outputs lie over the first input."""
        return self._placement(next(iter(self.card.settings.inputs.values())), frame)[1]

    def boxes(self, frame: Frame, outputs: Outputs, confidence: float | None = None) -> Detections:
        """Decode outputs to boxes. A segmenter's are those of its mask's regions."""
        settings, at = self.card.settings, self._output_placement(frame)
        if settings.finds_objects:
            return decode_boxes(self.card, outputs, at, confidence)
        labels = np.flatnonzero(self._is_painted).tolist()
        return boxes_of_mask(decode_mask(self.card, outputs, at), labels)

    def _fill(self, mask: np.ndarray, frame: Frame, filler: "Model") -> np.ndarray:
        """Put the classes of `fill_from` wherever the model saw background."""
        settings, (supplied, is_free) = self.card.settings, np.zeros((2, 256), np.uint8)
        first = len(settings.own_names) - len(settings.filled_names)
        for index, name in enumerate(settings.filled_names, first):
            supplied[filler.card.settings.classes.index(name)] = index
        is_free[:first] = [name == "background" for name in settings.mapped_names[:first]]
        others = cv2.LUT(filler(frame), supplied)
        return np.where((cv2.LUT(mask, is_free) > 0) & (others > 0), others, mask)

    def mask(self, frame: Frame, outputs: Outputs) -> np.ndarray:
        """Decode outputs to indices into `own_names`. A detector's boxes are filled."""
        at = self._output_placement(frame)
        if self.card.settings.is_detector:
            found = decode_boxes(self.card, outputs, at)
            mask = fill_boxes(found.take(self._is_painted[found.labels]), at.frame_px)
        else:
            mask = decode_mask(self.card, outputs, at)
        return self._fill(mask, frame, self._filler) if self._filler else mask

    def __call__(self, frame: Frame) -> np.ndarray:
        return self.mask(frame, self.run(self.tensors(frame)))
