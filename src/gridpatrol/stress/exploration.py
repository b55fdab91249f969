"""Looking through a space of settings for low margins, with Optuna."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import optuna

from gridpatrol.scenarios.ranges import Range

Point = dict[str, Any]  # a value for each setting; one that is left out has its default
Margins = Callable[[Sequence[tuple[Point, int]]], list[float | None]]  # for points in worlds
RANDOM_TRIALS = 6
SIGNIFICANT_DIGITS = 3


@dataclass(frozen=True)
class Trial:
    point: Point
    shares: Mapping[str, float]  # how far through its range each is, or which choice
    world: int  # counted from the scenario's seed
    margin: float | None  # None if the episode ended in an error

    @property
    def has_failed(self) -> bool:
        return self.margin is not None and self.margin < 0


def _suggest(trial: optuna.Trial, key: str, span: Range) -> Any:
    if span.kind == "choice":
        return span.values[trial.suggest_categorical(key, list(range(len(span.values))))]
    value = span.at(trial.suggest_float(key, 0, 1))
    if not isinstance(value, float):
        return value
    low, high = span.values
    step = min(high - low, abs(value) if span.kind == "log_uniform" else math.inf) or 1
    rounded = round(
        value, SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(step))
    )  # people will read it
    return rounded if low <= rounded <= high else value


def explore(space: Mapping[str, Range], margins: Margins, budget: int, seed: int) -> list[Trial]:
    """Minimise the margin over a space with TPE, giving each trial a world of its own.

    Trials go in batches that grow with the number done, and never with the number of workers.
    So the same margins give the same trials, and a search resumes by going through them again.
    """
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(
        n_startup_trials=RANDOM_TRIALS, multivariate=True, constant_liar=False, seed=seed % 2**32
    )
    study, trials = optuna.create_study(sampler=sampler), list[Trial]()
    while (done := len(trials)) < budget:
        asked = [study.ask() for _ in range(min(max(done // 8, 2), budget - done))]
        batch = [
            ({key: _suggest(trial, key, span) for key, span in space.items()}, trial.number)
            for trial in asked
        ]
        for trial, (point, world), margin in zip(asked, batch, margins(batch), strict=True):
            study.tell(trial, margin, optuna.trial.TrialState.FAIL if margin is None else None)
            trials.append(Trial(point, trial.params, world, margin))
    return trials
