"""The default controller: each tower in turn, the wires between them, and home in time."""

import math

from gridpatrol.agents.patrol.homing import Homing
from gridpatrol.agents.patrol.pilot import PatrolPilot
from gridpatrol.agents.patrol.tower_inspection import TowerInspection
from gridpatrol.agents.pylon.pilot import Flight
from gridpatrol.agents.pylon.thermographer import Thermographer
from gridpatrol.agents.script import ScriptedController
from gridpatrol.geometry.transforms import yaw_and_pitch
from gridpatrol.interfaces.drone import DroneCommand, Finding
from gridpatrol.interfaces.patrol import PatrolBriefing

HIGHER_HOME_M = 3.0  # than on the way out, since it does not look


class Patrol:
    """One flight. It breaks off the work when the way home is due."""

    def __init__(self, briefing: PatrolBriefing, pilot: PatrolPilot) -> None:
        self._briefing, self._pilot, self._homing = briefing, pilot, Homing(briefing, pilot)
        self._first = TowerInspection(briefing, pilot)  # whose map leads back to the launch point
        self._tower: TowerInspection | None = self._first  # that the drone is at
        self.thermographers: list[Thermographer] = []

    def fly(self) -> Flight:
        for command in self._work():
            yield command
            if self._homing.is_due:
                break
        if self._tower is not self._first:
            if self._tower:
                yield from self._leave(self._tower)
            yield from self._homing.fly_back()
        yield from self._descend()
        yield from self._homing.land()

    def _leave(self, tower: TowerInspection) -> Flight:
        yield from tower.watched(tower.rise())
        self._homing.tops_m.append(tower.top_m(tower.over_m + HIGHER_HOME_M))
        self._tower = None

    def _next_tower(self, last: TowerInspection) -> Flight:
        """Follow the wires to the next tower. `_tower` stays None if they lead to none."""
        span = last.span_ahead()
        is_going = yield from span.find_wires()
        while is_going and (top_m := (yield from span.to_tower())) is not None:
            briefing = self._first.briefing_for(top_m, yaw_and_pitch(top_m - last.top_m())[0])
            self._tower = tower = TowerInspection(briefing, self._pilot)
            if (yield from tower.confirm()):
                return
            self._tower = None

    def _work(self) -> Flight:
        for number in range(self._briefing.towers):
            if number and (last := self._tower) and last.scout.strings:
                yield from self._leave(last)
                yield from self._next_tower(last)
            elif number:
                return
            if (tower := self._tower) is None:
                return
            self.thermographers.append(tower.photographer.thermographer)
            yield from tower.fly_from_above() if number else tower.fly()

    def _descend(self) -> Flight:
        """Find a way from the first tower to over the launch point, which has open sky."""
        first, pilot, line = self._first, self._pilot, self._first.scout.line

        def gaze() -> tuple[float, float]:
            return pilot.yaw_to(self._homing.over_launch_m(0)), math.radians(-10)

        for height_m in (pilot.position_m[2], line.top_m + first.over_m, line.top_m + 4):
            goal_m = self._homing.over_launch_m(height_m)
            if pilot.distance_m(goal_m[:2]) > 4:
                yield from first.watched(first.navigator.go(goal_m.copy, gaze, 3, 2))


class Patroller(ScriptedController[PatrolPilot]):
    def __init__(self) -> None:
        super().__init__(
            PatrolPilot, self._fly, DroneCommand(finish=True), rgb="segmented", thermal="segmented"
        )
        self._patrol: Patrol | None = None

    def _fly(self, briefing: PatrolBriefing, pilot: PatrolPilot) -> Flight:
        self._patrol = Patrol(briefing, pilot)
        return self._patrol.fly()

    def report(self) -> list[Finding]:
        """List the hot clamps. Each tower's are compared among themselves, in one light."""
        thermographers = self._patrol.thermographers if self._patrol else []
        return [finding for each in thermographers for finding in each.findings()]
