"""Still views of the pylon world, for datasets and for looking at."""

import math
from dataclasses import replace

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.drone.site import Site
from gridpatrol.envs.drone.views import CLOSE, Framing, site_stills
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import direction, yaw_and_pitch
from gridpatrol.interfaces.frames import ViewKind
from gridpatrol.sim.sensors.stills import Stills
from gridpatrol.sim.worlds.pylon.world import PylonWorld, build_world


def site_of(world: PylonWorld) -> Site:
    return Site(world.scene, world.weather, world.subjects_m, world.focus, world.current_a)


def typical_view(world: PylonWorld, lens: Intrinsics) -> Camera:
    """The highest string on the start's side, as an inspector would frame it.

    Where there are defects, it is the highest of those instead, from whichever side it is on.
    """
    normal = world.start_side
    places_m = [defect.place_m for defect in world.defects] or list(world.subjects_m)
    subject_m = max(places_m, key=lambda place_m: (place_m @ normal > 0, place_m[2]))
    if world.defects and subject_m @ normal < 0:
        normal = -normal
    length_m = world.strings[0].length_m if world.strings else 0.2 * world.design.height_m
    away = direction(yaw_and_pitch(normal)[0] + 0.45, 0.14)
    return Camera.looking_at(lens, subject_m + (3 + 2.6 * length_m) * away, subject_m)


def _fixed_framing(world: PylonWorld, settings: PylonSettings) -> Framing:
    """Frame close views, but from the bearing and the distance that the scenario starts at."""
    framing, angle_deg = CLOSE, settings.world.view_angle_deg
    if distance_m := settings.world.start_distance_m:
        framing = replace(framing, distance_m=(distance_m, distance_m))
    if angle_deg is not None:
        bearing_rad = world.line_yaw_rad - math.pi / 2 + math.radians(angle_deg)
        framing = replace(framing, bearing_rad=(bearing_rad, bearing_rad))
    return framing


def still_frames(settings: PylonSettings, seed: Seed, kind: ViewKind) -> Stills:
    """Give endless frames of one world."""
    world = build_world(settings.world, seed)
    framing = _fixed_framing(world, settings) if kind == "fixed" else CLOSE
    typical = typical_view(world, settings.cameras.lens)
    return site_stills(site_of(world), settings, seed, kind, framing, typical)
