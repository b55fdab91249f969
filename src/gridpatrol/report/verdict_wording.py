"""A run's verdict and the reasons for it, as sentences of plain text."""

from collections.abc import Iterator

from gridpatrol.report.comparison_wording import (
    comparison_reason,
    comparison_text,
    overall_text,
    shown_overall,
)
from gridpatrol.report.wording import cell_name, error_text, requirement_text
from gridpatrol.runs.results import Results
from gridpatrol.runs.verdicts import EXIT_STATUS, Verdict


def _objections(results: Results) -> Iterator[tuple[Verdict, str]]:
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


def objections(results: Results) -> list[tuple[Verdict, str]]:
    """List all that keeps a run from passing, the gravest first, as long lists are cut short."""
    return sorted(_objections(results), key=lambda found: -list(EXIT_STATUS).index(found[0]))


def heading(results: Results) -> str:
    """The run's verdict in capitals, or NOT JUDGED if it required nothing."""
    return "NOT JUDGED" if results.is_unjudged else results.verdict.upper()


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
