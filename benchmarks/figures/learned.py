"""The shipped policies, and the comparison of the masks that a policy learns on."""

import json
from collections import defaultdict
from typing import Any

from figures.figure import Data, Figure, Job, Table
from figures.markdown import table
from figures.rows import CAUSES, SUCCESS, VIOLATIONS, Row, rows_figure, rows_table

TESTS = {"day": "By day", "night": "At night", "blank": "With `blank`"}
LEARNED = {"controller": "learned"}
BLANK = {"perception": "blank"}


def _read_masks(job: Job) -> dict[str, Any]:
    """Take the rows that `benchmarks/pixel_policies.py` has left in its folder."""
    folder = job.paths["masks"]
    rows = json.loads((folder / "rows.json").read_text())
    job.use_tasks(*{row["task"] for row in rows})
    return {"method": (folder / "method.txt").read_text().strip(), "rows": rows}


def _draw_masks(data: Data) -> str:
    seeds = defaultdict[tuple[str, str], dict[str, list[str]]](lambda: defaultdict(list))
    for row in data["masks"]["rows"]:
        seeds[row["task"], row["masks"]][row["test"]].append(
            f"{row['successes']}/{row['episodes']}"
        )
    rows = (
        [f"`{task}`", masks, *(", ".join(tests[test]) or "-" for test in TESTS)]
        for (task, masks), tests in seeds.items()
    )
    return f"{data['masks']['method']}\n\n{table(['Task', 'Masks', *TESTS.values()], rows)}"


POLICIES = rows_figure(
    "learned",
    4,
    Row("Approach at noon, `learned`", "approach", 40, LEARNED),
    Row("Approach at night, `learned`", "approach", 20, LEARNED | {"world.lighting": "night"}),
    Row("Approach at noon, `learned` with `blank`", "approach", 20, LEARNED | BLANK),
    Row("Knob turn, `learned`", "knob-turn", 40, LEARNED),
    Row("Knob turn, `learned` with `blank`", "knob-turn", 20, LEARNED | BLANK),
)

TABLES = (
    rows_table("learned", SUCCESS | VIOLATIONS | CAUSES, POLICIES),
    Table("masks", (Figure("masks", 0, _read_masks, needs="masks"),), _draw_masks),
)
