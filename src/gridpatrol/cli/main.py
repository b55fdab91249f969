"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import gc
import io
import logging
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from typer import Argument, Option

import gridpatrol
from gridpatrol.cli import runs, stress
from gridpatrol.cli.options import (
    Assignments,
    FirstSeed,
    Out,
    Scenario,
    Split,
    Workers,
    parse_settings,
)
from gridpatrol.cli.output import show, working
from gridpatrol.errors import InputError

YOUNG_OBJECTS = 10_000  # between collections; at the usual 700, they take a sixth of the imports

app = typer.Typer(
    help="Test power-inspection robots end to end in simulation, with perception in the loop.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in (runs.run, runs.report, runs.compare, runs.replay, stress.blame, stress.search):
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
def render(
    scenario: Scenario, out: Out, seed: FirstSeed = None, assignments: Assignments = None
) -> None:
    """Write one typical view of the work: RGB, thermal, labels, and a sheet to look at."""
    with working():
        gridpatrol.render(scenario, out, settings=parse_settings(assignments, seed=seed))
    typer.echo(f"Look at {out / 'sheet.png'}")


@app.command()
def dataset(
    scenario: Scenario,
    out: Out,
    frames: Annotated[int, Option(metavar="N", help="How many frames.")] = 200,
    split: Split = "train",
    seed: FirstSeed = None,
    assignments: Assignments = None,
    device: Annotated[str, Option(metavar="cpu|cuda", help="Where to render.")] = "cpu",
) -> None:
    """Write a folder of labelled frames."""
    with working("frames") as progress:
        settings = parse_settings(assignments, seed=seed)
        gridpatrol.dataset(
            scenario, out, frames, split, settings=settings, progress=progress, device=device
        )
    typer.echo(f"Wrote {frames} frames of {split} worlds to {out}")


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


@app.command()
def segment(
    model: Annotated[str, Argument(help="A built-in name or a model card.")],
    frames: Annotated[
        Path,
        Argument(help="A frame folder, a folder of photos, one photo, a COCO file or a data.yaml."),
    ],
    out: Out,
) -> None:
    """Run a model on frames or photos, and score it where there are labels."""
    from gridpatrol.report.score_tables import band_score_table, box_score_table, class_score_table

    with working("frames") as progress:
        found = gridpatrol.segment(model, frames, out, progress)
    if found.thermal_absent:
        typer.echo(
            f"Thermal was absent for {found.thermal_absent} of {found.frames} frames: "
            "the model saw RGB alone."
        )
    if found.ignored:
        first, names = found.classes.names[0], ", ".join(found.ignored)
        fate = "not scored" if found.is_detector else f"taken as {first}"
        typer.echo(f"Not among the folder's classes, and so {fate}: {names}.")
    for note in found.notes:
        typer.echo(note)
    if found.not_predicted:
        typer.echo(f"Not predicted by this model: {', '.join(found.not_predicted)}.")
    if found.scores:
        typer.echo(f"Scores, pooled over {found.labelled} labelled frames:")
        table = box_score_table if found.is_detector else class_score_table
        Console().print(table(found.scores, found.classes))
    for column, bands in found.bands.items():
        Console().print(band_score_table(column, bands, found.classes))
    typer.echo(f"{'Detections' if found.is_detector else 'Masks'} and overlays are in {out}")


@app.command()
def check(
    card: Annotated[str, Argument(help="A model's or a robot's card, a room, or a name.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="By default runs/check-CARD.")] = None,
    picture: Annotated[
        Path | None, Option(metavar="FILE", help="A photo or a frame folder, in place of a render.")
    ] = None,
    scenario: Annotated[str | None, Option(help="Whose world and cameras to render.")] = None,
) -> None:
    """Check a card: show what a model receives and gives, what a robot can do, a door or a room."""
    from gridpatrol.api.check_arm import ArmCheck
    from gridpatrol.api.check_door import DoorCheck
    from gridpatrol.api.check_robot import RobotCheck
    from gridpatrol.api.check_room import RoomCheck
    from gridpatrol.report.check_sheet import box_table, class_table, tensor_table
    from gridpatrol.report.door_sheet import control_table, effect_table
    from gridpatrol.report.robot_tables import (
        joint_table,
        left_out_table,
        move_table,
        performance_table,
    )

    with working():
        found = gridpatrol.check(card, out, picture, scenario)
    if isinstance(found, RoomCheck):
        typer.echo(found)
        return
    if isinstance(found, ArmCheck):
        tables = joint_table(found.robot), left_out_table(found.left_out), move_table(found.moves)
        Console().print(*tables)
        verdict = "can reach" if found.can_reach else "cannot reach"
        ending = f"The arm {verdict} a knob to turn it. Look at {found.sheet}."
        typer.echo("\n".join([*found.notes, ending]))
        raise typer.Exit(0 if found.can_reach else 1)
    if isinstance(found, RobotCheck):
        Console().print(left_out_table(found.left_out), performance_table(found.figures))
        typer.echo("\n".join([*found.notes, "The aircraft can fly."]))
        return
    if isinstance(found, DoorCheck):
        Console().print(control_table(found.door, found.found), effect_table(found.effects))
        typer.echo("\n".join([*found.notes, f"The door can be built. Look at {found.sheet}."]))
        return
    settings = found.card.settings
    Console().print(tensor_table(settings.inputs, found.tensors))
    for name, shape in found.output_shapes.items():
        typer.echo(f"Output {name}: {list(shape)}, read as {settings.output}")
    Console().print(class_table(settings.own_names, settings.mapped_names, found.own_mask))
    if found.boxes is not None:
        Console().print(box_table(found.boxes))
    lacking = found.card.not_predicted(found.classes.names)
    can_steer = len(lacking) < len(found.classes.names) - 1
    if lacking and can_steer:
        typer.echo(f"Not predicted by this model: {', '.join(lacking)}.")
    if found.scores and can_steer:
        typer.echo(f"MIoU on this one view: {found.scores['miou'] or 0:.2f}")
    typer.echo(f"The card fits the model. Look at {found.sheet}; the tensors are beside it.")


@app.command()
def places(
    frames: Annotated[Path, Argument(help="A folder of pictures, or a video.")],
    out: Out,
    reference: Annotated[
        Path | None, Option(metavar="FRAMES", help="An earlier pass to match each frame to.")
    ] = None,
    every: Annotated[int, Option(metavar="N", help="Use only every Nth frame.")] = 1,
    vocabulary: Annotated[
        Path | None,
        Option(metavar="FILE", help="A saved vocabulary.npz; by default one is learnt."),
    ] = None,
) -> None:
    """Find keyframes and loops with a bag of visual words, or match a second pass to a first."""
    with working("frames") as progress:
        found = gridpatrol.places(frames, out, reference, every, vocabulary, progress)
    typer.echo(
        f"{found.frames} frames ({found.featureless} featureless): "
        f"{len(found.keyframes)} keyframes, {len(found.loops)} loops"
        + (f", {len(found.matches)} matches to the reference" if reference else "")
    )
    typer.echo(f"Tables and pictures are in {out}")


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
