"""The command line, and its smaller commands.

Each imports what it needs when it runs, so that `--help` is quick.
"""

import gc
import io
import logging
import signal
import sys
from typing import Annotated, Any

import typer
from typer import Argument, Option

import gridpatrol
from gridpatrol.cli import check, frames, runs, stress
from gridpatrol.cli.options import (
    Assignments,
    FirstSeed,
    Out,
    Scenario,
    Split,
    Workers,
    parse_settings,
)
from gridpatrol.cli.output import ERROR, show, working
from gridpatrol.errors import InputError

YOUNG_OBJECTS = 10_000  # between collections; at the usual 700, they take a sixth of the imports

app = typer.Typer(
    help="Test power-inspection robots end to end in simulation, with perception in the loop.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in (
    *(runs.run, runs.report, runs.compare, runs.replay, stress.blame, stress.search),
    *(frames.render, frames.dataset, frames.segment, frames.places, check.check),
):
    app.command()(command)


@app.command("list")
def list_(
    name: Annotated[
        str | None,
        Argument(
            help="A suite, a recipe or a robot; model:NAME for a card; or schema:scenario, "
            "schema:card or schema:robot."
        ),
    ] = None,
) -> None:
    """List the built-in suites, models, recipes and robots, or print one to start from."""
    from gridpatrol.api.list import built_in_text, built_ins

    with working():
        if name:
            text = built_in_text(name)
        else:
            sections = (
                "\n".join([kind, *(f"  {found:<18}{about}" for found, about in entries.items())])
                for kind, entries in built_ins().items()
            )
            text = "\n\n".join(sections)
    typer.echo(text.rstrip())


@app.command()
def record(
    scenario: Scenario,
    out: Out,
    episodes: Annotated[int | None, Option(metavar="N", help="By default the scenario's.")] = None,
    split: Split = "train",
    seed: FirstSeed = None,
    assignments: Assignments = None,
    pixels: Annotated[
        bool, Option("--pixels", help="As a pixel policy observes and acts; far smaller.")
    ] = False,
    fast: Annotated[bool, Option("--fast", help="With true masks, and no pictures.")] = False,
    workers: Workers = None,
) -> None:
    """Write a controller's episodes as a Minari dataset."""
    with working("episodes") as progress:
        settings = parse_settings(assignments, episodes=episodes, seed=seed)
        options: dict[str, Any] = {"pixels": pixels, "fast": fast, "workers": workers}
        found = gridpatrol.record(
            scenario, out, split=split, settings=settings, progress=progress, **options
        )
    typer.echo(
        f"Wrote {found.episodes} episodes of {split} worlds, with {found.successes} successes "
        f"and {found.steps:,} steps. Open them with minari.MinariDataset({str(found.path)!r})"
    )
    for number, error in found.errors.items():
        typer.echo(f"The episode of seed {number} is left out: {error}", err=True)
    raise typer.Exit(ERROR if found.errors else 0)


@app.command()
def train(
    recipe: Annotated[str, Argument(help="A built-in name or a recipe file.")],
    out: Out,
    assignments: Assignments = None,
    device: Annotated[str, Option(help="A torch device, such as cpu or cuda.")] = "cpu",
) -> None:
    """Train a segmenter or a controller. The same command on the same folder resumes."""
    with working("steps") as progress:
        curve = gridpatrol.train(
            recipe, out, parse_settings(assignments), device, progress, typer.echo
        )
    typer.echo(curve[-1])
    typer.echo(f"The model's card is {out / 'model.yaml'}, and its curves {out / 'curves.png'}")


@app.command()
def bench(
    out: Out,
    task: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this one; it may be repeated.")
    ] = None,
    rounds: Annotated[int, Option(metavar="N", help="Worlds for each figure, at the least.")] = 1,
    episodes: Annotated[
        int, Option(metavar="N", help="Brief ones, to follow the memory over.")
    ] = 200,
    device: Annotated[
        str | None,
        Option(metavar="cpu|cuda", help="Instead, time the batched env and a run of --episodes."),
    ] = None,
    ros_python: Annotated[
        str | None, Option(metavar="PROGRAM", help="A Python with rclpy, to time a ROS 2 node in.")
    ] = None,
) -> None:
    """Measure speed and memory against PyBullet's renderer and a plain stack. It takes minutes."""
    from gridpatrol.cli.bench_table import bench_summary

    with working("tasks") as progress:
        if device and task:
            raise InputError(
                "--device times the approach and the inspection, so it takes no --task."
            )
        if device:
            timed = gridpatrol.benchmark_device(out, device, rounds, episodes, progress=progress)
            summary: Any = [
                f"{timed.envs} batched envs: {timed.env_steps_per_s:,.0f} steps a second.",
                f"A run of inspections: {timed.episodes_per_minute:,.1f} episodes a minute.",
            ]
        else:
            summary = bench_summary(
                gridpatrol.benchmark(out, task or (), rounds, episodes, progress, ros_python)
            )
    show(summary)
    typer.echo(f"Wrote {out / 'bench.json'}")


def main() -> None:
    received: list[int] = []

    def on_sigterm(number: int, _: object) -> None:
        """SIGTERM unwinds as Ctrl-C does. A second one must not cut the cleaning up short."""
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, on_sigterm)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a user's names need not fit its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    # With no home folder it makes do with a temporary one, and needs nothing of the user.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    gc.set_threshold(YOUNG_OBJECTS)
    try:
        app()
    finally:
        gc.freeze()  # or Python would search every object for garbage as it exits
        if received:
            sys.exit(128 + signal.SIGTERM)
