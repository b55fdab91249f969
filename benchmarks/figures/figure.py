"""What declares a figure and a table, and what is stored of a measurement."""

import json
import re
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import gridpatrol
from gridpatrol.compute.workers import usable_cores
from gridpatrol.errors import InputError
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.storage.files import read_json, write_atomically

ROOT = Path(__file__).resolve().parents[2]
RESULTS = Path(__file__).with_name("results")
FIRST_SEED = 1000  # earlier test worlds were looked at in development
Data = Mapping[str, Any]  # what each figure measured, by the figure's name


@dataclass(frozen=True)
class Job:
    """What one figure is measured with."""

    folder: Path  # for its runs, which resume
    workers: int | None = None
    max_episodes: int | None = None
    paths: Mapping[str, Path] = field(default_factory=dict)  # outside inputs, by their option
    versions: dict[str, int] = field(default_factory=dict)  # of the tasks that it has used

    def count(self, episodes: int) -> int:
        return min(episodes, self.max_episodes or episodes)

    def use_tasks(self, *names: str) -> None:
        self.versions.update({name: TASKS[name].version for name in names})


@dataclass(frozen=True)
class Figure:
    name: str
    minutes: float  # of one core, roughly
    measure: Callable[[Job], Any]  # gives plain data
    needs: str | None = None  # the option without which it is skipped
    is_timed: bool = False  # and so needs an idle machine


@dataclass(frozen=True)
class Table:
    """A block of the docs. It is drawn from those of its figures that have a stored result."""

    name: str
    figures: tuple[Figure, ...]
    draw: Callable[[Data], str]
    plot: Callable[[Data, Path], None] | None = None  # writes the picture NAME.png


@dataclass(frozen=True)
class Result:
    versions: dict[str, int]
    commit: str
    date: str
    cpu: str
    cores: int
    data: Any

    @property
    def outdated_tasks(self) -> list[str]:
        return [name for name, version in self.versions.items() if version != TASKS[name].version]


def check_installed() -> None:
    """Refuse to name this checkout's commit for the code of another."""
    if not (package := Path(gridpatrol.__file__).resolve().parent).is_relative_to(ROOT / "src"):
        raise InputError(f"{package}: this is not the checkout's code. Run pip install -e {ROOT}.")


def code_commit() -> str:
    """Name the last commit that changed the package, with a + if it has been edited since."""
    commit, edits = (
        subprocess.check_output(["git", *words, "--", "src"], cwd=ROOT, text=True).strip()
        for words in (["log", "-1", "--format=%h"], ["status", "--porcelain"])
    )
    return commit + "+" * bool(edits)


def claim(folder: Path) -> str:
    """Give the code's commit, and refuse a folder with work that other code began."""
    commit, path = code_commit(), folder / "commit.txt"
    if not any(folder.glob("*")):
        write_atomically(path, commit)
    if not path.exists() or path.read_text() != commit:
        raise InputError(f"{folder}: it was begun on other code than {commit}. Use a new folder.")
    return commit


def measure(figure: Figure, job: Job) -> Result:
    commit = claim(job.folder)
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    data = figure.measure(job)
    return Result(job.versions, commit, str(date.today()), cpu, usable_cores(), data)


def read_result(path: Path) -> Result | None:
    return read_json(path, Result, "Delete it, and measure its figure again.")


def write_result(path: Path, result: Result) -> None:
    """Write it with five decimals, and with each list of numbers on one line."""
    rounded = json.loads(json.dumps(asdict(result)), parse_float=lambda s: round(float(s), 5))
    text = json.dumps(rounded, indent=1, ensure_ascii=False, allow_nan=False)
    text = re.sub(r"\[\n[-+\d\s.,enul]+\]", lambda m: json.dumps(json.loads(m[0])), text)
    write_atomically(path, text + "\n")


def stored_results(folder: Path = RESULTS) -> dict[str, Result]:
    return {
        path.stem: found for path in sorted(folder.glob("*.json")) if (found := read_result(path))
    }
