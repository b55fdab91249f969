"""Where each task is declared. Reading this list imports no task."""

import re
from importlib.metadata import entry_points

import gymnasium

BUILT_IN = {
    "pylon-inspection": "gridpatrol.scenarios.tasks.pylon:PYLON_INSPECTION",
    "line-patrol": "gridpatrol.scenarios.tasks.patrol:LINE_PATROL",
    "knob-turn": "gridpatrol.scenarios.tasks.knob:KNOB_TURN",
    "room-navigation": "gridpatrol.scenarios.tasks.room:ROOM_NAVIGATION",
    "switchover": "gridpatrol.scenarios.tasks.room:SWITCHOVER",
}
ENTRY_POINT_GROUP = "gridpatrol.tasks"
TASK_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z][a-z0-9]*)*")  # no two of which share an id


def plug_ins() -> dict[str, list[str]]:
    """Each name that installed packages give a task, with every `module:NAME` that claims it."""
    found: dict[str, list[str]] = {}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        found[entry.name] = sorted({*found.get(entry.name, ()), entry.value})
    return found


def gym_id(name: str) -> str:
    return f"gridpatrol/{''.join(map(str.capitalize, name.split('-')))}-v0"


def register_env(name: str, reference: str) -> None:
    """The envs enforce the order of calls themselves, and only a user's task needs checking."""
    gymnasium.register(
        gym_id(name),
        "gridpatrol.scenarios.gym_envs:make_env",
        vector_entry_point="gridpatrol.scenarios.vector_envs:make_vector_env",
        kwargs={"task": reference},
        order_enforce=False,
        disable_env_checker=name in BUILT_IN,
    )


def register_envs() -> None:
    """Give each built-in and installed task its Gymnasium id."""
    for name in filter(TASK_NAME.fullmatch, [*BUILT_IN, *plug_ins().keys() - BUILT_IN.keys()]):
        register_env(name, name)
