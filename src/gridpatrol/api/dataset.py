"""`gridpatrol.render` and `gridpatrol.dataset`."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from gridpatrol.api.batches import still_world
from gridpatrol.compute.batching import connected, serving
from gridpatrol.compute.pool import run_jobs
from gridpatrol.config.seeds import Seed
from gridpatrol.errors import InputError
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception import annotations
from gridpatrol.perception.conditions import write_conditions
from gridpatrol.perception.frame_folder import frame_images, write_classes, write_frame
from gridpatrol.progress import Progress, silent
from gridpatrol.report.pictures import write_contact_sheet
from gridpatrol.report.wording import setting_text
from gridpatrol.scenarios.assembly import parse_split
from gridpatrol.scenarios.scenario import Cell
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario, read_suite
from gridpatrol.sim.sensors.served_rig import ServedStills
from gridpatrol.storage.folders import staged_output
from gridpatrol.storage.images import write_picture

MAX_SHEET_ROWS = 12
MAX_FRAMES = 100_000
FRAMES_PER_WORLD = 4


def render(
    scenario: str | Path,
    out: str | Path,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Frame:
    """Write one typical view of the first cell, and a sheet with a row for each look it varies."""
    found = read_suite(scenario, as_overrides(settings, seed=seed))[0]
    looks: dict[str, Cell] = {}
    for cell in found.cells:
        shown = [
            value
            for key, value in cell.varied.items()
            if key.startswith(("world", "cameras", "views"))
        ]
        looks.setdefault(", ".join(map(setting_text, shown)), cell)
    notes = [note for cell in looks.values() for note in cell.task.notes(cell.template.usual)]
    first = Seed(found.seeds.start)
    with staged_output(Path(out), replacing="render") as folder:
        rows = [
            (caption, next(cell.task.stills(cell.template.draw(first), first, "typical")))
            for caption, cell in list(looks.items())[:MAX_SHEET_ROWS]
        ]
        write_contact_sheet(
            folder / "sheet.png", rows, found.task.classes.names, list(dict.fromkeys(notes))
        )
        for kind, plane in frame_images(rows[0][1]).items():
            write_picture(folder / f"{kind}.png", plane)
    return rows[0][1]


@dataclass(frozen=True)
class _Job:
    """One world, and the numbers of its frames."""

    cell: Cell
    seed: Seed
    numbers: range
    server: str | None  # the address of the process that owns the GPU
    folder: Path


class _Written(NamedTuple):
    conditions: Mapping[str, float]
    image: annotations.CocoImage


def _write(folder: Path, name: str, frame: Frame, classes: int) -> _Written:
    assert frame.labels is not None and frame.instances is not None
    write_frame(folder, name, frame)
    annotations.write_yolo_frame(folder, name, frame.labels, frame.instances, classes)
    return _Written(
        frame.conditions, annotations.coco_image(frame.labels, frame.instances, classes)
    )


def _write_world(job: _Job) -> dict[str, _Written]:
    """Write a world's frames. Return what the shared files need, by name."""
    names, classes = (f"{n:06d}" for n in job.numbers), len(job.cell.task.classes.names)
    with connected(job.server):
        rounds = ServedStills(still_world(job.cell, job.seed)).frames()
        return {
            name: _write(job.folder, name, frame, classes)
            for name, (frame,) in zip(names, rounds, strict=False)
        }


def dataset(
    scenario: str | Path,
    out: str | Path,
    frames: int,
    split: str,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: Progress = silent,
    device: str = "cpu",
) -> None:
    """Write a frame folder. Every four frames have a new world, and the next cell in turn."""
    if not 1 <= frames <= MAX_FRAMES:
        raise InputError(f"the number of frames runs from 1 to {MAX_FRAMES:,}, not {frames}.")
    found = read_one_scenario(scenario, as_overrides(settings, seed=seed))
    side, cells = parse_split(split), cycle(found.cells)
    with serving(device) as server, staged_output(Path(out)) as folder:
        numbers = (
            range(frames)[n : n + FRAMES_PER_WORLD] for n in range(0, frames, FRAMES_PER_WORLD)
        )
        jobs = [
            _Job(next(cells), Seed(seed_number, side), own, server, folder)
            for seed_number, own in enumerate(numbers, found.seeds.start)
        ]
        names, written = found.task.classes.names, dict[str, _Written]()
        for more in run_jobs(_write_world, jobs):
            written |= more
            progress(len(written), frames, "")
        write_classes(folder, names)
        write_conditions(folder, {name: frame.conditions for name, frame in written.items()})
        images = {name: frame.image for name, frame in written.items()}
        categories = annotations.category_names(names, images.values())
        annotations.write_coco(folder, categories, images)
        annotations.write_yolo_classes(folder, categories)
