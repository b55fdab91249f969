"""Filling in the page's template."""

from collections import Counter
from itertools import zip_longest
from pathlib import Path
from urllib.parse import quote

import jinja2
import numpy as np

from gridpatrol.report import wording
from gridpatrol.report.budget import budgets_of
from gridpatrol.report.page.charts import heat_maps_of, plan_view, plots_of
from gridpatrol.report.stress_wording import blame_counts, blame_text, envelope_lines
from gridpatrol.report.tables import episode_metrics
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.records import EpisodeRecord, ScenarioPlan
from gridpatrol.runs.results import CellResult, Results
from gridpatrol.storage.files import write_atomically

MAX_PICTURED = 60  # failures whose frames are in the page; each costs about 60 kB
MAX_DETAILED_CELLS = 24
MAX_LISTED = 30
TRACEBACK_CHARACTERS = 3000


def _pictured(results: Results) -> set[str]:
    """The cells take turns, so that each has some."""
    turns = zip_longest(
        *([r.episode for r in cell.records if r.status != "success"] for cell in results.cells)
    )
    return set([key for turn in turns for key in turn if key][:MAX_PICTURED])


def _details(record: EpisodeRecord, is_pictured: bool, videos: set[str]) -> dict[str, object]:
    details: dict[str, object] = {}
    if is_pictured and record.evidence:
        details |= {"plan": plan_view(record.evidence), "frames": record.evidence.frames_jpeg}
    if record.traceback:
        details["traceback"] = record.traceback[-TRACEBACK_CHARACTERS if is_pictured else -200 :]
    if f"{record.episode}.webm" in videos:
        details["video"] = quote(f"replays/{record.episode}.webm")
    return details


def _episodes(results: Results) -> dict[str, object]:
    """Compact, since the page's script makes rows of only those that are shown."""
    pictured, rows = _pictured(results), []
    videos = {
        path.name for path in RunFolder(results.folder).replay_path("x").parent.glob("*.webm")
    }
    for number, (cell, (plan, _)) in enumerate(
        zip(results.cells, results.manifest.cells(), strict=True)
    ):
        for record, metrics in zip(
            cell.records, episode_metrics(cell.records, plan.classes), strict=True
        ):
            numbers = {
                name: value for name, value in metrics.items() if not name.startswith("iou.")
            } | record.drawn
            details = _details(record, record.episode in pictured, videos)
            if blame := results.blames.get(record.episode):
                details["blame"] = blame_text(blame)
            rows.append(
                [
                    record.episode,
                    number,
                    record.seed,
                    record.status,
                    record.cause or "",
                    numbers,
                    details,
                ]
            )
    command = wording.replay_command(results.folder, "KEY").removesuffix("KEY")
    return {
        "cells": [wording.cell_name(cell) for cell in results.cells],
        "rows": rows,
        "replay": command,
    }


def _confusion(cell: CellResult) -> np.ndarray | None:
    """Each true class's pixels, as shares of what they were taken for."""
    matrices = [record.confusion for record in cell.records if record.confusion]
    pooled = np.sum(matrices, axis=0)
    return pooled / np.maximum(pooled.sum(axis=1, keepdims=True), 1) if matrices else None


def _scenario(plan: ScenarioPlan, results: Results) -> dict[str, object]:
    cells = results.cells_of(plan)
    timed = [record.wall_s for cell in cells for record in cell.records if record.wall_s]
    causes: Counter[str] = Counter()
    for cell in cells:
        causes.update(wording.causes_of(cell))
    return {
        "plan": plan,
        "cells": cells,
        "headlines": wording.headlines(cells),
        "plots": plots_of(cells),
        "heat_maps": heat_maps_of(cells),
        "blames": blame_counts(results, plan),
        "causes": dict(causes.most_common()),
        "seconds": {
            module: sum(t.get(module, 0) for t in timed) / len(timed)
            for module in (timed[0] if timed else ())
        },
        "detailed": [(cell, _confusion(cell)) for cell in cells[:MAX_DETAILED_CELLS]],
    }


def write_page(results: Results) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = templates.get_template("page.html").render(
        results=results,
        wording=wording,
        findings=wording.findings(results),
        envelopes=list(envelope_lines(results)),
        budgets=list(budgets_of(results)),
        most_listed=MAX_LISTED,
        scenarios=[_scenario(plan, results) for plan in results.manifest.scenarios],
        episodes=_episodes(results),
    )
    write_atomically(results.folder / "report.html", page)
