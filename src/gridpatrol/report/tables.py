"""`results.json` and `episodes.csv`."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from gridpatrol.core.classes import ClassSet
from gridpatrol.core.files import write_csv, write_json
from gridpatrol.perception.metrics import known_scores
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.results import Results

TABLES = ("results.json", "episodes.csv")


def setting_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _metrics(record: EpisodeRecord, classes: ClassSet) -> dict[str, float | None]:
    found = known_scores(np.array(record.confusion), classes) if record.confusion else {}
    metrics = record.metrics | {name: value for name, value in found.items() if "iou" in name}
    return {name: None if value is None else round(value, 4) for name, value in metrics.items()}


def _write_episodes(results: Results) -> None:
    classes = {plan.name: plan.classes for plan in results.manifest.scenarios}
    varied = dict.fromkeys(key for cell in results.cells for key in cell.settings)
    rows = [
        {"episode": record.episode, "scenario": cell.scenario, "seed": record.seed}
        | {k: v if type(v) in (int, float) else setting_text(v) for k, v in cell.settings.items()}
        | {"status": record.status, "cause": record.cause}
        | _metrics(record, classes[cell.scenario])
        for cell in results.cells
        for record in cell.records
    ]
    leading = ["episode", "scenario", "seed", *varied, "status", "cause"]
    header = list(dict.fromkeys([*leading, *(name for row in rows for name in row)]))
    write_csv(
        results.folder / "episodes.csv", header, ([row.get(k) for k in header] for row in rows)
    )


def write_tables(results: Results) -> None:
    _write_episodes(results)
    cells = [asdict(replace(cell, records=[])) for cell in results.cells]
    for cell in cells:
        del cell["records"]
    write_json(
        results.folder / "results.json", {"format": 1, "verdict": results.verdict, "cells": cells}
    )
