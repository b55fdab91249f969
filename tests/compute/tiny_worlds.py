"""Two tiny worlds that between them run every kernel.

As a script, it draws them on a device and saves them: `tiny_worlds.py DEVICE OUT.npz`.
"""

import os
import sys
import warnings
from dataclasses import replace

import numpy as np

from gridpatrol.compute.devices import find_device
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.sim.materials import Material
from gridpatrol.sim.render import environment
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.sensors.payload import GimbalCameraSettings, Stereo
from gridpatrol.sim.sensors.stills import Stage, make_rig
from gridpatrol.sim.shapes import box
from gridpatrol.sim.weather import WeatherSettings, make_weather
from gridpatrol.sim.worlds.land.land import bare_farmland


def stage(number):
    rng, builder, block = np.random.default_rng(number), SceneBuilder(), SceneBuilder()
    builder.add(box((6, number, 1), (1, 2, 2)), Material(1, (0.6, 0.3, 0.2), fault_rise_k=20))
    builder.add_path(np.array([(5, -4, 2.2), (5, 4, 3)]), 0.09, Material(2, (0.4, 0.4, 0.4)))
    block.add(box((0, 0, 0), (0.6, 0.6, 0.6)), Material(3, (0.2, 0.6, 0.2)))
    scene = builder.build(bare_farmland(rng)).with_moving([block.model()])
    weather = make_weather(WeatherSettings(rain_mm_h=5 * number), 0, rng)
    lit = environment.outdoor_environment(scene, weather, 0, (np.array([6.0, 0, 1]), 4.0), rng)
    effects = {"rolling_shutter_s": 0.01, "lens_drops": 0.1 * number}
    payload = GimbalCameraSettings(size_px=(32, 32), **effects).payload
    return Stage(scene, lit, replace(payload, stereo=Stereo((0.1, 30), 0.2, True)), rng)


def pictures(device):
    """Give a whole frame of video of each world, and then labels and depth alone."""
    stages = [stage(0), stage(1)]
    rig, lens = make_rig(stages, device), stages[0].payload.lens
    cameras = [Camera.aimed(lens, np.array([0, 0, 2.0]), 0.05, -0.05)] * 2
    setup = rig.next_frame(cameras, [[pose_of(position_m=(4, -0.8, 1.5))]] * 2, [(150, 0)] * 2)
    found = {name: device.get(array) for name, array in rig.capture(setup)._asdict().items()}
    lean = rig.capture(setup, ["depth_m"], np.full((2, 4), 120, np.uint8))
    return found | {
        "lean_labels": device.get(lean.labels),
        "lean_depth_m": device.get(lean.depth_m),
    }


def skip_the_simulators_wrappers():
    """Each call through one searches its module for `cuda`, which only the atomics use."""
    from gridpatrol.compute import cuda

    def wrap(original, copied):
        return cuda._compile(original, copied) if original in cuda._ATOMIC else copied

    cuda._TRANSLATOR._compile = wrap


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "overflow")  # the kernels' integers are meant to wrap round
    if os.environ.get("NUMBA_ENABLE_CUDASIM") == "1":
        skip_the_simulators_wrappers()
    environment.SUN_MAP_PX = 64
    np.savez(sys.argv[2], **pictures(find_device(sys.argv[1])))
