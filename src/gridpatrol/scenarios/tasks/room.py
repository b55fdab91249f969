"""The tasks `room-navigation` and `switchover`."""

from dataclasses import replace
from functools import partial

from pydantic import Field

from gridpatrol.agents.idle import Idle
from gridpatrol.agents.room.driver import Driver
from gridpatrol.agents.room.navigator import navigate, switch_over
from gridpatrol.agents.script import Scripted
from gridpatrol.core import rover
from gridpatrol.core.settings import Arguments
from gridpatrol.envs.room import judge as room_judge
from gridpatrol.envs.room import navigation, switchover
from gridpatrol.envs.room import views as room_views
from gridpatrol.envs.room.settings import AT_THE_CABINET, RoomSettings
from gridpatrol.scenarios.localizing import Localizing
from gridpatrol.scenarios.tasks.task import System, Task


class RoomCase(RoomSettings, System):
    perception: str = "knob"
    localizer: str = "words"
    localizer_args: Arguments = Field({})


_GIVE_UP = rover.RoverCommand(decline=True)
ROOM_NAVIGATION = Task(
    name="room-navigation",
    version=navigation.VERSION,
    settings=RoomCase,
    has_thermal=False,
    metrics=room_judge.DRIVING_METRICS,
    env=navigation.RoomNavigationEnv,
    controllers={
        "default": partial(Scripted, Driver, navigate, _GIVE_UP),
        "blind": partial(Scripted, Driver, partial(navigate, is_blind=True), _GIVE_UP),
        "idle": partial(Idle, rover.ACTION_SIZE),
    },
    stills=room_views.still_frames,
    idle_keys=AT_THE_CABINET,
    localizing=Localizing,
)
SWITCHOVER = replace(
    ROOM_NAVIGATION,
    name="switchover",
    version=switchover.VERSION,
    metrics=switchover.METRICS,
    env=switchover.SwitchoverEnv,
    idle_keys=(),
    controllers={
        "default": partial(Scripted, Driver, switch_over, rover.SwitchoverCommand(_GIVE_UP)),
        "blind": partial(
            Scripted, Driver, partial(switch_over, is_blind=True), rover.SwitchoverCommand(_GIVE_UP)
        ),
        "idle": partial(Idle, rover.SWITCHOVER_ACTION_SIZE),
    },
)
