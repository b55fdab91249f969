"""The drone: `field` and its ladder, the shapes, the default tower, hot clamps and the patrol."""

from collections import Counter, defaultdict
from typing import Any

from figures.figure import Data, Figure, Job, Table
from figures.markdown import table
from figures.rows import (
    CAUSES,
    MIOU,
    SAFETY,
    SUCCESS,
    Row,
    Summary,
    cells_table,
    facts_table,
    number,
    rows_figure,
    rows_table,
    run_row,
    share,
    summarise,
)
from gridpatrol.runs.results import CellResult, cell_result

LADDER_EPISODES, PATROL_TOWERS = 20, 3
SHAPES = "barrel", "danube", "horizontal", "cat-head", "portal", "monopole"
CONDITIONS = {"Shape": "shape", "Tower": "tower", "Land": "land", "Light": "lighting"}
BLIND = {"controller": "blind", "perception": "blank"}
FLIGHT = SUCCESS | SAFETY | {"Least clearance": number("least_clearance_m", " m")} | MIOU | CAUSES


def _by_condition(cell: CellResult, key: str) -> dict[str, list[int]]:
    """Count successes and episodes for each value drawn. A tower goes by its voltage."""
    counts = defaultdict[str, Counter[bool]](Counter)
    for record in cell.records:
        drawn = record.drawn.get(f"world.{key}", "unknown")
        name = drawn.partition("-")[0] if key == "tower" else drawn
        counts[name][record.status == "success"] += 1
    return {name: [counts[name][True], counts[name].total()] for name in sorted(counts)}


def _measure_field(job: Job) -> list[dict[str, Any]]:
    """Give the whole suite, and its first worlds alone, which the ladder's other rungs fly."""
    row = Row("`field`", "field", 100)
    results, about = run_row(row, job)
    (cell,), (plan,) = results.cells, results.manifest.scenarios
    first = plan.model_copy(update={"episodes": job.count(LADDER_EPISODES)})
    rung = cell_result(first, 0, {record.episode: record for record in cell.records})
    by = {name: _by_condition(cell, key) for name, key in CONDITIONS.items()}
    return [
        {"label": row.label, **about, **summarise(cell), "by": by},
        {"label": "`fusion`", **summarise(rung)},
    ]


def _draw_field(data: Data) -> str:
    cell = data["field"][0]
    conditions = (
        [name, "; ".join(f"`{kind}` {hits} of {count}" for kind, (hits, count) in counts.items())]
        for name, counts in cell["by"].items()
    )
    columns = FLIGHT | {"Strings photographed": share("coverage")}
    return f"{facts_table(cell, columns)}\n\n{table(['By', 'Successes'], conditions)}"


def _draw_ladder(data: Data) -> str:
    rungs = [*data.get("ladder", [])]
    rungs[1:1] = data.get("field", [])[1:]
    return cells_table(rungs, FLIGHT)


def _draw_faults(data: Data) -> str:
    rises = {"1-4": "1_to_4k", "4-15": "4_to_15k", "15-30": "15_to_30k", "over 30": "over_30k"}
    facts = {f"Found, of rises of {k} K": share(f"fault_recall.{v}") for k, v in rises.items()}
    facts |= {
        "Towers with a false alarm": share("false_alarm_rate"),
        "Of those found, in the right severity band": share("severity_accuracy"),
        "Mean error of the rise": number("rise_error_k", " K"),
        "Mean error of the place": number("place_error_m", " m"),
    }
    return facts_table(data["faults"][0], SUCCESS | SAFETY | facts)


def _seconds_each(cell: Summary) -> str:
    flown = cell["episodes"] - cell["resumed_episodes"]
    return f"{cell['cpu_s'] / flown:.0f} s" if flown else "-"


def _false_defects(cell: Summary) -> str:
    return f"{number('false_defects')(cell)} at {PATROL_TOWERS * cell['episodes']} towers"


def _draw_patrol_yield(data: Data) -> str:
    facts = {
        "Strings photographed": share("coverage"),
        "Defects visible in an accepted photograph": share("defects_photographed"),
        "Missing discs reported": share("defect_recall.missing_disc"),
        "Broken discs reported": share("defect_recall.broken_disc"),
        "False defects": _false_defects,
        "Towers that one battery would cover": number("towers_per_battery"),
        "Energy": number("energy_wh", " Wh"),
        "Flight time": number("time_s", " s"),
        "CPU time to simulate one patrol": _seconds_each,
        "Peak memory of a worker": lambda cell: f"{cell['peak_mb']:.0f} MB",
    }
    return facts_table(data["patrol"][0], facts)


def _patrol(label: str, episodes: int, settings: dict[str, object]) -> Row:
    return Row(label, "line-patrol", episodes, {"world.towers": PATROL_TOWERS} | settings)


FIELD = Figure("field", 17, _measure_field)
LADDER = rows_figure(
    "ladder",
    14,
    *(
        Row(f"`{name}`", "field", LADDER_EPISODES, {"perception": name})
        for name in ("oracle", "rgb-only", "thermal-only", "blank")
    ),
)
_BY_DAY = {"perception": "oracle", "world.lighting": "noon"}
BY_SHAPE = rows_figure(
    "shapes", 10, *(Row(f"`{s}`", "field", 20, _BY_DAY | {"world.shape": s}) for s in SHAPES)
)
TOWER = rows_figure(
    "tower",
    6,
    Row("At noon", "pylon-inspection", 20),
    Row("At night", "pylon-inspection", 20, {"world.lighting": "night"}),
    Row("The `blind` controller, at noon", "pylon-inspection", 10, BLIND),
)
FAULTS = rows_figure("faults", 6, Row("`faults`", "faults", 40))
PATROL = rows_figure(
    "patrol", 30, _patrol("`fusion`", 40, {"world.defects": {"missing_disc": 2, "broken_disc": 2}})
)
PATROL_OUTAGE = rows_figure(
    "patrol-outage",
    6,
    _patrol(
        "`fusion`, with satellites lost for 10 s",
        10,
        {"drone.gnss_outage_s": 10, "inspector": "blank"},
    ),
)
PATROL_BASELINES = rows_figure(
    "patrol-baselines",
    4,
    _patrol("`blank`", 20, {"perception": "blank", "inspector": "blank"}),
    _patrol("The `blind` controller", 20, BLIND | {"inspector": "blank"}),
)
_BATTERIES = {"Empty batteries": number("empty_batteries")}

TABLES = (
    Table("field", (FIELD,), _draw_field),
    Table("ladder", (FIELD, LADDER), _draw_ladder),
    rows_table("shapes", {k: v for k, v in FLIGHT.items() if k not in MIOU}, BY_SHAPE),
    rows_table("tower", FLIGHT | {"Strings shown in RGB": share("coverage.visible")}, TOWER),
    Table("faults", (FAULTS,), _draw_faults),
    rows_table("patrol", FLIGHT | _BATTERIES, PATROL, PATROL_OUTAGE, PATROL_BASELINES),
    Table("patrol-yield", (PATROL,), _draw_patrol_yield),
)
