"""The commands that write and read pictures."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from typer import Argument, Option

import gridpatrol
from gridpatrol.cli.options import (
    Assignments,
    FirstSeed,
    Out,
    Scenario,
    Split,
    parse_settings,
)
from gridpatrol.cli.output import working


def render(
    scenario: Scenario, out: Out, seed: FirstSeed = None, assignments: Assignments = None
) -> None:
    """Write one typical view of the work: RGB, thermal, labels, and a sheet to look at."""
    with working():
        gridpatrol.render(scenario, out, settings=parse_settings(assignments, seed=seed))
    typer.echo(f"Look at {out / 'sheet.png'}")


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
