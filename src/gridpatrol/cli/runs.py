"""The commands that make and read run folders."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import gridpatrol
from gridpatrol.cli.options import (
    Assignments,
    Device,
    FirstSeed,
    Folder,
    Scheduler,
    Workers,
    parse_settings,
)
from gridpatrol.cli.output import show, working
from gridpatrol.errors import InputError


def _parse_shard(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)):
        raise InputError(f"--shard {text}: expected I/N, as in 1/4.")
    return int(found[1]), int(found[2])


def run(
    suites: Annotated[
        list[str],
        Argument(metavar="SUITE...", help="A built-in name, a scenario file or a folder of them."),
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run folder; by default a new one under runs/.")
    ] = None,
    episodes: Annotated[int | None, Option(metavar="N", help="Episodes in each cell.")] = None,
    seed: FirstSeed = None,
    assignments: Assignments = None,
    vary: Annotated[
        list[str] | None, Option(metavar="KEY=A,B,C", help="Run a cell for each value.")
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Only scenarios with this in their name; it may be repeated."),
    ] = None,
    workers: Workers = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only check, and list the cells.")] = False,
    baseline: Annotated[
        Path | None, Option(metavar="DIR", help="An earlier run; a significant regression fails.")
    ] = None,
    shard: Annotated[
        str, Option(metavar="I/N", help="Run one Nth of the episodes; I counts from 1.")
    ] = "1/1",
    scheduler: Scheduler = None,
    device: Device = "cpu",
) -> None:
    """Run suites and judge them. The same command on the same folder resumes.

    Exit status: 0 pass, 1 a requirement failed, 2 bad input, 3 too few episodes to decide,
    4 an episode ended in an error.
    """
    from gridpatrol.config.documents import parse_assignment
    from gridpatrol.report.terminal import plan_summary, run_summary

    with working("episodes") as progress:
        options: dict[str, Any] = {
            "settings": parse_settings(assignments, episodes=episodes, seed=seed),
            "vary": dict(parse_assignment(text, "--vary", as_list=True) for text in vary or []),
            "shard": _parse_shard(shard),
            "only": only or (),
            "out": out,
            "workers": workers,
            "baseline": baseline,
            "scheduler": scheduler,
            "device": device,
        }
        if dry_run:
            show(plan_summary(gridpatrol.plan(*suites, **options)))
            return
        results = gridpatrol.run(*suites, **options, progress=progress)
    show(run_summary(results))
    raise typer.Exit(results.exit_status)


def report(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="A run folder, or its shards.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="Where shards are merged.")] = None,
) -> None:
    """Rebuild the reports from stored episodes, or merge shards. Exits as `run` does."""
    from gridpatrol.report.terminal import run_summary

    with working():
        is_merge = out or len(folders) > 1
        results = gridpatrol.merge(*folders, out=out) if is_merge else gridpatrol.rebuild(*folders)
    show(run_summary(results))
    raise typer.Exit(results.exit_status)


def compare(
    baseline: Annotated[Path, Argument(metavar="BASELINE_DIR", help="The earlier run.")],
    folder: Folder,
) -> None:
    """Compare two runs world by world.

    Exit status: 1 on a significant regression, 3 on a loss that more episodes must settle.
    """
    from gridpatrol.report.terminal import comparison_summary
    from gridpatrol.runs.verdicts import EXIT_STATUS

    with working():
        comparison = gridpatrol.compare(baseline, folder)
    show(comparison_summary(comparison))
    raise typer.Exit(EXIT_STATUS[comparison.verdict])


def replay(
    folder: Folder,
    episode: Annotated[str, Argument(help="Its name, as in episodes.csv.")],
    gui: Annotated[bool, Option("--gui", help="Also show it in PyBullet's window.")] = False,
    mcap: Annotated[bool, Option("--mcap", help="Also write it for Foxglove and RViz.")] = False,
) -> None:
    """Run one episode again and write its video. Exits with 1 if it takes another course."""
    with working("steps") as progress:
        found = gridpatrol.replay(folder, episode, gui, progress, mcap)
    was, now = (record.cause or "success" for record in (found.stored, found.replayed))
    for line in filter(None, (found.replayed.traceback, found.changed)):
        typer.echo(line)
    if found.diverged_at is None:
        typer.echo(f"It matched the run: {now}.")
    else:
        typer.echo(f"It diverged at step {found.diverged_at}: {was} then, and {now} now.")
    if found.video:
        typer.echo(f"Video: {found.video}, which also plays in report.html")
    if found.mcap:
        typer.echo(f"MCAP: {found.mcap}")
    raise typer.Exit(found.diverged_at is not None)
