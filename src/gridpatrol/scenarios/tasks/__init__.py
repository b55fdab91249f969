"""The list of tasks."""

from gridpatrol.config.documents import Node
from gridpatrol.errors import suggestion
from gridpatrol.scenarios.tasks.knob import KNOB_TURN
from gridpatrol.scenarios.tasks.pylon import PYLON_INSPECTION
from gridpatrol.scenarios.tasks.room import ROOM_NAVIGATION, SWITCHOVER
from gridpatrol.scenarios.tasks.task import System as System
from gridpatrol.scenarios.tasks.task import Task as Task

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
