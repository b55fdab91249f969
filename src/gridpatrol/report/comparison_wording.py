"""A comparison with a baseline, as sentences of plain text."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gridpatrol.report.wording import count_text, settings_text
from gridpatrol.runs.comparison import CellComparison, Comparison, Flip
from gridpatrol.runs.intervals import Estimate
from gridpatrol.runs.regression import MAX_HARMLESS_LOSS, SIGNIFICANCE, Overall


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
        f"{cell.successes:,} of {cell.pairs:,} succeed, "
        f"against {cell.baseline_successes:,} in the baseline{which}: "
        f"{lost:,} lost and {len(cell.flips) - lost:,} gained "
        f"{_p_text(cell.p_worse)}."
        + ("" if shown_overall(comparison) else _change_text(comparison.overall))
        + (" So few pairs may hide a regression." if is_weak else "")
        + (f" Left out for an error: {cell.errors}." if cell.errors else "")
    )


def overall_text(overall: Overall) -> str:
    return (
        f"All cells together: {overall.lost:,} lost and {overall.gained:,} gained, of "
        f"{count_text(overall.pairs, 'pair')} in {count_text(overall.worlds, 'world')} "
        f"{_p_text(overall.p_worse)}.{_change_text(overall)}"
    )


class Difference(NamedTuple):
    name: str
    was: str
    now: str


def differences(comparison: Comparison) -> list[Difference]:
    """List the settings and the files in which the run differs from its baseline."""
    counts = Counter(
        Difference(key, was or "absent", now or "absent")
        for cell in comparison.cells
        for key, (was, now) in cell.changes.items()
    )
    return [
        found._replace(name=f"{found.name}, in {count_text(count, 'cell')}")
        if count < len(comparison.cells)
        else found
        for found, count in counts.items()
    ] + [
        Difference(f"the file {name}", "one content", "another")
        for name in comparison.changed_files
    ]


def difference_lines(comparison: Comparison) -> Iterator[str]:
    for name, was, now in differences(comparison):
        yield f"Differs from the baseline: {name}: {was} -> {now}."


def comparison_notes(comparison: Comparison) -> Iterator[str]:
    """Yield the caveats that a reader must know before trusting a comparison."""
    changes = [
        f"{name} {now or 'absent'} against the baseline's {was or 'absent'}"
        for name, (was, now) in comparison.changed_versions.items()
    ]
    if changes:
        what = "versions or devices" if "device" in comparison.changed_versions else "versions"
        yield f"The runs' {what} differ, which alone can flip an episode: {'; '.join(changes)}."
    elif comparison.overall and not differences(comparison):
        yield "No setting, file or version differs from the baseline's."
    if comparison.overall is None:
        yield (
            "This comparison was stored by a release that tested each cell alone, and kept nothing "
            "of the baseline. `gridpatrol compare` tests them together, and says what differs."
        )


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
