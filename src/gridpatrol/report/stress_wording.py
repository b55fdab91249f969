"""Operating envelopes and blame as sentences of plain text."""

from collections import Counter
from collections.abc import Iterator, Mapping

from gridpatrol.report.numbers import limit_text
from gridpatrol.report.photos import photo_lines
from gridpatrol.report.wording import caveat_lines, count_text, metric_lines, name_with_settings
from gridpatrol.runs.blames import Blame
from gridpatrol.runs.envelopes import Bisected, Envelope, Span, find_envelopes
from gridpatrol.runs.records import ScenarioPlan
from gridpatrol.runs.results import Results

MAX_BREAKS = 4
_UNITS = {"deg": "°", "mps": " m/s", "k": " K", "c": " °C", "a": " A", "n": " N", "nm": " N m"}
_UNITS |= {unit: f" {unit}" for unit in ("lux", "m", "s", "px")}


def _name_and_unit(key: str) -> tuple[str, str]:
    *words, last = key.rpartition(".")[2].split("_")
    if words and last in _UNITS:
        return " ".join(words), _UNITS[last]
    return " ".join([*words, last]), ""


def _span_text(key: str, span: Span, bisected: Bisected | None) -> str:
    """Describe a setting's passing range, ending on the edge that was found, if one was."""
    (name, unit), low, high = _name_and_unit(key), span.low, span.high
    if span.low == span.high:
        return f"{name} {low}{unit}"
    has_low_edge = span.low > span.tested[0] and span.high == span.tested[-1]
    if bisected.harder == "lower" if bisected else has_low_edge:
        return f"{name} from {high} down to {low}{unit}"
    return f"{name} from {low} up to {high}{unit}"


def _proviso(bisected: Bisected | None) -> str:
    if bisected is None:
        return "at the values tested"
    return f"if it never rises as {_name_and_unit(bisected.setting)[0]} gets {bisected.harder}"


def _bisection_text(bisected: Bisected) -> str:
    text = (
        f"Bisection {'tried' if bisected.is_finished else 'is unfinished, at'} "
        f"{bisected.values_tried} of {count_text(bisected.values, 'value')}, "
        f"in {count_text(bisected.episodes, 'episode')}."
    )
    if bisected.episodes_needed:
        text += f' To show that level, "episodes" must be {bisected.episodes_needed:,} or more.'
    return text


def _point_text(settings: Mapping[str, float]) -> str:
    named = ((*_name_and_unit(key), value) for key, value in settings.items())
    return " with ".join(f"{name} {value}{unit}" for name, unit, value in named)


def envelope_text(envelope: Envelope) -> str:
    level, breaks, bisected = (
        limit_text(envelope.level, "share"),
        envelope.breaks,
        envelope.bisected,
    )
    spans = " and ".join(_span_text(key, span, bisected) for key, span in envelope.spans.items())
    text = f"success ≥ {level} "
    text += f"for {spans}, {_proviso(bisected)}." if spans else "is not shown anywhere."
    if breaks:
        more = f"; {len(breaks) - MAX_BREAKS} more" if len(breaks) > MAX_BREAKS else ""
        text += f" It is below that at {'; '.join(map(_point_text, breaks[:MAX_BREAKS]))}{more}."
    if envelope.open_cells:
        text += (
            f" More episodes would be needed to judge {count_text(envelope.open_cells, 'cell')}."
        )
    return f"{text} {_bisection_text(bisected)}" if bisected else text


def envelope_lines(results: Results) -> Iterator[str]:
    for envelope in find_envelopes(results):
        yield f"{name_with_settings(envelope.scenario, envelope.given)}: {envelope_text(envelope)}"


def blame_text(blame: Blame) -> str:
    return f"{blame.culprit} ({' or '.join(blame.classes)})" if blame.classes else blame.culprit


def blame_counts(results: Results, plan: ScenarioPlan) -> dict[str, int]:
    """Count a scenario's failures by culprit. Empty unless `blame` has been run on some."""
    failed = [
        results.blames.get(record.episode)
        for cell in results.cells_of(plan)
        for record in cell.records
        if record.is_to_blame
    ]
    counts = Counter(blame_text(blame) if blame else "not known" for blame in failed)
    return dict(counts.most_common()) if any(failed) else {}


def blame_lines(results: Results) -> Iterator[str]:
    for plan in results.manifest.scenarios:
        if counts := blame_counts(results, plan):
            yield f"{plan.name}: to blame: {', '.join(f'{k} {n}' for k, n in counts.items())}."


def note_lines(results: Results) -> Iterator[str]:
    """Yield all that is said beneath a run's tables."""
    for lines in (caveat_lines, metric_lines, envelope_lines, blame_lines, photo_lines):
        yield from lines(results)
