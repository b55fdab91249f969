"""A model in ONNX Runtime, checked against its card."""

import numpy as np
import onnxruntime

from gridpatrol.compute.onnx_sessions import open_session
from gridpatrol.perception.labels.labels import class_key
from gridpatrol.perception.models.cards import YOLO_OUTPUTS, Card
from gridpatrol.perception.models.ultralytics import class_names

_DTYPES = {"float": "float32", "double": "float64"}


def _providers(card: Card) -> list[tuple[str, dict[str, str]]]:
    kind, _, number = card.settings.device.partition(":")
    if kind == "cpu":
        return [("CPUExecutionProvider", {})]
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        raise card.error(
            "device", "asks for a GPU, and this ONNX Runtime has no CUDA. Install onnxruntime-gpu."
        )
    return [("CUDAExecutionProvider", {"device_id": number or "0"})]


def _check_input(card: Card, declared: onnxruntime.NodeArg) -> None:
    key, feed = f"inputs.{declared.name}", card.settings.inputs[declared.name]
    dtype = declared.type.removeprefix("tensor(").removesuffix(")")
    if _DTYPES.get(dtype, dtype) != feed.dtype:
        raise card.error(
            f"{key}.dtype", f"is {feed.dtype}, and the model takes {_DTYPES.get(dtype, dtype)}."
        )
    if not declared.shape:
        return
    takes = f"the model takes {' x '.join(str(side or '?') for side in declared.shape)}."
    fixed = {
        axis: side
        for axis, side in zip(feed.layout, declared.shape, strict=False)
        if isinstance(side, int) and side > 0
    }
    channels = len(feed.channel_sources)
    other_end = declared.shape[-3:][0 if feed.layout.endswith("c") else -1]
    if len(declared.shape) != len(feed.layout) or fixed.get("c") != channels == other_end:
        raise card.error(f"{key}.layout", f"is {feed.layout}, and {takes}")
    if fixed.get("c", channels) != channels:
        raise card.error(f"{key}.source", f"gives {channels} channel(s), and {takes}")
    if fixed.get("n", 1) != 1:
        raise card.error("model", f"must take one picture at a time, and {takes}")
    size_px = feed.size_px and feed.placement((1, 1), card.settings.pad_to_multiple_px).tensor_px
    for axis, side in zip("wh", size_px or (None, None), strict=True):
        if fixed.get(axis, side) != side:
            wanted = [fixed.get("w", "any"), fixed.get("h", "any")]
            raise card.error(f"{key}.size_px", f"must be {wanted} (width, height), since {takes}")


def _check_export(card: Card, metadata: dict[str, str]) -> None:
    """Refuse a YOLO card that contradicts what Ultralytics wrote into the model."""
    if (task := metadata.get("task", "detect")) not in ("detect", "segment"):
        raise card.error("model", f'was exported for "{task}", and not to detect or segment.')
    if metadata.get("head") == "RTDETRDecoder":
        raise card.error("model", "is an RT-DETR, whose table differs from YOLO's.")
    listed, stated = list(map(class_key, card.settings.classes)), class_names(metadata)
    is_moved = any(
        name in listed and listed[index : index + 1] != [name]
        for index, name in enumerate(map(class_key, stated))
    )
    if stated and (is_moved or len(stated) != len(listed)):
        raise card.error(
            "classes", f"differs from the model's own: {', '.join(stated)}. It may be left out."
        )


class OnnxModel:
    def __init__(self, card: Card) -> None:
        self._card, providers = card, _providers(card)
        self._session = open_session(card.settings.model, providers)
        if providers[0][0] not in self._session.get_providers():
            raise card.error("device", f"is {card.settings.device}, and there is no such GPU.")
        names = [tensor.name for tensor in self._session.get_inputs()]
        if set(names) != set(card.settings.inputs):
            raise card.error("inputs", f"must name the model's: {', '.join(names)}.")
        for declared in self._session.get_inputs():
            _check_input(card, declared)
        if card.settings.output in YOLO_OUTPUTS:
            _check_export(card, self._session.get_modelmeta().custom_metadata_map)
        self._output_names = [tensor.name for tensor in self._session.get_outputs()]

    def __call__(self, tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        try:
            return dict(zip(self._output_names, self._session.run(None, tensors), strict=True))
        except Exception as error:
            raise self._card.error(
                "inputs",
                'gives what the model refuses. Does it need "size_px" or "pad_to_multiple_px"? '
                f"{' '.join(str(error).split())[:400]}",
            ) from error
