"""A card's model, from a frame to a mask."""

import numpy as np

from gridpatrol.config.user_code import is_factory
from gridpatrol.errors import InputError
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.models.cards import Card
from gridpatrol.perception.models.inputs import ModelInput, Placement
from gridpatrol.perception.models.onnx_model import OnnxModel
from gridpatrol.perception.models.outputs import decode_mask
from gridpatrol.perception.models.python_model import PythonModel


class Model:
    def __init__(self, card: Card) -> None:
        self.card = card
        self.run = PythonModel(card) if is_factory(card.settings.model) else OnnxModel(card)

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

    def mask(self, frame: Frame, outputs: dict[str, np.ndarray]) -> np.ndarray:
        """Decode outputs, which lie over the first input, to indices into `own_names`."""
        first = next(iter(self.card.settings.inputs.values()))
        return decode_mask(self.card, outputs, self._placement(first, frame)[1])

    def __call__(self, frame: Frame) -> np.ndarray:
        return self.mask(frame, self.run(self.tensors(frame)))
