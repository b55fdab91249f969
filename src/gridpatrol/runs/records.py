"""What a run folder stores: its manifest, and a record of each episode."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel

from gridpatrol.core.classes import ClassSet
from gridpatrol.core.episode import Metric
from gridpatrol.scenarios.requirements import Bounds


class CellPlan(BaseModel):
    settings: dict[str, Any]  # the varied ones
    resolved: dict[str, Any]  # all of them
    model_sha256: str | None


class ScenarioPlan(BaseModel):
    """All that it takes to judge a scenario's stored episodes, without knowing its task."""

    name: str
    task: str
    task_version: int
    seed: int
    episodes: int
    cells: list[CellPlan]
    require: dict[str, Bounds]
    classes: ClassSet
    metrics: tuple[Metric, ...]

    @property
    def slug(self) -> str:
        """The name, made safe for a file on any system."""
        return re.sub(r"\W+", "-", self.name).strip("-")[:50].lower() or "scenario"

    def keys_of(self, cell: int) -> Iterator[tuple[str, int]]:
        """Each episode's key and seed."""
        for seed in range(self.seed, self.seed + self.episodes):
            yield f"{self.slug}_c{cell + 1}_s{seed}", seed


class Manifest(BaseModel):
    format: Literal[1] = 1
    versions: dict[str, str]
    scenarios: list[ScenarioPlan]


class EpisodeRecord(BaseModel):
    format: Literal[1] = 1
    episode: str
    seed: int
    drawn: dict[str, Any]  # what each range gave
    status: Literal["success", "failure", "error"]
    cause: str | None
    metrics: dict[str, int | float] = {}
    confusion: list[list[int]] | None = None  # summed over the frames that were segmented
    traceback: str | None = None
    wall_s: float
