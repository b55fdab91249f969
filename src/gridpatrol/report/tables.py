"""Writing `results.json` and `episodes.csv`."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

from gridpatrol.perception.metrics import scores
from gridpatrol.report.stress_wording import envelope_text
from gridpatrol.report.verdict_wording import reason
from gridpatrol.report.wording import table_value
from gridpatrol.runs.envelopes import find_envelopes
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.results import Results
from gridpatrol.scenarios.requirements import FIXED_MIOU
from gridpatrol.storage.files import write_csv, write_json

Metrics = dict[str, float | None]


def episodes_with_metrics(results: Results) -> Iterator[tuple[int, EpisodeRecord, Metrics]]:
    """Yield each episode's cell index, its record, and its metrics with its IoUs."""
    for index, (plan, _) in enumerate(results.manifest.cells()):
        records, classes = results.cells[index].records, plan.classes
        empty = np.zeros((len(classes.names),) * 2, int)
        matrices = np.array([r.confusion or empty for r in records]).reshape(-1, *empty.shape)
        ious = {k: v.tolist() for k, v in scores(matrices, classes).items() if "iou" in k}
        for row, record in enumerate(records):
            metrics = record.metrics | {k: v[row] for k, v in ious.items() if record.confusion}
            if fixed := record.fixed_confusion:
                metrics[FIXED_MIOU] = float(scores(np.array(fixed), classes)["miou"])
            yield index, record, {k: None if math.isnan(v) else v for k, v in metrics.items()}


def write_episodes(results: Results) -> None:
    varied = dict.fromkeys(key for cell in results.cells for key in cell.settings)
    rows = [
        {"episode": record.episode, "scenario": results.cells[cell].scenario, "seed": record.seed}
        | {k: table_value(v) for k, v in results.cells[cell].settings.items()}
        | {"status": record.status, "cause": record.cause}
        | {name: value and round(value, 4) for name, value in metrics.items()}
        for cell, record, metrics in episodes_with_metrics(results)
    ]
    leading = ["episode", "scenario", "seed", *varied, "status", "cause"]
    header = list(dict.fromkeys([*leading, *(name for row in rows for name in row)]))
    table = ([row.get(name) for name in header] for row in rows)
    write_csv(results.folder / "episodes.csv", header, table)


def write_results(results: Results) -> None:
    cells = [asdict(replace(cell, records=[])) for cell in results.cells]
    for cell in cells:
        del cell["records"], cell["shares"]
    envelopes = [
        asdict(found) | {"text": envelope_text(found)} for found in find_envelopes(results)
    ]
    document = {
        "format": 1,
        "verdict": results.verdict,
        "judged": not results.is_unjudged,
        "reason": reason(results),
        "cells": cells,
        "envelopes": envelopes,
    }
    write_json(results.folder / "results.json", document)
