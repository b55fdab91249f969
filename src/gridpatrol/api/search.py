"""`gridpatrol.search`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gridpatrol.api.run import check_machines, executor_for
from gridpatrol.errors import InputError, resumable
from gridpatrol.interfaces.episode import MARGIN
from gridpatrol.progress import Progress, silent
from gridpatrol.report.search_plot import write_search_plot
from gridpatrol.report.wording import table_value
from gridpatrol.runs.execution.local import Executor
from gridpatrol.runs.execution.spare_workers import keep_workers
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.planning import plan_run
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.repeats import check_repeats
from gridpatrol.runs.runner import run_cases
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.storage.files import reporting_os_errors, write_atomically, write_csv
from gridpatrol.stress.exploration import Point, Trial, explore
from gridpatrol.stress.reduction import HOLDOUT_WORLDS, Counterexample, Reducer
from gridpatrol.stress.space import Space

MAX_BUDGET = 5000
SUCCESS_METRICS = {"success_rate", "failures", "collisions", "safety_violations", MARGIN.name}


@dataclass(frozen=True)
class FailingCondition:
    """A condition that was confirmed in fresh worlds."""

    path: Path
    settings: Point  # of those searched, the ones that matter
    episodes: int
    causes: dict[str, int]
    default_failures: int | None  # in the same worlds


@dataclass(frozen=True)
class SearchResult:
    folder: Path
    trials: list[Trial]
    failures: list[FailingCondition]
    errors: list[EpisodeRecord]
    unsearched: list[str]  # required metrics that are no part of success
    reused: int = 0  # episodes that the folder already held


@dataclass
class _Player:
    """Plays points in worlds, each pair once, and keeps the records."""

    space: Space
    folder: RunFolder
    executor: Executor
    progress: Progress
    budget: int
    records: dict[str, EpisodeRecord] = field(default_factory=dict)
    reused: int = 0

    def play(self, points: Sequence[tuple[Point, int]]) -> list[EpisodeRecord]:
        cases = [self.space.case(point, world) for point, world in points]
        new = [case for case in cases if case.key not in self.records]
        if not self.reused:  # until a stored episode has shown that the system is the same
            check_repeats(new, self.folder, self.executor)
        self.reused += len(self.folder.finished(case.key for case in new))
        for record in run_cases(new, self.folder, self.executor, silent):
            self.records[record.episode] = record.model_copy(update={"evidence": None})
        extra = len(self.records) - self.budget
        note = f"confirming, with {extra} more so far" if extra > 0 else "exploring"
        self.progress(min(len(self.records), self.budget - 1), self.budget, note)
        return [self.records[case.key] for case in cases]

    def margins(self, points: Sequence[tuple[Point, int]]) -> list[float | None]:
        return [record.metrics.get(MARGIN.name) for record in self.play(points)]

    def is_runnable(self, point: Point) -> bool:
        """Whether a point can be played: a factory's argument may have no default."""
        try:
            case = self.space.case(point, 0).dry_run()
        except InputError:
            return False
        return all(record.status != "error" for record in self.executor.run([case]))


def _write_trials(folder: Path, space: Space, trials: list[Trial], player: _Player) -> None:
    records = player.play([(trial.point, trial.world) for trial in trials])
    rows = (
        [r.episode, r.seed, *map(table_value, t.point.values()), r.status, r.cause, t.margin]
        for t, r in zip(trials, records, strict=True)
    )
    header = ["episode", "seed", *space.ranges, "status", "cause", "margin"]
    write_csv(folder / "trials.csv", header, rows)
    judged = [(trial.point, trial.margin) for trial in trials if trial.margin is not None]
    write_search_plot(folder / "search.png", space.ranges, judged)


def _write_failure(
    example: Counterexample, path: Path, space: Space, player: _Player
) -> FailingCondition:
    text = space.scenario_text(example, path.stem, path.parent)
    with reporting_os_errors(path):  # one that the user has edited since stays as it is
        while path.exists() and path.read_bytes() != text.encode():
            path = path.with_stem(f"{path.stem}-new")
            text = space.scenario_text(example, path.stem, path.parent)
    write_atomically(path, text)
    records = player.play([(example.point, world) for world in HOLDOUT_WORLDS])
    causes = Counter(str(record.cause) for record in records if record.status == "failure")
    return FailingCondition(
        path, example.point, len(records), dict(causes.most_common()), example.default_failures
    )


@resumable("Finished episodes are kept, and the same command resumes.")
@keep_workers()
def search(
    scenario: str | Path,
    out: str | Path,
    budget: int = 60,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> SearchResult:
    """Explore a scenario's ranges for `budget` episodes, then confirm and reduce what failed.

    The same call on the same folder resumes, and one with a larger budget goes on.
    """
    if not 1 <= budget <= MAX_BUDGET:
        raise InputError(f"--budget runs from 1 to {MAX_BUDGET:,} episodes, not {budget}.")
    check_machines(scheduler, workers)
    found = read_one_scenario(scenario, as_overrides(settings, seed=seed))
    manifest, folder = plan_run([found]), RunFolder(Path(out), "search.json")
    space, slug = Space(found, manifest.scenarios[0]), manifest.scenarios[0].slug
    folder.check_resumable(manifest)
    with closing(executor_for(scheduler, workers)) as executor, folder.writing(manifest):
        player = _Player(space, folder, executor, progress, budget)
        trials = explore(space.ranges, player.margins, budget, found.seeds.start)
        _write_trials(folder.path, space, trials, player)
        failures = []
        for example in Reducer(player.margins, player.is_runnable).counterexamples(trials):
            name = f"{slug}-{space.name_of(example.point)[:6]}.yaml"
            failures.append(_write_failure(example, folder.path / "failures" / name, space, player))
    errors = [record for record in player.records.values() if record.status == "error"]
    unsearched = sorted(set(found.require) - SUCCESS_METRICS)
    return SearchResult(folder.path, trials, failures, errors, unsearched, player.reused)
