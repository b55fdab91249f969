"""A task's worlds may change only together with its version.

After raising a version, run this file to record the new worlds. It never overwrites a version.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from gridpatrol.scenarios.assembly import assemble_env
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.scenarios.tasks import TASKS

GOLDEN = Path(__file__).with_name("golden_worlds.json")
ROOM = {"localizer": "oracle", "world.cabinets_in_row": 6}
WORLDS = {
    "pylon-inspection": [
        {},
        {"goal": "approach", "world.lighting": "night", "world.hot_clamps": 2},
        {"world.tower": "500kv-single-tension", "world.crane": True, "world.crossing_line": True},
        {
            "world.shape": "danube",
            "world.land": "suburb",
            "world.defects": {"missing_disc": 1, "nest": 1},
        },
        {"world.shape": "cat-head", "world.land": "forest", "robot": "m30"},
    ],
    "knob-turn": [{}, {"world.lighting": "glare"}, {"world.already_remote": True}],
    "room-navigation": [ROOM, ROOM | {"world.lighting": "dim"}],
    "switchover": [ROOM, ROOM | {"world.already_remote": True}],
}


def projection(values):
    """A weighted mean that any change moves. A hash would also feel a processor's rounding."""
    flat = np.ravel(values).astype(float)
    return float(flat @ (1 + np.sin(np.arange(flat.size) ** 1.5)) / max(flat.size, 1))


def digest(task, seed, settings):
    small = {"perception": "oracle", "cameras.size_px": [48, 40]}
    (cell,) = read_one_scenario(task, as_overrides(small | settings)).cells
    with assemble_env(cell, "test") as env:
        observation, _ = env.reset(seed=seed)
        scene = env.unwrapped.shot().scene.solid(60)
        geometry = {
            "triangles": scene.corners,
            "rods": scene.rod_ends,
            "albedos": [material.albedo for material in scene.materials],
            "outline": env.unwrapped.outline_m(),
        }
    return {
        "geometry": {name: projection(values) for name, values in geometry.items()},
        "observation": {name: projection(values) for name, values in observation.items()},
    }


def digests(task):
    return [digest(task, seed, settings) for seed, settings in enumerate(WORLDS.get(task, [{}]))]


@pytest.mark.parametrize("task", TASKS)
def test_a_tasks_worlds_are_those_recorded_for_its_version(task):
    golden = json.loads(GOLDEN.read_text())[f"{task} version {TASKS[task].version}"]
    for found, recorded in zip(digests(task), golden, strict=True):
        assert found["geometry"] == pytest.approx(recorded["geometry"], rel=1e-5, abs=1e-6)
        assert found["observation"] == pytest.approx(recorded["observation"], rel=2e-3, abs=1e-3)


if __name__ == "__main__":
    known = json.loads(GOLDEN.read_text()) if GOLDEN.exists() else {}
    keys = {f"{name} version {task.version}": name for name, task in TASKS.items()}
    recorded = {key: known.get(key) or digests(name) for key, name in keys.items()}
    GOLDEN.write_text(json.dumps(recorded, indent=1) + "\n")
