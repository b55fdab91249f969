"""`gridpatrol.render` and `gridpatrol.dataset`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gridpatrol.compute.pool import run_jobs
from gridpatrol.config.seeds import Seed
from gridpatrol.errors import InputError
from gridpatrol.interfaces.frames import Frame, ViewKind
from gridpatrol.perception import annotations
from gridpatrol.perception.conditions import write_conditions
from gridpatrol.perception.frame_folder import planes_of, write_classes, write_frame
from gridpatrol.progress import Progress, silent
from gridpatrol.report.pictures import write_sheet
from gridpatrol.report.wording import setting_text
from gridpatrol.scenarios.assembly import checked_split
from gridpatrol.scenarios.scenario import Cell
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario, read_suite
from gridpatrol.storage.folders import filling
from gridpatrol.storage.images import write_picture

MAX_SHEET_ROWS = 12
MAX_FRAMES = 100_000
FRAMES_PER_WORLD = 4


def _stills(cell: Cell, seed: Seed, kind: ViewKind) -> Iterator[Frame]:
    return cell.task.stills(cell.template.draw(seed), seed, kind)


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
            value for key, value in cell.varied.items() if key.startswith(("world", "cameras"))
        ]
        looks.setdefault(", ".join(map(setting_text, shown)), cell)
    notes = [note for cell in looks.values() for note in cell.task.notes(cell.template.usual)]
    with filling(Path(out), replacing="render") as folder:
        rows = [
            (caption, next(_stills(cell, Seed(found.seeds.start), "typical")))
            for caption, cell in list(looks.items())[:MAX_SHEET_ROWS]
        ]
        write_sheet(
            folder / "sheet.png", rows, found.task.classes.names, list(dict.fromkeys(notes))
        )
        for kind, plane in planes_of(rows[0][1]).items():
            write_picture(folder / f"{kind}.png", plane)
    return rows[0][1]


@dataclass(frozen=True)
class _Batch:
    cell: Cell
    seed: Seed
    numbers: range
    folder: Path


class _Written(NamedTuple):
    name: str
    shape: tuple[int, ...]
    conditions: Mapping[str, float]
    objects: list[annotations.Annotation]


def _write_batch(batch: _Batch) -> list[_Written]:
    frames = _stills(batch.cell, batch.seed, "close" if batch.seed.split == "test" else "varied")
    written = []
    for name, frame in zip((f"{number:06d}" for number in batch.numbers), frames, strict=False):
        assert frame.labels is not None
        write_frame(batch.folder, name, frame)
        annotations.write_yolo_frame(batch.folder, name, frame.labels)
        objects = list(annotations.coco_objects(frame.labels))
        written.append(_Written(name, frame.labels.shape, frame.conditions, objects))
    return written


def dataset(
    scenario: str | Path,
    out: str | Path,
    frames: int,
    split: str,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> None:
    """Write a frame folder. Every four frames have a new world, and the next cell in turn."""
    if not 1 <= frames <= MAX_FRAMES:
        raise InputError(f"the number of frames runs from 1 to {MAX_FRAMES:,}, not {frames}.")
    found = read_one_scenario(scenario, as_overrides(settings, seed=seed))
    side = checked_split(split)
    with filling(Path(out)) as folder:
        write_classes(folder, found.task.classes.names)
        batches = [
            _Batch(
                found.cells[index % len(found.cells)],
                Seed(found.seeds.start + index, side),
                range(frames)[first : first + FRAMES_PER_WORLD],
                folder,
            )
            for index, first in enumerate(range(0, frames, FRAMES_PER_WORLD))
        ]
        conditions: dict[str, Mapping[str, float]] = {}
        coco = annotations.CocoFile(found.task.classes.names)
        for batch in run_jobs(_write_batch, batches):
            for written in batch:
                conditions[written.name] = written.conditions
                coco.add(written.name, written.shape, written.objects)
            progress(len(conditions), frames, "")
        write_conditions(folder, conditions)
        coco.write(folder)
        annotations.write_yolo_classes(folder, found.task.classes.names)
