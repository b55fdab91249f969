"""The earlier lap: a drive through the aisles, recorded under other lighting."""

import copy
import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gridpatrol.compute.latest import Latest
from gridpatrol.compute.ornstein_uhlenbeck import OrnsteinUhlenbeck
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.camera_feed import CameraFeed
from gridpatrol.envs.room.settings import RoomSettings
from gridpatrol.envs.room.views import expose_driving, navigation_stage
from gridpatrol.geometry.planar import se2_between, wrap_angles
from gridpatrol.interfaces.floor_plan import STAND_OFF_M, FloorPlan
from gridpatrol.interfaces.mobile_base import Lap
from gridpatrol.sim.lighting import LightingSettings
from gridpatrol.sim.robots.odometer import Odometer
from gridpatrol.sim.worlds.room.lap_route import lap_corners_m
from gridpatrol.sim.worlds.room.layout import Layout
from gridpatrol.sim.worlds.room.room import Room

FRAME_S = 0.5
STEP_M, TURN_RAD = 0.5, math.radians(30)  # between frames
PASSING_M = 0.6  # farther from a door than the lap ever comes
WANDER_M, WANDER_S = 0.08, 4.0
LAP_LUX = (40, 80), (180, 300)  # dimmer or brighter than the job's usual light
_LAPS = Latest[tuple[Lap, np.ndarray]]()


def lap_poses(layout: Layout, rng: np.random.Generator) -> np.ndarray:
    """Draw the lap's true poses. They wander a little, and turn on the spot at corners."""
    corners_m, wander = lap_corners_m(layout), OrnsteinUhlenbeck([WANDER_M] * 2, WANDER_S, rng)
    poses = [np.append(corners_m[0], math.atan2(*(corners_m[1] - corners_m[0])[::-1]))]
    for start_m, end_m in pairwise(corners_m):
        count = max(round(math.dist(start_m, end_m) / STEP_M), 1)
        offsets_m = np.array([wander.advance(FRAME_S) for _ in range(count + 4)])
        smooth_m = np.mean([offsets_m[shift : shift + count] for shift in range(5)], axis=0)
        for place_m in np.linspace(start_m, end_m, count + 1)[1:] + smooth_m:
            # A wheeled base faces the way that it goes.
            east, north = place_m - poses[-1][:2]
            turn_rad = float(wrap_angles(math.atan2(north, east) - poses[-1][2]))
            turns = math.ceil(abs(turn_rad) / TURN_RAD) if abs(turn_rad) > 1.3 * TURN_RAD else 0
            poses += list(poses[-1] + np.outer(np.linspace(0, 1, turns + 1)[1:], (0, 0, turn_rad)))
            poses.append(np.append(place_m, math.atan2(north, east)))
    return np.array(poses)


def _namings(plan: FloorPlan, poses: np.ndarray) -> np.ndarray:
    """Return the frame and side at which each cabinet's doors are first passed."""
    gaps_m = np.linalg.norm(plan.before_doors_m(STAND_OFF_M)[:, None] - poses[:, :2], axis=2)
    is_nearest = np.diff(gaps_m, append=np.inf) >= 0
    frames = (is_nearest & (gaps_m < gaps_m.min(axis=1, keepdims=True) + PASSING_M)).argmax(axis=1)
    is_on_left = se2_between(poses[frames], plan.fronts)[:, 1] > 0
    return np.column_stack([frames, np.where(is_on_left, 1, -1)])


def _record(
    room: Room, settings: RoomSettings, seed: Seed, has_pictures: bool
) -> tuple[Lap, np.ndarray]:
    rng = seed.stream("lap")
    poses = lap_poses(room.layout, rng)
    odometer = Odometer(settings.robot.base, seed.stream("lap odometry"))
    steps = se2_between(poses[:-1], poses[1:])
    width, height = settings.cameras.size_px
    rgb = np.zeros((len(poses), height, width, 3), np.uint8)
    depth_m = np.zeros((len(poses), height, width), np.float16)
    if has_pictures:
        light = LightingSettings(illuminance_lux=rng.uniform(*LAP_LUX[rng.integers(2)]))
        feed = CameraFeed(navigation_stage(room.plan, room.scene(), settings, light, seed, "lap"))
        for index, turn_rad_s in enumerate([0, *steps[:, 2] / FRAME_S]):
            seen = expose_driving(feed, settings, poses[index], turn_rad_s, ("rgb", "depth_m"))
            rgb[index], depth_m[index] = seen.drawn["rgb"], seen.drawn["depth_m"]
    measured = np.array([odometer.step(math.hypot(x, y), turn, FRAME_S) for x, y, turn in steps])
    namings = _namings(room.plan, poses)
    order = np.lexsort(namings.T[::-1]).tolist()  # as they were passed
    names = tuple(room.names[index] for index in order)
    return Lap(rgb, depth_m, measured, poses[0].copy(), namings[order], names, tuple(order)), poses


def record_lap(
    room: Room, settings: RoomSettings, seed: Seed, has_pictures: bool = True
) -> tuple[Lap, np.ndarray]:
    """Record the lap. Also return each frame's true pose. Without pictures, frames are black.

    The lap has its own light and an empty room, so cells that differ in neither share it.
    """
    seed = replace(seed, visit=0)
    cameras = settings.cameras
    key = room, cameras, cameras.navigation_payload, settings.robot.base, seed, has_pictures
    return copy.deepcopy(_LAPS.get(key, lambda: _record(room, settings, seed, has_pictures)))
