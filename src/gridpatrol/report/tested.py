"""What a run tested: its model, controller, robot, settings, versions and date."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from gridpatrol.config.merging import RANGE_KINDS
from gridpatrol.report.wording import setting_text, settings_text
from gridpatrol.runs.records import Manifest, ScenarioPlan

_PARTS = {"perception": "model"} | {k: k for k in ("controller", "robot", "localizer", "inspector")}


@dataclass(frozen=True)
class Tested:
    """One scenario's system and settings, as text."""

    parts: dict[str, str]  # the task, the model and so on
    varied: dict[str, str]
    fixed: dict[str, str]  # that the scenario or the command set
    drawn: dict[str, str]  # the ranges, which each episode draws from
    others: dict[str, str]  # the defaults; in a run of release 0.1.0, the fixed ones too


def tested_in(plan: ScenarioPlan) -> Tested:
    cells, first = [cell.described() for cell in plan.cells], plan.cells[0]

    def values(key: str) -> str:
        return " / ".join(dict.fromkeys(cell[key] for cell in cells if key in cell))

    parts = {"task": f"{plan.task}, version {plan.task_version}"}
    parts |= {name: values(key) for key, name in _PARTS.items() if values(key) not in ("", "null")}
    if re.search("[1-9]", values("world.defects")):
        parts.setdefault("inspector", "default, in worlds that have defects")
    parts.setdefault("robot", "the task's own")
    last = plan.seed + plan.episodes - 1
    parts["seeds"] = str(last) if plan.episodes == 1 else f"{plan.seed} to {last}"
    if plan.least_episodes or plan.bisect:
        parts["seeds"] += ", or until a cell is decided"
    varied = {
        key: ", ".join(dict.fromkeys(setting_text(cell.settings[key]) for cell in plan.cells))
        for key in first.settings
    }
    same = {
        key: text
        for key, text in cells[0].items()
        if key not in {*_PARTS, *varied} and all(cell.get(key) == text for cell in cells)
    }
    drawn = {k: v for k, v in same.items() if any(f'{{"{kind}": [' in v for kind in RANGE_KINDS)}
    fixed = {k: v for k, v in same.items() if k in (*first.given, "task") and k not in drawn}
    others = {k: v for k, v in same.items() if k not in fixed | drawn}
    return Tested(parts, varied, fixed, drawn, others)


def origin_text(manifest: Manifest) -> str:
    """Say when a run was started, with which release, and on which device."""
    release, python = (manifest.versions.get(name, "?") for name in ("gridpatrol", "python"))
    when = "on a date that was not recorded"
    if manifest.started:
        when = f"on {datetime.fromisoformat(manifest.started):%Y-%m-%d at %H:%M %Z}"
    return (
        f"Started {when}, with gridpatrol {release}, Python {python} and device {manifest.device}."
    )


def tested_lines(manifest: Manifest) -> Iterator[str]:
    for plan in manifest.scenarios:
        tested = tested_in(plan)
        parts = "; ".join(f"{name} {text}" for name, text in tested.parts.items())
        groups = {"Fixed": tested.fixed, "Drawn": tested.drawn}
        settings = "".join(f" {name}: {settings_text(of)}." for name, of in groups.items() if of)
        yield f"Tested in {plan.name}: {parts}.{settings}"
    yield origin_text(manifest)
