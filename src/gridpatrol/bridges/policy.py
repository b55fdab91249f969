"""A trained policy as a controller: its card, and running it in ONNX Runtime."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from gridpatrol.agents.compact import Compact
from gridpatrol.compute.onnx_sessions import open_session
from gridpatrol.config.documents import read_document
from gridpatrol.config.settings import File, Settings
from gridpatrol.config.validation import validate
from gridpatrol.errors import InputError
from gridpatrol.interfaces.episode import Observation

SHIPPED = "learned"
CARD_SUFFIXES = (".yaml", ".yml")
_WEIGHTS = Path(__file__).parent / "weights"


class PolicyCard(Settings):
    format: Literal[1] = 1
    policy: File  # ONNX, from a batch of compact observations to one of compact actions
    compact: str  # the name of the observation and action that it was trained on


def card_path(controller: object, compact: type[Compact] | None) -> Path | None:
    """Return the policy card that a controller's name stands for, or None."""
    if compact is None or not isinstance(controller, str):
        return None
    if controller == SHIPPED:
        return _WEIGHTS / f"{compact.NAME}.yaml"
    return Path(controller) if controller.lower().endswith(CARD_SUFFIXES) else None


def read_policy_card(path: Path, compact: type[Compact]) -> PolicyCard:
    document = read_document(path)
    if "classes" in document.mapping("the file"):
        raise InputError(f'{path}: this is a segmenter\'s card, which goes under "perception".')
    card = validate(PolicyCard, document)
    if card.compact != compact.NAME:
        raise document.value["compact"].error(
            f'the policy was trained for "{card.compact}", and this task needs "{compact.NAME}".'
        )
    return card


class PolicyController:
    def __init__(self, path: Path, compact: type[Compact]) -> None:
        self._kind, policy = compact, read_policy_card(path, compact).policy
        self._session = open_session(policy)
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        found = [(end.type, end.shape[1:]) for end in (*inputs, *outputs[:1])]
        sizes = len(compact.OBSERVATION), len(compact.ACTION)
        if found != [("tensor(float)", [size]) for size in sizes]:
            raise InputError(
                f'{policy}: a policy for "{compact.NAME}" takes 1 x {sizes[0]} and gives '
                f"1 x {sizes[1]}, in float32."
            )
        self._input = inputs[0].name

    def reset(self, briefing: Any, seed: int) -> None:
        self._compact = self._kind(briefing)

    def act(self, observation: Observation) -> np.ndarray:
        seen = self._compact.observe(observation)
        return self._compact.expand(self._session.run(None, {self._input: seen[None]})[0][0])
