"""The task `line-patrol`."""

from functools import partial

from gridpatrol.agents.idle import Idle
from gridpatrol.agents.patrol.blind import patrol_blind
from gridpatrol.agents.patrol.patroller import Patroller
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.pixels import PixelPatrol
from gridpatrol.agents.script import ScriptedController
from gridpatrol.envs.patrol import env, judge
from gridpatrol.envs.patrol.settings import PatrolSettings
from gridpatrol.envs.pylon import findings
from gridpatrol.interfaces.classes import OUTDOOR
from gridpatrol.interfaces.drone import ACTION_SIZE, DroneCommand
from gridpatrol.interfaces.inspection import DEFECT_KINDS
from gridpatrol.scenarios.tasks.task import BUILT_IN_SUITES, Task

LINE_PATROL = Task(
    name="line-patrol",
    version=env.VERSION,
    settings=PatrolSettings,
    classes=OUTDOOR,
    perception="fusion",
    scenarios=(BUILT_IN_SUITES / "line-patrol.yaml",),
    metrics=judge.METRICS + findings.METRICS,
    env=env.LinePatrolEnv,
    controllers={
        "default": Patroller,
        "blind": partial(ScriptedController, Pilot, patrol_blind, DroneCommand(finish=True)),
        "idle": partial(Idle, ACTION_SIZE + 2),
    },
    defects=DEFECT_KINDS,
    unused_keys=("goal",),
    pixels=PixelPatrol,
    check=env.check_patrol,
    notes=env.patrol_notes,
)
