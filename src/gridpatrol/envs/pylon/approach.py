"""Where an approach starts: off the line, with one string in view but not in the middle."""

import math
from dataclasses import dataclass

import numpy as np

from gridpatrol.core.camera import Lens
from gridpatrol.core.geometry import direction, wrap, yaw_and_pitch
from gridpatrol.envs.pylon.photos import LEAST_VISIBLE_SHARE, visible_share
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.worlds.pylon.world import PylonWorld, PylonWorldSettings

RANGE_IN_STRINGS = 7, 11  # a photograph is taken from about 3.5
LEAST_RANGE_M = 8.0
BEARING_DEG, MOST_BEARING_DEG = 40, 60  # off the line's normal: by default, and when asked for
ELEVATION_DEG = -20, 10
AIM_ERROR_SHARE = 0.27  # of the field of view, each way
CLEAR_M = 5.0
MOST_DRAWS = 50


@dataclass(frozen=True)
class Start:
    position_m: np.ndarray
    yaw_rad: float
    gimbal_pitch_rad: float = 0.0


def approach_start(
    world: PylonWorld,
    settings: PylonWorldSettings,
    lens: Lens,
    physics: Physics,
    rng: np.random.Generator,
) -> Start:
    """On the side of the line that the world starts on, if there is a string there."""
    normal = world.start_side
    if not any(string.centre_m @ normal > 0 for string in world.strings):
        normal = -normal
    strings = [string for string in world.strings if string.centre_m @ normal >= 0]
    for _ in range(MOST_DRAWS):
        string = strings[rng.integers(len(strings))]
        range_m = max(string.length_m * rng.uniform(*RANGE_IN_STRINGS), LEAST_RANGE_M)
        bearing_deg, elevation_deg = rng.uniform(-1, 1) * BEARING_DEG, rng.uniform(*ELEVATION_DEG)
        if settings.view_angle_deg is not None:
            bearing_deg = settings.view_angle_deg
        away = direction(
            yaw_and_pitch(normal)[0] + math.radians(bearing_deg), math.radians(elevation_deg)
        )
        place_m = string.centre_m + (settings.start_distance_m or range_m) * away
        place_m[2] = max(place_m[2], CLEAR_M)
        if (
            clearance_m(world.scene, place_m[None], CLEAR_M) >= CLEAR_M
            and visible_share(string, place_m, physics) >= LEAST_VISIBLE_SHARE
        ):
            break
    fields_rad = 2 * np.arctan(lens.centre_px / lens.focal_px)
    aim = (
        yaw_and_pitch(string.centre_m - place_m)
        + rng.uniform(-1, 1, 2) * AIM_ERROR_SHARE * fields_rad
    )
    return Start(place_m, wrap(aim[0]), float(aim[1]))
