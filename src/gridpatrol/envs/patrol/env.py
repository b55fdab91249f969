"""A drone patrols several towers of a line, and lands. docs/line-patrol.md gives its rules."""

from dataclasses import replace
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import bounded
from gridpatrol.envs.drone.env import DroneEnv, Flight, Start
from gridpatrol.envs.drone.site import Site
from gridpatrol.envs.patrol.judge import PatrolJudge
from gridpatrol.envs.patrol.launch import build_patrol_world
from gridpatrol.envs.patrol.settings import MAX_TIME_S, PatrolSettings
from gridpatrol.envs.pylon.checks import check_job, inactive, job_notes
from gridpatrol.envs.pylon.env import brief
from gridpatrol.envs.pylon.views import site_of
from gridpatrol.errors import InputError
from gridpatrol.interfaces.patrol import PatrolBriefing
from gridpatrol.sim.weather import make_weather
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower
from gridpatrol.sim.worlds.pylon.route import tower_design
from gridpatrol.sim.worlds.pylon.world import PylonWorld

VERSION = 2  # raise it when the worlds or the judge change
MIN_PHOTO_LUX = 1.0  # at which discs have about half the contrast to noise that the rule asks for


def check_patrol(settings: PatrolSettings) -> None:
    check_job(settings)
    tower, charge = settings.world.tower, settings.drone.battery_charge
    if isinstance(tower, MeshTower) and not tower.attachments:
        raise InputError(
            f"{tower.mesh}: a patrol follows the wires, and none hang from this tower. "
            'List "world.tower.attachments".'
        )
    if charge is not None and charge <= settings.rules.reserve:
        raise InputError(
            f'"drone.battery_charge" is {charge:g}, so the drone starts with no more than its '
            f'"rules.reserve" of {settings.rules.reserve:g}. Raise the one, or lower the other.'
        )


def patrol_notes(settings: PatrolSettings) -> list[str]:
    """Also say if it is too dark for the visible light that a patrol's photo rule asks for."""
    notes, rule = job_notes(settings), settings.rules.photo
    lux = make_weather(settings.world, 0.0, Seed(0).stream("weather")).illuminance_lux
    if lux < MIN_PHOTO_LUX and rule.band in ("visible", "both") and rule.contrast_to_noise:
        notes.append(
            f"The photo rule asks for visible light, and {lux:.2g} lux is too dark for a still to "
            'show single discs. For a thermal patrol, set "rules.photo.band" to thermal, with a '
            '"rules.photo.mm_per_px" that the thermal camera can give.'
        )
    return notes


def _strings_on_a_tower(settings: PatrolSettings, seed: Seed, is_tension: bool) -> int:
    """Count from the design, so that the briefing does not betray which duties the line has."""
    tower, phases = settings.world.tower, tower_design(settings.world, seed, is_tension).phases
    own = len(tower.stood().strings) if isinstance(tower, MeshTower) else 0
    return own + sum(2 + p.has_support if is_tension else 1 + bool(p.vee_m) for p in phases)


def _brief(world: PylonWorld, settings: PatrolSettings, seed: Seed) -> PatrolBriefing:
    line, rules = world.line, settings.rules
    first = tuple(compress(line.strings, np.equal(line.string_towers, 1)))
    of_first = brief(
        replace(world, line=replace(line, strings=first)),
        world.start_m,
        settings,
        seed.stream("briefing"),
    )
    return PatrolBriefing(
        **vars(replace(of_first, strings=_strings_on_a_tower(settings, seed, False))),
        tension_strings=_strings_on_a_tower(settings, seed, True),
        towers=settings.world.towers,
        reserve=rules.reserve,
        landing_m=rules.landing_m,
    )


class LinePatrolEnv(DroneEnv[PatrolSettings]):
    can_revisit = has_fast_mode = shows_battery = True
    max_position_m, max_time_s = 5000.0, MAX_TIME_S + 1
    extra_sensors: ClassVar = {"photos": bounded(1000)}
    inactive = staticmethod(inactive)

    def build_site(self, settings: PatrolSettings, seed: Seed) -> Site:
        check_patrol(settings)
        self._world = build_patrol_world(settings, seed)
        return site_of(self._world)

    def plan_flight(self, settings: PatrolSettings, seed: Seed) -> Flight:
        world, has_pictures = self._world, not self._fidelity.labels_only
        judge = PatrolJudge(world, self.physics, settings.rules, has_pictures)
        self._ledger, self.album = judge.ledger, judge.ledger.album
        briefing = _brief(world, settings, seed)
        return Flight(Start(world.start_m, world.start_yaw_rad), briefing, judge)

    def extra_readings(self) -> dict[str, Any]:
        return {"photos": len(self._ledger.photos)}

    def scores_of(self, report: Any) -> dict[str, float]:
        return self._ledger.scores(report)

    def deliverables(self, report: Any) -> dict[str, bytes]:
        return self._ledger.files(report)

    def outline_m(self) -> np.ndarray:
        """Draw the wires of the patrolled spans, and a cross at each string."""
        spans_m = np.split(self._world.line.wires_m, len(self._world.line.towers) - 1)[1:-1]
        return np.concatenate(
            [*(wires_m[:, [0, -1], :2] for wires_m in spans_m), super().outline_m()]
        )
