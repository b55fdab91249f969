"""Where the drone starts: at its launch point, or for an approach, with a string in view."""

import math
from itertools import product

import numpy as np

from gridpatrol.envs.drone.env import Start
from gridpatrol.envs.pylon.framing import MIN_VISIBLE_SHARE, visible_share
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.geometry.transforms import UP, direction, wrap_angle, yaw_and_pitch
from gridpatrol.interfaces.robots import DroneSpec
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.scene import Role
from gridpatrol.sim.worlds.pylon.world import PylonWorld

HEIGHTS_IN_STRINGS = 5.1, 8.0  # of the picture at the string; a photograph has at most 4
MIN_RANGE_M, MAX_RANGE_M = 8.0, 70.0
BEARING_DEG, MAX_BEARING_DEG = 40, 60  # off the line's normal: by default, and when asked for
ELEVATION_DEG = -20, 10
# Of the field of view. The least is outside the middle third, so flying straight on frames nothing.
AIM_ERROR_SHARES = 0.19, 0.27
LOWEST_M = 5.0
APPROACH_ROOM_M, LAUNCH_ROOM_M = 2.5, 0.5  # beyond the clearance: from the centre; from the tips
MAX_LAUNCH_SHIFT_M = 40
MAX_DRAWS = 50
OVERHEAD_M = np.outer(np.arange(2.0, 32, 2), UP)


def launch_start(world: PylonWorld, robot: DroneSpec, rule_m: float) -> Start:
    """Start at the world's launch point, or the nearest place that is clear and under open sky."""
    scene, wanted_m = world.scene, rule_m + (robot.radius_m + LAUNCH_ROOM_M)
    height_m = world.start_m[2] - scene.ground_height_m(world.start_m)
    for radius_m, yaw_rad in product(range(MAX_LAUNCH_SHIFT_M), np.arange(12) * math.tau / 12):
        place_m = world.start_m + radius_m * direction(yaw_rad)
        place_m[2] = scene.ground_height_m(place_m) + height_m
        if clearance_m(scene, place_m[None], wanted_m) >= wanted_m and (
            clearance_m(scene, place_m + OVERHEAD_M, 2.0, roles=Role.SCENERY) >= 2.0
        ):
            return Start(place_m, world.start_yaw_rad)
    return Start(world.start_m, world.start_yaw_rad)


def approach_start(
    world: PylonWorld, job: PylonSettings, physics: Physics, rng: np.random.Generator
) -> Start:
    """Start with a string in view, on the launch point's side of the line if it has one."""
    settings, lens, normal = job.world, job.cameras.lens, world.start_side
    clear_m = job.rules.clearance_m + APPROACH_ROOM_M
    if not any(string.centre_m @ normal > 0 for string in world.strings):
        normal = -normal
    strings = [string for string in world.strings if string.centre_m @ normal >= 0]
    for _ in range(MAX_DRAWS):
        string = strings[rng.integers(len(strings))]
        height_m = string.length_m * rng.uniform(*HEIGHTS_IN_STRINGS)
        range_m = height_m * lens.focal_px / lens.height_px
        range_m = min(max(range_m, MIN_RANGE_M, 1.5 * clear_m), MAX_RANGE_M)
        bearing_deg, elevation_deg = rng.uniform(-1, 1) * BEARING_DEG, rng.uniform(*ELEVATION_DEG)
        if settings.view_angle_deg is not None:
            bearing_deg = settings.view_angle_deg
        away = direction(
            yaw_and_pitch(normal)[0] + math.radians(bearing_deg), math.radians(elevation_deg)
        )
        place_m = string.centre_m + (settings.start_distance_m or range_m) * away
        place_m[2] = max(place_m[2], world.scene.ground_height_m(place_m) + LOWEST_M)
        if (
            clearance_m(world.scene, place_m[None], clear_m) >= clear_m
            and visible_share(string, place_m, physics) >= MIN_VISIBLE_SHARE
        ):
            break
    fields_rad = 2 * np.arctan(lens.centre_px / lens.focal_px)
    shares = rng.uniform(-1, 1, 2) * AIM_ERROR_SHARES[1]
    farther = np.abs(shares).argmax()
    shares[farther] = math.copysign(rng.uniform(*AIM_ERROR_SHARES), shares[farther])
    aim = yaw_and_pitch(string.centre_m - place_m) + shares * fields_rad
    return Start(place_m, wrap_angle(aim[0]), float(aim[1]))
