"""Rendering the page's Jinja templates, scripts and styles into one file."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import jinja2
import numpy as np

from gridpatrol.report import comparison_wording, numbers, tested, verdict_wording, wording
from gridpatrol.report.budget import budgets_of
from gridpatrol.report.gallery import gallery
from gridpatrol.report.page import plots
from gridpatrol.report.page.episodes import episode_list
from gridpatrol.report.page.heat_maps import heat_maps_of
from gridpatrol.report.page.links import Links, link
from gridpatrol.report.page.stories import Stories
from gridpatrol.report.stress_wording import blame_counts, envelope_lines, envelope_text
from gridpatrol.runs.baselines import baseline_records
from gridpatrol.runs.comparison import CellComparison
from gridpatrol.runs.envelopes import Envelope, find_envelopes
from gridpatrol.runs.records import EpisodeRecord, ScenarioPlan
from gridpatrol.runs.results import CellResult, Results
from gridpatrol.storage.files import write_atomically

MAX_DETAILED_CELLS = 40  # of a scenario
STYLES = "base", "overview", "plots", "episodes"
SCRIPTS = "text dom address data filters list timeline map frames command viewer tables tips start"
_HERE = Path(__file__).parent
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_TEMPLATES.filters["percent"] = lambda share: f"{round(100 * share, 2):g}%"
_TEMPLATES.globals |= {
    "wording": wording,
    "comparison_wording": comparison_wording,
    "verdict_wording": verdict_wording,
    "count_text": wording.count_text,
    "number_text": numbers.number_text,
    "required_text": plots.required_text,
    "tip_text": plots.tip_text,
    "link": link,
}


def _sources(paths: Iterable[str]) -> str:
    return "\n".join((_HERE / path).read_text("utf-8") for path in paths)


def _normalised_confusion(cell: CellResult) -> np.ndarray | None:
    """A cell's pooled confusion matrix, with each row summing to one; None if it has none."""
    matrices = [record.confusion for record in cell.records if record.confusion]
    pooled = np.sum(matrices, axis=0)
    return pooled / np.maximum(pooled.sum(axis=1, keepdims=True), 1) if matrices else None


def _scenario_context(
    plan: ScenarioPlan, results: Results, links: Links, envelopes: list[Envelope]
) -> dict[str, object]:
    cells = results.cells_of(plan)
    timed = [record.wall_s for cell in cells for record in cell.records if record.wall_s]
    sweeps = [found for found in envelopes if found.scenario == plan.name and found.bisected]
    modules = timed[0] if timed else ()
    causes = sum((Counter(wording.causes_of(cell)) for cell in cells), Counter[str]())
    gravest = sorted(cells, key=lambda cell: verdict_wording.gravity(cell.verdict))
    detailed = cells if len(cells) <= MAX_DETAILED_CELLS else gravest[:MAX_DETAILED_CELLS]
    caveats = [wording.caveats(cell) for cell in cells]
    return {
        "plan": plan,
        "cells": cells,
        "bisections": [(found.given, envelope_text(found)) for found in sweeps],
        "tested": tested.tested_in(plan),
        "caveats": [text for text in caveats[0] if all(text in own for own in caveats)],
        "headlines": wording.headlines(cells),
        "plots": plots.plots_of(cells, links),
        "heat_maps": ([], 0) if plan.bisect else heat_maps_of(cells),  # its rows would have gaps
        "blames": blame_counts(results, plan),
        "causes": dict(causes.most_common()),
        "seconds": {name: sum(t.get(name, 0) for t in timed) / len(timed) for name in modules},
        "detailed": [(cell, _normalised_confusion(cell)) for cell in detailed],
    }


def _compared_cells(results: Results) -> list[tuple[CellResult, CellComparison]]:
    """Pair each cell with its comparison: the gravest first, and then those with most flips."""
    pairs = zip(results.cells, results.comparison.cells, strict=True) if results.comparison else ()
    return sorted(pairs, key=lambda p: (verdict_wording.gravity(p[1].verdict), -len(p[1].flips)))


def _partners(results: Results, baseline: list[EpisodeRecord] | None) -> dict[str, EpisodeRecord]:
    """Find the baseline's record of each flipped episode."""
    if not (flips := results.comparison.flips if results.comparison else []):
        return {}
    records = {record.episode: record for record in baseline or baseline_records(results.folder)}
    return {f.episode: records[f.baseline_episode] for f in flips if f.baseline_episode in records}


def write_page(
    results: Results, baseline: list[EpisodeRecord] | None = None, name: str = "report.html"
) -> None:
    """`baseline` holds the episodes to compare with, in place of those that the folder keeps."""
    links, partners = Links(results), _partners(results, baseline)
    stories, envelopes = Stories(results, partners), list(find_envelopes(results))
    page = _TEMPLATES.get_template("page.html").render(
        results=results,
        links=links,
        origin=tested.origin_text(results.manifest),
        compared_cells=_compared_cells(results),
        envelopes=list(envelope_lines(results)),
        budgets=[p for budget in budgets_of(results) if (p := plots.budget_plot(budget, links))],
        gallery=gallery(results),
        scenarios=[
            _scenario_context(plan, results, links, envelopes)
            for plan in results.manifest.scenarios
        ],
        episodes=episode_list(results, stories, partners),
        stories=stories,
        style=_sources(f"styles/{name}.css" for name in STYLES),
        script=_sources(f"scripts/{name}.js" for name in SCRIPTS.split()),
    )
    write_atomically(results.folder / name, page)
