"""What every task's env, controller and judge have in common."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import harmonic_mean
from typing import Any, Literal, Protocol, get_args

import numpy as np

from gridpatrol.interfaces.story import Event, Reason, Timeline

Observation = dict[str, np.ndarray]
Summary = Literal["count", "mean", "least", "most"]
SAME_TIME_S = 1e-3  # an observation's clock is in single precision
MIN_MARGIN = 1e-3
UNMEASURED_MARGIN = -0.5  # of a failure that used up no allowance


class Controller(Protocol):
    def reset(self, briefing: Any, seed: int) -> None: ...

    def act(self, observation: Observation) -> np.ndarray: ...


@dataclass(frozen=True)
class Outcome:
    """A judge's ruling. An env gives it as `info["outcome"]` on its last step."""

    cause: str | None  # of the failure; None for a success
    metrics: Mapping[str, float]
    reason: Reason | None = None  # for the cause, with the value and the limit
    timelines: Sequence[Timeline] = ()
    events: Sequence[Event] = ()

    @classmethod
    def of(
        cls,
        faults: Mapping[str, bool],
        slacks: Iterable[float],
        time_s: float,
        limit_s: float,
        **metrics: float,
    ) -> "Outcome":
        """Make an outcome whose cause is the first of the faults that happened.

        Each slack is the share of one allowance that was left: 0 at its limit, and less past it.
        A success's `margin` is their harmonic mean, which feels each and falls to 0 with any.
        A failure's is the least of them, and always below 0.
        """
        cause = next((cause for cause, happened in faults.items() if happened), None)
        left = np.clip([*slacks, 1 - time_s / limit_s], -1, 1)
        if cause is None:
            margin = harmonic_mean(left.clip(MIN_MARGIN).tolist())
        else:
            margin = min(float(left.min()) if left.min() <= 0 else UNMEASURED_MARGIN, -MIN_MARGIN)
        outcome = cls(cause, {**metrics, "time_s": time_s, MARGIN.name: margin})
        late = Reason("The job was not done at the time limit of {limit}.", time_s, limit_s, "s")
        return outcome.with_story({"timeout": late})

    def with_story(
        self,
        reasons: Mapping[str, Reason] | None = None,
        timelines: Iterable[Timeline] = (),
        events: Iterable[Event] = (),
    ) -> "Outcome":
        """Add what a report tells of the episode. Of `reasons`, by cause, only its own is kept."""
        return replace(
            self,
            reason=(reasons or {}).get(self.cause or "", self.reason),
            timelines=(*self.timelines, *timelines),
            events=(*self.events, *events),
        )

    @property
    def success(self) -> bool:
        return self.cause is None


@dataclass(frozen=True)
class Metric:
    """One of a judge's metrics, and how a cell sums it up over its episodes."""

    name: str
    summary: Summary
    is_share: bool = False
    is_news: bool = False  # if it is not 0, summaries say so even when nothing requires it

    def __post_init__(self) -> None:
        if self.summary not in (known := get_args(Summary)):
            raise ValueError(f'a metric\'s summary is one of {known}, not "{self.summary}"')


MARGIN = Metric("margin", "least")


def validate_action(action: np.ndarray, size: int) -> np.ndarray:
    """Refuse an action that is not `size` finite numbers, and clip it to -1 to 1."""
    values = np.asarray(action, dtype=float)
    if values.shape != (size,) or not np.isfinite(values).all():
        raise ValueError(f"an action is {size} finite numbers, not {action!r}")
    return values.clip(-1, 1)
