"""Worlds with damaged strings by day, and places from which to photograph them."""

import math
from typing import NamedTuple, get_args

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.views import site_of
from gridpatrol.geometry.transforms import perpendiculars, unit
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.sensors.rig import CameraRig
from gridpatrol.sim.sensors.stills import make_rig
from gridpatrol.sim.worlds.pylon.design import Shape, TowerType
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString
from gridpatrol.sim.worlds.pylon.line_settings import LineSettings
from gridpatrol.sim.worlds.pylon.world import PylonWorld, build_world

LANDS = "plain", "hills", "forest", "suburb", "industrial"
LIGHTS = "noon", "noon", "overcast", "backlit"


class Stand(NamedTuple):
    settings: PylonSettings
    world: PylonWorld
    rig: CameraRig


def draw_stand(seed: Seed, size_px: tuple[int, int], each_per_string: float) -> Stand:
    """Draw any tower on any land, with about so many missing discs, and as many broken ones."""
    rng = seed.stream("inspector")
    line = {"shape": rng.choice(get_args(Shape)), "tower": rng.choice(get_args(TowerType))}
    kind = rng.choice(["glass", "porcelain", "composite", "rod"], p=(0.33, 0.27, 0.28, 0.12))
    line["insulator"] = "porcelain" if kind == "rod" else kind  # with no defects, it may be a rod
    plain = LineSettings(**line)
    count = (kind != "rod") * round(each_per_string * 3 * plain.circuits * (1 + plain.is_tension))
    around = {"land": rng.choice(LANDS), "lighting": rng.choice(LIGHTS)}
    defects = {"defects": {"missing_disc": count, "broken_disc": count}}
    settings = PylonSettings(world=line | around | defects, cameras={"size_px": size_px})
    world = build_world(settings.world, seed)
    return Stand(settings, world, make_rig([site_of(world).stage(settings.cameras, seed)]))


def draw_eye(
    world: PylonWorld, string: InsulatorString, max_tilt_deg: float, rng: np.random.Generator
) -> tuple[np.ndarray, float] | None:
    """Draw a clear place 5-10 m off, within the gimbal's reach, and its angle off square."""
    axis = unit(string.ends_m[0, 1] - string.ends_m[0, 0])
    first, second = perpendiculars(axis)
    for _ in range(60):
        turn_rad, tilt_deg = rng.uniform(0, math.tau), rng.uniform(-max_tilt_deg, max_tilt_deg)
        around = math.cos(turn_rad) * first + math.sin(turn_rad) * second
        away = unit(around + math.tan(math.radians(tilt_deg)) * axis)
        eye_m = string.centre_m + rng.uniform(5, 10) * away
        if -0.55 < away[2] < 0.9 and clearance_m(world.scene, eye_m[None], 3.0) > 2.5:
            return eye_m, tilt_deg
    return None
