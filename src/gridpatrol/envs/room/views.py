"""The navigation camera in the room, and still views through it."""

import math
from collections.abc import Collection
from itertools import count

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.camera_feed import CameraFeed, Exposure
from gridpatrol.envs.room.settings import RoomSettings
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.planar import se2_to_se3
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.floor_plan import FloorPlan, TwoRowPlan
from gridpatrol.interfaces.frames import PICTURES, ViewKind
from gridpatrol.interfaces.mobile_base import camera_view
from gridpatrol.sim.lighting import LightingSettings, make_strip_lighting
from gridpatrol.sim.render.environment import indoor_environment
from gridpatrol.sim.render.renderer import Poses
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.sensors.stills import Stage, Stills, View
from gridpatrol.sim.worlds.cabinet.world import DOOR
from gridpatrol.sim.worlds.room.furnishing import LAMPS_OUT_M, strips_m
from gridpatrol.sim.worlds.room.world import build_room


def navigation_stage(
    plan: FloorPlan,
    scene: Scene,
    settings: RoomSettings,
    light: LightingSettings | None,
    seed: Seed,
    occasion: str,
) -> Stage:
    """Light the room for one occasion: the job, or the earlier lap. Unlit, it has no RGB."""
    environment, lamps_m = None, strips_m(plan)
    if light is not None:
        front = np.array([lamps_m[0, 0], lamps_m[0, 1] + LAMPS_OUT_M, math.pi / 2])
        spot, rng = (
            se2_to_se3(front) @ DOOR @ pose_of(position_m=(0, 1.8, 0)),
            seed.stream(f"{occasion} light"),
        )
        half_length_m = max(np.ptp(plan.bounds_m[:, 0]) / 2 - 1, 0.1)
        lighting = make_strip_lighting(light, lamps_m, half_length_m, spot, rng)
        environment = indoor_environment(lighting, (spot[:3, 3], 1.0))
    payload = settings.cameras.navigation_payload
    return Stage(scene, environment, payload, seed.stream(f"{occasion} camera"))


def navigation_view(settings: RoomSettings, pose: np.ndarray) -> Camera:
    cameras = settings.cameras
    return camera_view(cameras.navigation_lens, settings.robot, pose).rolled(cameras.roll_rad)


def expose_driving(
    feed: CameraFeed,
    settings: RoomSettings,
    pose: np.ndarray,
    turn_rad_s: float,
    pictures: Collection[str] = PICTURES,
    poses: Poses = (),
) -> Exposure:
    camera = navigation_view(settings, pose)
    return feed.expose(camera, poses, (camera.lens.focal_px * turn_rad_s, 0), pictures=pictures)


def still_frames(settings: RoomSettings, seed: Seed, kind: ViewKind) -> Stills:
    """Look along the cabinets' aisle for the typical view, and otherwise at their doors."""
    world, rng = build_room(settings.world, seed), seed.stream("views")

    def draw_pose() -> np.ndarray:
        if not isinstance(plan := world.plan, TwoRowPlan):
            layout = world.room.layout
            cabinet = layout.reachable[0] if kind == "typical" else rng.choice(layout.reachable)
            yaw_rad = plan.fronts[cabinet, 2] + (-0.9 if kind == "typical" else rng.uniform(-1, 1))
            return np.append(layout.roadmap.places_m[layout.stand(cabinet)], yaw_rad)
        half_m = plan.row_half_m
        yaw_rad = rng.choice([1, -1]) * math.pi / 2 + rng.uniform(-1, 1)
        drawn = np.array([rng.uniform(-half_m, half_m), rng.uniform(-0.5, 0.5), yaw_rad])
        return np.array([half_m - 4, 0, 0.35]) if kind == "typical" else drawn

    stage = navigation_stage(world.plan, world.scene(), settings, settings.world, seed, "job")
    return Stills(stage, (View(navigation_view(settings, draw_pose())) for _ in count()))
