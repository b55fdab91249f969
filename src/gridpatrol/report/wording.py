"""Cells and their figures as plain text, which the terminal, the page and the CI files share."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gridpatrol.runs.comparison import CellComparison
from gridpatrol.runs.intervals import Counted, Estimate
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.results import CellResult, RequirementResult, Results
from gridpatrol.runs.verdicts import MAX_NEEDED
from gridpatrol.scenarios.requirements import FIXED_MIOU

MAX_DESCRIBED_CELLS = 12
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


def measured_text(measured: Counted | Estimate, spec: str = ".4g") -> str:
    if measured.value is None:
        return "-"
    if isinstance(measured, Counted) or measured.low is None:
        return f"{measured.value:{spec}}"
    return f"{measured.value:{spec}} ({round(measured.low, 6):{spec}}-{measured.high:{spec}})"


@dataclass(frozen=True)
class Headline:
    """A metric that every table and plot shows."""

    metric: str
    title: str
    spec: str  # a format specification

    def text(self, cell: CellResult) -> str:
        return measured_text(cell.metrics.get(self.metric, Estimate()), self.spec)


_HEADLINES = (
    Headline("success_rate", "Success", ".0%"),
    Headline("miou", "MIoU", ".2f"),
    Headline(FIXED_MIOU, "Fixed-view MIoU", ".2f"),
)


def headlines(cells: Sequence[CellResult]) -> list[Headline]:
    return [found for found in _HEADLINES if any(found.metric in cell.metrics for cell in cells)]


def causes_of(cell: CellResult) -> dict[str, int]:
    return cell.causes | ({"error": cell.errors} if cell.errors else {})


def causes_text(cell: CellResult, separator: str) -> str:
    return separator.join(f"{cause} {count}" for cause, count in causes_of(cell).items()) or "-"


def bounds_text(requirement: RequirementResult) -> str:
    bounds = {"at least": requirement.min, "at most": requirement.max}
    return " and ".join(f"{word} {limit:g}" for word, limit in bounds.items() if limit is not None)


def requirement_text(cell: CellResult, requirement: RequirementResult) -> str:
    measured = cell.metrics[requirement.metric]
    unknown = "unknown (no episode gave it a value)"
    value = unknown if measured.value is None else measured_text(measured)
    text = f"{requirement.metric} is {value}, and must be {bounds_text(requirement)}."
    if requirement.verdict != "undecided" or measured.value is None:
        return text
    if cell.missing or cell.errors:
        return f"{text} It waits for {cell.missing + cell.errors} of its {cell.planned} episodes."
    if needed := requirement.episodes_needed:
        return f"{text} At this value, about {needed:,} episodes would settle it."
    if isinstance(measured, Estimate) and measured.low is not None:
        return f"{text} It is so near its bound that {MAX_NEEDED:,} episodes would not settle it."
    return f"{text} It takes at least two episodes."


def last_traceback_line(record: EpisodeRecord) -> str:
    return str(record.traceback).strip().splitlines()[-1][:300]


def error_text(cell: CellResult) -> str | None:
    record = next((record for record in cell.records if record.traceback), None)
    if record is None:
        return None
    return (
        f"{cell.errors} of {cell.episodes} episodes ended in an error. "
        f"In episodes/{record.episode}.json: {last_traceback_line(record)}"
    )


def _shell_quote(text: str) -> str:
    """Quote text for a shell. A name that is not UTF-8 is spelt in bytes, for bash and zsh."""
    if not re.search("[\udc80-\udcff]", text):
        return shlex.quote(text)
    return "$'" + repr(b'"' + os.fsencode(text))[3:]  # the " makes repr quote with '


def replay_command(folder: Path, episode: str) -> str:
    return f"gridpatrol replay {_shell_quote(str(folder))} {_shell_quote(episode)}"


def metric_lines(results: Results) -> Iterator[str]:
    """Yield the notable or required metrics that the tables omit, unless cells are many."""
    shown = {"failures", *(found.metric for found in _HEADLINES)}
    for (plan, _), cell in zip(results.manifest.cells(), results.cells, strict=True):
        names = [m.name for m in plan.metrics if m.is_news and cell.metrics[m.name].value]
        met = [r.metric for r in cell.requirements if r.verdict == "pass" and r.metric not in shown]
        values = {name: f"{name} {measured_text(cell.metrics[name])}" for name in names + met}
        if values and len(results.cells) <= MAX_DESCRIBED_CELLS:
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
    if any(plan.least_episodes for plan in results.manifest.scenarios):
        return "Brackets hold 95% intervals, widened where a cell may stop early."
    return "Brackets hold 95% intervals."
