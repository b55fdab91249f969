"""The base of a drone task's env. A task gives it a site, a start, a briefing and a judge."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from gymnasium import spaces

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import Info, Shot, Step, TaskEnv, bounded, readings, sensors
from gridpatrol.envs.camera_feed import CameraFeed, picture_spaces
from gridpatrol.envs.drone.airspace import is_landing
from gridpatrol.envs.drone.judge import FlightJudge, Photo
from gridpatrol.envs.drone.settings import FlightSettings
from gridpatrol.envs.drone.shadow_focus import ShadowFocus
from gridpatrol.envs.drone.site import Site
from gridpatrol.envs.drone.views import site_stills
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import direction, pose_of, yaw_and_pitch, yaw_matrix
from gridpatrol.interfaces.drone import TICK_S, DroneCommand, action_size
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.frames import ViewKind
from gridpatrol.interfaces.story import Event
from gridpatrol.sim.render.outside import box_lines_m, outside_picture
from gridpatrol.sim.robots import quadrotor
from gridpatrol.sim.robots.drone import Drone, Instruments, Navigation, OpticalFlow
from gridpatrol.sim.robots.navigation import Surroundings
from gridpatrol.sim.sensors.payload import MAX_ZOOM
from gridpatrol.sim.sensors.still_sensor import StillSensor
from gridpatrol.sim.sensors.stills import Stills
from gridpatrol.sim.site_physics import SitePhysics
from gridpatrol.sim.sway import Sway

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
    shows_battery: ClassVar[bool] = False  # whether every scenario observes `battery_charge`
    # The bounds of `position_m` and `time_s` in the observation.
    max_position_m: ClassVar[float] = 250.0
    max_time_s: ClassVar[float] = 2000.0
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
        usual, share = self.usual, spaces.Box(0, 1, (1,), np.float32)
        self._instruments: dict[str, spaces.Space] = {}
        if usual.robot.still:
            zooms = spaces.Box(1, MAX_ZOOM, (1,), np.float32)
            self._instruments |= {"gimbal_yaw_rad": bounded(4), "zoom": zooms}
        if usual.drone.gnss_outage_s is not None:
            self._instruments["gnss_fix"] = share
        if self.shows_battery or usual.drone.battery_charge is not None:
            self._instruments["battery_charge"] = share
        return bounded(1, action_size(usual.robot)), sensors(
            **picture_spaces(usual.cameras.payload, self._fidelity.labels_only),
            position_m=bounded(self.max_position_m, 3),
            velocity_mps=bounded(50, 3),
            heading_rad=bounded(4),
            gimbal_pitch_rad=bounded(2),
            time_s=bounded(self.max_time_s),
            **self._instruments,
            **self.extra_sensors,
        )

    def _build(self, settings: DroneTaskSettings, seed: Seed) -> None:
        self.site = site = self.build_site(settings, seed)
        self._physics = self._site_physics = SitePhysics(quadrotor.RATE_HZ, site.scene)
        self._feed = CameraFeed(site.stage(settings.cameras, seed, not self._fidelity.labels_only))
        self._shadows = ShadowFocus(site, self._feed.rig.renderer)

    def _start(self, settings: DroneTaskSettings, seed: Seed) -> tuple[Observation, Info]:
        if seed.visit:
            self._drone.remove()
            self._site_physics.sway()
            self._feed.restart(seed.stream("cameras"))
        else:
            self._build(settings, seed)
        start, briefing, self.judge = self.plan_flight(settings, seed)
        site, cameras, self._lens = self.site, settings.cameras, settings.cameras.lens
        self._drone = Drone(
            self._site_physics,
            settings.robot,
            settings.drone,
            site.weather,
            start.position_m,
            start.yaw_rad,
            seed,
            start.gimbal_pitch_rad,
            Surroundings(site.scene, site.subjects_m, site.current_a, settings.time_limit_s),
        )
        self._sway = Sway(site.scene, site.weather, seed.stream("sway"))
        self.judge.robot, self.judge.moving_poses = settings.robot, self._sway.poses(0.0)
        self.judge.note_aircraft(0.0, self._drone.charge, has_landed=False)
        if cameras.still and not self._fidelity.labels_only:
            own = cameras.still.lens, cameras.still.over(cameras), seed.stream("still camera")
            self._still_sensor = StillSensor(self._feed.rig.renderer, *own)
        self._fix_changes: list[Event] = []
        self._time_s, self._potential = 0.0, self.judge.potential(self._drone.view(self._lens))
        observation, info = self._sense(segment=True)
        return observation, info | {"briefing": briefing}

    def _nearest_subject_m(self) -> np.ndarray:
        subjects_m = self.site.subjects_m
        return subjects_m[np.linalg.norm(subjects_m - self._drone.position_m, axis=1).argmin()]

    def _picture_speed_px_s(self, flow: OpticalFlow) -> np.ndarray:
        """The whole picture is drawn with the motion blur of the nearest subject."""
        return flow.px_s(math.dist(self._nearest_subject_m(), self._drone.position_m))

    def _sense(self, segment: bool) -> tuple[Observation, Info]:
        drone, roll_rad = self._drone, self.settings.cameras.roll_rad
        self._shadows.follow(drone.position_m, self._nearest_subject_m())
        self._view, flow = drone.view(self._lens).rolled(roll_rad), drone.optical_flow(self._lens)
        speed_px_s, wanted = self._picture_speed_px_s(flow), self._wanted(segment)
        poses = self.judge.moving_poses
        exposure = self._feed.expose(self._view, poses, speed_px_s, self._time_s, wanted)
        pictures, info = self._pictures_of(exposure, segment)
        navigation, instruments = drone.navigation(), drone.instruments()
        if instruments.gnss_fix == len(self._fix_changes) % 2:  # losses and returns alternate
            label = f"The satellite fix {'came back' if instruments.gnss_fix else 'was lost'}"
            self._fix_changes.append(Event(self._time_s, label))
        if drone.robot.still or not self._is_dropping:  # a still is stored aboard, and never lost
            self._shown = self._framed(flow, navigation, instruments), exposure
        numbers = vars(navigation) | {name: vars(instruments)[name] for name in self._instruments}
        numbers["position_m"] = navigation.position_m.clip(
            -self.max_position_m, self.max_position_m
        )
        return pictures | readings(**numbers, time_s=self._time_s, **self.extra_readings()), info

    def _framed(self, flow: OpticalFlow, navigation: Navigation, instruments: Instruments) -> Photo:
        """Note where the cameras point, in case the shutter is released."""
        still, yaw_rad = self._drone.robot.still, navigation.heading_rad
        lens = still.zoomed(instruments.zoom) if still else self._lens
        yaw_rad += instruments.gimbal_yaw_rad if still else 0.0
        believed = Camera.aimed(lens, navigation.position_m, yaw_rad, navigation.gimbal_pitch_rad)
        still_view = replace(self._view, lens=lens) if still else None
        return Photo(self._time_s, self._view, flow, still_view=still_view, believed=believed)

    def _photo(self) -> Photo:
        """Make a photograph of the last frame that reached the controller, or take a still."""
        photo, exposure = self._shown
        photo = replace(photo, sway=self._sway.shifts(photo.time_s))
        self._site_physics.sway(self._sway.poses(photo.time_s))  # for the judge's rays
        if self._fidelity.labels_only:
            return photo
        photo = replace(photo, frame=exposure.frame(), bands=exposure.bands())
        if (view := photo.still_view) is None:
            return photo
        speed_px_s = self._picture_speed_px_s(self._drone.optical_flow(view.lens))
        still, band = self._still_sensor.take(view, exposure.setup.poses[0], speed_px_s)
        return replace(photo, still=still, bands={**photo.bands, "visible": band})

    def _fly(self, command: DroneCommand) -> None:
        drone, judge, robot = self._drone, self.judge, self._drone.robot
        top_mps = math.hypot(robot.max_level_mps, robot.max_climb_mps) + self.site.weather.wind_mps
        judge.moving_poses = self._sway.poses(self._time_s + TICK_S)
        self._site_physics.sway(judge.moving_poses)
        self._site_physics.add_near(drone.position_m, robot.radius_m + 1.5 * top_mps * TICK_S)
        path_m = drone.fly(command)
        has_landed = drone.has_collided and judge.may_land and is_landing(drone, self.site.scene)
        judge.note_aircraft(drone.energy_wh, drone.charge, has_landed)
        judge.note_flight(path_m, drone.has_collided and not has_landed)
        self._time_s += TICK_S

    def _advance(self, action: np.ndarray) -> Step:
        command, judge = DroneCommand.from_action(action, self.settings.robot), self.judge
        if command.shutter:
            judge.note_photo(self._photo())
        self._fly(command)
        terminated, limit_s = bool(command.finish or judge.must_stop), self.settings.time_limit_s
        truncated = not terminated and self._time_s >= limit_s
        observation, info = self._sense(segment=not command.skip_segmentation)
        potential = judge.potential(self._view)
        reward, self._potential = potential - self._potential, potential
        if terminated or truncated:
            outcome = judge.outcome(self._time_s, limit_s, truncated)
            info["outcome"] = replace(outcome, events=(*outcome.events, *self._fix_changes))
        return observation, reward, terminated, truncated, info

    def has_violated(self) -> bool:
        return bool(self.judge.is_unsafe)

    def robot_position_m(self) -> np.ndarray:
        return self._drone.position_m

    def origin(self) -> np.ndarray:
        return pose_of(position_m=self._drone.launch_m)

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
        position_m = self._drone.position_m
        away_rad = yaw_and_pitch(position_m - self._nearest_subject_m())[0]
        place_m = position_m + 7 * direction(away_rad + 0.5, 0.25)
        return np.append(place_m[:2], max(place_m[2], self.site.ground_m(place_m) + 1.5))

    def _render_from(self, view: Camera) -> tuple[np.ndarray, np.ndarray]:
        pose = pose_of(yaw_matrix(self._drone.heading_rad), self._drone.position_m)
        gaze, frame = self._drone.view(self._lens), self.settings.robot.airframe
        reach_m = frame.rotor_offset_m + frame.propeller_diameter_m / 2
        body = box_lines_m(pose, (-reach_m, -reach_m, -0.06), (reach_m, reach_m, 0.06))
        sight = [(gaze.position_m, gaze.position_m + 2 * gaze.axes[2])]
        return outside_picture(self._feed.rig.renderer, view), np.concatenate([body, sight])
