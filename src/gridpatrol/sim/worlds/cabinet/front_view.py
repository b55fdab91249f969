"""A picture of a door from straight ahead, for people to look at."""

import math
from dataclasses import replace

import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import transform_points
from gridpatrol.sim.render.environment import indoor_environment
from gridpatrol.sim.scene import Entity
from gridpatrol.sim.sensors.payload import WristCameraSettings
from gridpatrol.sim.sensors.stills import Stage, Stills, View
from gridpatrol.sim.worlds.cabinet.world import KnobWorld

LONGER_SIDE_PX, RANGE_M, MARGIN_M = 800, 1.0, 0.1


def front_view(world: KnobWorld, places_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Picture these places and the photograph. Also give their pixels, and pixels per metre."""
    shown_m = places_m
    if photo := world.cabinet.photo:
        shown_m = np.vstack([places_m, photo.place_m + np.outer([-0.5, 0.5], photo.size_m)])
    low_m, high_m = shown_m.min(axis=0), shown_m.max(axis=0)
    spans_m = high_m - low_m + 2 * MARGIN_M
    px_per_m = LONGER_SIDE_PX / spans_m.max()
    width_px, height_px = (px_per_m * spans_m).astype(int).tolist()
    fov_deg = math.degrees(2 * math.atan(height_px / px_per_m / 2 / RANGE_M))
    cameras = WristCameraSettings(size_px=(width_px, height_px), fov_deg=fov_deg)
    axis_m = np.array([np.append((low_m + high_m) / 2, out_m) for out_m in (RANGE_M, 0)])
    view = Camera.looking_at(cameras.lens, *transform_points(axis_m, world.door))
    parts = Entity(world.cabinet.parts().model(), world.door)
    scene = replace(world.scene, entities=(*world.scene.entities, parts))
    environment = indoor_environment(world.lighting, world.focus)
    stage = Stage(scene, environment, cameras.payload, np.random.default_rng(0))
    (frame,) = Stills(stage, iter([View(view)]))
    points_m = transform_points(np.pad(places_m, ((0, 0), (0, 1))), world.door)
    return frame.rgb, view.project(points_m)[0], px_per_m
