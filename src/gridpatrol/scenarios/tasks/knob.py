"""The task `knob-turn`."""

from functools import partial

from gridpatrol.agents.idle import Idle
from gridpatrol.agents.knob.blind import operate_blind
from gridpatrol.agents.knob.compact import CompactKnobTurn
from gridpatrol.agents.knob.hand import Hand
from gridpatrol.agents.knob.operator import operate
from gridpatrol.agents.script import Scripted
from gridpatrol.core import arm
from gridpatrol.envs.knob import env as knob_env
from gridpatrol.envs.knob import judge as knob_judge
from gridpatrol.envs.knob import views as knob_views
from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.scenarios.tasks.task import System, Task


class KnobCase(KnobSettings, System):
    perception: str = "knob"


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
