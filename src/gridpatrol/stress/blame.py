"""Which part is to blame: each failed episode again, with a part replaced by its oracle."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gridpatrol.runs.blames import Blame, Culprit
from gridpatrol.runs.episode import Case
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.repeats import is_same_course

Changes = Mapping[str, Any]
Play = Callable[[Sequence[Case]], list[EpisodeRecord]]

MAX_CLASSES = 2  # if more each rescue it, then any change would have, and no class is named
# For each module, the settings that make it tell the truth. `degrade` counts as perception's.
_ORACLES: dict[Culprit, Changes] = {
    "perception": {"perception": "oracle", "degrade": {}},
    "localizer": {"localizer": "oracle", "localizer_args": {}},
}
_INSPECTOR: Changes = {"inspector": "oracle"}


@dataclass(frozen=True)
class Failure:
    case: Case
    classes: tuple[str, ...]  # but for the background
    stored: EpisodeRecord  # as the run played it

    @property
    def defect_mistakes(self) -> float:
        """Count the defects that were missed or invented, if the episode succeeded."""
        return self.stored.defect_mistakes if self.stored.status == "success" else 0

    @property
    def suspects(self) -> list[Culprit]:
        """The modules that the task has, and that were not already oracles."""
        resolved = self.case.cell.resolved
        is_degraded = any(resolved["degrade"].values())
        return [
            module
            for module in _ORACLES
            if resolved.get(module, "oracle") != "oracle"
            or (module == "perception" and is_degraded)
        ]

    def is_helped_by(self, rerun: EpisodeRecord) -> bool:
        has_fewer = not self.defect_mistakes or rerun.defect_mistakes < self.defect_mistakes
        return rerun.status == "success" and has_fewer

    def rerun(self, name: str, changes: Changes) -> Case:
        key = f"{self.case.key}_{name}"
        return self.case.with_settings(changes).brief().model_copy(update={"key": key})


class FaultIsolator:
    """Reruns failures with oracles. A rerun that ends in an error goes to `errors`, unblamed."""

    def __init__(self, play: Play) -> None:
        self._play, self.errors = play, list[EpisodeRecord]()

    def _try_remedies(
        self, failures: Sequence[Failure], remedies: Callable[[Failure], Mapping[Any, Changes]]
    ) -> Iterator[tuple[Failure, dict[Any, EpisodeRecord]]]:
        """Yield each failure with the reruns that help it, by their remedies' names."""
        reruns = [{name: f.rerun(name, how) for name, how in remedies(f).items()} for f in failures]
        played = self._play([case for cases in reruns for case in cases.values()])
        records = {record.episode: record for record in played}
        for failure, cases in zip(failures, reruns, strict=True):
            found = {name: records[case.key] for name, case in cases.items()}
            if errors := [record for record in found.values() if record.status == "error"]:
                self.errors += errors
            else:
                yield failure, {name: r for name, r in found.items() if failure.is_helped_by(r)}

    def _failing_again(self, failures: Sequence[Failure]) -> list[Failure]:
        """List the failures that come again when nothing is changed.

        Only a user's code, or another processor, can make an episode take another course. So in a
        cell without such code, one episode that repeats to the last bit answers for the rest.
        """
        cells: dict[str, list[Failure]] = defaultdict(list)
        for failure in failures:
            cells[str(failure.case.cell.resolved)].append(failure)
        firsts = self._play([first.rerun("again", {}) for first, *_ in cells.values()])
        played = {record.episode: record for record in firsts}
        doubtful = [
            failure
            for (first, *others), record in zip(cells.values(), firsts, strict=True)
            if first.case.cell.runs_code_or_program or not is_same_course(first.stored, record)
            for failure in others
        ]
        played |= {r.episode: r for r in self._play([f.rerun("again", {}) for f in doubtful])}
        self.errors += [record for record in played.values() if record.status == "error"]
        reruns = ((f, played.get(f.rerun("again", {}).key)) for f in failures)
        return [f for f, r in reruns if r is None or not (r.status == "error" or f.is_helped_by(r))]

    def _defect_blames(self, failures: Sequence[Failure]) -> dict[str, Blame]:
        """Blame the defects that were missed or invented in episodes that succeeded.

        What an oracle inspector puts right is the inspector's. What is left is the flight's:
        perception's if true masks get more defects photographed, and else the controller's.
        """
        blames, unread = {}, []
        for failure, helped in self._try_remedies(failures, lambda _: {"inspector": _INSPECTOR}):
            if helped:
                is_shared = helped["inspector"].defect_mistakes > 0
                blames[failure.case.key] = Blame("combined" if is_shared else "inspector")
            else:
                unread.append(failure)
        for failure, helped in self._try_remedies(unread, _true_masks):
            blames[failure.case.key] = Blame("perception" if helped else "controller")
        return blames

    def blames(self, failures: Sequence[Failure]) -> dict[str, Blame]:
        """Blame each failure on a part. `combined` means that no one module accounts for it.

        An episode that succeeds when it is run again as it was gets no blame.
        """
        unrescued, misperceived = [], []
        repeated = self._failing_again(failures)
        blames = self._defect_blames([f for f in repeated if f.defect_mistakes])
        failed = [f for f in repeated if not f.defect_mistakes]
        for failure, helped in self._try_remedies(failed, _each_oracle):
            modules = list(helped)
            if not modules and len(failure.suspects) > 1:
                unrescued.append(failure)
                continue
            culprit: Culprit = (
                "controller" if not modules else modules[0] if len(modules) == 1 else "combined"
            )
            blames[failure.case.key] = Blame(culprit)
            if culprit == "perception":
                misperceived.append(failure)
        for failure, rescued in self._try_remedies(unrescued, _every_oracle):
            blames[failure.case.key] = Blame("combined" if rescued else "controller")
        for failure, classes in self._try_remedies(misperceived, _each_class):
            if len(classes) <= MAX_CLASSES:
                blames[failure.case.key] = Blame("perception", tuple(classes))
        return {f.case.key: blames[f.case.key] for f in failures if f.case.key in blames}


def _each_oracle(failure: Failure) -> dict[Culprit, Changes]:
    return {module: _ORACLES[module] for module in failure.suspects}


def _every_oracle(failure: Failure) -> dict[str, Changes]:
    return {"all": {k: v for changes in _each_oracle(failure).values() for k, v in changes.items()}}


def _true_masks(failure: Failure) -> dict[str, Changes]:
    is_suspect = "perception" in failure.suspects
    return {"all": {**_ORACLES["perception"], **_INSPECTOR}} if is_suspect else {}


def _each_class(failure: Failure) -> dict[str, Changes]:
    already = failure.case.cell.resolved["oracle_classes"]
    return {
        name: {"oracle_classes": [*already, name]}
        for name in failure.classes
        if name not in already
    }
