"""The task `pylon-inspection`."""

import math
from functools import partial
from typing import Any

from gridpatrol.agents.idle import Idle
from gridpatrol.agents.pylon.blind import inspect_blind
from gridpatrol.agents.pylon.cheats import ConstantReport, creep
from gridpatrol.agents.pylon.compact import CompactApproach
from gridpatrol.agents.pylon.controller import PylonController
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.pixels import PixelInspection
from gridpatrol.agents.pylon.tuning import nearest_range_m
from gridpatrol.agents.script import ScriptedController
from gridpatrol.bridges.policy import SHIPPED
from gridpatrol.envs.pylon import checks, findings
from gridpatrol.envs.pylon import env as pylon_env
from gridpatrol.envs.pylon import judge as pylon_judge
from gridpatrol.envs.pylon import views as pylon_views
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.errors import InputError
from gridpatrol.interfaces import drone
from gridpatrol.interfaces.classes import OUTDOOR
from gridpatrol.interfaces.inspection import DEFECT_KINDS
from gridpatrol.scenarios.tasks.approach_teacher import ApproachTeacher
from gridpatrol.scenarios.tasks.task import BUILT_IN_SUITES, Task


def _check(case: Any) -> None:
    """Also refuse a lens and a clearance between which our own controllers cannot work."""
    checks.check_job(case)
    range_m, tower = checks.framing_range_m(case), case.world.tower
    # Only an inspection has a map to go nearer by, and only a mesh's own strings may be so short.
    is_tight = case.goal == "inspect" and not isinstance(tower, str) and not tower.attachments
    needed_m = nearest_range_m(case.rules.clearance_m, case.robot, is_tight)
    if case.controller in ("default", *SHIPPED) and range_m < needed_m:
        lens = checks.photo_lens(case)
        widest_rad = 2 * math.atan(lens.height_px / 2 / lens.focal_px * range_m / needed_m)
        remedy = f'use a "cameras.fov_deg" of at most {int(math.degrees(widest_rad))}'
        if lens != case.cameras.lens:
            zoom = math.ceil(10 * case.robot.still.max_zoom * needed_m / range_m) / 10
            remedy = f'use a "cameras.still.zoom" of at least {zoom:g}'
        raise InputError(
            f'the job is impossible for the controller "{case.controller}". Through this lens the '
            f"shortest string is large enough only within {range_m:.1f} m, and with "
            f'"rules.clearance_m: {case.rules.clearance_m:g}" it stays {needed_m:.1f} m off. Lower '
            f"the clearance, or {remedy}."
        )


PYLON_INSPECTION = Task(
    name="pylon-inspection",
    version=pylon_env.VERSION,
    settings=PylonSettings,
    classes=OUTDOOR,
    perception="fusion",
    scenarios=(BUILT_IN_SUITES / "pylon-inspection.yaml",),
    metrics=pylon_judge.METRICS + findings.METRICS,
    env=pylon_env.PylonInspectionEnv,
    controllers={
        "default": PylonController,
        "blind": partial(ScriptedController, Pilot, inspect_blind, drone.DroneCommand(finish=True)),
        "creep": partial(ScriptedController, Pilot, creep, drone.DroneCommand(finish=True)),
        "constant-report": ConstantReport,
        "idle": partial(Idle, drone.ACTION_SIZE),
    },
    views=pylon_views.still_frames,
    defects=DEFECT_KINDS,
    compact=CompactApproach,
    pixels=PixelInspection,
    teacher=ApproachTeacher,
    check=_check,
    notes=checks.job_notes,
)
