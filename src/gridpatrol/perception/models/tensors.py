"""Picking and checking the arrays that a model gave."""

import numpy as np

from gridpatrol.errors import InputError, suggestion
from gridpatrol.perception.models.cards import Card

Outputs = dict[str, np.ndarray]


class NotANumberError(InputError):
    """The model gave NaN: its own fault, and no disagreement with its card."""


def shapes_text(outputs: Outputs) -> str:
    return ", ".join(f"{name} {list(found.shape)}" for name, found in outputs.items()) or "no array"


def mismatch(card: Card, outputs: Outputs, wanted: str) -> InputError:
    return card.error(
        "output", f"is {card.settings.output}: {wanted}. The model gives {shapes_text(outputs)}."
    )


def select_output(card: Card, outputs: Outputs) -> np.ndarray:
    name = card.settings.output_name
    if name is not None and name not in outputs:
        raise card.error("output_name", f'cannot be "{name}". {suggestion(name, outputs)}')
    return outputs[name] if name is not None else next(iter(outputs.values()), np.zeros(()))


def as_floats(card: Card, values: np.ndarray) -> np.ndarray:
    if np.isnan(values.max(initial=0)):
        raise NotANumberError(f"{card.path}: the model's output holds NaN.")
    return values.astype(np.float32, copy=False)
