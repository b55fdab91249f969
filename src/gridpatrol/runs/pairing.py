"""Finding each cell's counterpart in a baseline, or the reason why it has none."""

from typing import Any

from gridpatrol.errors import InputError
from gridpatrol.runs.records import Manifest, ScenarioPlan
from gridpatrol.scenarios.bisection import TO_RUN_THE_GRID

# The settings in which two compared runs may differ. Every other one makes or judges the world.
_SYSTEM_KEYS = {"task", "cameras", "drone", "perception", "degrade", "oracle_classes"}
_SYSTEM_KEYS |= {"controller", "controller_args", "localizer", "localizer_args"}
CellRef = tuple[ScenarioPlan, int]


def _world_difference(before: CellRef, now: CellRef) -> str | None:
    """Say why two cells' worlds are not the same, if they are not."""
    (old, old_index), (new, new_index) = before, now
    if old.task != new.task:
        return f"its task is {new.task}, and the baseline's {old.task}"
    if old.task_version != new.task_version:
        return (
            f"its task is {new.task} version {new.task_version}, and the baseline's version "
            f"{old.task_version}. A new version has other worlds or another judge, so a flip "
            "would say nothing of your system. Run both with the same release of gridpatrol"
        )
    was = old.cells[old_index].identity()
    for key, value in new.cells[new_index].identity().items():
        if key.partition(".")[0] not in _SYSTEM_KEYS and was.get(key) != value:
            return f'its "{key}" is {value}, and the baseline\'s {was.get(key)}'
    if max(old.seed, new.seed) >= min(old.seed + old.episodes, new.seed + new.episodes):
        return "it shares no seed with the baseline"
    return None


def _match_cell(
    now: CellRef, candidates: list[CellRef], new_identities: list[dict[str, Any]]
) -> CellRef:
    """Find the baseline's cell of the same worlds with the same label, or the nearest system."""
    (plan, index), cell = now, now[0].cells[now[1]]
    fitting, identity = (
        [at for at in candidates if _world_difference(at, now) is None],
        cell.identity(),
    )

    def distance(ref: CellRef) -> tuple[bool, int, bool]:
        old = ref[0].cells[ref[1]]
        was = old.identity()
        changes = sum(was.get(key) != identity.get(key) for key in was | identity)
        return old.settings != cell.settings, changes, was in new_identities

    if not fitting:
        reason = _world_difference(min(candidates, key=distance), now) if candidates else None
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


def pair_cells(baseline: Manifest, manifest: Manifest) -> list[CellRef]:
    """Find the baseline's counterpart of each of the run's cells."""
    if baseline.missing_shards or manifest.missing_shards:
        raise InputError("shards cannot be compared. Merge them with `gridpatrol report` first.")
    for plan in (*baseline.scenarios, *manifest.scenarios):
        if plan.bisect:
            raise InputError(
                f'"{plan.name}" cannot be compared: it bisects, so two runs try other values. '
                f"{TO_RUN_THE_GRID}"
            )
    is_lone = len(baseline.scenarios) == len(manifest.scenarios) == 1
    identities = [plan.cells[index].identity() for plan, index in manifest.cells()]
    return [
        _match_cell(
            now, [at for at in baseline.cells() if is_lone or at[0].name == now[0].name], identities
        )
        for now in manifest.cells()
    ]
