"""Runs as the terminal shows them. Users' text goes in as `Text`, so it is never markup."""

from collections.abc import Container, Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from gridpatrol.report import comparison_wording, verdict_wording, wording
from gridpatrol.report.report_files import COMPARISON_PAGE
from gridpatrol.report.stress_wording import note_lines
from gridpatrol.report.tested import tested_lines
from gridpatrol.runs.bisection import sweeps_of
from gridpatrol.runs.comparison import Comparison
from gridpatrol.runs.records import Manifest
from gridpatrol.runs.results import CellResult, Results
from gridpatrol.runs.verdicts import Verdict

_STYLES = {"pass": "green", "undecided": "yellow", "fail": "red", "error": "red"}


def _scenario_table(title: str, cells: list[CellResult]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.title, table.title_justify = Text(title, "bold"), "left"
    if cells[0].settings:
        keys = (key.rpartition(".")[2] for key in cells[0].settings)
        table.add_column(Text("\n".join(keys)), overflow="fold")
    headlines = wording.headlines(cells)
    for heading in ("n", *(headline.title for headline in headlines)):
        table.add_column(heading, no_wrap=True)
    table.add_column("failed by", overflow="fold")
    for cell in cells:
        label = Text(", ".join(map(wording.setting_text, cell.settings.values())))
        row: tuple[str | Text, ...] = (
            f"{cell.episodes:,}",
            *(h.text(cell) for h in headlines),
            Text(wording.causes_text(cell, "\n")),
        )
        table.add_row(*([label] if cell.settings else []), *row)
    return table


def _finding_line(verdict: Verdict, text: str) -> Text:
    return Text.assemble((verdict, _STYLES[verdict]), f": {text}")


def _verdict_line(heading: str, reason: str) -> Text:
    return Text.assemble((heading, f"bold {_STYLES.get(heading.lower(), '')}"), f"  {reason}")


def _comparison_lines(comparison: Comparison, said: Container[str] = ()) -> Iterator[Text]:
    """Yield each cell's test and flips. A test that was `said` already is not repeated."""
    for cell in comparison.cells:
        text = f"{wording.cell_name(cell)}: {comparison_wording.comparison_text(cell, comparison)}"
        if text not in said:
            yield _finding_line(cell.verdict, text)
        elif cell.flips:
            yield Text(f"{wording.cell_name(cell)}: these flipped against the baseline:")
        for flip in cell.flips:
            command = wording.replay_command(comparison.folder, flip.episode)
            yield Text(f"  {comparison_wording.flip_text(flip)}: {command}")
    overall = comparison_wording.shown_overall(comparison)
    if overall and (text := comparison_wording.overall_text(overall)) not in said:
        yield _finding_line(overall.verdict, text)
    yield from map(Text, comparison_wording.difference_lines(comparison))
    yield from map(Text, comparison_wording.comparison_notes(comparison))


def run_summary(results: Results) -> Iterator[RenderableType]:
    """The verdict comes first, as on the page, and again last, where a terminal stops."""
    listed, folded = verdict_wording.objections(results)
    verdict = _verdict_line(verdict_wording.heading(results), verdict_wording.reason(results))
    yield verdict
    yield from (_finding_line(found.verdict, found.text) for found in listed)
    if folded:
        yield Text(verdict_wording.folded_text(folded), _STYLES["undecided"])
    yield Text()
    yield from map(Text, tested_lines(results.manifest))
    yield Text()
    for plan in results.manifest.scenarios:
        yield _scenario_table(plan.name, results.cells_of(plan))
    yield Text(wording.intervals_text(results), "dim")
    if results.reused:
        yield Text(wording.reused_text(results.reused))
    yield from map(Text, note_lines(results))
    if results.comparison:
        yield from _comparison_lines(results.comparison, {found.text for found in listed})
    yield verdict
    is_complete = not (verdict_wording.gap_text(results) or verdict_wording.lacks_values(results))
    if results.verdict == "undecided" and is_complete:
        too = ", and to the baseline too" if results.comparison else ""
        folder = wording.shell_quote(str(results.folder))
        yield Text(f"Add more with --episodes and --out {folder}{too}")
    yield Text(f"Report: {results.folder / 'report.html'}")


def comparison_summary(comparison: Comparison) -> Iterator[RenderableType]:
    yield from _comparison_lines(comparison)
    yield _verdict_line(
        comparison.verdict.upper(), comparison_wording.comparison_reason(comparison)
    )
    if (page := comparison.folder / COMPARISON_PAGE).exists():
        yield Text(f"Report: {page}")


def _planned_lines(manifest: Manifest) -> Iterator[tuple[str, int, int]]:
    """Name each cell or bisected sweep, with the least and the most episodes that it takes."""
    for number, (plan, index) in enumerate(manifest.cells()):
        if not plan.bisect:
            count = sum(manifest.holds(number, episode) for episode in range(plan.episodes))
            name = wording.name_with_settings(plan.name, plan.cells[index].settings)
            yield name, plan.least_episodes or count, count
        elif index == 0:
            for sweep in sweeps_of(plan):
                name = wording.name_with_settings(plan.name, sweep.given)
                values = f"{wording.count_text(len(sweep.cells), 'value')} of {plan.bisect.setting}"
                most = len(sweep.cells) * plan.episodes
                yield f"{name}, bisecting {values}", sweep.test.looks[0], most


def plan_summary(manifest: Manifest) -> Iterator[RenderableType]:
    lines = list(_planned_lines(manifest))
    yield from (Text(f"{name}: {_episode_range(least, most)}") for name, least, most in lines)
    cells = [plan.cells[index] for plan, index in manifest.cells()]
    yield from map(Text, dict.fromkeys(note for cell in cells for note in cell.notes))
    total = _episode_range(sum(line[1] for line in lines), sum(line[2] for line in lines))
    yield Text(f"{wording.count_text(len(cells), 'cell')}, {total}. Nothing was run.")


def _episode_range(minimum: int, maximum: int) -> str:
    return (f"{minimum:,} to " if minimum < maximum else "") + wording.count_text(
        maximum, "episode"
    )
