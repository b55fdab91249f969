"""The task `knob-turn`."""

from functools import partial
from typing import Any

from gridpatrol.agents.idle import Idle
from gridpatrol.agents.knob.blind import creep, operate_blind
from gridpatrol.agents.knob.compact import CompactKnobTurn
from gridpatrol.agents.knob.depth_only import DepthOnly
from gridpatrol.agents.knob.framing import MIN_VIEW_M, half_slopes
from gridpatrol.agents.knob.hand import Hand
from gridpatrol.agents.knob.operator import operate
from gridpatrol.agents.knob.pixels import PixelKnobTurn
from gridpatrol.agents.script import ScriptedController
from gridpatrol.bridges.policy import SHIPPED, card_path
from gridpatrol.envs.knob import env as knob_env
from gridpatrol.envs.knob import judge as knob_judge
from gridpatrol.envs.knob import views as knob_views
from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.errors import InputError
from gridpatrol.interfaces import arm
from gridpatrol.interfaces.classes import INDOOR
from gridpatrol.interfaces.door import TO_REMOTE
from gridpatrol.scenarios.tasks.knob_teacher import KnobTeacher
from gridpatrol.scenarios.tasks.task import BUILT_IN_SUITES, Task

ONE_TURN_CONTROLLERS = ("blind", "creep", *SHIPPED)


def check_knob_job(case: Any) -> None:
    """Refuse a job that cannot be done, and a lens that cannot show a whole handle."""
    case.check_reach()
    case.world.check_job(case.steps)
    case.rules.check_torque(case.world, case.steps)
    if case.controller in ONE_TURN_CONTROLLERS and case.steps != TO_REMOTE:
        raise InputError(
            f'the controller "{case.controller}" only turns local-remote to remote, and takes no '
            '"ticket". For a ticket, the baselines are unchecked and idle.'
        )
    if card_path(case.controller, None) and case.steps != TO_REMOTE:
        raise InputError(
            'a compact or pixel policy only turns local-remote to remote, and takes no "ticket".'
        )
    if case.controller != "default":
        return
    range_m = case.robot.workspace.max_camera_range_m
    if (seen_m := 2 * range_m * half_slopes(case.cameras.lens).min()) < MIN_VIEW_M:
        raise InputError(
            "the job is impossible for the default controller: from as far back as the arm goes, "
            f"the wrist camera shows {1000 * seen_m:.0f} mm of the door, and a handle takes "
            f'{1000 * MIN_VIEW_M:.0f}. Widen "cameras.fov_deg", or the shape of "cameras.size_px".'
        )


def ticket_notes(case: Any) -> list[str]:
    """Point out a check at which every robot must stop, which is more often a slip than meant."""
    if check := case.ticket and case.world.wiring.failing_check(case.steps, case.world.given_state):
        return [f'Even with no fault, the step "{check}" fails, so it is right to stop there.']
    return []


# It reads colour only for a ticket, but the depth camera needs it drawn in any case.
OPERATOR_PICTURES: dict[str, Any] = {"rgb": "segmented", "thermal": "never", "depth_m": "segmented"}
KNOB_TURN = Task(
    name="knob-turn",
    version=knob_env.VERSION,
    settings=KnobSettings,
    classes=INDOOR,
    perception="knob",
    scenarios=(BUILT_IN_SUITES / "knob-turn.yaml",),
    metrics=knob_judge.METRICS,
    env=knob_env.KnobTurnEnv,
    controllers={
        "default": partial(
            ScriptedController,
            Hand,
            operate,
            arm.ArmCommand(decline=True),
            **OPERATOR_PICTURES,
        ),
        "unchecked": partial(
            ScriptedController,
            Hand,
            partial(operate, reads_signals=False),
            arm.ArmCommand(decline=True),
            **OPERATOR_PICTURES,
        ),
        "blind": partial(ScriptedController, Hand, operate_blind, arm.ArmCommand(decline=True)),
        "creep": partial(ScriptedController, Hand, creep, arm.ArmCommand(finish=True)),
        "depth-only": DepthOnly,
        "idle": partial(Idle, arm.action_size),
    },
    views=knob_views.still_frames,
    compact=CompactKnobTurn,
    pixels=PixelKnobTurn,
    teacher=KnobTeacher,
    check=check_knob_job,
    notes=ticket_notes,
)
