"""A model that a Python factory makes: a torch module, or any callable on numpy arrays."""

import sys
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from gridpatrol.config.user_code import fault_text, make
from gridpatrol.errors import InputError
from gridpatrol.perception.models.cards import Card


def _is_numbers(value: Any) -> bool:
    """Whether a value is a list of numbers, or of such lists."""
    return isinstance(value, list | tuple) and all(
        isinstance(item, Real) or _is_numbers(item) for item in value
    )


def name_outputs(result: Any) -> dict[str, np.ndarray]:
    """Turn a model's result into named arrays. A tuple's parts are numbered from 0."""
    if isinstance(result, list) and len(result) == 1 and isinstance(result[0], Mapping):
        result = result[0]  # as torchvision's detectors give for a batch of one
    is_table = isinstance(result, list) and _is_numbers(result)
    parts = result if isinstance(result, tuple | list) and not is_table else [result]
    named = result if isinstance(result, Mapping) else dict(enumerate(parts))
    return {
        str(name): np.asarray(part.detach().cpu().float() if hasattr(part, "detach") else part)
        for name, part in named.items()
        if hasattr(part, "shape") or _is_numbers(part)
    }


class PythonModel:
    """A factory's model, which is called with the tensors in the order of the card's inputs."""

    def __init__(self, card: Card) -> None:
        self._card, settings = card, card.settings
        try:
            self._model = make(settings.model, settings.args, "args", {"__call__": ()})
        except Exception as error:
            cause = str(error) if isinstance(error, InputError) else fault_text(error)
            raise card.error("model", f"cannot be made: {cause}") from error
        if "torch" in sys.modules and isinstance(self._model, sys.modules["torch"].nn.Module):
            from gridpatrol.perception.nets.devices import wrap_for_numpy

            try:
                self._model = wrap_for_numpy(self._model, settings.device)
            except InputError as error:
                raise card.error("device", f"is {settings.device}: {error}") from error
        elif settings.device != "cpu":
            raise card.error(
                "device",
                'is for ONNX files and torch modules. Give this factory its own, in "args".',
            )

    def __call__(self, tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        try:
            return name_outputs(self._model(*tensors.values()))
        except Exception as error:
            shapes = ", ".join(str(list(tensor.shape)) for tensor in tensors.values())
            raise self._card.error(
                "inputs", f"gave {shapes}, and the model raised {fault_text(error)}"
            ) from error
