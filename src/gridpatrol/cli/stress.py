"""The commands that ask where a system breaks, and which part is to blame."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

import gridpatrol
from gridpatrol.cli.options import (
    Assignments,
    FirstSeed,
    Folder,
    Out,
    Scenario,
    Scheduler,
    Workers,
    parse_settings,
)
from gridpatrol.cli.output import ERROR, working

if TYPE_CHECKING:
    from gridpatrol.runs.records import EpisodeRecord


def _exit_on(errors: Sequence["EpisodeRecord"], folder: Path) -> None:
    from gridpatrol.report.wording import count_text, last_traceback_line

    if errors:
        first = f"In {folder}/episodes/{errors[0].episode}.json: {last_traceback_line(errors[0])}"
        typer.echo(f"{count_text(len(errors), 'episode')} ended in an error. {first}")
        raise typer.Exit(ERROR)


def _echo_reused(count: int) -> None:
    from gridpatrol.report.wording import reused_text

    if count:
        typer.echo(reused_text(count))


def search(
    scenario: Scenario,
    out: Out,
    budget: Annotated[
        int, Option(metavar="N", help="Episodes to explore with. Confirming a find takes more.")
    ] = 60,
    seed: FirstSeed = None,
    assignments: Assignments = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Search a scenario's ranges for failing conditions. The same command resumes."""
    from gridpatrol.report.wording import count_text, settings_text

    with working("episodes") as progress:
        settings = parse_settings(assignments, seed=seed)
        found = gridpatrol.search(
            scenario, out, budget, None, settings, workers, scheduler, progress
        )
    _echo_reused(found.reused)
    lost = sum(trial.margin is None for trial in found.trials)
    failed = sum(trial.has_failed for trial in found.trials)
    errors = f", and {lost} ended in an error" if lost else ""
    typer.echo(f"{failed} of {count_text(len(found.trials), 'trial')} failed{errors}.")
    typer.echo(f"Look at {out / 'search.png'}")
    for failing in found.failures:
        causes = ", ".join(f"{cause} {count}" for cause, count in failing.causes.items())
        what = settings_text(failing.settings) or "with every range at its default, it"
        usual = f"; the defaults fail in {failing.default_failures}"
        if failing.default_failures is None:
            usual = "; there are no defaults to compare with" if failing.settings else ""
        how_often = f"{sum(failing.causes.values())} of {failing.episodes}"
        typer.echo(f"{failing.path}: {what} fails in {how_often} fresh worlds ({causes}){usual}.")
    if not found.failures:
        typer.echo("No failing condition was confirmed, which does not show that there is none.")
    if found.unsearched:
        typer.echo(f"It looks for failed episodes, and not at {', '.join(found.unsearched)}.")
    _exit_on(found.errors, out)


def blame(folder: Folder, workers: Workers = None, scheduler: Scheduler = None) -> None:
    """Run each failed episode again with oracles, to find the part to blame."""
    from gridpatrol.report.stress_wording import blame_lines

    with working("episodes") as progress:
        found = gridpatrol.blame(folder, workers, scheduler, progress)
    _echo_reused(found.reused)
    lines = "\n".join(blame_lines(found.results))
    typer.echo(lines if lines or found.errors else "No episode failed, or none failed again.")
    typer.echo(f"Wrote {folder / 'blame.csv'}, and added it to {folder / 'report.html'}")
    _exit_on(found.errors, folder / "blame")
