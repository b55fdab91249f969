"""The speed of many envs at once, and of a whole run, on a device."""

import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from gridpatrol.scenarios.vector_envs import make_vector_env

WARM_UP_STEPS = 5  # in which kernels compile


def env_steps_per_s(device: str, envs: int, steps: int, settings: Mapping[str, Any]) -> float:
    """Time a pixel policy's approach under random motions, with `fusion` on every frame.

    Resets are timed too, but not counted as steps. Of the pictures, only the mask is observed.
    """
    own = {"goal": "approach", "pictures.rgb": "never", "pictures.thermal": "never", **settings}
    rng, counted, is_over = np.random.default_rng(0), 0, np.zeros(envs, bool)
    batch = make_vector_env("pylon-inspection", envs, device, pixels=True, settings=own)
    with closing(batch):
        batch.reset(seed=0)
        for step in range(-WARM_UP_STEPS, steps):
            if step == 0:
                started, counted = time.perf_counter(), 0
            counted += envs - is_over.sum()
            actions = rng.uniform(-1, 1, batch.action_space.shape).astype(np.float32)
            is_over = np.logical_or(*batch.step(actions)[2:4])
        return float(counted / (time.perf_counter() - started))


def episodes_per_minute(run: Callable[[Path], int]) -> float:
    """Time a run from start to end. It is given a folder, and counts its episodes."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        return 60 * run(Path(folder, "run")) / (time.perf_counter() - started)
