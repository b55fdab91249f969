"""Test power-inspection robots end to end in simulation, with perception in the loop.

Importing the package registers its Gymnasium ids. Its functions, one for each command, load on
first use.
"""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from gridpatrol.compute.collector import collector_paused
from gridpatrol.registry import register_envs

if TYPE_CHECKING:
    # ruff: noqa: F401
    from gridpatrol.api.batches import batches
    from gridpatrol.api.bench import benchmark
    from gridpatrol.api.bench_device import benchmark_device
    from gridpatrol.api.blame import blame
    from gridpatrol.api.check import check
    from gridpatrol.api.dataset import dataset, render
    from gridpatrol.api.places import places
    from gridpatrol.api.record import record
    from gridpatrol.api.replay import replay
    from gridpatrol.api.report import compare, merge, rebuild
    from gridpatrol.api.run import plan, run
    from gridpatrol.api.search import search
    from gridpatrol.api.segment import segment
    from gridpatrol.api.train import train
    from gridpatrol.errors import InputError
    from gridpatrol.perception.localization.keyframe_map import load_map
    from gridpatrol.runs.execution.spare_workers import keep_workers
    from gridpatrol.scenarios.gym_envs import controller
    from gridpatrol.scenarios.tasks import register_task
    from gridpatrol.training.policies.sb3 import to_sb3

# ONNX Runtime reports usage over the network unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
if _imported_first := sys.modules.get("onnxruntime"):
    _imported_first.disable_telemetry_events()

_EXPORTS = {
    "api.batches": "batches",
    "api.bench": "benchmark",
    "api.bench_device": "benchmark_device",
    "api.blame": "blame",
    "api.check": "check",
    "api.dataset": "dataset render",
    "api.places": "places",
    "api.record": "record",
    "api.replay": "replay",
    "api.report": "compare merge rebuild",
    "api.run": "plan run",
    "api.search": "search",
    "api.segment": "segment",
    "api.train": "train",
    "errors": "InputError",
    "perception.localization.keyframe_map": "load_map",
    "runs.execution.spare_workers": "keep_workers",
    "scenarios.gym_envs": "controller",
    "scenarios.tasks": "register_task",
    "training.policies.sb3": "to_sb3",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = list(_HOMES)
register_envs()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gridpatrol' has no attribute {name!r}")
    with collector_paused():
        return getattr(import_module(f"gridpatrol.{_HOMES[name]}"), name)
