"""Where a drone may fly, and what counts as a landing."""

import math
from dataclasses import dataclass, field

import numpy as np

from gridpatrol.geometry.transforms import from_segments
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.robots.drone import Drone
from gridpatrol.sim.scene import Role, Scene

SITE_RADIUS_M = 100.0
CEILING_M = 120.0
MAX_SINK_MPS, MAX_SLIDE_MPS = 1.5, 1.0  # at touch-down
MAX_TILT_DEG, MAX_SLOPE_DEG = 20.0, 15.0  # of the airframe, and of the ground under it
CONTACT_M = 0.03  # anything this near may be what was touched
ROUGHNESS_M = 1.0  # by which a scan's surface may stand over the ground's height


@dataclass(frozen=True)
class Airspace:
    """All that is near a route. By default the route is the origin alone."""

    route_m: np.ndarray = field(default_factory=lambda: np.zeros((1, 2)))  # n x (east, north)
    radius_m: float = SITE_RADIUS_M
    ceiling_m: float = CEILING_M  # over the ground under the drone, or under the route if higher

    def _nearest_m(self, point_m: np.ndarray) -> np.ndarray:
        starts_m = np.asarray(self.route_m, float)[:, :2]
        legs_m = np.diff(starts_m, axis=0, append=starts_m[-1:])
        offsets_m = from_segments(point_m, starts_m, legs_m)
        return point_m - offsets_m[(offsets_m**2).sum(axis=1).argmin()]

    def contains(self, point_m: np.ndarray, scene: Scene) -> bool:
        foot_m = self._nearest_m(point_m[:2])
        ground_m = scene.ground_height_m(np.array([point_m[:2], foot_m])).max()
        is_beside = math.dist(foot_m, point_m[:2]) <= self.radius_m
        return bool(is_beside and point_m[2] - ground_m <= self.ceiling_m)


def is_landing_ground(scene: Scene, position_m: np.ndarray, radius_m: float) -> bool:
    """Whether an aircraft that rests here is on bare, dry and fairly level ground."""
    reach_m, things, ground = radius_m + CONTACT_M, Role.FIXED | Role.GROUND_COVER, scene.ground
    feet_m = position_m[:2] + reach_m * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
    east_m, west_m, north_m, south_m = scene.ground_height_m(feet_m)
    slope = math.hypot(east_m - west_m, north_m - south_m) / (2 * reach_m)
    return bool(
        math.degrees(math.atan(slope)) <= MAX_SLOPE_DEG
        and not (ground and ground.covers[ground.cover_at(position_m)].is_water)
        and clearance_m(scene, position_m[None], 2 * reach_m, roles=things) > reach_m
    )


def is_landing(drone: Drone, scene: Scene) -> bool:
    """Whether a contact was a gentle, level touch-down on ground that is fit for it."""
    east_mps, north_mps, up_mps = drone.velocity_mps
    height_m = drone.position_m[2] - scene.ground_height_m(drone.position_m)
    return bool(
        height_m <= drone.robot.radius_m + ROUGHNESS_M  # a wire may have swung into it
        and -up_mps <= MAX_SINK_MPS
        and math.hypot(east_mps, north_mps) <= MAX_SLIDE_MPS
        and math.degrees(drone.tilt_rad) <= MAX_TILT_DEG
        and is_landing_ground(scene, drone.position_m, drone.robot.radius_m)
    )
