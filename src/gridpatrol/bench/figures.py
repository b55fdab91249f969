"""Measuring one task, and summing up its samples."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from gridpatrol.bench.steps import Network, StepTimes, time_episode
from gridpatrol.bench.workers import memory_mb, shorten, time_case_s, track_memory_mb
from gridpatrol.compute.workers import single_threaded
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.episode_worker import EpisodeWorker

ENOUGH_S = 15.0  # after this long on one measurement, no further round of it starts


@dataclass(frozen=True)
class Spread:
    median: float
    low: float  # the quartiles
    high: float
    samples: int

    @classmethod
    def of(cls, values: list[float]) -> "Spread":
        median, low, high = np.quantile(values, [0.5, 0.25, 0.75]).round(2).tolist()
        return cls(median, low, high, len(values))


@dataclass(frozen=True)
class TaskFigures:
    figures: dict[str, Spread]
    step_ms: dict[str, float]  # the mean, by module
    worker_peak_mb: float | None
    held_mb: list[float | None]  # after each of the brief episodes, which follow the whole ones


def _rounds(min_count: int) -> Iterator[int]:
    started, number = time.monotonic(), 0
    while number < min_count or time.monotonic() - started < ENOUGH_S:
        yield number
        number += 1


def measure(
    case: Case, network: Network, rounds: int, brief_episodes: int, announce: Callable[[str], None]
) -> TaskFigures:
    cell, times = case.load_cell(), StepTimes()
    with single_threaded():
        announce("warming up")
        time_episode(cell, 0, network, StepTimes(), max_steps=2)
        for seed in _rounds(rounds):
            announce(f"world {seed + 1} on one core")
            time_episode(cell, seed, network, times)
    with closing(EpisodeWorker()) as first, closing(EpisodeWorker()) as second:
        time_case_s(shorten(case), first, second)
        for seed in _rounds(rounds):
            announce(f"world {seed + 1} on one worker and on two")
            own = case.model_copy(update={"seed": seed})
            times.samples["two_workers_vs_one"].append(
                2 * time_case_s(own, first) / time_case_s(own, first, second)
            )
        held = []
        for size_mb in track_memory_mb(case, first, brief_episodes):
            held.append(size_mb)
            announce(f"memory over {len(held)} of {brief_episodes} episodes")
        peak_mb = memory_mb(first.pid, "HWM")
    step_ms = {name: round(1000 * s / times.steps, 2) for name, s in times.seconds.most_common()}
    figures = {name: Spread.of(values) for name, values in times.samples.items()}
    return TaskFigures(figures, step_ms, peak_mb, held)
