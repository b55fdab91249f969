"""The tasks `room-navigation` and `switchover`."""

from collections.abc import Container
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import Field

from gridpatrol.agents.idle import Idle
from gridpatrol.agents.room.creep import creep, creep_and_turn
from gridpatrol.agents.room.driver import Driver
from gridpatrol.agents.room.navigator import (
    MAX_SIGHTING_M,
    REAR_M,
    navigate,
    sighting_range_m,
    switch_over,
)
from gridpatrol.agents.room.pixels import PixelNavigation, PixelSwitchover
from gridpatrol.agents.script import ScriptedController
from gridpatrol.config.settings import Arguments
from gridpatrol.envs.room import judge as room_judge
from gridpatrol.envs.room import navigation, switchover
from gridpatrol.envs.room import views as room_views
from gridpatrol.envs.room.settings import KNOB_ONLY_KEYS, RoomSettings
from gridpatrol.errors import InputError
from gridpatrol.interfaces import mobile_base as rover
from gridpatrol.interfaces.classes import INDOOR
from gridpatrol.scenarios.tasks.knob import OPERATOR_PICTURES, check_knob_job, ticket_notes
from gridpatrol.scenarios.tasks.task import BUILT_IN_SUITES, Task
from gridpatrol.scenarios.wrappers.localizer import LocalizerWrapper
from gridpatrol.sim.worlds.cabinet.settings import KNOB_HEIGHT_M
from gridpatrol.sim.worlds.cabinet.usual_door import MAX_ROW_M
from gridpatrol.sim.worlds.room.placing import orderable_kinds, users_room


class LocalizedRoomSettings(RoomSettings):
    localizer: str = "words"
    """What gives the robot its pose: `words`, `odometry`, `random-words`, `oracle` (the true pose),
    or your own as `file.py:factory`."""
    localizer_args: Arguments = Field({})
    """Keyword arguments for your own localizer."""


def _check_parking_room(case: Any, names: Container[str]) -> None:
    """Refuse a user's room in which a long arm's base would have to park in the opposite wall."""
    if room := case.world.room:
        layout, out_m = users_room(case.world, room)[0], case.robot.workspace.parking_m
        rooms_m = layout.plan.room_m(layout.plan.before_doors_m(out_m))
        for name, room_m in zip(layout.names, rooms_m, strict=True):
            if name in names and room_m < REAR_M:
                raise InputError(
                    f'the job is impossible: the robot parks {out_m:g} m from a door, and "{name}" '
                    'has no room for that. Order another cabinet with "world.cabinet".'
                )


def _check_parking(case: Any) -> None:
    """Refuse a room that cannot work, or a lens that cannot show the knobs from the aisle."""
    _check_parking_room(case, orderable_kinds(case.world, ()))
    height_m = case.world.knob_height_m or KNOB_HEIGHT_M[1]
    needed_m = sighting_range_m(case.cameras.navigation_lens, case.robot, MAX_ROW_M, height_m)
    if case.controller == "default" and needed_m > MAX_SIGHTING_M:
        raise InputError(
            "the job is impossible for the default controller, which docks on the row of knobs: "
            f"to see a row {height_m:g} m up it would stand {needed_m:.1f} m from the door, and "
            f'the aisle allows {MAX_SIGHTING_M:g}. Widen "cameras.navigation_fov_deg".'
        )


def _check_switchover(case: Any) -> None:
    _check_parking(case)
    for kind in orderable_kinds(case.world, case.steps).values():
        check_knob_job(case.model_copy(update={"world": kind.settings}))


def _switchover_notes(case: Any) -> list[str]:
    worlds = (kind.settings for kind in orderable_kinds(case.world, case.steps).values())
    return sorted(
        {n for own in worlds for n in ticket_notes(case.model_copy(update={"world": own}))}
    )


_GIVE_UP = rover.BaseCommand(decline=True)
ROOM_NAVIGATION = Task(
    name="room-navigation",
    version=navigation.VERSION,
    settings=LocalizedRoomSettings,
    classes=INDOOR,
    perception="knob",
    scenarios=(BUILT_IN_SUITES / "room-navigation.yaml",),
    metrics=room_judge.DRIVING_METRICS,
    env=navigation.RoomNavigationEnv,
    controllers={
        "default": partial(ScriptedController, Driver, navigate, _GIVE_UP),
        "blind": partial(ScriptedController, Driver, partial(navigate, is_blind=True), _GIVE_UP),
        "creep": partial(ScriptedController, Driver, creep, rover.BaseCommand(parked=True)),
        "idle": partial(Idle, rover.ACTION_SIZE),
    },
    views=room_views.still_frames,
    unused_keys=KNOB_ONLY_KEYS,
    localizer_wrapper=LocalizerWrapper,
    pixels=PixelNavigation,
    check=_check_parking,
)
SWITCHOVER = replace(
    ROOM_NAVIGATION,
    name="switchover",
    version=switchover.VERSION,
    metrics=switchover.METRICS,
    env=switchover.SwitchoverEnv,
    scenarios=(BUILT_IN_SUITES / "switchover.yaml",),
    unused_keys=(),
    pixels=PixelSwitchover,
    check=_check_switchover,
    notes=_switchover_notes,
    controllers={
        "default": partial(
            ScriptedController,
            Driver,
            switch_over,
            rover.SwitchoverCommand(_GIVE_UP),
            **OPERATOR_PICTURES,
        ),
        "blind": partial(
            ScriptedController,
            Driver,
            partial(switch_over, is_blind=True),
            rover.SwitchoverCommand(_GIVE_UP),
        ),
        "creep": partial(
            ScriptedController, Driver, creep_and_turn, rover.SwitchoverCommand(_GIVE_UP)
        ),
        "idle": partial(Idle, rover.switchover_action_size),
    },
)
