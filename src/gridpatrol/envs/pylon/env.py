"""A drone inspects one tower. docs/pylon-inspection.md gives its rules."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import pdist

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import bounded
from gridpatrol.envs.drone.env import DroneEnv, Flight
from gridpatrol.envs.drone.site import Site
from gridpatrol.envs.pylon.checks import check_job, inactive
from gridpatrol.envs.pylon.judge import PylonJudge
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.starts import approach_start, launch_start
from gridpatrol.envs.pylon.views import site_of
from gridpatrol.geometry.transforms import direction, unit, wrap_angle, yaw_matrix
from gridpatrol.interfaces.pylon import (
    FOOT_ERROR_M,
    HEIGHT_ERROR,
    PLACE_ERROR_M,
    SHEET_ERROR,
    YAW_ERROR_DEG,
    PylonBriefing,
    TypeSheet,
)
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower
from gridpatrol.sim.worlds.pylon.world import PylonWorld, build_world

VERSION = 5  # raise it when the worlds or the judge change


def _type_sheet(world: PylonWorld, rng: np.random.Generator) -> TypeSheet:
    def roughly(size_m: float) -> float:
        return float(size_m * (1 + rng.uniform(-SHEET_ERROR, SHEET_ERROR)))

    def span(sizes_m: Any) -> tuple[float, float]:
        share = roughly(1)
        return share * float(np.min(sizes_m)), share * float(np.max(sizes_m))

    places_m, strings = world.subjects_m, world.strings
    return TypeSheet(
        string_m=span([string.length_m for string in strings]),
        arm_m=span(np.abs(places_m @ direction(world.line_yaw_rad + math.pi / 2))),
        below_top_m=span(world.design.height_m - places_m[:, 2]),
        string_gap_m=roughly(pdist(places_m).min(initial=10)),
        is_suspension=all(np.ptp(s.ends_m[0, :, 2]) > s.length_m / 2 for s in strings),
        has_wires=len(world.design.arm_tips_m) > 0,
        base_radius_m=roughly(world.design.base_side_m / math.sqrt(2)),
    )


def brief(
    world: PylonWorld, start_m: np.ndarray, settings: PylonSettings, rng: np.random.Generator
) -> PylonBriefing:
    east, north = (rng.uniform(-PLACE_ERROR_M, PLACE_ERROR_M, 2) - start_m[:2]).tolist()
    return PylonBriefing(
        tower_m=(east, north),
        height_m=world.design.height_m * rng.uniform(1 - HEIGHT_ERROR, 1 + HEIGHT_ERROR),
        line_yaw_rad=wrap_angle(
            world.line_yaw_rad + math.radians(rng.uniform(-YAW_ERROR_DEG, YAW_ERROR_DEG))
        ),
        voltage_kv=world.design.voltage_kv,
        strings=len(world.strings) if settings.goal == "inspect" else 1,
        goal=settings.goal,
        time_limit_s=settings.time_limit_s,
        lens=settings.cameras.lens,
        robot=settings.robot,
        clearance_m=settings.rules.clearance_m,
        photo=settings.rules.photo,
        thermal_camera=settings.cameras.payload.thermal_camera,
        foot_m=rng.uniform(-FOOT_ERROR_M, FOOT_ERROR_M)
        - float(world.scene.ground_height_m(start_m)),
        sheet=_type_sheet(world, rng) if isinstance(settings.world.tower, MeshTower) else None,
    )


class PylonInspectionEnv(DroneEnv[PylonSettings]):
    can_revisit = True
    extra_sensors: ClassVar = {"photos": bounded(100), "goal": bounded(200, 5)}
    inactive = staticmethod(inactive)

    def build_site(self, settings: PylonSettings, seed: Seed) -> Site:
        check_job(settings)
        self._world = build_world(settings.world, seed)
        return site_of(self._world)

    def plan_flight(self, settings: PylonSettings, seed: Seed) -> Flight:
        world, physics, rules = self._world, self.physics, settings.rules
        if settings.goal == "approach":
            start = approach_start(world, settings, physics, seed.stream("approach"))
        else:
            start = launch_start(world, settings.robot, rules.clearance_m)
        self._briefing = brief(world, start.position_m, settings, seed.stream("briefing"))
        has_pictures, wanted = not self._fidelity.labels_only, self._briefing.strings
        self._judge = PylonJudge(world, physics, rules, wanted, start.position_m, has_pictures)
        self.album = self._judge.ledger.album if settings.goal == "inspect" else None
        return Flight(start, self._briefing, self._judge)

    @property
    def strings(self) -> Sequence[InsulatorString]:
        """For a teacher: the tower's true strings."""
        return self._world.strings

    def extra_readings(self) -> dict[str, Any]:
        job = self._briefing
        goal = *job.tower_m, job.height_m, job.line_yaw_rad, job.strings
        return {"photos": len(self._judge.photos), "goal": goal}

    def scores_of(self, report: Any) -> dict[str, float]:
        return self._judge.ledger.scores(report) if self.album else {}

    def deliverables(self, report: Any) -> dict[str, bytes]:
        return self._judge.ledger.files(report if self.album else None)

    def outline_m(self) -> np.ndarray:
        """Outline the tower's foot, its arms and their wires."""
        design, turn = self._world.design, yaw_matrix(self._world.line_yaw_rad - math.pi / 2)
        foot = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * design.base_side_m / 2
        lines = list(pairwise(foot))
        if not len(design.arm_tips_m):
            lines.append(((-design.reach_m, 0), (design.reach_m, 0)))
        wires_m = [
            60 * unit(tower.foot_m @ turn * (1, 1, 0))[:2] for tower in self._world.line.towers[::2]
        ]
        for tip in design.arm_tips_m[:, :2]:
            lines += [(0 * tip, tip), *((tip, tip + wire_m) for wire_m in wires_m)]
        return np.array(lines) @ turn[:2, :2].T
