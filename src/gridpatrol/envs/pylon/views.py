"""Still views of the pylon world, for datasets and for looking at."""

import math
from collections.abc import Iterator

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import direction, yaw_and_pitch
from gridpatrol.interfaces.frames import Frame, ViewKind
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.render.outdoor.renderer import Renderer
from gridpatrol.sim.render.outdoor.rig import CameraRig, GimbalCameraSettings
from gridpatrol.sim.worlds.pylon.world import PylonWorld, build_world

MIN_CLEARANCE_M = 1.5
CLOSE_M, CLOSE_ELEVATION_DEG = (4, 12), (-15, 35)


def make_renderer(world: PylonWorld, seed: Seed) -> Renderer:
    return Renderer(world.scene, world.weather, world.current_a, world.focus, seed.stream("sky"))


def make_rig(world: PylonWorld, cameras: GimbalCameraSettings, seed: Seed) -> CameraRig:
    return CameraRig(make_renderer(world, seed), cameras, world.weather.air_k, seed)


def typical_view(world: PylonWorld, lens: Intrinsics) -> Camera:
    """The highest string on the start's side, as an inspector would frame it."""
    normal = world.start_side
    subject_m = max(world.subjects_m, key=lambda place_m: (place_m @ normal > 0, place_m[2]))
    length_m = world.strings[0].length_m if world.strings else 0.2 * world.design.height_m
    away = direction(yaw_and_pitch(normal)[0] + 0.45, 0.14)
    return Camera.looking_at(lens, subject_m + (3 + 2.6 * length_m) * away, subject_m)


def _around_string(
    world: PylonWorld,
    lens: Intrinsics,
    distance_m: tuple[float, float],
    elevation_deg: tuple[float, float],
    roll_rad: float,
    rng: np.random.Generator,
    yaw_rad: tuple[float, float] = (0, math.tau),
) -> Camera:
    """Of any string, which lies somewhere in the middle half of the picture."""
    while True:
        target = rng.choice(world.subjects_m)
        away = direction(rng.uniform(*yaw_rad), math.radians(rng.uniform(*elevation_deg)))
        position = target + rng.uniform(*distance_m) * away
        if position[2] > 2 and clearance_m(world.scene, position[None]) > MIN_CLEARANCE_M:
            aim = (
                yaw_and_pitch(-away)
                + rng.uniform(-1, 1, 2) * math.radians(lens.vertical_fov_deg) / 4
            )
            return Camera.aimed(lens, position, aim[0], aim[1], roll_rad)


def close_view(world: PylonWorld, lens: Intrinsics, rng: np.random.Generator) -> Camera:
    """The views that MIoU is published on."""
    return _around_string(world, lens, CLOSE_M, CLOSE_ELEVATION_DEG, 0.0, rng)


def fixed_view(world: PylonWorld, settings: PylonSettings, rng: np.random.Generator) -> Camera:
    """A close view, but from the bearing and the distance that the scenario gives, if it does."""
    distance_m, angle_deg = settings.world.start_distance_m, settings.world.view_angle_deg
    yaw_rad = world.line_yaw_rad - math.pi / 2 + math.radians(angle_deg or 0)
    return _around_string(
        world,
        settings.cameras.lens,
        (distance_m, distance_m) if distance_m else CLOSE_M,
        CLOSE_ELEVATION_DEG,
        0.0,
        rng,
        (0, math.tau) if angle_deg is None else (yaw_rad, yaw_rad),
    )


def varied_view(world: PylonWorld, lens: Intrinsics, rng: np.random.Generator) -> Camera:
    """For training: close views, and also what a drone sees on its way, and views from above."""
    kind, roll = rng.random(), rng.normal(0, 0.25) * (rng.random() < 0.3)
    if kind < 0.5:
        return _around_string(world, lens, (3.5, 12), (-20, 40), roll, rng)
    if kind < 0.65:
        return _around_string(world, lens, (5, 18), (10, 80), roll, rng)
    view = _around_string(world, lens, (10, 34), (-30, 25), 0.0, rng)
    if kind < 0.92:
        return view
    low = view.position_m * (1, 1, 0) + (0, 0, rng.uniform(2, view.position_m[2]))
    yaw = yaw_and_pitch(-low)[0] + rng.normal(0, 0.7)
    return Camera.aimed(lens, low, yaw, rng.uniform(-0.6, 0.4))


def still_frames(settings: PylonSettings, seed: Seed, kind: ViewKind) -> Iterator[Frame]:
    """An endless supply of frames of one world."""
    world, cameras = build_world(settings.world, seed), settings.cameras
    rig, rng = make_rig(world, cameras, seed), seed.stream("views")
    views = {
        "typical": lambda: typical_view(world, cameras.lens),
        "close": lambda: close_view(world, cameras.lens, rng),
        "fixed": lambda: fixed_view(world, settings, rng),
        "varied": lambda: varied_view(world, cameras.lens, rng),
    }
    while True:
        yield rig.capture(views[kind]().rolled(cameras.roll_rad))
