"""The tasks: for each, its settings, env, controllers, classes and metrics."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar

import gymnasium
from pydantic import Field, field_validator

from gridpatrol.agents.compact import Compact
from gridpatrol.agents.idle import Idle
from gridpatrol.agents.knob.blind import operate_blind
from gridpatrol.agents.knob.compact import CompactKnobTurn
from gridpatrol.agents.knob.hand import Hand
from gridpatrol.agents.knob.operator import operate
from gridpatrol.agents.program import Program
from gridpatrol.agents.pylon.blind import inspect_blind
from gridpatrol.agents.pylon.compact import CompactApproach
from gridpatrol.agents.pylon.inspector import Inspector
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.room.driver import Driver
from gridpatrol.agents.room.navigator import navigate, switch_over
from gridpatrol.agents.script import Scripted
from gridpatrol.core import arm, drone, rover
from gridpatrol.core.classes import INDOOR, OUTDOOR, ClassSet
from gridpatrol.core.documents import Node
from gridpatrol.core.episode import Controller, Metric
from gridpatrol.core.errors import InputError, suggestion
from gridpatrol.core.frames import Frame, ViewKind
from gridpatrol.core.seeds import Seed
from gridpatrol.core.settings import GROUP, NAME, NAME_OR_GROUP, Arguments, Settings
from gridpatrol.core.validation import dotted_keys
from gridpatrol.envs.base import TaskEnv
from gridpatrol.envs.knob import env as knob_env
from gridpatrol.envs.knob import judge as knob_judge
from gridpatrol.envs.knob import views as knob_views
from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.envs.pylon import env as pylon_env
from gridpatrol.envs.pylon import findings
from gridpatrol.envs.pylon import judge as pylon_judge
from gridpatrol.envs.pylon import views as pylon_views
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.room import judge as room_judge
from gridpatrol.envs.room import navigation, switchover
from gridpatrol.envs.room import views as room_views
from gridpatrol.envs.room.settings import AT_THE_CABINET, RoomSettings
from gridpatrol.perception.degrade import DegradeSettings
from gridpatrol.scenarios.localizing import Localizing


class System(Settings):
    """What is under test."""

    CLASSES: ClassVar[ClassSet] = INDOOR

    perception: str
    degrade: DegradeSettings = DegradeSettings()
    oracle_classes: tuple[str, ...] = ()  # put right in every mask, after it is spoiled
    controller: Annotated[Annotated[str, NAME] | Annotated[Program, GROUP], NAME_OR_GROUP] = (
        "default"
    )
    controller_args: Arguments = Field({})

    @field_validator("oracle_classes")
    @classmethod
    def _are_the_tasks(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        names, known = tuple(name.strip().lower() for name in given), cls.CLASSES.names[1:]
        if unknown := [name for name in names if name not in known]:
            raise InputError(
                f'"{unknown[0]}" is no class to put right. {suggestion(unknown[0], known)}'
            )
        return names


class PylonCase(PylonSettings, System):
    CLASSES: ClassVar[ClassSet] = OUTDOOR

    perception: str = "fusion"


class KnobCase(KnobSettings, System):
    perception: str = "knob"


class RoomCase(RoomSettings, System):
    perception: str = "knob"
    localizer: str = "words"
    localizer_args: Arguments = Field({})


@dataclass(frozen=True)
class Task:
    name: str
    version: int
    settings: type[System]
    has_thermal: bool
    metrics: tuple[Metric, ...]
    env: type[TaskEnv[Any]]
    controllers: Mapping[str, Callable[[], Controller]]
    stills: Callable[[Any, Seed, ViewKind], Iterator[Frame]]
    idle_keys: tuple[str, ...] = ()  # of its settings, those that only another task acts on
    compact: type[Compact] | None = None  # if a policy can be trained for it
    localizing: Callable[[Any], gymnasium.Env] | None = None
    check: Callable[[Any], None] = lambda settings: None  # refuses those that set no job
    notes: Callable[[Any], list[str]] = lambda settings: []  # on what it made of the user's files

    @property
    def keys(self) -> list[str]:
        """Of its settings, dotted."""
        return [key for key in dotted_keys(self.settings) if key not in self.idle_keys]

    @property
    def classes(self) -> ClassSet:
        return self.settings.CLASSES


PYLON_INSPECTION = Task(
    name="pylon-inspection",
    version=pylon_env.VERSION,
    settings=PylonCase,
    has_thermal=True,
    metrics=pylon_judge.METRICS + findings.METRICS,
    env=pylon_env.PylonInspectionEnv,
    controllers={
        "default": Inspector,
        "blind": partial(Scripted, Pilot, inspect_blind, drone.DroneCommand(finish=True)),
        "idle": partial(Idle, drone.ACTION_SIZE),
    },
    stills=pylon_views.still_frames,
    compact=CompactApproach,
    check=pylon_env.check_job,
    notes=pylon_env.notes_on,
)
KNOB_TURN = Task(
    name="knob-turn",
    version=knob_env.VERSION,
    settings=KnobCase,
    has_thermal=False,
    metrics=knob_judge.METRICS,
    env=knob_env.KnobTurnEnv,
    controllers={
        "default": partial(Scripted, Hand, operate, arm.ArmCommand(decline=True)),
        "blind": partial(Scripted, Hand, operate_blind, arm.ArmCommand(decline=True)),
        "idle": partial(Idle, arm.ACTION_SIZE),
    },
    stills=knob_views.still_frames,
    compact=CompactKnobTurn,
)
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
TASKS = {task.name: task for task in (PYLON_INSPECTION, KNOB_TURN, ROOM_NAVIGATION, SWITCHOVER)}


def task_of(document: Node) -> Task:
    """The task that a scenario or a recipe names."""
    keys = document.mapping("the file")
    if "task" not in keys:
        for key, node in keys.items():
            if suggestion(key, ["task"]).startswith("Did"):
                raise node.error(f'unknown key "{key}". Did you mean "task"?')
        raise document.error(f'the key "task" is missing. Choose from: {", ".join(TASKS)}.')
    name = str(keys["task"].plain() or "").strip()
    if name.lower() not in TASKS:
        raise keys["task"].error(f'"task" cannot be "{name}". {suggestion(name, TASKS)}')
    return TASKS[name.lower()]
