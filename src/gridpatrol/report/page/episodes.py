"""The list of episodes as compact JSON, from which the page's script draws the visible rows."""

import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from gridpatrol.report import wording
from gridpatrol.report.page.stories import Json, Stories
from gridpatrol.report.stress_wording import blame_text
from gridpatrol.report.tables import episodes_with_metrics
from gridpatrol.runs.episode import version_change
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.frames import MAX_FILMED_SUCCESSES
from gridpatrol.runs.panels import class_colours
from gridpatrol.runs.records import EpisodeRecord, ScenarioPlan
from gridpatrol.runs.results import CellResult, Results


def _compact(value: object) -> object:
    """Keep a count, a text, or more digits of a number than the page writes."""
    if isinstance(value, float):
        return float(f"{value:.7g}") if math.isfinite(value) else None
    return value if value is None else wording.table_value(value)


def _scenario(plan: ScenarioPlan, cell: CellResult, names: list[str]) -> Json:
    own = (file for each in plan.cells for key in each.assets for file in each.named_files(key))
    colours = class_colours(plan.classes.names)
    return {
        "name": plan.name,
        "names": names,
        "styles": {name: wording.style_of(cell, name) for name in names},
        "classes": [
            [name, f"#{colour.tobytes().hex()}"]
            for name, colour in zip(plan.classes.names, colours, strict=False)
        ],
        "needs": sorted({Path(file).name for file in own}),
        "unplayable": version_change(plan.task, plan.task_version),
    }


def _partner(record: EpisodeRecord) -> Json:
    metrics = {name: _compact(value) for name, value in record.metrics.items()}
    told = {"cause": record.cause, "sentence": wording.episode_text(record), "numbers": metrics}
    return {"key": record.episode, "status": record.status, **told}


def episode_list(results: Results, stories: Stories, partners: Mapping[str, EpisodeRecord]) -> Json:
    """A row's numbers are in the order of its scenario's `names`."""
    replays = RunFolder(results.folder).replay_path("x").parent
    videos, rows = {path.stem for path in replays.glob("*.webm")}, []
    names: dict[str, dict[str, None]] = defaultdict(dict)
    compared = results.comparison.cells if results.comparison else ()
    flips = {flip.episode: flip for cell in compared for flip in cell.flips}
    for index, record, metrics in episodes_with_metrics(results):
        cell, key, numbers = results.cells[index], record.episode, metrics | record.drawn
        known = names[cell.scenario]
        known |= dict.fromkeys(numbers)
        extras: Json = {
            "chunk": stories.chunk_of.get(key),
            "frames": (key in stories.chunk_of and stories.has_frames(record)) or None,
        }
        extras["video"] = quote(f"replays/{key}.webm") if key in videos else None
        extras["blame"] = blame_text(results.blames[key]) if key in results.blames else None
        extras["was"] = (flips[key].baseline_cause or "success") if key in flips else None
        extras["partner"] = _partner(partners[key]) if key in partners else None
        told = record.status, record.cause or "", wording.episode_text(record)
        values = [_compact(numbers.get(name)) for name in known]
        extras = {name: value for name, value in extras.items() if value is not None}
        rows.append([key, index, record.seed, *told, values, extras])
    changes = dict(enumerate(cell.changes for cell in compared))
    plans = results.manifest.scenarios
    numbers_of = {plan.name: number for number, plan in enumerate(plans)}
    return {
        "scenarios": [_scenario(p, results.cells_of(p)[0], list(names[p.name])) for p in plans],
        "cells": [
            {
                "name": wording.cell_name(cell),
                "tried": cell.planned > 0,
                "scenario": numbers_of[cell.scenario],
                "settings": [[k, wording.setting_text(v)] for k, v in cell.settings.items()],
                "changes": [
                    f"{k} {was} → {now}" for k, (was, now) in changes.get(index, {}).items()
                ],
            }
            for index, cell in enumerate(results.cells)
        ],
        "rows": rows,
        "filmed_successes": MAX_FILMED_SUCCESSES,
    }
