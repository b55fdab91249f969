"""What a run folder stores: its manifest, and a record of each episode."""

import base64
import json
import re
from collections.abc import Callable, Container, Iterator, Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel

from gridpatrol.config.user_code import is_library
from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.interfaces.episode import Metric
from gridpatrol.runs.inputs import InputFile, find_moved_file
from gridpatrol.runs.looks import looks_between
from gridpatrol.runs.story import Evidence, Story
from gridpatrol.scenarios.assets import Asset, mentions, replace_paths
from gridpatrol.scenarios.bisection import Bisection
from gridpatrol.scenarios.requirements import Bounds
from gridpatrol.scenarios.scenario import EpisodeOptions


class Stored(BaseModel):
    """Goes to JSON and back through Python's `json`, which keeps a path that is not UTF-8."""

    def to_json(self, exclude: set[str] | None = None) -> str:
        return json.dumps(self.model_dump(mode="json", exclude=exclude), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Raises `ValueError` if the text is damaged."""
        return cls.model_validate(json.loads(text))


def by_dotted_key(settings: Mapping[str, Any], whole: Container[str]) -> dict[str, Any]:
    """Open each section into its settings, except those that are to stay `whole`."""
    found: dict[str, Any] = {}
    for name, value in settings.items():
        is_section = isinstance(value, dict) and name not in whole
        found |= {f"{name}.{k}": v for k, v in value.items()} if is_section else {name: value}
    return found


class CellPlan(BaseModel):
    settings: dict[str, Any]  # the varied ones
    resolved: dict[str, Any]  # all of them, and under "task" the source of a user's task
    given: list[str] = []  # the dotted keys that were set, and not left at their defaults
    assets: dict[str, Asset] = {}  # by the setting that names them
    notes: list[str] = []  # on what was made of the user's files
    runs_user_code: bool = False
    own_packages: list[str] = []  # that hold the user's factories
    not_predicted: list[str] = []  # the task's classes that the model lacks

    def setting(self, dotted_key: str) -> Any:
        return reduce(getitem, dotted_key.split("."), self.resolved)

    @property
    def runs_program(self) -> bool:
        return isinstance(self.resolved.get("controller"), dict)

    @property
    def runs_code_or_program(self) -> bool:
        """Whether anything of the user's runs, which may read files or not repeat."""
        return self.runs_user_code or self.runs_program

    @property
    def interpreter(self) -> str | None:
        """The first word of a program's command, if it is the full path of no hashed file."""
        program: Any = self.resolved["controller"] if self.runs_program else {"command": [""]}
        first = (program.get("command") or program["ros2"]["launch"])[0]
        is_hashed = any(first in asset.files for asset in self.assets.values())
        return first if first.startswith("/") and not is_hashed else None

    def named_files(self, key: str) -> list[str]:
        """List the files that a setting itself gives by their paths."""
        return [file for file in self.assets[key].files if mentions(self.setting(key), file)]

    def identity(self) -> dict[str, Any]:
        """Give each setting by its dotted key, with a hash in place of each file's path."""
        unplaced = {self.interpreter: Path(self.interpreter).name} if self.interpreter else {}
        found = by_dotted_key(replace_paths(self.resolved, unplaced), self.assets)
        for key, asset in self.assets.items():
            text = json.dumps(found[key], ensure_ascii=False)
            for path in sorted(asset.files, key=len, reverse=True):
                text = text.replace(json.dumps(path, ensure_ascii=False)[1:-1], "FILE")
            found[key] = f"{text} with SHA-256 {asset.sha256[:16]}"
        return found

    def described(self) -> dict[str, str]:
        """Give each setting as text, with files by their names and the start of their hash."""
        files = [*(f for asset in self.assets.values() for f in asset.files), self.interpreter]
        named = replace_paths(self.resolved, {file: Path(file).name for file in files if file})
        found = {
            key: value
            if isinstance(value, str)
            else json.dumps(value, ensure_ascii=False).removesuffix(".0")
            for key, value in by_dotted_key(named, self.assets).items()
        }
        return found | {k: f"{found[k]} (SHA-256 {a.sha256[:8]})" for k, a in self.assets.items()}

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
    bisect: Bisection | None = None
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
        return looks_between(self.least_episodes or self.episodes, self.episodes)

    def each_key(self, cell: int) -> Iterator[str]:
        """Name a cell's episodes, in the order of their seeds."""
        stem = f"{self.slug}_c{cell + 1}_s"
        return (f"{stem}{seed}" for seed in range(self.seed, self.seed + self.episodes))

    def keys_of(self, cell: int) -> list[str]:
        return list(self.each_key(cell))


class Manifest(Stored):
    format: Literal[1] = 1
    versions: dict[str, str]
    device: Literal["cpu", "cuda"] = "cpu"  # that rendered and segmented
    scenarios: list[ScenarioPlan]
    shard_count: int = 1
    shards: list[int] = [1]  # those that this folder holds, from 1
    baseline: str | None = None  # if the run is to be compared with one
    inputs: list[InputFile] = []
    folder: str | None = None  # the run folder's full path, when the run was last started
    working_folder: str | None = None
    started: str | None = None  # when the run was first started, in ISO 8601

    def cells(self) -> Iterator[tuple[ScenarioPlan, int]]:
        return ((plan, index) for plan in self.scenarios for index in range(len(plan.cells)))

    def with_cells(self, change: Callable[[CellPlan], CellPlan]) -> Self:
        plans = [p.model_copy(update={"cells": list(map(change, p.cells))}) for p in self.scenarios]
        return self.model_copy(update={"scenarios": plans})

    def input_paths_in(self, other: "Manifest") -> dict[str, str]:
        """Map each of `inputs` to its path in the same run, planned in another place."""
        cells = ([cell for plan in run.scenarios for cell in plan.cells] for run in (self, other))
        moves = dict.fromkeys(
            (Path(old).parent, Path(new).parent)
            for before, now in zip(*cells, strict=False)
            for key in before.assets
            if key in now.assets
            for old, new in zip(before.assets[key].files, now.assets[key].files, strict=False)
            if not is_library(old) and not is_library(new)
        )
        if self.working_folder and other.working_folder:
            moves[Path(self.working_folder), Path(other.working_folder)] = None
        known = {file.path for file in other.inputs}
        return {file.path: find_moved_file(file.path, moves, known) for file in self.inputs}

    def with_inputs_at(self, paths: Mapping[str, str]) -> Self:
        """Move `inputs` to these paths, also where an argument is the full path of one."""

        def moved(cell: CellPlan) -> CellPlan:
            own = {k: v for k, v in cell.resolved.items() if k.endswith("_args")}
            named = {file for asset in cell.assets.values() for file in asset.files}
            plain = {old: new for old, new in paths.items() if old not in named}
            resolved = cell.resolved | replace_paths(own, plain)
            return cell.model_copy(update={"resolved": resolved})

        inputs = [file.model_copy(update={"path": paths[file.path]}) for file in self.inputs]
        return self.with_cells(moved).model_copy(update={"inputs": inputs})

    def with_paths_of(self, other: "Manifest") -> Self:
        return self.with_inputs_at(self.input_paths_in(other))

    def holds(self, cell_number: int, episode: int) -> bool:
        """Whether an episode is this folder's. Each cell is dealt out from the next shard."""
        return (cell_number + episode) % self.shard_count + 1 in self.shards

    @property
    def missing_shards(self) -> list[int]:
        return [shard for shard in range(1, self.shard_count + 1) if shard not in self.shards]


class EpisodeRecord(Stored):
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
    actions_crc: int | None = None  # over all the controller's actions
    story: Story | None = None
    evidence: Evidence | None = None
    traceback: str | None = None
    wall_s: dict[str, float] = {}  # by module
    # These three come from the worker with the record, and are stored apart from it.
    inputs: list[InputFile] = []
    photos: dict[str, str] = {}  # by file name, in base64
    frames: dict[str, str] = {}  # likewise

    @property
    def defect_mistakes(self) -> float:
        return self.metrics.get("defects_missed", 0) + self.metrics.get("false_defects", 0)

    @property
    def is_to_blame(self) -> bool:
        """Whether it failed, or else missed or invented a defect."""
        return self.status == "failure" or self.defect_mistakes > 0

    @property
    def frame_files(self) -> list[str]:
        """The names of its files in `frames/`, which a success may not have kept."""
        return self.evidence.frames.files if self.evidence and self.evidence.frames else []

    def photo_files(self) -> dict[str, bytes]:
        return {name: base64.b64decode(text) for name, text in self.photos.items()}
