"""The default controller: each tower in turn, the wires between them, and home in time."""

import math
from itertools import takewhile

from gridpatrol.agents.patrol.arrival import briefing_like, confirm
from gridpatrol.agents.patrol.departure import leave_for, rise, span_ahead
from gridpatrol.agents.patrol.homing import Homing
from gridpatrol.agents.patrol.tower_inspection import TowerInspection
from gridpatrol.agents.pylon.navigator import Leg
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.script import ScriptedController
from gridpatrol.geometry.transforms import yaw_and_pitch
from gridpatrol.interfaces.drone import DroneCommand, Finding
from gridpatrol.interfaces.patrol import PatrolBriefing


class Patrol:
    """One flight. It breaks off the work when the way home is due."""

    def __init__(self, briefing: PatrolBriefing, pilot: Pilot) -> None:
        self._briefing, self._pilot, self._homing = briefing, pilot, Homing(briefing, pilot)
        self._towers = [TowerInspection(briefing, pilot)]  # whose maps lead back past them
        self.thermographers = [self._towers[0].photographer.thermographer]

    @property
    def _is_on_span(self) -> bool:
        return len(self._homing.trails_m) == len(self._towers)

    def fly(self) -> Flight:
        homing = self._homing
        for command in self._work():
            yield command
            if self._is_on_span:
                homing.extend_trail()
            if homing.is_due:
                break
        while homing.trails_m:
            if not self._is_on_span:
                yield from self._hurried(leave_for(self._towers.pop(), homing.trails_m[-1][-1]))
            yield from homing.fly_back()
        yield from self._hurried(self._descend())
        yield from homing.land()

    def _hurried(self, flight: Flight) -> Flight:
        """Cut a leg short if the battery would run out while it waits for the satellites."""
        return takewhile(lambda _: not self._homing.is_stranded, flight)

    def _next_tower(self) -> Leg:
        """Follow the wires to the next tower and inspect it. Say whether they led to one."""
        first, last = self._towers[0], self._towers[-1]
        yield from last.watched(rise(last))
        if not (first.scout.strings and last.scout.strings):  # the rise may have shown them false
            return False
        self._homing.trails_m.append([self._pilot.position_m])
        span = span_ahead(last)
        yield from span.find_wires()
        while (top_m := (yield from span.to_tower())) is not None:
            briefing = briefing_like(first, top_m, yaw_and_pitch(top_m - last.top_m())[0])
            tower = TowerInspection(briefing, self._pilot, last.pattern_m)
            if (yield from confirm(tower)):
                self._towers.append(tower)
                self.thermographers.append(tower.photographer.thermographer)
                yield from tower.fly_from_above()
                if tower.scout.strings:
                    return True
                # What has no string was no tower.
                yield from leave_for(tower, self._homing.trails_m[-1][-1])
                self._towers.pop()
        return False

    def _work(self) -> Flight:
        yield from self._towers[0].fly()
        for _ in range(self._briefing.towers - 1):
            if not (self._towers[-1].scout.strings and (yield from self._next_tower())):
                return

    def _descend(self) -> Flight:
        """Find a way from the first tower to over the launch point, which has open sky."""
        first, pilot, line = self._towers[0], self._pilot, self._towers[0].scout.line

        def gaze() -> tuple[float, float]:
            return pilot.yaw_to(self._homing.over_launch_m(0)), math.radians(-10)

        for height_m in (pilot.position_m[2], line.top_m + first.over_m, line.top_m + 4):
            goal_m = self._homing.over_launch_m(height_m)
            if pilot.distance_m(goal_m[:2]) > 4:
                yield from first.watched(first.navigator.go(goal_m.copy, gaze, 3, 2))
        if pilot.distance_m(goal_m[:2]) > 6:
            yield from leave_for(first, self._homing.over_launch_m(line.top_m + first.over_m))


class Patroller(ScriptedController[Pilot]):
    def __init__(self) -> None:
        super().__init__(
            Pilot, self._fly, DroneCommand(finish=True), rgb="segmented", thermal="segmented"
        )
        self._patrol: Patrol | None = None

    def _fly(self, briefing: PatrolBriefing, pilot: Pilot) -> Flight:
        self._patrol = Patrol(briefing, pilot)
        return self._patrol.fly()

    def report(self) -> list[Finding]:
        """List the hot clamps. Each tower's are compared among themselves, in one light."""
        thermographers = self._patrol.thermographers if self._patrol else []
        return [finding for each in thermographers for finding in each.findings()]
