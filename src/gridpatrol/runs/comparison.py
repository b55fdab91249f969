"""Two runs, episode against episode in the same worlds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError
from scipy import special

from gridpatrol.core.errors import InputError
from gridpatrol.core.files import blaming, write_atomically
from gridpatrol.runs.records import EpisodeRecord, Manifest, ScenarioPlan
from gridpatrol.runs.verdicts import Verdict, gravest

SIGNIFICANCE = 0.05  # for all the cells together
_OF_THE_WORLD = ("world.", "rules.", "goal")
Place = tuple[ScenarioPlan, int]


@dataclass(frozen=True)
class Flip:
    episode: str
    baseline_episode: str
    cause: str | None  # None if it now succeeds
    baseline_cause: str | None


@dataclass(frozen=True)
class CellComparison:
    scenario: str
    settings: dict[str, Any]
    baseline_settings: dict[str, Any]
    pairs: int
    baseline_successes: int
    successes: int
    errors: int  # of the new run, and the baseline's in the same worlds; they are in no pair
    p_worse: float  # adjusted for the number of cells
    flips: list[Flip]
    is_too_small: bool = False  # even losing every pair would not be significant

    @property
    def verdict(self) -> Verdict:
        if self.errors or self.p_worse < SIGNIFICANCE:
            return "error" if self.errors else "fail"
        is_worse = self.successes < self.baseline_successes
        return "undecided" if is_worse and self.is_too_small else "pass"


@dataclass(frozen=True)
class Comparison:
    baseline: Path
    folder: Path
    cells: list[CellComparison]
    unpaired: int = 0  # the baseline's cells that the new run lacks

    @property
    def verdict(self) -> Verdict:
        return gravest(cell.verdict for cell in self.cells)


_STORED, _AS_JSON = "comparison.json", TypeAdapter(Comparison)


def _difference(before: Place, now: Place) -> str | None:
    """Why two cells' worlds are not the same."""
    (old, old_index), (new, new_index) = before, now
    if (old.task, old.task_version) != (new.task, new.task_version):
        return (
            f"its task is {new.task} version {new.task_version}, "
            f"and the baseline's {old.task} version {old.task_version}"
        )
    was = old.cells[old_index].identity()
    for key, value in new.cells[new_index].identity().items():
        if key.startswith(_OF_THE_WORLD) and was.get(key) != value:
            return f'its "{key}" is {value}, and the baseline\'s {was.get(key)}'
    if max(old.seed, new.seed) >= min(old.seed + old.episodes, new.seed + new.episodes):
        return "it shares no seed with the baseline"
    return None


def _partner(now: Place, named: list[Place], spoken_for: list[dict[str, Any]]) -> Place:
    """Of the cells of the same worlds: one labelled alike, or else with the most alike system."""
    (plan, index), cell = now, now[0].cells[now[1]]
    fitting, identity = [at for at in named if _difference(at, now) is None], cell.identity()

    def distance(place: Place) -> tuple[bool, int, bool]:
        old = place[0].cells[place[1]]
        was = old.identity()
        changes = sum(was.get(key) != identity.get(key) for key in was | identity)
        return old.settings != cell.settings, changes, was in spoken_for

    if not fitting:
        reason = _difference(min(named, key=distance), now) if named else None
        raise InputError(
            f'"{plan.name}" cannot be compared: {reason or "the baseline has no such scenario"}.'
        )
    best, *others = sorted(fitting, key=distance)
    if others and distance(others[0]) == distance(best):
        first, second = (old.cells[number].settings for old, number in (best, others[0]))
        raise InputError(
            f'"{plan.name}" cannot be compared: its cell {index + 1} is as like the baseline\'s '
            f"{first} as its {second}. Run a baseline that has only one of them."
        )
    return best


def pair_cells(baseline: Manifest, manifest: Manifest) -> list[Place]:
    """For each cell, the baseline's."""
    if baseline.missing_shards or manifest.missing_shards:
        raise InputError("shards cannot be compared. Merge them with `gridpatrol report` first.")
    is_lone = len(baseline.scenarios) == len(manifest.scenarios) == 1
    identities = [plan.cells[index].identity() for plan, index in manifest.cells()]
    return [
        _partner(
            now, [at for at in baseline.cells() if is_lone or at[0].name == now[0].name], identities
        )
        for now in manifest.cells()
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false alarm among them stays at the level."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(
        np.array(p_values)[order] * np.arange(len(order), 0, -1)
    )
    return adjusted.clip(max=1).tolist()


def p_worse(lost: int, gained: int) -> float:
    """McNemar's exact test, one-sided: with no real change, a flip goes either way alike."""
    return float(special.bdtrc(lost - 1, lost + gained, 0.5))


def compare_records(
    paired: Sequence[tuple[Place, Place]],
    before: Mapping[str, EpisodeRecord],
    now: Mapping[str, EpisodeRecord],
) -> list[CellComparison]:
    found, p_values = [], []
    for (old, old_index), (new, index) in paired:
        by_seed = {before[key].seed: before[key] for key in old.keys_of(old_index) if key in before}
        both = [
            (by_seed[now[k].seed], now[k])
            for k in new.keys_of(index)
            if k in now and now[k].seed in by_seed
        ]
        alone = [k for k in new.keys_of(index) if k in now and now[k].seed not in by_seed]
        if not both:
            raise InputError(f'"{new.name}" cannot be compared: no world was run in both.')
        pairs = [(a, b) for a, b in both if "error" not in (a.status, b.status)]
        flips = [
            Flip(b.episode, a.episode, b.cause, a.cause) for a, b in pairs if a.status != b.status
        ]
        lost = sum(flip.cause is not None for flip in flips)
        p_values.append(p_worse(lost, len(flips) - lost))
        successes = [sum(pair[side].status == "success" for pair in pairs) for side in (0, 1)]
        found.append(
            CellComparison(
                new.name,
                new.cells[index].settings,
                old.cells[old_index].settings,
                len(pairs),
                successes[0],
                successes[1],
                len(both) - len(pairs) + sum(now[k].status == "error" for k in alone),
                1.0,
                flips,
            )
        )
    return [
        replace(cell, p_worse=p, is_too_small=len(found) * p_worse(cell.pairs, 0) >= SIGNIFICANCE)
        for cell, p in zip(found, holm(p_values), strict=True)
    ]


def store_comparison(folder: Path, comparison: Comparison | None) -> None:
    """Kept beside the episodes, so that reports can be rebuilt without the baseline at hand."""
    with blaming(folder):
        (folder / _STORED).unlink(missing_ok=True)
    if comparison:
        write_atomically(folder / _STORED, _AS_JSON.dump_json(comparison, indent=1))


def stored_comparison(folder: Path) -> Comparison | None:
    path = folder / _STORED
    try:
        with blaming(path):
            return _AS_JSON.validate_json(path.read_bytes()) if path.exists() else None
    except ValidationError as error:
        raise InputError(f"{path}: it is damaged. Run with --baseline again.") from error
