"""Cells and their figures as plain text, which the terminal, the page and the CI files share."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from gridpatrol.perception.metrics import PER_CLASS_SCORES
from gridpatrol.report.numbers import Style, extra_digits, limit_text, number_text, reason_text
from gridpatrol.runs.comparison import CellComparison
from gridpatrol.runs.intervals import Estimate
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.results import CellResult, RequirementResult, Results
from gridpatrol.runs.verdicts import MAX_NEEDED
from gridpatrol.scenarios.requirements import FIXED_MIOU

MAX_DESCRIBED_CELLS = 12
MAX_ERROR_CHARACTERS = 300
FIELD_WARNING = "Simulated success is not field performance."


def count_text(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def setting_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def table_value(value: Any) -> float | str:
    return value if type(value) in (int, float) else setting_text(value)


def settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={setting_text(value)}" for key, value in settings.items())


def name_with_settings(name: str, settings: Mapping[str, Any]) -> str:
    return f"{name}, {settings_text(settings)}" if settings else name


def cell_name(cell: CellResult | CellComparison) -> str:
    return name_with_settings(cell.scenario, cell.settings)


def style_of(cell: CellResult, metric: str) -> Style:
    if metric in cell.shares:
        return "share"
    is_of_class = "." in metric and metric.partition(".")[0] in PER_CLASS_SCORES
    return "score" if is_of_class or metric in ("miou", "macc", FIXED_MIOU) else "plain"


def requirement_on(cell: CellResult, metric: str) -> RequirementResult | None:
    return next((found for found in cell.requirements if found.metric == metric), None)


def limits_on(cell: CellResult, metric: str) -> list[float]:
    found = requirement_on(cell, metric)
    return [limit for limit in ((found.min, found.max) if found else ()) if limit is not None]


def measured_text(cell: CellResult, metric: str) -> str:
    """Write a cell's metric and its interval. Every report takes it from here."""
    measured, style = cell.metrics.get(metric, Estimate()), style_of(cell, metric)
    if measured.value is None:
        return "-"
    numbers = [number for number in astuple(measured) if number is not None]
    extra = max(
        extra_digits(numbers, limits_on(cell, metric), style),
        extra_digits(numbers[:1], (0, 1) if style == "share" else (), style),
    )
    value, *ends = (number_text(number, style, extra) for number in numbers)
    between = " to " if ends and ends[0].startswith("-") else "-"
    return f"{value} ({between.join(ends)})" if ends else value


@dataclass(frozen=True)
class Headline:
    """A metric that every table and plot shows."""

    metric: str
    title: str

    def text(self, cell: CellResult) -> str:
        return measured_text(cell, self.metric)


_HEADLINES = (
    Headline("success_rate", "Success"),
    Headline("miou", "MIoU"),
    Headline(FIXED_MIOU, "Fixed-view MIoU"),
)


def headlines(cells: Sequence[CellResult]) -> list[Headline]:
    return [found for found in _HEADLINES if any(found.metric in cell.metrics for cell in cells)]


def causes_of(cell: CellResult) -> dict[str, int]:
    return cell.causes | ({"error": cell.errors} if cell.errors else {})


def causes_text(cell: CellResult, separator: str) -> str:
    return separator.join(f"{cause} {count:,}" for cause, count in causes_of(cell).items()) or "-"


def bounds_text(requirement: RequirementResult, style: Style) -> str:
    bounds = {"at least": requirement.min, "at most": requirement.max}
    return " and ".join(f"{k} {limit_text(v, style)}" for k, v in bounds.items() if v is not None)


def settling_text(cell: CellResult, requirement: RequirementResult) -> str:
    """Say what an undecided requirement lacks, if it has a value."""
    measured = cell.metrics[requirement.metric]
    if requirement.verdict != "undecided" or measured.value is None:
        return ""
    if cell.missing or cell.errors:
        return f"It waits for {cell.missing + cell.errors:,} of its {cell.planned:,} episodes."
    if needed := requirement.episodes_needed:
        return f"At this value, about {needed:,} episodes would settle it."
    if isinstance(measured, Estimate) and measured.low is not None:
        return f"It is so near its bound that {MAX_NEEDED:,} episodes would not settle it."
    return "It takes at least two episodes."


def requirement_text(cell: CellResult, requirement: RequirementResult) -> str:
    metric, unknown = requirement.metric, "unknown (no episode gave it a value)"
    value = unknown if cell.metrics[metric].value is None else measured_text(cell, metric)
    bounds = bounds_text(requirement, style_of(cell, metric))
    return f"{metric} is {value}, and must be {bounds}. {settling_text(cell, requirement)}".strip()


def last_traceback_line(record: EpisodeRecord) -> str:
    """Give the error's message on one line. Of a message of several, give its first and last."""
    lines = str(record.traceback).strip().splitlines() or [str(record.cause)]
    start = re.compile(rf"[\w.]*{re.escape(str(record.cause))}(:|$)")
    first = next(filter(start.match, reversed(lines)), lines[-1])
    return " … ".join(
        line if len(line) <= MAX_ERROR_CHARACTERS else f"{line[:MAX_ERROR_CHARACTERS]}…"
        for line in dict.fromkeys((first.strip(), lines[-1].strip()))
    )


def episode_text(record: EpisodeRecord) -> str:
    """Say in a sentence how an episode ended. A judge that gave no reason gives only its cause."""
    if record.status == "error":
        return last_traceback_line(record) if record.traceback else str(record.cause)
    if record.story and record.story.reason:
        return reason_text(record.story.reason)
    time_s = record.metrics.get("time_s")
    when = "" if time_s is None else f" after {number_text(time_s)} s"
    return (
        f"It failed{when}: {record.cause.replace('_', ' ')}."
        if record.cause
        else f"It succeeded{when}."
    )


def errors_text(errors: Sequence[EpisodeRecord], episodes: int) -> str:
    return (
        f"{len(errors):,} of {episodes:,} episodes ended in an error. "
        f"In episodes/{errors[0].episode}.json: {episode_text(errors[0])}"
    )


def errors_of(cell: CellResult) -> list[EpisodeRecord]:
    return [record for record in cell.records if record.status == "error"]


def shell_quote(text: str) -> str:
    """Quote text for a shell. A name that is not UTF-8 is spelt in bytes, for bash and zsh."""
    if not re.search("[\udc80-\udcff]", text):
        return shlex.quote(text)
    return "$'" + repr(b'"' + os.fsencode(text))[3:]  # the " makes repr quote with '


def replay_command(folder: Path, episode: str) -> str:
    return f"gridpatrol replay {shell_quote(str(folder))} {shell_quote(episode)}"


def metric_lines(results: Results) -> Iterator[str]:
    """Yield the notable or required metrics that the tables omit, unless cells are many."""
    shown = {"failures", *(found.metric for found in _HEADLINES)}
    is_few = len(results.tried_cells) <= MAX_DESCRIBED_CELLS
    for (plan, _), cell in zip(results.manifest.cells(), results.cells, strict=True):
        names = [m.name for m in plan.metrics if m.is_news and cell.metrics[m.name].value]
        met = [r.metric for r in cell.requirements if r.verdict == "pass" and r.metric not in shown]
        values = {name: f"{name} {measured_text(cell, name)}" for name in names + met}
        if values and is_few:
            yield f"{cell_name(cell)}: {', '.join(values.values())}."


def caveats(cell: CellResult) -> list[str]:
    """List what a reader must know before trusting a cell's figures."""
    unseen = [name for name in cell.not_predicted if cell.metrics[f"iou.{name}"].value is None]
    missed = [name for name in cell.not_predicted if name not in unseen]
    lists = {
        "Used the truth (oracle) for": cell.oracles,
        "Not predicted by the model, so scored as 0": missed,
        "Not predicted by the model, and never in view, so not scored": unseen,
    }
    return [f"{text}: {', '.join(names)}." for text, names in lists.items() if names] + cell.notes


def caveat_lines(results: Results) -> Iterator[str]:
    """Yield each caveat once for a scenario, naming its cells unless it holds for all."""
    for plan in results.manifest.scenarios:
        cells = results.cells_of(plan)
        for text in dict.fromkeys(text for cell in cells for text in caveats(cell)):
            affected = [cell.settings.items() for cell in cells if text in caveats(cell)]
            shared = {k: v for k, v in affected[0] if all((k, v) in others for others in affected)}
            where = shared if len(affected) < len(cells) else {}
            yield f"{name_with_settings(plan.name, where)}: {text}"


def reused_text(count: int) -> str:
    return f"Reused {count_text(count, 'episode')} that the folder held."


def intervals_text(results: Results) -> str:
    if any(plan.least_episodes or plan.bisect for plan in results.manifest.scenarios):
        return "Brackets hold 95% intervals, widened where a cell may stop early."
    return "Brackets hold 95% intervals."
