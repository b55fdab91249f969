"""Results as the terminal shows them. Users' words go in as Text, so they are never markup."""

from collections.abc import Iterator, Mapping

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from gridpatrol.core.classes import ClassSet
from gridpatrol.perception.conditions import Band
from gridpatrol.report.tables import setting_text
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.intervals import Counted, Estimate
from gridpatrol.runs.results import CellResult, RequirementResult, Results

_STYLES = {"pass": "green", "undecided": "yellow", "fail": "red", "error": "red"}
_MEANINGS = {
    "pass": "Every requirement is met.",
    "undecided": "Too few episodes to decide. Add more with --episodes and --out {folder}",
    "fail": "A requirement is not met.",
    "error": "An episode ended in an error.",
}


def _measured(measured: Counted | Estimate, form: str = ".3g") -> str:
    if measured.value is None:
        return "-"
    if isinstance(measured, Counted) or measured.low is None:
        return f"{measured.value:{form}}"
    return f"{measured.value:{form}} ({measured.low:{form}}-{measured.high:{form}})"


def _table(title: str, cells: list[CellResult]) -> Table:
    table = Table(
        title=Text(title, "bold"), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False
    )
    if cells[0].settings:
        table.add_column(Text("\n".join(cells[0].settings)), overflow="fold")
    for heading in ("n", "success", "MIoU"):
        table.add_column(heading, no_wrap=True)
    table.add_column("failed by", overflow="fold")
    for cell in cells:
        causes = cell.causes | ({"error": cell.errors} if cell.errors else {})
        table.add_row(
            *(
                [Text(", ".join(map(setting_text, cell.settings.values())))]
                if cell.settings
                else []
            ),
            str(cell.episodes),
            _measured(cell.metrics["success_rate"], ".0%"),
            _measured(cell.metrics["miou"], ".2f"),
            "\n".join(f"{cause} {count}" for cause, count in causes.items()) or "-",
        )
    return table


def _unmet(cell: CellResult, requirement: RequirementResult) -> Text:
    where = ", ".join(
        [cell.scenario, *(f"{k}={setting_text(v)}" for k, v in cell.settings.items())]
    )
    bounds = {"at least": requirement.min, "at most": requirement.max}
    wanted = " and ".join(
        f"{words} {limit:g}" for words, limit in bounds.items() if limit is not None
    )
    measured = cell.metrics[requirement.metric]
    found = (
        "unknown (no episode gave it a value)"
        if measured.value is None
        else _measured(measured, ".4g")
    )
    verdict = requirement.verdict, _STYLES[requirement.verdict]
    return Text.assemble(
        verdict, f": {where}: {requirement.metric} is {found}, and must be {wanted}."
    )


def _findings(results: Results) -> Iterator[Text]:
    for cell in results.cells:
        yield from (_unmet(cell, found) for found in cell.requirements if found.verdict != "pass")
        if failed := next((record for record in cell.records if record.traceback), None):
            cause = str(failed.traceback).strip().splitlines()[-1]
            path = RunFolder(results.folder).record_path(failed.episode)
            yield Text.assemble(("error", "red"), f": {cause} (traceback in {path})")


def run_summary(results: Results) -> RenderableType:
    parts: list[RenderableType] = [
        _table(plan.name, [cell for cell in results.cells if cell.scenario == plan.name])
        for plan in results.manifest.scenarios
    ]
    verdict, meaning = results.verdict, _MEANINGS[results.verdict].format(folder=results.folder)
    if verdict == "pass" and not any(cell.requirements for cell in results.cells):
        meaning = "Nothing was required, and no episode ended in an error."
    return Group(
        *parts,
        Text("Brackets hold 95% intervals.", "dim"),
        *_findings(results),
        Text.assemble((verdict.upper(), f"bold {_STYLES[verdict]}"), f"  {meaning}"),
    )


def _shown(scores: Mapping[str, float | None], *keys: str) -> list[str]:
    return ["-" if scores[key] is None else f"{scores[key]:.3f}" for key in keys]


def class_scores(scores: Mapping[str, float | None], classes: ClassSet) -> Table:
    table = Table(
        "class", "Acc (recall)", "IoU", "precision", "F1", box=box.SIMPLE_HEAD, pad_edge=False
    )
    for name in classes.names:
        keys = (f"{kind}.{name}" for kind in ("acc", "iou", "precision", "f1"))
        table.add_row(
            Text(name + ("" if name in classes.scored else " (not in the mean)")),
            *_shown(scores, *keys),
        )
    table.add_row("mean: MAcc, MIoU", *_shown(scores, "macc", "miou"), style="bold")
    return table


def band_scores(column: str, bands: list[Band], classes: ClassSet) -> Table:
    """With one class besides the background, that class's scores stand beside MIoU."""
    name = classes.names[-1]
    keys = {"MIoU": "miou"} | (
        {"precision": f"precision.{name}", "recall": f"recall.{name}", "F1": f"f1.{name}"}
        if len(classes.names) == 2
        else {"MAcc": "macc"}
    )
    table = Table(Column(Text(column)), "frames", *keys, box=box.SIMPLE_HEAD, pad_edge=False)
    for band in bands:
        table.add_row(
            f"{band.low:g} to {band.high:g}", str(band.frames), *_shown(band.scores, *keys.values())
        )
    return table
