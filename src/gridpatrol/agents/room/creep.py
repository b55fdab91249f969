"""Baselines that never look, and must fail: straight ahead, and then a claim of success."""

from collections.abc import Iterator

from gridpatrol.agents.knob import blind
from gridpatrol.agents.knob.hand import Hand
from gridpatrol.agents.room.driver import Drive, Driver
from gridpatrol.interfaces.mobile_base import (
    PARKING_M,
    RoomBriefing,
    RoverCommand,
    SwitchoverCommand,
)

CREEP_M = 0.5


def creep(briefing: RoomBriefing, driver: Driver) -> Drive:
    yield from driver.roll(CREEP_M)
    yield from (RoverCommand(), RoverCommand(parked=True))


def creep_and_turn(briefing: RoomBriefing, driver: Driver) -> Iterator[SwitchoverCommand]:
    yield from (SwitchoverCommand(rover=command) for command in creep(briefing, driver))
    driver.hand = hand = Hand(briefing.wrist_lens)
    hand.read(driver.observation)
    at_the_door = briefing.at_door((PARKING_M, 0, 0), 0)
    yield from (SwitchoverCommand(arm=command) for command in blind.creep(at_the_door, hand))
