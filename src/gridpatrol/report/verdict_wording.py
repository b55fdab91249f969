"""A run's verdict and the reasons for it, as sentences of plain text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gridpatrol.report.comparison_wording import (
    comparison_reason,
    comparison_text,
    overall_text,
    shown_overall,
)
from gridpatrol.report.wording import (
    cell_name,
    count_text,
    errors_of,
    errors_text,
    requirement_text,
)
from gridpatrol.runs.results import CellResult, RequirementResult, Results
from gridpatrol.runs.verdicts import EXIT_STATUS, Verdict

MAX_UNFOLDED = 3  # cells with errors, or undecided findings where nothing is graver


class Objection(NamedTuple):
    """One thing that keeps a run from passing."""

    verdict: Verdict
    detail: str
    cell: CellResult | None = None  # None for the whole run
    requirement: RequirementResult | None = None  # None for an error, or a loss to the baseline
    is_comparison: bool = False

    @property
    def text(self) -> str:
        return f"{cell_name(self.cell)}: {self.detail}" if self.cell else self.detail


def _errors(results: Results) -> Iterator[Objection]:
    """Yield each cell's errors, or each kind's if many cells have some, so as to bury nothing."""
    cells = [cell for cell in results.cells if cell.errors]
    if len(cells) <= MAX_UNFOLDED:
        yield from (Objection("error", errors_text(errors_of(c), c.episodes), c) for c in cells)
        return
    kinds, episodes = defaultdict(list), sum(cell.episodes for cell in results.cells)
    for record in (record for cell in cells for record in errors_of(cell)):
        kinds[record.cause].append(record)
    yield from (Objection("error", errors_text(errors, episodes)) for errors in kinds.values())


def _objections(results: Results) -> Iterator[Objection]:
    yield from _errors(results)
    for cell in results.cells:
        for requirement in cell.requirements:
            if (verdict := requirement.verdict) != "pass":
                yield Objection(verdict, requirement_text(cell, requirement), cell, requirement)
    if not (comparison := results.comparison):
        return
    if (overall := shown_overall(comparison)) and overall.verdict != "pass":
        yield Objection(overall.verdict, overall_text(overall), is_comparison=True)
    for cell, compared in zip(results.cells, comparison.cells, strict=True):
        if compared.verdict != "pass":
            text = comparison_text(compared, comparison)
            yield Objection(compared.verdict, text, cell, is_comparison=True)


def gravity(verdict: Verdict) -> int:
    """Rank verdicts, from 0 for an error."""
    return list(reversed(EXIT_STATUS)).index(verdict)


def objections(results: Results) -> tuple[list[Objection], list[Objection]]:
    """Give those to list, the gravest first, and the undecided ones to fold into a line."""
    found = sorted(_objections(results), key=lambda objection: gravity(objection.verdict))
    grave = [objection for objection in found if objection.verdict != "undecided"]
    if not grave and len(found) <= MAX_UNFOLDED:
        return found, []
    return grave, found[len(grave) :]


def folded_text(folded: Sequence[Objection]) -> str:
    """Sum up what is undecided in one line."""
    required = [objection.requirement for objection in folded if objection.requirement]
    counts = Counter(requirement.metric for requirement in required)
    parts = [f"{metric} in {count_text(count, 'cell')}" for metric, count in counts.items()]
    if compared := len(folded) - len(required):
        parts.append(f"{count_text(compared, 'test')} against the baseline")
    subject = count_text(len(folded), "check" if compared else "requirement")
    text = f"{subject} {'is' if len(folded) == 1 else 'are'} undecided: {', '.join(parts)}."
    if needed := [r.episodes_needed for r in required if r.episodes_needed]:
        span = " to ".join(dict.fromkeys(f"{count:,}" for count in (min(needed), max(needed))))
        which = "it" if len(folded) == 1 else "them"
        which = which if len(needed) == len(folded) else f"{len(needed):,} of them"
        text += f" About {span} episodes in a cell would settle {which}."
    return text


def all_requirements(results: Results) -> list[tuple[CellResult, RequirementResult]]:
    """List every cell's requirements, the gravest first."""
    found = ((cell, requirement) for cell in results.cells for requirement in cell.requirements)
    return sorted(found, key=lambda pair: gravity(pair[1].verdict))


def requirement_counts(results: Results) -> dict[Verdict, int]:
    """Count the requirements of all cells by their verdict, the gravest first."""
    return Counter(requirement.verdict for _, requirement in all_requirements(results))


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
    """Say why the run has its verdict, beginning with what decided it."""
    verdicts = {requirement.verdict for cell in results.cells for requirement in cell.requirements}
    comparison, gap, text = results.comparison, gap_text(results), ""
    if any(cell.errors for cell in results.cells):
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
    comparison_decides = comparison and comparison.verdict == results.verdict != "pass"
    return " ".join(parts[::-1] if comparison_decides else parts)
