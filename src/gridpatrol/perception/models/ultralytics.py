"""What an ONNX file that Ultralytics exported says of itself, so that its card need not."""

import ast
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gridpatrol.errors import InputError
from gridpatrol.storage.files import cached_by_mtime, reporting_os_errors


def _literal(metadata: Mapping[str, str], key: str) -> Any:
    """Read a value of the metadata, where each is written as Python prints it."""
    try:
        return ast.literal_eval(metadata.get(key, "None"))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def class_names(metadata: Mapping[str, str]) -> list[str]:
    """Give the class names in index order, or none if the metadata does not list them."""
    names = _literal(metadata, "names")
    if isinstance(names, dict):
        by_index = {str(index): name for index, name in names.items()}
        names = [by_index.get(str(index)) for index in range(len(names))]
    return list(map(str, names)) if isinstance(names, list) and None not in names else []


def _free_size_keys(metadata: Mapping[str, str]) -> dict[str, int]:
    """An export with `dynamic=True` takes any size that is a multiple of its coarsest stride."""
    stride, sides = _literal(metadata, "stride"), _literal(metadata, "imgsz")
    found = {"pad_to_multiple_px": stride} if type(stride) is int else {}
    if isinstance(sides, list) and sides and all(type(side) is int for side in sides):
        found["working_size_px"] = max(sides)
    return found


@cached_by_mtime
def card_defaults(path: Path) -> dict[str, Any]:
    """Give the `inputs` and `classes` of a card, as far as the model states them."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        with reporting_os_errors(path):
            model = onnx.load_from_string(path.read_bytes())
    except DecodeError as error:
        raise InputError(f"{path}: not a usable ONNX model: {error}") from error
    if not model.graph.input:
        raise InputError(f"{path}: not a usable ONNX model: it is empty, or takes no input.")
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    found: dict[str, Any] = {"classes": names} if (names := class_names(metadata)) else {}
    for tensor in model.graph.input[:1]:
        kind, feed = tensor.type.tensor_type, dict[str, Any](source="rgb")
        sides = [side.dim_value for side in kind.shape.dim]
        if len(sides) == 4 and min(sides[2:]) > 0:
            feed["size_px"] = sides[:1:-1]
        else:
            found |= _free_size_keys(metadata)
        if kind.elem_type == onnx.TensorProto.FLOAT16:
            feed["dtype"] = "float16"
        found["inputs"] = {tensor.name: feed}
    return found
