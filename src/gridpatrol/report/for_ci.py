"""`junit.xml` for a CI's test view, and `summary.md` for a pull request."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from gridpatrol.report import wording
from gridpatrol.report.stress_wording import blame_lines, envelope_lines
from gridpatrol.runs.results import CellResult, Results
from gridpatrol.runs.verdicts import Verdict
from gridpatrol.storage.files import write_atomically

MAX_LINES = 60  # of each list in the summary, so that it fits a comment
# An undecided case is a failure, since a skipped one would let the job pass.
_TAGS = {"fail": "failure", "undecided": "failure", "error": "error", "unjudged": "skipped"}
_TOTALS = {
    "tests": "testcase",
    "failures": "*/failure",
    "errors": "*/error",
    "skipped": "*/skipped",
}
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class _Case(NamedTuple):
    group: str
    name: str
    verdict: Verdict | Literal["unjudged"]
    message: str
    time_s: float = 0.0


def _cell_cases(cell: CellResult) -> list[_Case]:
    """They share the time that the cell's episodes took, so that the cases add up to the run."""
    group = wording.cell_name(cell)
    cases = [
        _Case(
            group,
            f"{found.metric} {wording.bounds_text(found)}",
            found.verdict,
            wording.requirement_text(cell, found),
        )
        for found in cell.requirements
    ]
    if cell.errors:
        text = wording.error_text(cell) or ""
        cases.append(_Case(group, "no episode ends in an error", "error", text))
    elif cell.episodes and not cases:
        cases.append(_Case(group, "requirements", "unjudged", "Nothing was required."))
    time_s = sum(sum(record.wall_s.values()) for record in cell.records)
    return [case._replace(time_s=time_s / len(cases)) for case in cases]


def _cases(results: Results) -> Iterator[_Case]:
    for cell in results.cells:
        yield from _cell_cases(cell)
    if (gap := wording.gap_text(results)) and not results.is_shard:
        yield _Case("run", "the run is whole", "undecided", gap)
    if not (comparison := results.comparison):
        return
    name = "no worse than the baseline"
    for compared in comparison.cells:
        text = wording.comparison_text(compared)
        yield _Case(wording.cell_name(compared), name, compared.verdict, text)
    if overall := comparison.overall:
        yield _Case("run", name, overall.verdict, wording.overall_text(overall))


def write_junit(results: Results) -> None:
    root, cases = ElementTree.Element("testsuites"), list(_cases(results))
    suite = ElementTree.SubElement(root, "testsuite", name="gridpatrol")
    for group, name, verdict, message, time_s in cases:
        case = ElementTree.SubElement(
            suite, "testcase", classname=group, name=name, time=f"{time_s:.3f}"
        )
        if verdict != "pass":
            ElementTree.SubElement(
                case, _TAGS[verdict], type=verdict, message=message
            ).text = message
    for name, path in _TOTALS.items():
        suite.set(name, str(len(suite.findall(path))))
    suite.set("time", f"{sum(case.time_s for case in cases):.3f}")
    ElementTree.indent(root)
    text = ElementTree.tostring(root, "unicode")
    write_atomically(
        results.folder / "junit.xml",
        '<?xml version="1.0" encoding="utf-8"?>\n' + _NOT_XML.sub("\ufffd", text),
    )


def _plain(text: str) -> str:
    """So that Markdown, its tables and its HTML all show it as typed."""
    escaped = re.sub(
        r"([\\`*\[\]|~$!#@]|(?<!\w)_|_(?!\w)|:(?=/)|(?<=www)\.)", r"\\\1", " ".join(text.split())
    )
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _cut_short(lines: list[str]) -> list[str]:
    more = (
        [f"\n{len(lines) - MAX_LINES:,} more are in report.html."] if len(lines) > MAX_LINES else []
    )
    return [*lines[:MAX_LINES], *more, ""] if lines else []


def write_summary(results: Results) -> None:
    headlines = wording.headlines(results.cells)
    notes = (
        *(wording.comparison_notes(results.comparison) if results.comparison else ()),
        *wording.caveat_lines(results),
        *wording.metric_lines(results),
        *envelope_lines(results),
        *blame_lines(results),
    )
    rows = [
        [
            wording.cell_name(cell),
            str(cell.episodes),
            *(headline.text(cell) for headline in headlines),
            ", ".join(f"{cause} {count}" for cause, count in wording.causes_of(cell).items())
            or "-",
            cell.verdict if cell.requirements or cell.verdict != "pass" else "-",
        ]
        for cell in results.cells
    ]
    flips = [
        flip
        for cell in (results.comparison.cells if results.comparison else ())
        for flip in cell.flips
    ]
    lines = [
        f"## gridpatrol: {wording.heading(results)}\n",
        f"{_plain(wording.reason(results))}\n",
        *_cut_short(
            [f"- **{verdict}**: {_plain(text)}" for verdict, text in wording.findings(results)]
        ),
        f"| Cell | Episodes | {' | '.join(h.title for h in headlines)} | Failed by | Verdict |",
        "|---|--:|" + "---|" * (len(headlines) + 2),
        *_cut_short([f"| {' | '.join(map(_plain, row))} |" for row in rows]),
        *_cut_short([f"- {_plain(text)}" for text in notes]),
        *["Episodes that flipped against the baseline:\n"] * bool(flips),
        *_cut_short(
            [
                f"- {_plain(wording.flip_text(f))}: "
                f"{_plain(wording.replay_command(results.folder, f.episode))}"
                for f in flips
            ]
        ),
        f"{wording.intervals_text(results)} {wording.FIELD_WARNING}\n",
    ]
    write_atomically(results.folder / "summary.md", "\n".join(lines))
