"""A task's feature vector and reduced action, for a small policy."""

from typing import Any, ClassVar, Protocol

import numpy as np

from gridpatrol.interfaces.episode import Observation

LIMIT = 5.0  # of each number in a compact observation
PLACE_SPAN = 3.0  # a place in a picture runs this far from its middle to its edge


class Compact(Protocol):
    """A task's features, made anew for each episode from what a controller may read.

    A task's `pixels` is one too. Its features then stand beside the images. It may also have
    `PICTURES`, the pictures that its features are made from, and `MIRRORED`, the names of the
    features and actions whose sign changes when left and right are swapped.
    """

    NAME: ClassVar[str]  # with a version, raised whenever a trained policy would misread it
    GOAL: ClassVar[str | None]  # the one that it is for, if the task has several
    OBSERVATION: ClassVar[tuple[str, ...]]
    ACTION: ClassVar[tuple[str, ...]]
    BINARY_ACTIONS: ClassVar[int]  # the last so many of the action are on above 0, and else off

    def __init__(self, briefing: Any) -> None: ...

    def observe(self, observation: Observation) -> np.ndarray:
        """Compute the feature vector. Call it once on every tick."""

    def expand(self, action: np.ndarray) -> np.ndarray:
        """Convert a policy's action to the env's."""

    def compress(self, action: np.ndarray) -> np.ndarray:
        """Convert one of the env's actions to the nearest of a policy's, for imitation."""

    def is_giving_up(self, action: np.ndarray) -> bool:
        """Say whether one of the env's actions gives up, which a policy's cannot."""


def symlog(values: np.ndarray | float, fine: float) -> np.ndarray:
    """Put values on a scale that is linear up to `fine`, and logarithmic beyond."""
    return np.arcsinh(np.divide(values, fine)) / 2


def to_features(*values: Any) -> np.ndarray:
    return np.hstack(values).clip(-LIMIT, LIMIT).astype(np.float32)
