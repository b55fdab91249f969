"""Rendering the page's Jinja template from a run's results."""

import base64
from collections import Counter
from itertools import zip_longest
from pathlib import Path
from urllib.parse import quote

import jinja2
import numpy as np

from gridpatrol.report import comparison_wording, verdict_wording, wording
from gridpatrol.report.budget import budgets_of
from gridpatrol.report.gallery import gallery
from gridpatrol.report.page.charts import heat_maps_of, plan_view, plots_of
from gridpatrol.report.photos import photo_faults
from gridpatrol.report.stress_wording import blame_counts, blame_text, envelope_lines
from gridpatrol.report.tables import episodes_with_metrics
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.frames import FRAMES
from gridpatrol.runs.records import EpisodeRecord, ScenarioPlan
from gridpatrol.runs.results import CellResult, Results
from gridpatrol.storage.files import write_atomically

MAX_PICTURED = 60  # failures whose frames are in the page; each costs about 60 kB
MAX_DETAILED_CELLS = 24
MAX_LISTED = 30
MAX_TRACEBACK_CHARACTERS = 3000
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def _episodes_to_picture(results: Results) -> set[str]:
    """Choose the failures whose frames go in the page, from each cell in turn."""
    failures = ([r.episode for r in c.records if r.status != "success"] for c in results.cells)
    return set([key for turn in zip_longest(*failures) for key in turn if key][:MAX_PICTURED])


def _episode_details(
    folder: Path, record: EpisodeRecord, is_pictured: bool, videos: set[str]
) -> dict[str, object]:
    details: dict[str, object] = {}
    if is_pictured and record.evidence:
        kept = [path for name in record.frame_files if (path := folder / FRAMES / name).exists()]
        frames = base64.b64encode(kept[0].read_bytes()).decode() if kept else None
        details |= {
            "plan": plan_view(record.evidence),
            "frames": frames or record.evidence.frames_jpeg,
        }
    if record.traceback:
        details["traceback"] = record.traceback[
            -(MAX_TRACEBACK_CHARACTERS if is_pictured else 200) :
        ]
    if f"{record.episode}.webm" in videos:
        details["video"] = quote(f"replays/{record.episode}.webm")
    return details


def _photo_details(folder: Path, record: EpisodeRecord) -> dict[str, object]:
    kept = RunFolder(folder).photos_path(record.episode)
    if not (names := sorted(path.name for path in kept.glob("[!.]*"))):
        return {}
    return {"photos": names, "photo_faults": photo_faults(folder, record)}


def _episode_table(results: Results) -> dict[str, object]:
    """The episodes as compact JSON, from which the page's script draws the visible rows."""
    pictured, rows = _episodes_to_picture(results), []
    replays = RunFolder(results.folder).replay_path("x").parent
    videos = {path.name for path in replays.glob("*.webm")}
    for cell, record, metrics in episodes_with_metrics(results):
        values = {k: v for k, v in metrics.items() if not k.startswith("iou.")} | record.drawn
        details = _episode_details(results.folder, record, record.episode in pictured, videos)
        if blame := results.blames.get(record.episode):
            details["blame"] = blame_text(blame)
        details |= _photo_details(results.folder, record)
        cause = record.cause or ""
        rows.append([record.episode, cell, record.seed, record.status, cause, values, details])
    command = wording.replay_command(results.folder, "KEY").removesuffix("KEY")
    return {"cells": list(map(wording.cell_name, results.cells)), "rows": rows, "replay": command}


def _normalised_confusion(cell: CellResult) -> np.ndarray | None:
    """A cell's pooled confusion matrix, with each row summing to one; None if it has none."""
    matrices = [record.confusion for record in cell.records if record.confusion]
    pooled = np.sum(matrices, axis=0)
    return pooled / np.maximum(pooled.sum(axis=1, keepdims=True), 1) if matrices else None


def _scenario_context(plan: ScenarioPlan, results: Results) -> dict[str, object]:
    cells = results.cells_of(plan)
    timed = [record.wall_s for cell in cells for record in cell.records if record.wall_s]
    modules = timed[0] if timed else ()
    causes = sum((Counter(wording.causes_of(cell)) for cell in cells), Counter[str]())
    return {
        "plan": plan,
        "cells": cells,
        "headlines": wording.headlines(cells),
        "plots": plots_of(cells),
        "heat_maps": heat_maps_of(cells),
        "blames": blame_counts(results, plan),
        "causes": dict(causes.most_common()),
        "seconds": {name: sum(t.get(name, 0) for t in timed) / len(timed) for name in modules},
        "detailed": [(cell, _normalised_confusion(cell)) for cell in cells[:MAX_DETAILED_CELLS]],
    }


def write_page(results: Results) -> None:
    page = _TEMPLATES.get_template("page.html").render(
        results=results,
        wording=wording,
        count_text=wording.count_text,
        comparison_wording=comparison_wording,
        verdict_wording=verdict_wording,
        objections=verdict_wording.objections(results),
        envelopes=list(envelope_lines(results)),
        budgets=list(budgets_of(results)),
        gallery=gallery(results),
        max_listed=MAX_LISTED,
        scenarios=[_scenario_context(plan, results) for plan in results.manifest.scenarios],
        episodes=_episode_table(results),
    )
    write_atomically(results.folder / "report.html", page)
