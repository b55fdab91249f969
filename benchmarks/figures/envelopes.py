"""Operating envelopes and the perception budget, from the stress suites."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from figures.figure import Data, Figure, Job, Table
from figures.markdown import percent, table
from figures.plots import plot_budgets, plot_sweeps
from figures.rows import Row, all_rows, run_row, summarise
from gridpatrol.report.budget import budgets_of
from gridpatrol.report.stress_wording import envelope_text
from gridpatrol.report.wording import settings_text
from gridpatrol.runs.envelopes import find_envelopes
from gridpatrol.runs.results import CellResult, Results

APPROACH = {"goal": "approach"}
BISECTED_EPISODES, BUDGET_EPISODES = 54, 12  # at a value; a bisection seldom needs them all
GRID_EPISODES = 26  # at each value: the fewest that show 80% in spite of one failure
PLOTTED = "success_rate", "miou", "fixed_miou"


def _point(cell: CellResult) -> dict[str, Any]:
    found = summarise(cell)
    return found | {"metrics": {k: v for k, v in found["metrics"].items() if k in PLOTTED}}


def _sweeps(label: str, results: Results) -> Iterator[dict[str, Any]]:
    """Give each bisected envelope's statement, and the cells that were run for it."""
    for envelope in find_envelopes(results):
        key, given = envelope.bisected.setting, envelope.given.items()
        own = (cell for cell in results.cells if cell.scenario == envelope.scenario)
        cells = sorted(
            (cell for cell in own if given <= cell.settings.items()),
            key=lambda cell: cell.settings[key],
        )
        yield {
            "label": ", ".join(filter(None, [label, settings_text(envelope.given)])),
            "statement": envelope_text(envelope),
            "level": envelope.level,
            "key": key,
            "values": [cell.settings[key] for cell in cells],
            "points": [
                {"at": cell.settings[key], **_point(cell)} for cell in cells if cell.planned
            ],
        }


def _measure_sweeps(rows: tuple[Row, ...], job: Job) -> list[dict[str, Any]]:
    runs = ((row.label, *run_row(row, job)) for row in rows)
    return [
        {"command": about["command"], **sweep}
        for label, results, about in runs
        for sweep in _sweeps(label, results)
    ]


def _draw_sweeps(name: str, data: Data) -> str:
    rows = []
    for sweep in all_rows(data):
        text, grid = sweep["statement"], GRID_EPISODES * len(sweep["values"])
        episodes = sum(point["episodes"] for point in sweep["points"])
        cost = f"{episodes}, or {percent(episodes / grid)} of the grid's {grid}"
        rows.append([sweep["label"], text[0].upper() + text[1:], cost])
    picture = f"![Success and MIoU at each value that was run]({name}.png)"
    return f"{table(['', 'Envelope', 'Episodes'], rows)}\n\n{picture}"


def _measure_budget(row: Row, job: Job) -> list[dict[str, Any]]:
    results, about = run_row(row, job)
    return [
        {
            "label": row.label,
            "command": about["command"],
            "curves": {
                kind: [{"at": amount, **_point(cell)} for amount, cell in points]
                for kind, points in budget.curves.items()
            },
            "models": {name: _point(cell) for name, cell in budget.models.items()},
        }
        for budget in budgets_of(results)
    ]


def _draw_budget(data: Data) -> str:
    def outcome(point: Data) -> str:
        return f"{point['successes']}/{point['episodes']} at {point['metrics']['miou'][0]:.2f}"

    rows = []
    for budget in all_rows(data):
        for kind, points in budget["curves"].items():
            texts = "; ".join(f"**{point['at']:g}**: {outcome(point)}" for point in points)
            rows.append([budget["label"], f"`degrade.{kind}`", texts])
        rows += [[budget["label"], f"`{k}`", outcome(v)] for k, v in budget["models"].items()]
    header = ["", "Masks", "**Amount**: successes at the MIoU that it leaves"]
    return f"{table(header, rows)}\n\n![Success against MIoU for each kind of error](budget.png)"


def _sweep_figure(name: str, minutes: float, *rows: Row) -> Figure:
    return Figure(name, minutes, partial(_measure_sweeps, rows))


def _sweep_table(name: str, *figures: Figure) -> Table:
    return Table(name, figures, partial(_draw_sweeps, name), plot_sweeps)


def _budget_figure(name: str, minutes: float, label: str, *only: str) -> Figure:
    return Figure(
        name, minutes, partial(_measure_budget, Row(label, "budget", BUDGET_EPISODES, only=only))
    )


TABLES = (
    _sweep_table(
        "lighting",
        _sweep_figure(
            "light-drone",
            10,
            Row(
                "Inspection",
                "lighting",
                BISECTED_EPISODES,
                {"perception": "fusion"},
                ["pylon-illuminance"],
            ),
        ),
        _sweep_figure(
            "fog", 3, Row("Approach", "lighting", BISECTED_EPISODES, APPROACH, ["pylon-visibility"])
        ),
        _sweep_figure(
            "light-arm", 4, Row("Knob turn", "lighting", BISECTED_EPISODES, only=["knob-"])
        ),
    ),
    _sweep_table(
        "angles",
        _sweep_figure(
            "angles-drone",
            4,
            Row(
                "Approach",
                "angles",
                BISECTED_EPISODES,
                APPROACH,
                ["pylon-roll", "pylon-misregistration"],
            ),
        ),
        _sweep_figure(
            "angles-arm",
            6,
            Row(
                "Knob turn from 0.5 m",
                "angles",
                BISECTED_EPISODES,
                {"world.start_distance_m": 0.5},
                ["knob-view"],
            ),
            Row(
                "Knob turn", "angles", BISECTED_EPISODES, only=["knob-roll", "knob-misregistration"]
            ),
        ),
    ),
    Table(
        "budget",
        (
            _budget_figure(
                "budget-drone", 9, "Inspection", "pylon-model", "pylon-miss", "pylon-shift"
            ),
            _budget_figure("budget-arm", 5, "Knob turn", "knob-"),
        ),
        _draw_budget,
        plot_budgets,
    ),
)
