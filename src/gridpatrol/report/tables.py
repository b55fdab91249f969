"""`results.json` and `episodes.csv`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.perception.metrics import scores
from gridpatrol.report.stress_wording import envelope_text
from gridpatrol.report.wording import reason, table_value
from gridpatrol.runs.envelopes import envelopes_of
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.results import Results
from gridpatrol.scenarios.requirements import FIXED_MIOU
from gridpatrol.storage.files import write_csv, write_json


def episode_metrics(
    records: Sequence[EpisodeRecord], classes: ClassSet
) -> Iterator[dict[str, float | None]]:
    """Each one's own, and its IoUs."""
    nothing = np.zeros((len(classes.names),) * 2, int)
    matrices = np.array([record.confusion or nothing for record in records]).reshape(
        -1, *nothing.shape
    )
    ious = {
        name: values.tolist() for name, values in scores(matrices, classes).items() if "iou" in name
    }
    for index, record in enumerate(records):
        metrics = record.metrics | {
            name: values[index] for name, values in ious.items() if record.confusion
        }
        if record.fixed_confusion:
            metrics[FIXED_MIOU] = float(scores(np.array(record.fixed_confusion), classes)["miou"])
        yield {
            name: None if math.isnan(value) else round(value, 4) for name, value in metrics.items()
        }


def write_episodes(results: Results) -> None:
    varied = dict.fromkeys(key for cell in results.cells for key in cell.settings)
    rows = [
        {"episode": record.episode, "scenario": cell.scenario, "seed": record.seed}
        | {k: table_value(v) for k, v in cell.settings.items()}
        | {"status": record.status, "cause": record.cause}
        | metrics
        for cell, (plan, _) in zip(results.cells, results.manifest.cells(), strict=True)
        for record, metrics in zip(
            cell.records, episode_metrics(cell.records, plan.classes), strict=True
        )
    ]
    leading = ["episode", "scenario", "seed", *varied, "status", "cause"]
    header = list(dict.fromkeys([*leading, *(name for row in rows for name in row)]))
    write_csv(
        results.folder / "episodes.csv", header, ([row.get(k) for k in header] for row in rows)
    )


def write_results(results: Results) -> None:
    cells = [asdict(replace(cell, records=[])) for cell in results.cells]
    for cell in cells:
        del cell["records"]
    envelopes = [asdict(found) | {"text": envelope_text(found)} for found in envelopes_of(results)]
    write_json(
        results.folder / "results.json",
        {
            "format": 1,
            "verdict": results.verdict,
            "judged": not results.is_unjudged,
            "reason": reason(results),
            "cells": cells,
            "envelopes": envelopes,
        },
    )
