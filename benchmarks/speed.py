"""Measures the speed and memory figures in docs/figures.md. Run it on an idle machine."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import gymnasium
import numpy as np

from gridpatrol.core.camera import View
from gridpatrol.core.seeds import Seed
from gridpatrol.core.workers import on_one_thread
from gridpatrol.envs.pylon.views import close_view, make_rig
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.sim.bullet import bullet
from gridpatrol.sim.physics import MOST_TRIANGLES
from gridpatrol.sim.render.outdoor.rig import CameraSettings
from gridpatrol.sim.shapes import box, tubes
from gridpatrol.sim.worlds.pylon.world import PylonWorld, PylonWorldSettings, build_world

WORLDS, VIEWS, EPISODES = 4, 10, 5
_EPISODES = """
import resource, sys, statistics, gridpatrol
(cell,) = gridpatrol.run(sys.argv[1], out=sys.argv[2], episodes=int(sys.argv[3]), workers=1).cells
seconds = [sum(record.wall_s.values()) for record in cell.records]
peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
print(f"{statistics.median(seconds):.1f} s (longest {max(seconds):.1f} s), peak {peak_mb:.0f} MB")
"""


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - started)


def load_into_pybullet(world: PylonWorld) -> None:
    """The cheapest stand-in for the scene: one colour, three-sided wires and untextured ground."""
    scene, pybullet = world.scene, bullet()
    for mesh in (
        scene,
        tubes(scene.rod_ends, scene.rod_radii_m, 3),
        box((0, 0, -1), (4000, 4000, 2)),
    ):
        for first in range(0, len(mesh.corners), MOST_TRIANGLES):
            vertices, normals = (
                x[first : first + MOST_TRIANGLES].reshape(-1, 3).tolist()
                for x in (mesh.corners, mesh.normals)
            )
            shape = pybullet.createVisualShape(
                pybullet.GEOM_MESH,
                vertices=vertices,
                normals=normals,
                indices=list(range(len(vertices))),
            )
            pybullet.createMultiBody(0, -1, shape)


def pybullet_picture(view: View, to_sun: np.ndarray) -> object:
    pybullet, lens, eye = bullet(), view.lens, view.position_m
    pose = pybullet.computeViewMatrix(eye, eye + view.axes[2], -view.axes[1])
    projection = pybullet.computeProjectionMatrixFOV(
        lens.vertical_fov_deg, lens.width_px / lens.height_px, 0.1, 3000
    )
    return pybullet.getCameraImage(
        lens.width_px,
        lens.height_px,
        pose,
        projection,
        to_sun,
        shadow=1,
        renderer=pybullet.ER_TINY_RENDERER,
    )


def frame_times_ms(number: int) -> list[tuple[float, float]]:
    """Ours and PyBullet's, in turn on the same views."""
    seed, cameras = Seed(number), CameraSettings()
    world = build_world(PylonWorldSettings(), seed)
    rig, rng = make_rig(world, cameras, seed), seed.stream("views")
    bullet().connect(bullet().DIRECT)
    load_into_pybullet(world)
    times = []
    for _ in range(VIEWS + 1):
        view = close_view(world, cameras.lens, rng)
        times.append(
            (
                milliseconds(rig.capture, view),
                milliseconds(pybullet_picture, view, world.weather.to_sun),
            )
        )
    bullet().disconnect()
    return times[1:]


def fast_steps_per_s(goal: str, compact: bool) -> str:
    """The drone's fast mode, spoiled, flying slowly forward in episodes of 25 steps."""
    degrade = {"miss_rate": 0.2, "false_rate": 0.01, "shift_px": 2, "erode_px": 1}
    name, settings = "gridpatrol/PylonInspection-v0", {"goal": goal, "degrade": degrade}
    with gymnasium.make(name, settings=settings, fast=True, compact=compact) as env:
        action = np.zeros(env.action_space.shape, np.float32)
        action[0], resets_ms, steps_ms = 0.1, 0.0, []
        env.reset(seed=0)
        env.step(action)  # compiles
        for _ in range(80):
            resets_ms += milliseconds(env.reset)
            steps_ms += [milliseconds(env.step, action) for _ in range(25)]
    alone, with_resets = 1000 * len(steps_ms) / (sum(steps_ms) + np.array([0, resets_ms]))
    return f"{alone:.0f} steps/s, and {with_resets:.0f} with resets"


def main() -> None:
    for task in TASKS:  # first, because a child's peak memory starts from its parent's
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-c", _EPISODES, task, folder, str(EPISODES)]
            print(
                f"A default {task} episode: {subprocess.check_output(command, text=True)}", end=""
            )
    for goal, compact in (("inspect", False), ("approach", False), ("approach", True)):
        rate = on_one_thread(partial(fast_steps_per_s, goal), compact)
        print(f"The fast mode, goal: {goal}, compact={compact}: {rate}")
    ours, theirs = np.concatenate([on_one_thread(frame_times_ms, n) for n in range(WORLDS)]).T
    print(
        f"A finished frame: {median(ours):.1f} ms, against PyBullet's {median(theirs):.1f} ms: "
        f"{median(theirs / ours):.1f} times as fast"
    )


if __name__ == "__main__":
    main()
