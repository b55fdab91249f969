"""The navigation camera in the room, and still views through it."""

import math
from collections.abc import Iterator

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import Shot
from gridpatrol.envs.room.settings import RoomSettings
from gridpatrol.geometry.planar import se2_to_se3
from gridpatrol.geometry.transforms import UP, pose_of
from gridpatrol.interfaces.frames import Frame, ViewKind
from gridpatrol.interfaces.mobile_base import camera_view
from gridpatrol.sim.lighting import LightingSettings, make_strip_lighting
from gridpatrol.sim.render.depth_camera import NAVIGATION_STEREO
from gridpatrol.sim.render.indoor.renderer import IndoorRenderer
from gridpatrol.sim.render.indoor.rig import IndoorRig
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.worlds.cabinet.world import DOOR
from gridpatrol.sim.worlds.room.furnishing import strips_m
from gridpatrol.sim.worlds.room.world import RoomWorld, build_room


class NavigationCamera:
    def __init__(
        self,
        world: RoomWorld,
        scene: Scene,
        settings: RoomSettings,
        light: LightingSettings,
        seed: Seed,
        occasion: str,
    ) -> None:
        plan, self._lens = world.plan, settings.cameras.navigation_lens
        self._scene, self._robot, self._roll_rad = scene, settings.robot, settings.cameras.roll_rad
        spot = se2_to_se3(plan.fronts[0] * (0, 1, 1)) @ DOOR @ pose_of(position_m=(0, 1.8, 0))
        lighting = make_strip_lighting(
            light, strips_m(plan), plan.half_m[0] - 1, spot, seed.stream(f"{occasion} light")
        )
        renderer = IndoorRenderer(scene, [], lighting, (spot[:3, 3], 1.0))
        noise, rng = settings.cameras.depth_noise, seed.stream(f"{occasion} camera")
        self.rig = IndoorRig(renderer, self._lens, NAVIGATION_STEREO, noise, rng)

    def shot(self, pose: np.ndarray) -> Shot:
        view = camera_view(self._lens, self._robot, pose)
        return Shot(self._scene, view, UP, lambda: self.capture(pose))

    def capture(self, pose: np.ndarray, turn_rad_s: float | None = None) -> Frame:
        """Take a frame of video if the robot's turn rate is given, and otherwise a still."""
        flow_px_s = None if turn_rad_s is None else np.array([self._lens.focal_px * turn_rad_s, 0])
        view = camera_view(self._lens, self._robot, pose).rolled(self._roll_rad)
        return self.rig.capture(view, [], flow_px_s)


def still_frames(settings: RoomSettings, seed: Seed, kind: ViewKind) -> Iterator[Frame]:
    """Yield views from the middle aisle: along it if typical, and else toward the doors."""
    world, rng = build_room(settings.world, seed), seed.stream("views")
    camera = NavigationCamera(world, world.scene(), settings, settings.world, seed, "job")
    half_m = world.plan.row_half_m
    while True:
        yaw_rad = rng.choice([1, -1]) * math.pi / 2 + rng.uniform(-1, 1)
        drawn = np.array([rng.uniform(-half_m, half_m), rng.uniform(-0.5, 0.5), yaw_rad])
        yield camera.capture(np.array([half_m - 4, 0, 0.35]) if kind == "typical" else drawn)
