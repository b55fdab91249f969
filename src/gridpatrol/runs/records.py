"""What a run folder stores: its manifest, and a record of each episode."""

import json
import math
import re
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any, Literal

from pydantic import BaseModel

from gridpatrol.core.classes import ClassSet
from gridpatrol.core.episode import Metric
from gridpatrol.scenarios.assets import Asset
from gridpatrol.scenarios.requirements import Bounds
from gridpatrol.scenarios.scenario import EpisodeOptions

LOOK_GROWTH = 2.0  # at most, from one look at a cell to the next


class CellPlan(BaseModel):
    settings: dict[str, Any]  # the varied ones
    resolved: dict[str, Any]  # all of them
    assets: dict[str, Asset] = {}  # by the setting that names them
    notes: list[str] = []  # on what was made of the user's files
    runs_user_code: bool = False
    not_predicted: list[str] = []  # the task's classes that the model lacks

    def setting(self, dotted_key: str) -> Any:
        return reduce(getitem, dotted_key.split("."), self.resolved)

    def identity(self) -> dict[str, Any]:
        """Each setting by its dotted key, with files told by their content and not their place."""
        found: dict[str, Any] = {}
        for name, value in self.resolved.items():
            is_section = isinstance(value, dict) and name not in self.assets
            found |= {f"{name}.{k}": v for k, v in value.items()} if is_section else {name: value}
        for key, asset in self.assets.items():
            text = json.dumps(found[key], ensure_ascii=False)
            for path in sorted(asset.files, key=len, reverse=True):
                text = text.replace(json.dumps(path, ensure_ascii=False)[1:-1], "FILE")
            found[key] = f"{text} with SHA-256 {asset.sha256[:16]}"
        return found

    @property
    def oracles(self) -> list[str]:
        """The modules that were given the truth."""
        modules = [key for key, value in self.resolved.items() if value == "oracle"]
        return modules + [f"the class {name}" for name in self.resolved.get("oracle_classes", ())]


class ScenarioPlan(EpisodeOptions):
    """All that it takes to judge a scenario's stored episodes, without knowing its task."""

    name: str
    task: str
    task_version: int
    seed: int
    episodes: int
    least_episodes: int | None = None  # if a cell may stop early
    cells: list[CellPlan]
    require: dict[str, Bounds]
    classes: ClassSet
    metrics: tuple[Metric, ...]

    @property
    def slug(self) -> str:
        """The name, made safe for a file on any system."""
        return re.sub(r"\W+", "-", self.name).strip("-")[:50].lower() or "scenario"

    @property
    def looks(self) -> list[int]:
        """The numbers of episodes at which a cell is judged. They are fixed before it runs."""
        least = self.least_episodes or self.episodes
        steps = math.ceil(math.log(self.episodes / least, LOOK_GROWTH) - 1e-9)
        return sorted(
            {
                self.episodes,
                *(round(least * (self.episodes / least) ** (i / steps)) for i in range(steps)),
            }
        )

    def keys_of(self, cell: int) -> list[str]:
        """In the order of their seeds."""
        slug = self.slug
        return [
            f"{slug}_c{cell + 1}_s{seed}" for seed in range(self.seed, self.seed + self.episodes)
        ]


class Manifest(BaseModel):
    format: Literal[1] = 1
    versions: dict[str, str]
    scenarios: list[ScenarioPlan]
    shard_count: int = 1
    shards: list[int] = [1]  # those that this folder holds, from 1
    baseline: str | None = None  # if the run is to be compared with one

    def cells(self) -> Iterator[tuple[ScenarioPlan, int]]:
        return ((plan, index) for plan in self.scenarios for index in range(len(plan.cells)))

    def holds(self, cell_number: int, episode: int) -> bool:
        """Episodes are dealt out in turn, with each cell starting at the next shard."""
        return (cell_number + episode) % self.shard_count + 1 in self.shards

    @property
    def missing_shards(self) -> list[int]:
        return [shard for shard in range(1, self.shard_count + 1) if shard not in self.shards]


class Evidence(BaseModel):
    """What a failed episode looked like."""

    path_m: list[tuple[float, float]]  # from above
    outline_m: list[tuple[float, float, float, float]]  # lines of the surroundings, likewise
    moment_m: tuple[float, float]
    frames_jpeg: str  # in base64: a row for each of a few moments


class EpisodeRecord(BaseModel):
    format: Literal[1] = 1
    episode: str
    seed: int
    drawn: dict[str, Any] = {}  # what each range gave
    status: Literal["success", "failure", "error"]
    cause: str | None
    metrics: dict[str, int | float] = {}
    confusion: list[list[int]] | None = None  # summed over the frames that were segmented
    fixed_confusion: list[list[int]] | None = None  # and over the fixed views
    trace: str = ""  # four hexadecimal digits for each step, to check a replay by
    evidence: Evidence | None = None
    traceback: str | None = None
    wall_s: dict[str, float] = {}  # by module
