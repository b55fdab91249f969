"""Baselines that never look, and must fail: straight ahead, and then a claim of success."""

from collections.abc import Iterator

import numpy as np

from gridpatrol.agents.knob import blind
from gridpatrol.agents.room.driver import Drive, Driver
from gridpatrol.interfaces.mobile_base import BaseCommand, RoomBriefing, SwitchoverCommand

CREEP_M = 0.5


def creep(briefing: RoomBriefing, driver: Driver) -> Drive:
    yield from driver.roll(CREEP_M)
    yield from (BaseCommand(), BaseCommand(parked=True))


def creep_and_turn(briefing: RoomBriefing, driver: Driver) -> Iterator[SwitchoverCommand]:
    yield from (SwitchoverCommand(rover=command) for command in creep(briefing, driver))
    yield from driver.work(np.array([briefing.robot.workspace.parking_m, 0, 0]), blind.creep)
