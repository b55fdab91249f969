"""The global random generators of `random`, numpy, OpenCV and torch, which users' code draws on."""

# ruff: noqa: NPY002
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

import cv2
import numpy as np


class _Seeder:
    """Seeds the generators. It is also an import hook, for a torch imported mid-episode."""

    number = 0

    def seed(self, number: int) -> None:
        self.number = number
        random.seed(number)
        np.random.seed(number)
        cv2.setRNGSeed(number)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(number)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == "torch" else None
        if spec is None or spec.origin is None:
            return None
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda torch: (execute(torch), torch.manual_seed(self.number))
        return spec


@contextmanager
def seeded_globals() -> Iterator[Callable[[int], None]]:
    """Seed every global generator with 0, and give a function that seeds them anew.

    On leaving, `random`, numpy and torch on the CPU go on from where they were.
    """
    seeder, torch = _Seeder(), sys.modules.get("torch")
    states = random.getstate(), np.random.get_state(), torch.get_rng_state() if torch else None
    seeder.seed(0)
    sys.meta_path.insert(0, seeder)
    try:
        yield seeder.seed
    finally:
        sys.meta_path.remove(seeder)
        random.setstate(states[0])
        np.random.set_state(states[1])
        if torch:
            torch.set_rng_state(states[2])
