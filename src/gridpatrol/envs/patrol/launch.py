"""A patrol's world, with a launch point on which the drone can also land."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.drone.airspace import is_landing_ground
from gridpatrol.envs.patrol.settings import PatrolSettings
from gridpatrol.errors import InputError
from gridpatrol.geometry.transforms import UP, direction
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.worlds.pylon.world import PylonWorld, build_world

ANGLE_DEG, DISTANCE_M = 30.0, (28.0, 36.0)  # from the first tower's arms, and from its foot
DRIFT_M = 3.0  # by which a landing may miss its mark
SHIFTS_M = 0, 2, 4, 8, 12, 16, 22, 28, 36
COLUMN_M = np.outer(np.arange(1.0, 130, 2), UP)
MAX_DRAWS = 4
_PAD_M = np.array([r * direction(math.tau * n / 8) for r in (0.5, 1) for n in range(8)]) * DRIFT_M


def _launch_m(world: PylonWorld, settings: PatrolSettings) -> np.ndarray | None:
    """Find level, bare ground under open sky, as near as may be to the world's start."""
    scene, radius_m = world.scene, settings.robot.radius_m
    room_m = settings.rules.clearance_m + radius_m + DRIFT_M
    hover_m = (world.start_m[2] - scene.ground_height_m(world.start_m)) * UP
    for shift_m, turn in product(SHIFTS_M, range(12)):
        place_m = world.start_m + shift_m * direction(turn * math.tau / 12)
        pad_m = np.vstack([place_m, place_m + _PAD_M])
        pad_m[:, 2] = scene.ground_height_m(pad_m)
        is_pad = all(is_landing_ground(scene, at_m + radius_m * UP, radius_m) for at_m in pad_m)
        if is_pad and clearance_m(scene, pad_m[0] + COLUMN_M, room_m) >= room_m:
            return pad_m[0] + hover_m
    return None


def build_patrol_world(settings: PatrolSettings, seed: Seed) -> PylonWorld:
    """Build the line. If a jib or a wire is over the launch point, the crew tries another."""
    given, rng = settings.world, seed.stream("launch")
    for _ in range(MAX_DRAWS):
        angle_deg = rng.uniform(-ANGLE_DEG, ANGLE_DEG) + rng.choice([0, 180])
        drawn = {"view_angle_deg": angle_deg, "start_distance_m": rng.uniform(*DISTANCE_M)}
        unset = {key: value for key, value in drawn.items() if getattr(given, key) is None}
        world = build_world(given.model_copy(update=unset), seed, lands=True)
        if (start_m := _launch_m(world, settings)) is not None:
            return replace(world, start_m=start_m)
    raise InputError(
        "the first tower has no place near it to land on: level, bare ground under open sky, "
        'with "rules.clearance_m" to spare. Lower that, or give "world.land" a level place.'
    )
