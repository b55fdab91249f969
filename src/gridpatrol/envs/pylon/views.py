"""Still views of the pylon world, for datasets and for looking at."""

import math
from itertools import count

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.drone.site import (
    CLOSE_ELEVATION_DEG,
    CLOSE_M,
    Site,
    close_view,
    varied_view,
    view_of_subject,
)
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import direction, yaw_and_pitch
from gridpatrol.interfaces.frames import ViewKind
from gridpatrol.sim.sensors.stills import Stills, View
from gridpatrol.sim.worlds.pylon.world import PylonWorld, build_world


def site_of(world: PylonWorld) -> Site:
    return Site(world.scene, world.weather, world.subjects_m, world.focus, world.current_a)


def typical_view(world: PylonWorld, lens: Intrinsics) -> Camera:
    """The highest string on the start's side, as an inspector would frame it."""
    normal = world.start_side
    subject_m = max(world.subjects_m, key=lambda place_m: (place_m @ normal > 0, place_m[2]))
    length_m = world.strings[0].length_m if world.strings else 0.2 * world.design.height_m
    away = direction(yaw_and_pitch(normal)[0] + 0.45, 0.14)
    return Camera.looking_at(lens, subject_m + (3 + 2.6 * length_m) * away, subject_m)


def fixed_view(world: PylonWorld, settings: PylonSettings, rng: np.random.Generator) -> Camera:
    """A close view, but from the bearing and the distance that the scenario gives, if it does."""
    distance_m, angle_deg = settings.world.start_distance_m, settings.world.view_angle_deg
    yaw_rad = world.line_yaw_rad - math.pi / 2 + math.radians(angle_deg or 0)
    return view_of_subject(
        site_of(world),
        settings.cameras.lens,
        (distance_m, distance_m) if distance_m else CLOSE_M,
        CLOSE_ELEVATION_DEG,
        0.0,
        rng,
        (0, math.tau) if angle_deg is None else (yaw_rad, yaw_rad),
    )


def still_frames(settings: PylonSettings, seed: Seed, kind: ViewKind) -> Stills:
    """An endless supply of frames of one world."""
    world, cameras = build_world(settings.world, seed), settings.cameras
    site, rng = site_of(world), seed.stream("views")
    views = {
        "typical": lambda: typical_view(world, cameras.lens),
        "close": lambda: close_view(site, cameras.lens, rng),
        "fixed": lambda: fixed_view(world, settings, rng),
        "varied": lambda: varied_view(site, cameras.lens, rng),
    }
    drawn = (View(views[kind]().rolled(cameras.roll_rad)) for _ in count())
    return Stills(site.stage(cameras, seed), drawn)
