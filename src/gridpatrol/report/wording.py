"""The sentences that the terminal, the page and the CI files share, as plain text."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gridpatrol.runs.comparison import CellComparison, Comparison, Flip
from gridpatrol.runs.intervals import Counted, Estimate
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.regression import MAX_HARMLESS_LOSS, SIGNIFICANCE, Overall
from gridpatrol.runs.results import CellResult, RequirementResult, Results
from gridpatrol.runs.verdicts import EXIT_STATUS, MAX_NEEDED, Verdict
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


def _p_text(p_worse: float) -> str:
    return f"(p = {p_worse:.2g}; a loss is significant below {SIGNIFICANCE:g})"


def _change_text(overall: Overall | None) -> str:
    loss = overall.loss if overall else Estimate()
    if loss.value is None or loss.low is None or loss.high is None:
        return ""
    change, low, high = (0 - 100 * share for share in (loss.value, loss.high, loss.low))
    return f" Success changes by {change:+.1f} points ({low:+.1f} to {high:+.1f})."


def shown_overall(comparison: Comparison) -> Overall | None:
    """Give the test of all cells together, unless it only repeats that of a lone cell."""
    return comparison.overall if len(comparison.cells) > 1 else None


def comparison_text(cell: CellComparison, comparison: Comparison) -> str:
    lost = sum(flip.cause is not None for flip in cell.flips)
    is_weak = cell.is_too_small and cell.verdict != "fail"
    is_other = cell.baseline_settings and cell.baseline_settings != cell.settings
    which = f" ({settings_text(cell.baseline_settings)})" if is_other else ""
    return (
        f"{cell.successes} of {cell.pairs} succeed, "
        f"against {cell.baseline_successes} in the baseline{which}: "
        f"{lost} lost and {len(cell.flips) - lost} gained "
        f"{_p_text(cell.p_worse)}."
        + ("" if shown_overall(comparison) else _change_text(comparison.overall))
        + (" So few pairs may hide a regression." if is_weak else "")
        + (f" Left out for an error: {cell.errors}." if cell.errors else "")
    )


def overall_text(overall: Overall) -> str:
    return (
        f"All cells together: {overall.lost} lost and {overall.gained} gained, of "
        f"{count_text(overall.pairs, 'pair')} in {count_text(overall.worlds, 'world')} "
        f"{_p_text(overall.p_worse)}.{_change_text(overall)}"
    )


def comparison_notes(comparison: Comparison) -> Iterator[str]:
    """Yield the caveats that a reader must know before trusting a comparison."""
    changes = [
        f"{name} {now or 'absent'} against the baseline's {was or 'absent'}"
        for name, (was, now) in comparison.changed_versions.items()
    ]
    if changes:
        yield f"The runs' versions differ, which alone can flip an episode: {'; '.join(changes)}."
    if comparison.overall is None:
        yield (
            "This comparison was stored by a release that tested each cell alone. "
            "`gridpatrol compare` tests them together too."
        )


def _shell_quote(text: str) -> str:
    """Quote text for a shell. A name that is not UTF-8 is spelt in bytes, for bash and zsh."""
    if not re.search("[\udc80-\udcff]", text):
        return shlex.quote(text)
    return "$'" + repr(b'"' + os.fsencode(text))[3:]  # the " makes repr quote with '


def replay_command(folder: Path, episode: str) -> str:
    return f"gridpatrol replay {_shell_quote(str(folder))} {_shell_quote(episode)}"


def flip_text(flip: Flip) -> str:
    return f"{flip.baseline_cause or 'success'} -> {flip.cause or 'success'}"


def comparison_reason(comparison: Comparison) -> str:
    undecided = "It is worse than the baseline, on too few pairs to rule out chance."
    if comparison.overall and comparison.overall.verdict == "undecided":
        undecided = (
            "It is worse than the baseline on balance. That may be chance, but a loss of "
            f"{100 * MAX_HARMLESS_LOSS:g} points is not ruled out."
        )
    text = {
        "error": "An episode of one of the two runs ended in an error.",
        "undecided": undecided,
        "fail": "It is significantly worse than the baseline.",
    }.get(comparison.verdict, "It is not significantly worse than the baseline.")
    if comparison.unpaired:
        text += f" The baseline has {count_text(comparison.unpaired, 'cell')} that this run lacks."
    return text


def _findings(results: Results) -> Iterator[tuple[Verdict, str]]:
    for cell in results.cells:
        if text := error_text(cell):
            yield "error", f"{cell_name(cell)}: {text}"
        for requirement in cell.requirements:
            if (verdict := requirement.verdict) == "fail" or not (verdict == "pass" or cell.errors):
                yield verdict, f"{cell_name(cell)}: {requirement_text(cell, requirement)}"
    if not (comparison := results.comparison):
        return
    if (overall := shown_overall(comparison)) and overall.verdict != "pass":
        yield overall.verdict, overall_text(overall)
    for compared in comparison.cells:
        if compared.verdict != "pass":
            yield (
                compared.verdict,
                f"{cell_name(compared)}: {comparison_text(compared, comparison)}",
            )


def findings(results: Results) -> list[tuple[Verdict, str]]:
    """List all that keeps a run from passing, the gravest first, as long lists are cut short."""
    return sorted(_findings(results), key=lambda found: -list(EXIT_STATUS).index(found[0]))


def heading(results: Results) -> str:
    """The run's verdict in capitals, or NOT JUDGED if it required nothing."""
    return "NOT JUDGED" if results.is_unjudged else results.verdict.upper()


def metric_lines(results: Results) -> Iterator[str]:
    """Yield the notable or required metrics that the tables omit, unless cells are many."""
    shown = {"failures", *(found.metric for found in _HEADLINES)}
    for (plan, _), cell in zip(results.manifest.cells(), results.cells, strict=True):
        names = [m.name for m in plan.metrics if m.is_news and cell.metrics[m.name].value]
        met = [r.metric for r in cell.requirements if r.verdict == "pass" and r.metric not in shown]
        values = {name: f"{name} {measured_text(cell.metrics[name])}" for name in names + met}
        if values and len(results.cells) <= MAX_DESCRIBED_CELLS:
            yield f"{cell_name(cell)}: {', '.join(values.values())}."


def lacks_values(results: Results) -> bool:
    """Whether a required metric has no value, such as recall with nothing to find."""
    return any(
        cell.metrics[r.metric].value is None for cell in results.cells for r in cell.requirements
    )


def gap_text(results: Results) -> str | None:
    """Say which episodes or comparison the run lacks, or give None if it is complete."""
    manifest = results.manifest
    if results.is_shard:
        return (
            f"This is shard {manifest.shards[0]} of {manifest.shard_count}. "
            "Merge them all with `gridpatrol report` for the verdict."
        )
    if not results.missing:
        late = f"It has not been compared with its baseline, {manifest.baseline}. Run it again."
        return late if results.lacks_comparison else None
    numbers = ", ".join(map(str, manifest.missing_shards))
    shards = f"Missing, of {manifest.shard_count} shards: number {numbers}. " if numbers else ""
    return f"{shards}{results.missing:,} episodes have not been run."


def reason(results: Results) -> str:
    """Say why the run has its verdict."""
    verdicts = {requirement.verdict for cell in results.cells for requirement in cell.requirements}
    comparison, gap, text = results.comparison, gap_text(results), ""
    if any(cell.errors for cell in results.cells) or "error" in verdicts:
        text = "An episode ended in an error."
    elif "fail" in verdicts:
        text = "A requirement is not met."
    elif results.verdict == "undecided":
        if not gap and ("undecided" in verdicts or not comparison):  # else they give the reason
            too_few = "There are too few episodes to decide."
            text = "A required metric has no value." if lacks_values(results) else too_few
    elif verdicts == {"pass"}:
        text = "Every requirement is met."
    elif not verdicts and not comparison:
        text = "Nothing was required, and no episode ended in an error."
    parts = [part for part in (text, gap, comparison and comparison_reason(comparison)) if part]
    return " ".join(parts[::-1] if comparison and comparison.verdict != "pass" else parts)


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
