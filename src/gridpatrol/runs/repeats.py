"""Playing a stored episode again, to notice a change that no hash shows."""

from collections.abc import Iterable

from gridpatrol.errors import InputError
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.local import Executor
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.inputs import first_conflict
from gridpatrol.runs.records import EpisodeRecord

MAX_PLAYS = 3
_TRAJECTORY_FIELDS = {"status", "cause", "metrics", "confusion", "trace", "actions_crc"}


def _fingerprint(record: EpisodeRecord) -> str:
    return str(record.model_dump(include=_TRAJECTORY_FIELDS))


def is_same_course(first: EpisodeRecord, second: EpisodeRecord) -> bool:
    return _fingerprint(first) == _fingerprint(second)


def _check_case(case: Case, stored: EpisodeRecord, folder: RunFolder, executor: Executor) -> None:
    """Replay a case. A nondeterministic system passes, since only its hashes can tell."""
    fingerprints = set()
    for _ in range(MAX_PLAYS):
        (played,) = executor.run([case])
        if path := first_conflict(folder.inputs, played.inputs):
            raise folder.edited_error(path)
        fingerprints.add(_fingerprint(played))
        if _fingerprint(stored) in fingerprints or len(fingerprints) > 1:
            return
    raise InputError(
        f"{folder.path}: {case.key} takes another course when it is played again, so your code, "
        "something that it reads or the kind of processor has changed since the run. Run into a "
        f"new folder.\n{played.traceback or ''}".strip()
    )


def check_repeats(cases: Iterable[Case], folder: RunFolder, executor: Executor) -> None:
    """Raise `InputError` unless one stored episode of each of the user's systems repeats.

    A success is preferred, since it has used the most of the system.
    """
    own = [case for case in cases if case.cell.runs_code_or_program]
    stored = folder.finished(case.key for case in own)
    chosen: dict[str, Case] = {}
    for case in sorted(
        (case for case in own if case.key in stored),
        key=lambda case: stored[case.key].status != "success",
    ):
        modules = [case.cell.resolved.get(key) for key in ("perception", "controller", "localizer")]
        chosen.setdefault(str([case.task, *modules]), case)
    for case in chosen.values():
        _check_case(case.brief(), stored[case.key], folder, executor)
