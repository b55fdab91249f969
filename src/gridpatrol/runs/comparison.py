"""Two runs, episode against episode in the same worlds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.runs.frames import BASELINE_FRAMES, FRAMES, copy_frames
from gridpatrol.runs.pairing import CellRef
from gridpatrol.runs.records import CellPlan, EpisodeRecord, Manifest
from gridpatrol.runs.regression import SIGNIFICANCE, Overall, is_too_small, regression_tests
from gridpatrol.runs.verdicts import Verdict, worst_verdict
from gridpatrol.storage.files import read_json, reporting_os_errors, write_json

FILE = "comparison.json"


@dataclass(frozen=True)
class Flip:
    episode: str
    baseline_episode: str
    cause: str | None  # None if it now succeeds
    baseline_cause: str | None
    baseline_frames: list[str] = field(default_factory=list)  # the names of their files


@dataclass(frozen=True)
class CellComparison:
    scenario: str
    settings: dict[str, Any]
    baseline_settings: dict[str, Any]
    pairs: int
    baseline_successes: int
    successes: int
    errors: int  # of the new run, and the baseline's in the same worlds; they are in no pair
    p_worse: float  # adjusted for the run's other tests
    flips: list[Flip]
    is_too_small: bool = False  # even losing every pair might not be significant
    is_run_worse: bool = False  # all cells together do not pass
    changes: dict[str, list[str | None]] = field(default_factory=dict)  # by setting: was, and is

    @property
    def verdict(self) -> Verdict:
        if self.errors or self.p_worse < SIGNIFICANCE:
            return "error" if self.errors else "fail"
        is_worse = self.successes < self.baseline_successes
        return "undecided" if is_worse and (self.is_too_small or self.is_run_worse) else "pass"


@dataclass(frozen=True)
class Comparison:
    baseline: Path
    folder: Path
    cells: list[CellComparison]
    unpaired: int = 0  # the baseline's cells that the new run lacks
    overall: Overall | None = None  # None in what release 0.1.0 stored
    changed_versions: dict[str, list[str | None]] = field(default_factory=dict)
    changed_files: list[str] = field(default_factory=list)  # that the user's code read, by name

    @property
    def flips(self) -> list[Flip]:
        return [flip for cell in self.cells for flip in cell.flips]

    @property
    def verdict(self) -> Verdict:
        return worst_verdict(part.verdict for part in (*self.cells, self.overall) if part)


def _changed_settings(old: CellPlan, new: CellPlan) -> dict[str, list[str | None]]:
    was, now, texts = old.identity(), new.identity(), (old.described(), new.described())
    changed = (key for key in was | now if was.get(key) != now.get(key))
    return {key: [text.get(key) for text in texts] for key in changed}


def _pair_episodes(
    refs: tuple[CellRef, CellRef],
    before: Mapping[str, EpisodeRecord],
    now: Mapping[str, EpisodeRecord],
) -> tuple[CellComparison, dict[int, int]]:
    """Compare a cell, still untested, and give each seed's loss: 1, 0, or -1 for a gain."""
    (old, old_index), (new, index) = refs
    by_seed = {before[key].seed: before[key] for key in old.keys_of(old_index) if key in before}
    records = [now[key] for key in new.keys_of(index) if key in now]
    both = [(by_seed[record.seed], record) for record in records if record.seed in by_seed]
    if not both:
        raise InputError(f'"{new.name}" cannot be compared: no world was run in both.')
    pairs = [(a, b) for a, b in both if "error" not in (a.status, b.status)]
    unpaired_errors = sum(r.status == "error" for r in records if r.seed not in by_seed)
    cell = CellComparison(
        scenario=new.name,
        settings=new.cells[index].settings,
        baseline_settings=old.cells[old_index].settings,
        pairs=len(pairs),
        baseline_successes=sum(a.status == "success" for a, _ in pairs),
        successes=sum(b.status == "success" for _, b in pairs),
        errors=len(both) - len(pairs) + unpaired_errors,
        p_worse=1.0,
        flips=[
            Flip(b.episode, a.episode, b.cause, a.cause, a.frame_files)
            for a, b in pairs
            if a.status != b.status
        ],
        changes=_changed_settings(old.cells[old_index], new.cells[index]),
    )
    return cell, {b.seed: (a.status == "success") - (b.status == "success") for a, b in pairs}


def compare_records(
    paired: Sequence[tuple[CellRef, CellRef]],
    before: Mapping[str, EpisodeRecord],
    now: Mapping[str, EpisodeRecord],
) -> tuple[list[CellComparison], Overall]:
    """Test paired cells. A seed is one world in every scenario, since tasks share streams."""
    cells, by_seed = zip(*(_pair_episodes(refs, before, now) for refs in paired), strict=True)
    pairs = Counter(seed for losses in by_seed for seed in losses)
    losses = np.array([[cell.get(seed, 0) for seed in pairs] for cell in by_seed], np.int8).T
    p_values, overall = regression_tests(losses, np.array(list(pairs.values())))
    return [
        replace(
            cell,
            p_worse=p,
            is_too_small=is_too_small(cell.pairs, len(cells)),
            is_run_worse=overall.verdict != "pass",
        )
        for cell, p in zip(cells, p_values, strict=True)
    ], overall


def changed_versions(baseline: Manifest, manifest: Manifest) -> dict[str, list[str | None]]:
    """Give the old and the new version of each library, or device, in which two runs differ."""
    was, now = ({**run.versions, "device": run.device} for run in (baseline, manifest))
    return {k: [was.get(k), now.get(k)] for k in was | now if was.get(k) != now.get(k)}


def changed_files(baseline: Manifest, manifest: Manifest) -> list[str]:
    """Name the files that the user's code read in both runs, with other content."""
    was, now = (
        {(Path(file.path).name, file.sha256) for file in run.inputs if file.sha256}
        for run in (baseline, manifest)
    )
    return sorted({name for name, _ in was - now} & {name for name, _ in now - was})


def copy_baseline_frames(folder: Path, comparison: Comparison) -> None:
    """Keep the frames of each flipped episode's partner, if the baseline still has them."""
    names = (Path(name).name for flip in comparison.flips for name in flip.baseline_frames)
    copy_frames((comparison.baseline / FRAMES / name for name in names), folder / BASELINE_FRAMES)


def store_comparison(folder: Path, comparison: Comparison | None) -> None:
    """Store or remove a comparison, so that reports can be rebuilt without the baseline."""
    with reporting_os_errors(folder):
        (folder / FILE).unlink(missing_ok=True)
    if comparison:
        copy_baseline_frames(folder, comparison)
        paths = {"baseline": str(comparison.baseline), "folder": str(comparison.folder)}
        write_json(folder / FILE, asdict(comparison) | paths)


def load_comparison(folder: Path) -> Comparison | None:
    return read_json(folder / FILE, Comparison, "Run with --baseline again.")
