"""A table's row as one `gridpatrol run`, and the columns that such rows fill."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path
from typing import Any

from figures.commands import run_command, set_options
from figures.figure import FIRST_SEED, Data, Figure, Job, Table
from figures.markdown import rate_text, share_text, table
from gridpatrol.api.report import load_results
from gridpatrol.report.numbers import number_text
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.results import CellResult, Results
from gridpatrol.storage.files import read_json, write_json

DATA = "$DATA"  # stands for the folder of outside data, in settings and in stored commands
UNQUOTED = "acc.", "precision.", "recall.", "f1.", "iou."
Summary = Mapping[str, Any]  # of one cell
Column = Callable[[Summary], object]


@dataclass(frozen=True)
class Row:
    label: str
    suite: str
    episodes: int  # in each cell
    settings: Mapping[str, object] = field(default_factory=dict)
    only: Sequence[str] = ()
    first_seed: int = FIRST_SEED

    def words(self, job: Job) -> list[str]:
        words = ["run", self.suite, "--seed", str(self.first_seed), *set_options(self.settings)]
        words += [word for name in self.only for word in ("--only", name)]
        return [*words, "--episodes", str(job.count(self.episodes))]

    def folder(self, job: Job) -> Path:
        return job.folder / re.sub(r"\W+", "-", self.label).strip("-").lower()


def summarise(cell: CellResult) -> dict[str, Any]:
    """Keep a cell's numbers. An episode that ended in an error counts as a failure."""
    return {
        "episodes": cell.episodes,
        "successes": sum(record.status == "success" for record in cell.records),
        "causes": cell.causes | ({"error": cell.errors} if cell.errors else {}),
        "metrics": {
            name: astuple(found)
            for name, found in cell.metrics.items()
            if found.value is not None and not name.startswith(UNQUOTED)
        },
    }


def run_row(row: Row, job: Job) -> tuple[Results, dict[str, Any]]:
    """Run a row, or finish it. Give its results, and its command with what that used."""
    folder, words = row.folder(job), row.words(job)
    done = folder.with_suffix(".json")
    about = read_json(done, dict[str, Any], "Delete it.")
    if not about or about["command"] != shlex.join(["gridpatrol", *words]):
        held = load_results(RunFolder(folder)).cells if RunFolder(folder).held() else []
        options = ["--out", folder, *(["--workers", job.workers] if job.workers else [])]
        placed = [word.replace(DATA, str(job.paths.get("data"))) for word in words]
        usage = run_command([*placed, *options], folder.with_suffix(".log"))
        about = {"command": shlex.join(["gridpatrol", *words]), **asdict(usage)}
        about["resumed_episodes"] = sum(cell.episodes - cell.errors for cell in held)
        write_json(done, about)
    results = load_results(RunFolder(folder))
    job.versions.update({plan.task: plan.task_version for plan in results.manifest.scenarios})
    return results, about


def measure_row(row: Row, job: Job) -> dict[str, Any]:
    results, about = run_row(row, job)
    (cell,) = results.cells
    return {"label": row.label, **about, **summarise(cell)}


def rows_figure(name: str, minutes: float, *rows: Row, needs: str | None = None) -> Figure:
    return Figure(name, minutes, lambda job: [measure_row(row, job) for row in rows], needs)


def value(cell: Summary, metric: str) -> float | None:
    return cell["metrics"].get(metric, [None])[0]


def number(metric: str, unit: str = "") -> Column:
    return lambda c: "-" if (found := value(c, metric)) is None else number_text(found) + unit


def score(metric: str) -> Column:
    return lambda cell: "-" if (found := value(cell, metric)) is None else f"{found:.2f}"


def share(metric: str) -> Column:
    return lambda cell: share_text(*cell["metrics"][metric]) if metric in cell["metrics"] else "-"


def success(cell: Summary) -> str:
    return rate_text(cell["successes"], cell["episodes"])


def causes(cell: Summary) -> str:
    return ", ".join(f"{count} `{cause}`" for cause, count in cell["causes"].items()) or "-"


SUCCESS: dict[str, Column] = {"Episodes": lambda cell: cell["episodes"], "Success": success}
VIOLATIONS = {"Safety violations": number("safety_violations")}
SAFETY = VIOLATIONS | {"Collisions": number("collisions")}
MIOU, CAUSES = {"MIoU": score("miou")}, {"Failed by": causes}


def cells_table(cells: Iterable[Summary], columns: Mapping[str, Column]) -> str:
    rows = ([cell["label"], *(column(cell) for column in columns.values())] for cell in cells)
    return table(["", *columns], rows)


def facts_table(cell: Summary, facts: Mapping[str, Column]) -> str:
    """Draw one cell's columns downwards."""
    return table(["", cell["label"]], ([name, fact(cell)] for name, fact in facts.items()))


def all_rows(data: Data) -> list[Summary]:
    return [cell for cells in data.values() for cell in cells]


def rows_table(name: str, columns: Mapping[str, Column], *figures: Figure) -> Table:
    return Table(name, figures, lambda data: cells_table(all_rows(data), columns))
