"""The tasks: for each, its settings, env, controllers, classes and metrics."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from gridpatrol.agents.idle import Idle
from gridpatrol.agents.pylon.blind import Blind
from gridpatrol.agents.pylon.inspector import Inspector
from gridpatrol.core import drone
from gridpatrol.core.classes import OUTDOOR, ClassSet
from gridpatrol.core.documents import Node
from gridpatrol.core.episode import Controller, Metric
from gridpatrol.core.errors import suggestion
from gridpatrol.core.frames import Frame, ViewKind
from gridpatrol.core.seeds import Seed
from gridpatrol.core.settings import Settings
from gridpatrol.envs.base import TaskEnv
from gridpatrol.envs.pylon import env as pylon_env
from gridpatrol.envs.pylon import judge as pylon_judge
from gridpatrol.envs.pylon import views as pylon_views
from gridpatrol.envs.pylon.settings import PylonSettings


class System(Settings):
    """What is under test."""

    perception: str
    controller: Literal["default", "blind", "idle"] = "default"


class PylonCase(PylonSettings, System):
    perception: str = "fusion"


@dataclass(frozen=True)
class Task:
    name: str
    version: int
    settings: type[System]
    classes: ClassSet
    metrics: tuple[Metric, ...]
    env: type[TaskEnv[Any]]
    controllers: Mapping[str, Callable[[], Controller]]
    stills: Callable[[Any, Seed, ViewKind], Iterator[Frame]]


PYLON_INSPECTION = Task(
    name="pylon-inspection",
    version=pylon_env.VERSION,
    settings=PylonCase,
    classes=OUTDOOR,
    metrics=pylon_judge.METRICS,
    env=pylon_env.PylonInspectionEnv,
    controllers={"default": Inspector, "blind": Blind, "idle": partial(Idle, drone.ACTION_SIZE)},
    stills=pylon_views.still_frames,
)
TASKS = {task.name: task for task in (PYLON_INSPECTION,)}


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
