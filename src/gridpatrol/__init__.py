"""Test power-inspection robots end to end in simulation, with perception in the loop.

Importing the package registers its Gymnasium ids. Its functions, one for each command, load on
first use.
"""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    # ruff: noqa: F401
    from gridpatrol.api.benching import benchmark
    from gridpatrol.api.blaming import blame
    from gridpatrol.api.checking import check
    from gridpatrol.api.recognising import places
    from gridpatrol.api.replaying import replay
    from gridpatrol.api.reporting import compare, merge, rebuild
    from gridpatrol.api.running import plan, run
    from gridpatrol.api.searching import search
    from gridpatrol.api.segmenting import segment
    from gridpatrol.api.stills import dataset, render
    from gridpatrol.api.training import train
    from gridpatrol.core.errors import InputError

# ONNX Runtime reports usage over the network unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
if _imported_first := sys.modules.get("onnxruntime"):
    _imported_first.disable_telemetry_events()

_HOMES = {
    "InputError": "core.errors",
    "benchmark": "api.benching",
    "blame": "api.blaming",
    "search": "api.searching",
    "check": "api.checking",
    "dataset": "api.stills",
    "places": "api.recognising",
    "compare": "api.reporting",
    "merge": "api.reporting",
    "rebuild": "api.reporting",
    "plan": "api.running",
    "replay": "api.replaying",
    "render": "api.stills",
    "run": "api.running",
    "segment": "api.segmenting",
    "train": "api.training",
}
__all__ = list(_HOMES)
_TASKS = {
    "PylonInspection-v0": "pylon-inspection",
    "KnobTurn-v0": "knob-turn",
    "RoomNavigation-v0": "room-navigation",
    "Switchover-v0": "switchover",
}

for _id, _task in _TASKS.items():
    gymnasium.register(
        f"gridpatrol/{_id}", "gridpatrol.scenarios.assembly:make_env", kwargs={"task": _task}
    )


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gridpatrol' has no attribute {name!r}")
    return getattr(import_module(f"gridpatrol.{_HOMES[name]}"), name)
