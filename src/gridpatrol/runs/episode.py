"""The episode loop."""

import time
import traceback
from dataclasses import dataclass
from typing import Any

import numpy as np

from gridpatrol.core.episode import Outcome
from gridpatrol.core.seeds import Seed
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.scenarios.assembly import assemble_controller, assemble_env
from gridpatrol.scenarios.scenario import Cell


@dataclass(frozen=True)
class Case:
    key: str
    cell: Cell
    seed: int


def _play(case: Case) -> tuple[Outcome, np.ndarray]:
    with assemble_env(case.cell, "test") as env:
        controller = assemble_controller(case.cell)
        observation, info = env.reset(seed=case.seed)
        # A seed of its own: with the world's, a controller could rebuild the truth.
        controller.reset(
            info["briefing"], int(Seed(case.seed).stream("controller").integers(2**31))
        )
        confusion = info["confusion"]
        while "outcome" not in info:
            observation, _, _, _, info = env.step(controller.act(observation))
            confusion = confusion + info.get("confusion", 0)
    return info["outcome"], confusion


def run_episode(case: Case) -> EpisodeRecord:
    """An exception is recorded as an error, which is neither a success nor a failure."""
    started = time.perf_counter()
    result: dict[str, Any]
    try:
        outcome, confusion = _play(case)
        result = {
            "status": "success" if outcome.success else "failure",
            "cause": outcome.cause,
            "metrics": outcome.metrics,
            "confusion": confusion.tolist(),
        }
    except Exception as error:
        result = {
            "status": "error",
            "cause": type(error).__name__,
            "traceback": traceback.format_exc(),
        }
    drawn, wall_s = case.cell.template.drawn(Seed(case.seed)), time.perf_counter() - started
    return EpisodeRecord(episode=case.key, seed=case.seed, drawn=drawn, wall_s=wall_s, **result)
