"""`junit.xml` for a CI's test view, and `summary.md` for a pull request."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from gridpatrol.core.files import write_atomically
from gridpatrol.report import wording
from gridpatrol.report.stress_wording import blame_lines, envelope_lines
from gridpatrol.runs.results import Results
from gridpatrol.runs.verdicts import Verdict

MOST_LINES = 60  # of each list in the summary, so that it fits a comment
# An undecided case is a failure, since a skipped one would show as green.
_TAGS = {"fail": "failure", "undecided": "failure", "error": "error"}
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def _cases(results: Results) -> Iterator[tuple[str, str, Verdict, str]]:
    """Class, name, verdict and message."""
    for cell in results.cells:
        name = wording.cell_name(cell)
        for found in cell.requirements:
            yield (
                name,
                f"{found.metric} {wording.bounds_text(found)}",
                found.verdict,
                wording.requirement_text(cell, found),
            )
        if cell.errors or (cell.episodes and not cell.requirements):
            yield (
                name,
                "no episode ends in an error",
                "error" if cell.errors else "pass",
                wording.error_text(cell) or "",
            )
    if wording.gap_text(results) and not results.is_shard:
        yield "run", "the run is whole", "undecided", str(wording.gap_text(results))
    for compared in results.comparison.cells if results.comparison else ():
        yield (
            wording.cell_name(compared),
            "no worse than the baseline",
            compared.verdict,
            wording.comparison_text(compared),
        )


def write_junit(results: Results) -> None:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="gridpatrol")
    for group, name, verdict, message in _cases(results):
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
        if verdict != "pass":
            ElementTree.SubElement(
                case, _TAGS[verdict], type=verdict, message=message
            ).text = message
    for name, path in (("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error")):
        suite.set(name, str(len(suite.findall(path))))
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
        [f"\n{len(lines) - MOST_LINES:,} more are in report.html."]
        if len(lines) > MOST_LINES
        else []
    )
    return [*lines[:MOST_LINES], *more, ""] if lines else []


def write_summary(results: Results) -> None:
    headlines = wording.headlines(results.cells)
    notes = (
        *wording.metric_lines(results),
        *envelope_lines(results),
        *blame_lines(results),
        *wording.caveat_lines(results),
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
        f"## gridpatrol: {results.verdict.upper()}\n",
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
