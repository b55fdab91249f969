"""What every task's env, controller and judge have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

Observation = dict[str, np.ndarray]
SAME_TIME_S = 1e-3  # an observation's clock is in single precision


class Controller(Protocol):
    def reset(self, briefing: Any, seed: int) -> None: ...

    def act(self, observation: Observation) -> np.ndarray: ...


@dataclass(frozen=True)
class Outcome:
    """A judge's ruling. An env gives it as `info["outcome"]` on its last step."""

    cause: str | None  # of the failure; None for a success
    metrics: Mapping[str, float]

    @classmethod
    def of(cls, faults: Mapping[str, bool], **metrics: float) -> "Outcome":
        """The first of the faults that happened is the cause."""
        return cls(next((cause for cause, happened in faults.items() if happened), None), metrics)

    @property
    def success(self) -> bool:
        return self.cause is None


@dataclass(frozen=True)
class Metric:
    """One of a judge's metrics, and how a cell sums it up over its episodes."""

    name: str
    summary: Literal["count", "mean", "least", "most"]
    is_share: bool = False


def checked_action(action: np.ndarray, size: int) -> np.ndarray:
    """Clipped to the range from -1 to 1."""
    values = np.asarray(action, dtype=float)
    if values.shape != (size,) or not np.isfinite(values).all():
        raise ValueError(f"an action is {size} finite numbers, not {action!r}")
    return values.clip(-1, 1)
