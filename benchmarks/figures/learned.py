"""The shipped policies, and the comparison of the masks that a policy learns on."""

import json
from collections import defaultdict
from typing import Any

from figures.figure import Data, Figure, Job, Table, claim
from figures.markdown import rate_text, table
from figures.rows import CAUSES, SUCCESS, VIOLATIONS, Row, rows_figure, rows_table

TESTS = {"day": "By day", "night": "At night"}
LEARNED, PIXELS = {"controller": "learned"}, {"controller": "learned-pixels"}
FIELD = PIXELS | {"goal": "approach", "require": None}
BLANK = {"perception": "blank"}
UNSEEN = 2000  # the comparison of masks, which chose the approach's recipe, met the earlier worlds


def _read_masks(job: Job) -> dict[str, Any]:
    """Take the rows that `benchmarks/pixel_policies.py` has left in its folder."""
    claim(folder := job.paths["masks"])
    rows = json.loads((folder / "rows.json").read_text())
    job.use_tasks(*{row["task"] for row in rows})
    return {"method": (folder / "method.txt").read_text().strip(), "rows": rows}


def _pooled_text(rows: list[dict[str, Any]]) -> str:
    pooled = rate_text(*(sum(row[key] for row in rows) for key in ("successes", "episodes")))
    return f"{pooled}: {', '.join(str(row['successes']) for row in rows)}"


def _draw_masks(data: Data) -> str:
    by_masks = defaultdict[str, list[dict[str, Any]]](list)
    for row in data["masks"]["rows"]:
        by_masks[row["masks"]].append(row)
    rows = (
        [
            masks.capitalize(),
            *(_pooled_text([row for row in own if row["test"] == test]) for test in TESTS),
            sum(row["safety_violations"] for row in own),
        ]
        for masks, own in by_masks.items()
    )
    heads = ["Masks learnt on", *TESTS.values(), "Safety violations"]
    return f"{data['masks']['method']}\n\n{table(heads, rows)}"


POLICIES = rows_figure(
    "learned",
    4,
    Row("Approach at noon, `learned`", "approach", 40, LEARNED),
    Row("Approach at night, `learned`", "approach", 20, LEARNED | {"world.lighting": "night"}),
    Row("Approach at noon, `learned` with `blank`", "approach", 20, LEARNED | BLANK),
    Row("Knob turn, `learned`", "knob-turn", 40, LEARNED),
    Row("Knob turn, `learned` with `blank`", "knob-turn", 20, LEARNED | BLANK),
)
PIXEL_POLICIES = rows_figure(
    "learned-pixels",
    3,
    Row("Approach in `field` worlds, `learned-pixels`", "field", 40, FIELD, first_seed=UNSEEN),
    Row("Approach in `field` worlds, `learned-pixels` with `blank`", "field", 20, FIELD | BLANK),
    Row("Knob turn, `learned-pixels`", "knob-turn", 40, PIXELS),
    Row("Knob turn, `learned-pixels` with `blank`", "knob-turn", 20, PIXELS | BLANK),
)

TABLES = (
    rows_table("learned", SUCCESS | VIOLATIONS | CAUSES, PIXEL_POLICIES, POLICIES),
    Table("masks", (Figure("masks", 0, _read_masks, needs="masks"),), _draw_masks),
)
