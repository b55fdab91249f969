"""A scenario's ranges as a space to search, and a point of it as a case or a scenario file."""

import json
import os
from pathlib import Path
from typing import Any

import yaml

from gridpatrol.config.documents import to_node
from gridpatrol.errors import InputError
from gridpatrol.runs.episode import Case
from gridpatrol.runs.planning import cell_plan
from gridpatrol.runs.records import CellPlan, ScenarioPlan
from gridpatrol.scenarios.assets import replace_paths
from gridpatrol.scenarios.ranges import Range, read_template
from gridpatrol.scenarios.scenario import Cell, Scenario
from gridpatrol.storage.files import digest
from gridpatrol.stress.exploration import Point
from gridpatrol.stress.reduction import HOLDOUT_WORLDS, Counterexample


class Space:
    def __init__(self, scenario: Scenario, plan: ScenarioPlan) -> None:
        if len(scenario.cells) > 1:
            raise InputError(
                f'"{scenario.name}" has {len(scenario.cells)} cells, and a search takes one. '
                'Choose with --set, or turn a list under "vary" into a range, {choice: [...]}.'
            )
        self._task, self._plan = scenario.task, plan
        self._cell_plans: dict[str, CellPlan] = {}
        self.ranges: dict[str, Range] = scenario.cells[0].template.ranges
        if not self.ranges:
            raise InputError(
                f'"{scenario.name}" has no range to search. Give some settings one, as '
                '"gridpatrol list wide-pylon" shows.'
            )

    def _cell(self, point: Point) -> Cell:
        document = to_node(self._plan.cells[0].resolved, self._plan.name)
        for key in self.ranges:
            value = to_node(point.get(key), key)
            document = document.with_entry(key, value) if key in point else document.without(key)
        return Cell(self._task, {}, read_template(self._task.settings, document.without("task")))

    @staticmethod
    def name_of(point: Point) -> str:
        return digest([json.dumps(point, sort_keys=True).encode()])[:12]

    def _cell_plan(self, point: Point) -> CellPlan:
        """Check a point's settings and hash its files, once for all the worlds it is played in."""
        if (name := self.name_of(point)) not in self._cell_plans:
            self._cell_plans[name] = cell_plan(self._cell(point))
        return self._cell_plans[name]

    def case(self, point: Point, world: int) -> Case:
        seed = self._plan.seed + world
        case = Case.of(self._plan, 0, f"{self.name_of(point)}_s{seed}", seed)
        return case.brief().model_copy(update={"cell": self._cell_plan(point)})

    def scenario_text(self, example: Counterexample, name: str, folder: Path) -> str:
        """Write a scenario that has no default settings, with paths relative to the folder."""
        cell, worlds = self._cell(example.point), len(HOLDOUT_WORLDS)
        files = (
            file for asset in self._cell_plan(example.point).assets.values() for file in asset.files
        )
        relative = {file: f"./{os.path.relpath(file, folder.resolve())}" for file in files}
        settings = cell.template.usual.model_dump(mode="json", exclude_defaults=True)
        if (cameras := cell.template.usual.cameras).calibration:  # which has a size of its own
            settings["cameras"]["size_px"] = list(cameras.size_px)
        document: dict[str, Any] = {
            "name": name,
            "task": replace_paths(self._task.reference, relative),
            "seed": self._plan.seed + HOLDOUT_WORLDS.start,
            "episodes": worlds,
            **self._plan.model_dump(include={"hang_limit_s"}, exclude_defaults=True),
            **replace_paths(settings, relative),
            "require": {"failures": {"max": 0}},
        }
        about = f"# When found, it failed in {example.failures} of these {worlds} worlds.\n"
        return about + yaml.safe_dump(
            document, sort_keys=False, allow_unicode=True, default_flow_style=None
        )
