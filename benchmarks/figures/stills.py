"""The shipped networks and the default inspector, on stills of test worlds."""

import sys
from dataclasses import astuple, dataclass
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np

from figures.figure import FIRST_SEED, ROOT, Data, Figure, Job, Table
from figures.markdown import fraction_text, table
from gridpatrol.api.batches import still_world
from gridpatrol.api.dataset import FRAMES_PER_WORLD
from gridpatrol.compute.pool import run_jobs
from gridpatrol.config.seeds import Seed
from gridpatrol.interfaces.classes import OUTDOOR, ClassSet
from gridpatrol.perception.metrics import confusion_matrix
from gridpatrol.perception.segmenters import load_segmenter, locate
from gridpatrol.runs.intervals import estimate_segmentation_scores
from gridpatrol.scenarios.scenario import Cell
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario

WORLDS, INSPECTOR_WORLDS = 100, 26
LARGE = {"cameras.size_px": [640, 480]}
# What the papers report on their own real pictures.
PAPER_FUSION = "0.883", "0.818", "0.681", "0.731", "0.779"
PAPER_KNOB = "0.94", "0.83", "0.88", "0.92"


@dataclass(frozen=True)
class World:
    cell: Cell
    seed: Seed
    models: tuple[str, ...]


@cache
def segmenter(model: str, classes: ClassSet) -> Any:
    return load_segmenter(locate(model), classes)


def _confusions(world: World) -> np.ndarray:
    """Give each model's confusion matrix over the frames that `dataset` takes of one world."""
    classes = world.cell.task.classes
    models, count = [segmenter(model, classes) for model in world.models], len(classes.names)
    frames = islice(still_world(world.cell, world.seed), FRAMES_PER_WORLD)
    return np.sum([[confusion_matrix(f.labels, m(f), count) for m in models] for f in frames], 0)


def _measure(suite: str, settings: dict[str, Any], models: tuple[str, ...], job: Job) -> Data:
    (cell,) = read_one_scenario(suite, as_overrides(settings)).cells
    job.use_tasks(cell.task.name)
    worlds = [World(cell, Seed(FIRST_SEED + n), models) for n in range(job.count(WORLDS))]
    matrices = np.stack(list(run_jobs(_confusions, worlds, job.workers)), axis=1)
    found = (estimate_segmentation_scores(own, cell.task.classes) for own in matrices)
    scores = [{name: astuple(estimate) for name, estimate in own.items()} for own in found]
    return {
        "suite": suite,
        "first_seed": FIRST_SEED,
        "worlds": len(worlds),
        "scores": dict(zip(models, scores, strict=True)),
    }


def _score_text(estimate: list[float | None], has_interval: bool = False) -> str:
    value, low, high = estimate
    text = "-" if value is None else f"{value:.3f}"
    return f"{text} ({low:.2f}-{high:.2f})" if has_interval and low is not None else text


def _score_rows(data: Data, names: list[str]) -> list[list[object]]:
    return [
        [
            f"`{model}` in `{found['suite']}`",
            found["worlds"],
            *(_score_text(scores[name]) for name in names),
            _score_text(scores["miou"], has_interval=True),
        ]
        for found in data.values()
        for model, scores in found["scores"].items()
    ]


def _draw_outdoor(data: Data) -> str:
    rows = _score_rows(data, [f"iou.{name}" for name in OUTDOOR.scored])
    header = ["", "Worlds", *(f"IoU of `{name}`" for name in OUTDOOR.scored), "MIoU"]
    return table(header, [*rows, ["The paper, on its own real pairs", "", *PAPER_FUSION]])


def _draw_indoor(data: Data) -> str:
    rows = _score_rows(data, ["precision.knob", "recall.knob", "f1.knob"])
    header = ["", "Worlds", "Precision", "Recall", "F1", "MIoU"]
    return table(header, [*rows, ["The paper, on its own photographs", "", *PAPER_KNOB]])


def _measure_inspector(job: Job) -> Data:
    sys.path.append(str(ROOT / "benchmarks" / "inspector"))
    from measure import measure

    job.use_tasks("line-patrol")
    worlds = job.count(INSPECTOR_WORLDS)
    counts = measure("test", FIRST_SEED, worlds)
    return {"first_seed": FIRST_SEED, "worlds": worlds, "counts": dict(counts)}


def _draw_inspector(data: Data) -> str:
    counts = data["inspector"]["counts"]
    rows = []
    for label, kind in (("Missing discs", "missing_disc"), ("Broken discs", "broken_disc")):
        there, seen, found = (counts.get(kind + end, 0) for end in ("", " photographed", " found"))
        rows.append([label, there, seen, fraction_text(found, there)])
    return (
        table(["", "On the strings photographed", "Visible in the still", "Reported"], rows)
        + f"\n\nFalse defects: {counts.get('false', 0)}, in {counts['photographs']} photographs "
        + f"of {data['inspector']['worlds']} worlds."
    )


CLOSE = Figure(
    "stills", 2, partial(_measure, "pylon-inspection", LARGE, ("fusion", "fusion-float"))
)
FIELD = Figure(
    "stills-field", 3, partial(_measure, "field", LARGE, ("fusion", "rgb-only", "thermal-only"))
)
KNOB = Figure("stills-knob", 1, partial(_measure, "knob-turn", {}, ("knob",)))

TABLES = (
    Table("stills", (CLOSE, FIELD), _draw_outdoor),
    Table("stills-knob", (KNOB,), _draw_indoor),
    Table("inspector", (Figure("inspector", 2, _measure_inspector),), _draw_inspector),
)
