"""`junit.xml` for a CI's test view, and `summary.md` for a pull request."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gridpatrol.report import comparison_wording, verdict_wording, wording
from gridpatrol.report.stress_wording import note_lines
from gridpatrol.report.tested import tested_lines
from gridpatrol.runs.comparison import Comparison
from gridpatrol.runs.results import CellResult, Results
from gridpatrol.runs.verdicts import Verdict
from gridpatrol.storage.files import write_atomically

MAX_LINES = 60  # of each list in the summary, so that it fits a comment
# An undecided case is a failure, since a skipped one would let the job pass.
_TAGS = {"fail": "failure", "undecided": "failure", "error": "error", "unjudged": "skipped"}
_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_MARKDOWN_SYNTAX = re.compile(r"([\\`*\[\]|~$!#@]|(?<!\w)_|_(?!\w)|:(?=/)|(?<=www)\.)")
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class _TestCase(NamedTuple):
    group: str
    name: str
    verdict: Verdict | Literal["unjudged"]
    message: str
    time_s: float = 0.0


def _cell_cases(cell: CellResult) -> list[_TestCase]:
    """Make a test case of each requirement. They share the time that the episodes took."""
    group, cases = wording.cell_name(cell), []
    for requirement in cell.requirements:
        name = f"{requirement.metric} {wording.bounds_text(requirement, 'plain')}"
        text = wording.requirement_text(cell, requirement)
        cases.append(_TestCase(group, name, requirement.verdict, text))
    if cell.errors:
        text = wording.errors_text(wording.errors_of(cell), cell.episodes)
        cases.append(_TestCase(group, "no episode ends in an error", "error", text))
    elif cell.episodes and not cases:
        cases.append(_TestCase(group, "requirements", "unjudged", "Nothing was required."))
    time_s = sum(sum(record.wall_s.values()) for record in cell.records)
    return [case._replace(time_s=time_s / len(cases)) for case in cases]


def _cases(results: Results) -> Iterator[_TestCase]:
    for cell in results.cells:
        yield from _cell_cases(cell)
    if (gap := verdict_wording.gap_text(results)) and not results.is_shard:
        yield _TestCase("run", "the run is whole", "undecided", gap)
    if not (comparison := results.comparison):
        return
    name = "no worse than the baseline"
    for compared in comparison.cells:
        text = comparison_wording.comparison_text(compared, comparison)
        yield _TestCase(wording.cell_name(compared), name, compared.verdict, text)
    if overall := comparison_wording.shown_overall(comparison):
        yield _TestCase("run", name, overall.verdict, comparison_wording.overall_text(overall))


def write_junit(results: Results) -> None:
    root, cases = Element("testsuites"), list(_cases(results))
    suite = SubElement(root, "testsuite", name="gridpatrol", tests=str(len(cases)))
    for group, name, verdict, message, time_s in cases:
        case = SubElement(suite, "testcase", classname=group, name=name, time=f"{time_s:.3f}")
        if verdict != "pass":
            SubElement(case, _TAGS[verdict], type=verdict, message=message).text = message
    for name, tag in _TOTALS.items():
        suite.set(name, str(len(suite.findall(f"*/{tag}"))))
    suite.set("time", f"{sum(case.time_s for case in cases):.3f}")
    indent(root)
    xml = '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, "unicode")
    write_atomically(results.folder / "junit.xml", _NOT_XML.sub("\ufffd", xml))


def _escape_markdown(text: str) -> str:
    """Escape text so that Markdown, its tables and its HTML all show it as typed."""
    escaped = _MARKDOWN_SYNTAX.sub(r"\\\1", " ".join(text.split()))
    return html.escape(escaped, quote=False)


def _truncate(lines: list[str]) -> list[str]:
    if len(lines) > MAX_LINES:
        lines = [*lines[:MAX_LINES], f"\n{len(lines) - MAX_LINES:,} more are in report.html."]
    return [*lines, ""] if lines else []


def _bullets(texts: Iterable[str]) -> list[str]:
    return _truncate([f"- {_escape_markdown(text)}" for text in texts])


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    lines = _truncate([f"| {' | '.join(map(_escape_markdown, row))} |" for row in rows])
    return [f"| {' | '.join(header)} |", "|" + "---|" * len(header), *lines] if lines else []


def _cell_table(results: Results) -> list[str]:
    headlines = wording.headlines(results.cells)
    rows = (
        [
            wording.cell_name(cell),
            f"{cell.episodes:,}",
            *(headline.text(cell) for headline in headlines),
            wording.causes_text(cell, ", "),
            cell.verdict if cell.requirements or cell.verdict != "pass" else "-",
        ]
        for cell in results.tried_cells
    )
    return _table(["Cell", "Episodes", *(h.title for h in headlines), "Failed by", "Verdict"], rows)


def _requirement_table(results: Results) -> list[str]:
    rows = (
        [
            requirement.verdict,
            wording.cell_name(cell),
            requirement.metric,
            wording.measured_text(cell, requirement.metric),
            wording.bounds_text(requirement, wording.style_of(cell, requirement.metric)),
        ]
        for cell, requirement in verdict_wording.all_requirements(results)
    )
    return _table(["Verdict", "Cell", "Requirement", "Value", "Bound"], rows)


def _comparison_lines(comparison: Comparison) -> list[str]:
    flips = [
        f"{comparison_wording.flip_text(flip)}: {wording.replay_command(Path(), flip.episode)}"
        for flip in comparison.flips
    ]
    heading = (
        "Episodes that flipped against the baseline. Replay them from within the run folder:\n"
    )
    return [heading, *_bullets(flips)] if flips else []


def write_summary(results: Results) -> None:
    (listed, folded), comparison = verdict_wording.objections(results), results.comparison
    tested = list(tested_lines(results.manifest))
    if comparison:
        tested += comparison_wording.difference_lines(comparison)
        tested += comparison_wording.comparison_notes(comparison)
    lines = [
        f"## gridpatrol: {verdict_wording.heading(results)}\n",
        f"{_escape_markdown(verdict_wording.reason(results))}\n",
        *_truncate([f"- **{found.verdict}**: {_escape_markdown(found.text)}" for found in listed]),
        *([f"{_escape_markdown(verdict_wording.folded_text(folded))}\n"] if folded else []),
        "### What was tested\n",
        *_bullets(tested),
        "### Results\n",
        *_requirement_table(results),
        *_cell_table(results),
        *_bullets(note_lines(results)),
        *(_comparison_lines(comparison) if comparison else ()),
        f"{wording.intervals_text(results)} {wording.FIELD_WARNING}\n",
    ]
    write_atomically(results.folder / "summary.md", "\n".join(lines))
