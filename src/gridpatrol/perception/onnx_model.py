"""A segmentation model in ONNX Runtime, fed as its card says."""

import cv2
import numpy as np
import onnxruntime

from gridpatrol.core.errors import InputError
from gridpatrol.core.frames import Frame
from gridpatrol.core.kernels import kernel
from gridpatrol.perception.cards import CHANNELS, Card


@kernel
def _strongest(logits: np.ndarray, best: np.ndarray, out: np.ndarray) -> None:
    """An argmax over the first axis, plane by plane; numpy's costs a third of the network."""
    for index in range(1, len(logits)):
        plane = logits[index]
        for i in range(len(out)):
            out[i] = index if plane[i] > best[i] else out[i]
            best[i] = max(plane[i], best[i])


class OnnxModel:
    """Gives masks of the frame's size, as indices into the card's classes."""

    def __init__(self, card: Card) -> None:
        self._card = card
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # episodes share out the cores, and stay repeatable
        options.log_severity_level = 4
        model = card.model_bytes()
        try:
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"{card.model_path}: not a usable ONNX model: {error}") from error
        names = [tensor.name for tensor in self._session.get_inputs()]
        if set(names) != set(card.settings.inputs):
            raise InputError(f'{card.path}: "inputs" must name the model\'s: {", ".join(names)}.')

    def _inputs(self, frame: Frame) -> dict[str, np.ndarray]:
        height, width = frame.rgb.shape[:2]
        multiple = self._card.settings.pad_to_multiple_px
        below, beside = -height % multiple, -width % multiple
        tensors = {}
        for name, feed in self._card.settings.inputs.items():
            picture = frame.rgb if feed.source == "rgb" else frame.thermal
            if picture is not None:
                padded = cv2.copyMakeBorder(picture, 0, below, 0, beside, cv2.BORDER_REFLECT)
                tensors[name] = feed.tensor(padded)
            elif feed.optional:
                shape = 1, CHANNELS[feed.source], height + below, width + beside
                tensors[name] = np.zeros(shape, np.float32)
            else:
                raise InputError(f"{self._card.path}: the model needs thermal, and there is none.")
        return tensors

    def __call__(self, frame: Frame) -> np.ndarray:
        tensors = self._inputs(frame)
        size = next(iter(tensors.values())).shape[2:]
        try:
            logits = self._session.run(None, tensors)[0]
        except Exception as error:
            raise InputError(f"{self._card.path}: the model refused its input: {error}") from error
        expected = (1, len(self._card.settings.classes), *size)
        if logits.shape != expected:
            raise InputError(
                f"{self._card.path}: the model's output has the shape {logits.shape}, but "
                f'"classes" and the frame call for {expected}.'
            )
        planes = logits.reshape(expected[1], -1).astype(np.float32, copy=False)
        if np.isnan(planes.max()):
            raise InputError(f"{self._card.path}: the model's output holds NaN.")
        mask = np.zeros(size, np.uint8)
        _strongest(planes, planes[0].copy(), mask.ravel())
        return np.ascontiguousarray(mask[: frame.rgb.shape[0], : frame.rgb.shape[1]])
