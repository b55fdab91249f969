"""The base of a drone task's env. A task gives it a site, a start, a briefing and a judge."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from gymnasium import spaces

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import Info, Shot, Step, TaskEnv, bounded, readings, sensors
from gridpatrol.envs.drone.judge import FlightJudge, Photo
from gridpatrol.envs.drone.settings import FlightSettings
from gridpatrol.envs.drone.site import Site, close_view, varied_view
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import direction, pose_of, yaw_and_pitch, yaw_matrix
from gridpatrol.interfaces.drone import ACTION_SIZE, TICK_S, DroneCommand
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.frames import Frame, ViewKind
from gridpatrol.sim.physics import Physics, scene_triangles
from gridpatrol.sim.render.labels import LabelRenderer
from gridpatrol.sim.render.outdoor.renderer import Renderer
from gridpatrol.sim.render.outdoor.rig import CameraRig
from gridpatrol.sim.render.outside import box_lines_m
from gridpatrol.sim.robots import quadrotor
from gridpatrol.sim.robots.drone import Drone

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

    has_thermal = True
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
        pictures: dict[str, spaces.Space] = {
            "rgb": spaces.Box(0, 255, (*self.picture_shape, 3), np.uint8),
            "thermal": spaces.Box(0, 255, self.picture_shape, np.uint8),
            "thermal_raw": spaces.Box(0, 65535, self.picture_shape, np.uint16),
        }
        return bounded(1, ACTION_SIZE), sensors(
            **({} if self._pace.labels_only else pictures),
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
        self._physics.add_static_mesh(scene_triangles(site.scene)[0])
        labels_only = self._pace.labels_only
        self._renderer = LabelRenderer(site.scene) if labels_only else site.renderer(seed)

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
        if isinstance(self._renderer, Renderer):
            self._rig = CameraRig(self._renderer, settings.cameras, weather.air_k, seed)
        self._time_s, self._potential = 0.0, self.judge.potential(self._drone.view(self._lens))
        observation, info = self._sense(segment=True)
        return observation, info | {"briefing": briefing}

    def _capture(
        self, view: Camera, flow_px_s: np.ndarray
    ) -> tuple[Observation, np.ndarray | None]:
        """Take the pictures, and give their labels too."""
        if isinstance(self._renderer, LabelRenderer):
            return {}, self._renderer.render(view)[0]
        self._frame = frame = self._rig.capture(view, flow_px_s, self._time_s)
        assert frame.thermal is not None and frame.thermal_raw is not None
        pictures = {"rgb": frame.rgb, "thermal": frame.thermal, "thermal_raw": frame.thermal_raw}
        return pictures, frame.labels

    def _sense(self, segment: bool) -> tuple[Observation, Info]:
        self._view = self._drone.view(self._lens).rolled(self.settings.cameras.roll_rad)
        flow = self._drone.optical_flow(self._lens)
        # The whole picture is drawn with the motion blur of the nearest subject.
        range_m = np.linalg.norm(self.site.subjects_m - self._view.position_m, axis=1).min()
        pictures, labels = self._capture(self._view, flow.px_s(range_m))
        if not self._is_dropping:
            self._shown = Photo(self._time_s, self._view, flow, self._frame)
            self._shown_exposure = self._rig.exposure if self._frame else None
        navigation = vars(self._drone.navigation())
        numbers = readings(**navigation, time_s=self._time_s, **self.extra_readings())
        return pictures | numbers, {"labels": labels, "segment": segment}

    def _photo(self) -> Photo:
        """Make a photograph of the last frame that reached the controller."""
        photo, exposure = self._shown, self._shown_exposure
        if photo.frame is None or exposure is None:
            return photo
        return replace(photo, bands=self._rig.bands(photo.frame, photo.view, exposure))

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
        return Shot(site.scene, view, site.weather.to_sun, lambda: self._rig.capture(view))

    def still_frames(self, kind: ViewKind) -> Iterator[Frame]:
        draw, rng = varied_view if kind == "varied" else close_view, self.world_seed.stream("views")
        while True:
            view = draw(self.site, self._lens, rng)
            yield self._rig.capture(view.rolled(self.settings.cameras.roll_rad))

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
        return self._rig.renderer.render(view).colours, np.concatenate([body, sight])
