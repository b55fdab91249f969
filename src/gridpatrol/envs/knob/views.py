"""Still views of the knob world, for datasets and for looking at."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.envs.views import ViewSettings
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import direction, pose_of, yaw_and_pitch
from gridpatrol.interfaces.frames import ViewKind
from gridpatrol.sim.render.environment import indoor_environment
from gridpatrol.sim.robots.links import LooseHand
from gridpatrol.sim.scene import Model
from gridpatrol.sim.sensors.payload import Payload
from gridpatrol.sim.sensors.stills import Stage, Stills, View
from gridpatrol.sim.worlds.cabinet.assembly import Cabinet
from gridpatrol.sim.worlds.cabinet.world import KnobWorld, build_world


def wrist_stage(
    world: KnobWorld, links: Iterable[Model], payload: Payload, seed: Seed, is_lit: bool = True
) -> Stage:
    """Its moving entities are the controls' moving parts, and then the robot's links."""
    parts = (panel.model() for panel in world.cabinet.models)
    environment = indoor_environment(world.lighting, world.focus) if is_lit else None
    scene = world.scene.with_moving([*parts, *links])
    return Stage(scene, environment, payload, seed.stream("wrist camera"))


def part_poses(world: KnobWorld, travels: Mapping[str, float] | None = None) -> list[np.ndarray]:
    return [world.door @ pose for pose in world.cabinet.poses(travels)]


@dataclass(frozen=True)
class Viewpoint:
    """Where the camera is, seen from a knob, and how far its aim is off it."""

    distance_m: float
    bearing_deg: float
    elevation_deg: float = 0.0
    aim_rad: tuple[float, float, float] = (0.0, 0.0, 0.0)  # yaw, pitch, roll

    def camera(self, lens: Intrinsics, knob_m: np.ndarray) -> np.ndarray:
        toward = direction(math.radians(self.bearing_deg), -math.radians(self.elevation_deg))
        yaw, pitch, roll = np.add((*yaw_and_pitch(toward), 0), self.aim_rad)
        view = Camera.aimed(lens, knob_m - self.distance_m * toward, yaw, pitch, roll)
        return pose_of(view.axes.T, view.position_m)

    def reframed(self, views: ViewSettings, rng: np.random.Generator) -> "Viewpoint":
        """Draw anew whatever the scenario's `views` gives."""
        drawn, (yaw, pitch, roll) = views.draw(rng), self.aim_rad
        roll = math.radians(drawn.pop("roll_deg", math.degrees(roll)))
        return replace(self, aim_rad=(yaw, pitch, roll), **drawn)

    @property
    def off_normal_deg(self) -> float:
        return math.degrees(
            math.acos(np.cos(np.radians([self.bearing_deg, self.elevation_deg])).prod())
        )


def start_viewpoint(settings: KnobSettings, seed: Seed) -> Viewpoint:
    """Draw an episode's first viewpoint. The hand is level, so the camera has its mount's tilt."""
    world, tilt_rad = settings.world, math.radians(settings.robot.camera.rpy_deg[0])
    angle_deg, distance_m = seed.stream("start").uniform((-45, 0.25), (45, 0.5))
    angle_deg = angle_deg if world.view_angle_deg is None else world.view_angle_deg
    return Viewpoint(world.start_distance_m or distance_m, angle_deg, aim_rad=(0, tilt_rad, 0))


def _draw_viewpoint(
    kind: ViewKind, settings: KnobSettings, seed: Seed, rng: np.random.Generator
) -> Viewpoint:
    if kind == "typical":
        return start_viewpoint(settings, seed)
    yaw, pitch = rng.uniform(-0.3, 0.3, 2) * math.radians(settings.cameras.lens.vertical_fov_deg)
    if kind in ("close", "fixed"):
        distance_m, bearing_deg, elevation_deg = rng.uniform((0.15, -55, -15), (0.8, 55, 15))
        if kind == "fixed":
            distance_m = settings.world.start_distance_m or distance_m
            angle_deg = settings.world.view_angle_deg
            bearing_deg = bearing_deg if angle_deg is None else angle_deg
        return Viewpoint(distance_m, bearing_deg, elevation_deg, (yaw, pitch, 0))
    roll = rng.normal(0, 0.6) * (rng.random() < 0.3)
    bearing_deg = rng.uniform(-60, 60) * rng.choice([0.3, 1])
    return Viewpoint(0.13 * 7.5 ** rng.random(), bearing_deg, rng.normal(0, 10), (yaw, pitch, roll))


def _draw_travels(cabinet: Cabinet, rng: np.random.Generator) -> dict[str, float]:
    """Turn each handle and bar to any angle, and light any of the lamps."""
    travels = {name: rng.uniform(-1.7, 1.7) for name in cabinet.controls}
    for drawn in cabinet.exact.fittings:
        if drawn.kind != "indicator":
            travels[drawn.role] = float(drawn.kind == "lamp" and rng.random() < 0.35)
    return travels


def _views(
    world: KnobWorld, hand: LooseHand, settings: KnobSettings, seed: Seed, kind: ViewKind
) -> Iterator[View]:
    lens, robot, rng = settings.cameras.lens, settings.robot, seed.stream("views")
    hand_on_camera, max_opening_m = np.linalg.inv(robot.camera.pose), robot.gripper.max_opening_m
    travels = None
    while True:
        viewpoint = _draw_viewpoint(kind, settings, seed, rng).reframed(settings.views, rng)
        camera, opening_m = viewpoint.camera(lens, world.spot[:3, 3]), max_opening_m / 2
        if kind == "varied":
            travels = _draw_travels(world.cabinet, rng)
            opening_m = rng.uniform(0, max_opening_m)
        poses = part_poses(world, travels) + hand.poses(camera @ hand_on_camera, opening_m)
        conditions = {"distance_m": viewpoint.distance_m, "angle_deg": viewpoint.off_normal_deg}
        if settings.views.roll_deg:
            conditions["roll_deg"] = math.degrees(viewpoint.aim_rad[2])
        view = Camera.at_pose(lens, camera).rolled(settings.cameras.roll_rad)
        yield View(view, poses, conditions)


def still_frames(settings: KnobSettings, seed: Seed, kind: ViewKind) -> Stills:
    """Give endless frames of one world. Training views show the controls in any state."""
    world, hand = build_world(settings.world, seed, settings.steps), LooseHand(settings.robot)
    stage = wrist_stage(world, hand.models, settings.cameras.payload, seed)
    return Stills(stage, _views(world, hand, settings, seed, kind))
