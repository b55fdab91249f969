"""The earlier lap: a figure of eight round both rows, recorded under other lighting."""

import math
from itertools import pairwise

import numpy as np

from gridpatrol.compute.ornstein_uhlenbeck import OrnsteinUhlenbeck
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.camera_feed import CameraFeed
from gridpatrol.envs.room.settings import RoomSettings
from gridpatrol.envs.room.views import expose_driving, navigation_stage
from gridpatrol.geometry.planar import se2_between, wrap_angles
from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.interfaces.mobile_base import Lap
from gridpatrol.sim.lighting import LightingSettings
from gridpatrol.sim.robots.odometer import Odometer
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.worlds.room.world import RoomWorld

FRAME_S = 0.5
STEP_M, TURN_RAD = 0.35, math.radians(22.5)  # between frames
OVERLAP_M = 1.5  # it drives on past the dock
WANDER_M, WANDER_S = 0.08, 4.0
LAP_LUX = (40, 80), (180, 300)  # dimmer or brighter than the job's usual light


def lap_poses(plan: FloorPlan, rng: np.random.Generator) -> np.ndarray:
    """Draw the lap's true poses. They wander a little, and turn on the spot at corners."""
    dock_m = plan.loop_corners_m(1)[0]
    corners_m = [
        *plan.loop_corners_m(1),
        *plan.loop_corners_m(-1),
        dock_m,
        dock_m + np.array([OVERLAP_M, 0]),
    ]
    poses, wander = [np.append(dock_m, 0.0)], OrnsteinUhlenbeck([WANDER_M] * 2, WANDER_S, rng)
    for start_m, end_m in pairwise(corners_m):
        count = round(math.dist(start_m, end_m) / STEP_M)
        offsets_m = np.array([wander.advance(FRAME_S) for _ in range(count + 4)])
        smooth_m = np.mean([offsets_m[shift : shift + count] for shift in range(5)], axis=0)
        for place_m in np.linspace(start_m, end_m, count + 1)[1:] + smooth_m:
            # A wheeled base faces the way that it goes.
            east, north = place_m - poses[-1][:2]
            turn_rad = float(wrap_angles(math.atan2(north, east) - poses[-1][2]))
            turns = math.ceil(abs(turn_rad) / TURN_RAD) if abs(turn_rad) > 2 * TURN_RAD else 0
            poses += list(poses[-1] + np.outer(np.linspace(0, 1, turns + 1)[1:], (0, 0, turn_rad)))
            poses.append(np.append(place_m, math.atan2(north, east)))
    return np.array(poses)


def _namings(plan: FloorPlan, poses: np.ndarray) -> np.ndarray:
    """Return the frame and side at which each cabinet is first passed in the middle aisle."""
    first_leg = poses[: np.argmax(np.abs(poses[:, 2]) > math.pi / 4)]
    frames = np.abs(first_leg[:, 0] - plan.fronts[:, :1]).argmin(axis=1)
    return np.column_stack([frames, np.sign(plan.fronts[:, 1])]).astype(int)


def record_lap(
    world: RoomWorld, scene: Scene, settings: RoomSettings, seed: Seed, has_pictures: bool = True
) -> tuple[Lap, np.ndarray]:
    """Record the lap. Also return each frame's true pose. Without pictures, frames are black."""
    rng = seed.stream("lap")
    poses = lap_poses(world.plan, rng)
    odometer = Odometer(settings.robot.base, seed.stream("lap odometry"))
    steps = se2_between(poses[:-1], poses[1:])
    width, height = settings.cameras.size_px
    rgb = np.zeros((len(poses), height, width, 3), np.uint8)
    depth_m = np.zeros((len(poses), height, width), np.float16)
    if has_pictures:
        light = LightingSettings(illuminance_lux=rng.uniform(*LAP_LUX[rng.integers(2)]))
        feed = CameraFeed(navigation_stage(world, scene, settings, light, seed, "lap"))
        for index, turn_rad_s in enumerate([0, *steps[:, 2] / FRAME_S]):
            seen = expose_driving(feed, settings, poses[index], turn_rad_s, ("rgb", "depth_m"))
            rgb[index], depth_m[index] = seen.drawn["rgb"], seen.drawn["depth_m"]
    measured = np.array([odometer.step(math.hypot(x, y), turn, FRAME_S) for x, y, turn in steps])
    namings = _namings(world.plan, poses)
    # In the order that they were passed, which gives nothing more away.
    order = np.lexsort(namings.T[::-1])
    names = tuple(world.names[index] for index in order)
    return Lap(rgb, depth_m, measured, poses[0].copy(), namings[order], names), poses
