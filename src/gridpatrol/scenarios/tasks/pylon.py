"""The task `pylon-inspection`."""

from functools import partial
from typing import ClassVar

from gridpatrol.agents.idle import Idle
from gridpatrol.agents.pylon.blind import inspect_blind
from gridpatrol.agents.pylon.compact import CompactApproach
from gridpatrol.agents.pylon.inspector import Inspector
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.script import Scripted
from gridpatrol.core import drone
from gridpatrol.core.classes import OUTDOOR, ClassSet
from gridpatrol.envs.pylon import env as pylon_env
from gridpatrol.envs.pylon import findings
from gridpatrol.envs.pylon import judge as pylon_judge
from gridpatrol.envs.pylon import views as pylon_views
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.scenarios.tasks.task import System, Task


class PylonCase(PylonSettings, System):
    CLASSES: ClassVar[ClassSet] = OUTDOOR

    perception: str = "fusion"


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
