"""Runs as the terminal shows them. Users' words go in as Text, so they are never markup."""

from collections.abc import Iterator
from dataclasses import replace

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from gridpatrol.report import wording
from gridpatrol.report.stress_wording import blame_lines, envelope_lines
from gridpatrol.runs.comparison import Comparison
from gridpatrol.runs.records import Manifest
from gridpatrol.runs.results import CellResult, Results
from gridpatrol.runs.verdicts import Verdict

_STYLES = {"pass": "green", "undecided": "yellow", "fail": "red", "error": "red"}


def _table(title: str, cells: list[CellResult]) -> Table:
    table = Table(
        title=Text(title, "bold"), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False
    )
    if cells[0].settings:
        keys = (key.rpartition(".")[2] for key in cells[0].settings)
        table.add_column(Text("\n".join(keys)), overflow="fold")
    headlines = wording.headlines(cells)
    for heading in ("n", *(headline.title for headline in headlines)):
        table.add_column(heading, no_wrap=True)
    table.add_column("failed by", overflow="fold")
    for cell in cells:
        label = [Text(", ".join(map(wording.setting_text, cell.settings.values())))]
        table.add_row(
            *label * bool(cell.settings),
            str(cell.episodes),
            *(headline.text(cell) for headline in headlines),
            "\n".join(f"{cause} {count}" for cause, count in wording.causes_of(cell).items())
            or "-",
        )
    return table


def _finding(verdict: Verdict, text: str) -> Text:
    return Text.assemble((verdict, _STYLES[verdict]), f": {text}")


def _verdict(heading: str, reason: str) -> Text:
    return Text.assemble((heading, f"bold {_STYLES.get(heading.lower(), '')}"), f"  {reason}")


def _flips(comparison: Comparison) -> Iterator[Text]:
    for cell in comparison.cells:
        yield _finding(cell.verdict, f"{wording.cell_name(cell)}: {wording.comparison_text(cell)}")
        for flip in cell.flips:
            yield Text(
                f"  {wording.flip_text(flip)}: "
                f"{wording.replay_command(comparison.folder, flip.episode)}"
            )
    if comparison.overall:
        yield _finding(comparison.overall.verdict, wording.overall_text(comparison.overall))
    yield from map(Text, wording.comparison_notes(comparison))


def run_summary(results: Results) -> Iterator[RenderableType]:
    for plan in results.manifest.scenarios:
        yield _table(plan.name, results.cells_of(plan))
    yield Text(wording.intervals_text(results), "dim")
    if results.reused:
        yield Text(wording.reused_text(results.reused))
    yield from map(Text, wording.caveat_lines(results))
    yield from map(Text, wording.metric_lines(results))
    yield from map(Text, (*envelope_lines(results), *blame_lines(results)))
    yield from (_finding(*found) for found in wording.findings(replace(results, comparison=None)))
    if results.comparison:
        yield from _flips(results.comparison)
    yield _verdict(wording.heading(results), wording.reason(results))
    if results.verdict == "undecided" and not (
        wording.gap_text(results) or wording.lacks_values(results)
    ):
        too = ", and to the baseline too" if results.comparison else ""
        yield Text(f"Add more with --episodes and --out {results.folder}{too}")
    yield Text(f"Report: {results.folder / 'report.html'}")


def comparison_summary(comparison: Comparison) -> Iterator[RenderableType]:
    yield from _flips(comparison)
    yield _verdict(comparison.verdict.upper(), wording.comparison_reason(comparison))


def plan_summary(manifest: Manifest) -> Iterator[RenderableType]:
    least = most = 0
    for number, (plan, index) in enumerate(manifest.cells()):
        count = sum(manifest.holds(number, episode) for episode in range(plan.episodes))
        least, most = least + (plan.least_episodes or count), most + count
        name = ", ".join(
            filter(None, [plan.name, wording.settings_text(plan.cells[index].settings)])
        )
        yield Text(f"{name}: {_span(plan.least_episodes or count, count)}")
    cells = (plan.cells[index] for plan, index in manifest.cells())
    yield from map(Text, dict.fromkeys(note for cell in cells for note in cell.notes))
    yield Text(f"{wording.counted(number + 1, 'cell')}, {_span(least, most)}. Nothing was run.")


def _span(least: int, most: int) -> str:
    return f"{least} to " * (least < most) + wording.counted(most, "episode")
