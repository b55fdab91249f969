"""The base of a drone task's env. A task gives it a site, a start, a briefing and a judge."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from gymnasium import spaces

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import Info, Shot, Step, TaskEnv, bounded, readings, sensors
from gridpatrol.envs.camera_feed import CameraFeed, picture_spaces
from gridpatrol.envs.drone.judge import SITE_RADIUS_M, FlightJudge, Photo
from gridpatrol.envs.drone.settings import FlightSettings
from gridpatrol.envs.drone.site import Site
from gridpatrol.envs.drone.views import site_stills
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import direction, pose_of, yaw_and_pitch, yaw_matrix
from gridpatrol.interfaces.drone import ACTION_SIZE, TICK_S, DroneCommand
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.frames import ViewKind
from gridpatrol.sim.physics import Physics, solid_triangles
from gridpatrol.sim.render.outside import box_lines_m, outside_picture
from gridpatrol.sim.robots import quadrotor
from gridpatrol.sim.robots.drone import Drone
from gridpatrol.sim.sensors.stills import Stills

SOLID_RADIUS_M = SITE_RADIUS_M + 10  # a flight ends before it can touch anything farther out
DroneTaskSettings = TypeVar("DroneTaskSettings", bound=FlightSettings)


@dataclass(frozen=True)
class Start:
    position_m: np.ndarray
    yaw_rad: float
    gimbal_pitch_rad: float = 0.0


class Flight(NamedTuple):
    start: Start
    briefing: Any  # all that the controller is told: a dataclass
    judge: FlightJudge


class DroneEnv(TaskEnv[DroneTaskSettings]):
    """Flies the drone and takes its pictures. A task writes `build_site` and `plan_flight`."""

    extra_sensors: ClassVar[Mapping[str, spaces.Space]] = {}
    _drone: Drone

    def build_site(self, settings: DroneTaskSettings, seed: Seed) -> Site:
        """Build the world, with every random number drawn from `seed.stream(NAME)`."""
        raise NotImplementedError

    def plan_flight(self, settings: DroneTaskSettings, seed: Seed) -> Flight:
        """Set up one episode at `self.site`."""
        raise NotImplementedError

    def extra_readings(self) -> dict[str, Any]:
        """Read each of `extra_sensors`."""
        return {}

    def _spaces(self) -> tuple[spaces.Box, spaces.Space[Observation]]:
        return bounded(1, ACTION_SIZE), sensors(
            **picture_spaces(self.usual.cameras.payload, self._fidelity.labels_only),
            position_m=bounded(250, 3),
            velocity_mps=bounded(50, 3),
            heading_rad=bounded(4),
            gimbal_pitch_rad=bounded(2),
            time_s=bounded(2000),
            **self.extra_sensors,
        )

    def _build(self, settings: DroneTaskSettings, seed: Seed) -> None:
        self.site = site = self.build_site(settings, seed)
        self._physics = Physics(quadrotor.RATE_HZ)
        self._physics.add_static_mesh(solid_triangles(site.scene.solid(SOLID_RADIUS_M))[0])
        self._feed = CameraFeed(site.stage(settings.cameras, seed, not self._fidelity.labels_only))

    def _start(self, settings: DroneTaskSettings, seed: Seed) -> tuple[Observation, Info]:
        if seed.visit:
            self._drone.remove()
        else:
            self._build(settings, seed)
        assert self._physics is not None
        start, briefing, self.judge = self.plan_flight(settings, seed)
        self.judge.robot = settings.robot
        weather, self._lens = self.site.weather, settings.cameras.lens
        self._drone = Drone(
            self._physics,
            settings.robot,
            settings.drone,
            weather,
            start.position_m,
            start.yaw_rad,
            seed,
            start.gimbal_pitch_rad,
        )
        if seed.visit:
            self._feed.restart(seed.stream("cameras"))
        self._time_s, self._potential = 0.0, self.judge.potential(self._drone.view(self._lens))
        observation, info = self._sense(segment=True)
        return observation, info | {"briefing": briefing}

    def _sense(self, segment: bool) -> tuple[Observation, Info]:
        self._view = self._drone.view(self._lens).rolled(self.settings.cameras.roll_rad)
        flow = self._drone.optical_flow(self._lens)
        # The whole picture is drawn with the motion blur of the nearest subject.
        range_m = np.linalg.norm(self.site.subjects_m - self._view.position_m, axis=1).min()
        wanted = self._wanted(segment)
        exposure = self._feed.expose(self._view, (), flow.px_s(range_m), self._time_s, wanted)
        pictures, info = self._pictures_of(exposure, segment)
        if not self._is_dropping:
            self._shown = Photo(self._time_s, self._view, flow), exposure
        navigation = vars(self._drone.navigation())
        numbers = readings(**navigation, time_s=self._time_s, **self.extra_readings())
        return pictures | numbers, info

    def _photo(self) -> Photo:
        """Make a photograph of the last frame that reached the controller."""
        photo, exposure = self._shown
        if self._fidelity.labels_only:
            return photo
        return replace(photo, frame=exposure.frame(), bands=exposure.bands())

    def _advance(self, action: np.ndarray) -> Step:
        command, judge = DroneCommand.from_action(action, self.settings.robot), self.judge
        if command.shutter:
            judge.note_photo(self._photo())
        judge.note_flight(self._drone.fly(command), self._drone.has_collided)
        self._time_s += TICK_S
        terminated, limit_s = bool(command.finish or judge.must_stop), self.settings.time_limit_s
        truncated = not terminated and self._time_s >= limit_s
        observation, info = self._sense(segment=not command.skip_segmentation)
        potential = judge.potential(self._view)
        reward, self._potential = potential - self._potential, potential
        if terminated or truncated:
            info["outcome"] = judge.outcome(self._time_s, limit_s, truncated)
        return observation, reward, terminated, truncated, info

    def has_violated(self) -> bool:
        return bool(self.judge.is_unsafe)

    def robot_position_m(self) -> np.ndarray:
        return self._drone.position_m

    def shot(self) -> Shot:
        site, view = self.site, self._view
        return Shot(site.scene, view, site.weather.to_sun, lambda: self._feed.expose(view).frame())

    def still_frames(self, kind: ViewKind) -> Stills:
        return site_stills(self.site, self.settings, self.world_seed, kind)

    def outline_m(self) -> np.ndarray:
        """Mark each subject with a cross."""
        cross_m = np.array([[(-1, 0), (1, 0)], [(0, -1), (0, 1)]])
        return (self.site.subjects_m[:, None, None, :2] + cross_m).reshape(-1, 2, 2)

    def _chase_camera_m(self) -> np.ndarray:
        return self._drone.position_m + 7 * direction(
            yaw_and_pitch(self._drone.position_m)[0] + 0.5, 0.25
        )

    def _render_from(self, view: Camera) -> tuple[np.ndarray, np.ndarray]:
        pose = pose_of(yaw_matrix(self._drone.heading_rad), self._drone.position_m)
        gaze, frame = self._drone.view(self._lens), self.settings.robot.airframe
        reach_m = frame.rotor_offset_m + frame.propeller_diameter_m / 2
        body = box_lines_m(pose, (-reach_m, -reach_m, -0.06), (reach_m, reach_m, 0.06))
        sight = [(gaze.position_m, gaze.position_m + 2 * gaze.axes[2])]
        return outside_picture(self._feed.rig.renderer, view), np.concatenate([body, sight])
