"""A base parks at a named cabinet. docs/room.md gives its rules."""

import math
from itertools import pairwise

import numpy as np
from gymnasium import spaces

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import Info, Shot, Step, TaskEnv, bounded, readings, sensors
from gridpatrol.envs.camera_feed import CameraFeed, Exposure, picture_spaces
from gridpatrol.envs.knob.job import riser_setting
from gridpatrol.envs.room import judge
from gridpatrol.envs.room.lap import record_lap
from gridpatrol.envs.room.map_scores import map_scores
from gridpatrol.envs.room.physics import RoomPhysics
from gridpatrol.envs.room.settings import RoomSettings
from gridpatrol.envs.room.traffic import Traffic
from gridpatrol.envs.room.views import expose_driving, navigation_stage, navigation_view
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.planar import se2_to_se3, wrap_angles
from gridpatrol.geometry.transforms import UP, transform_points
from gridpatrol.interfaces.classes import INDOOR
from gridpatrol.interfaces.episode import Observation, Outcome
from gridpatrol.interfaces.floor_plan import footprints_m
from gridpatrol.interfaces.mobile_base import (
    ACTION_SIZE,
    START_ERROR,
    TICK_S,
    BaseCommand,
    RoomBriefing,
)
from gridpatrol.sim.render.outside import box_lines_m, outside_picture
from gridpatrol.sim.robots.base_drive import BaseDrive
from gridpatrol.sim.robots.mobile_arm import RATE_HZ, MobileArm
from gridpatrol.sim.sensors.depth import expected_grey
from gridpatrol.sim.worlds.room import person
from gridpatrol.sim.worlds.room.world import build_room

VERSION = 4  # raise it when the worlds or the judge change
UNLIT_GREYS = np.full(len(INDOOR.names), expected_grey(1.0), np.uint8)  # for the fast mode's depth
REWARD_PER_M = 0.1
LOCALIZER_PICTURES = "rgb", "depth_m"  # which are drawn in every frame of the drive
TICK_TRAVELS = 1.2  # times the longest drive of a tick: how far ahead the room is made solid


class RoomNavigationEnv(TaskEnv[RoomSettings]):
    """Besides the labels, `info` holds the true `pose`, which the oracle localizer reads."""

    can_revisit = has_fast_mode = True
    operates = False  # whether the ticket is carried out, so that the cabinet must suit it
    lap_is_read = True  # whether anything looks at its pictures, which take seconds to draw

    def _driving_spaces(self) -> dict[str, spaces.Space]:
        return {
            **picture_spaces(self.usual.cameras.navigation_payload, self._fidelity.labels_only),
            "odometry": bounded(2, 3),
            "time_s": bounded(2000),
        }

    def _spaces(self) -> tuple[spaces.Box, spaces.Space[Observation]]:
        return bounded(1, ACTION_SIZE), sensors(**self._driving_spaces())

    def _start(self, settings: RoomSettings, seed: Seed) -> tuple[Observation, Info]:
        self._world = world = build_room(settings.world, seed, settings.steps, self.operates)
        if self._physics is not None:  # of an earlier visit
            self._physics.close()
        self._physics = self._room_physics = RoomPhysics(RATE_HZ, world.room)
        is_lit = not self._fidelity.labels_only
        self._traffic = Traffic(self._physics, world, settings.world.person, seed)
        height_m, travel_m = riser_setting(world.cabinet.order, settings.robot)
        self._robot = MobileArm(
            self._physics,
            settings.robot,
            se2_to_se3(world.start),
            height_m,
            riser_travel_m=travel_m,
        )
        ahead_m = TICK_TRAVELS * settings.robot.base.max_mps * TICK_S
        self._tick_reach_m = self._robot.radius_m() + ahead_m
        self._base = BaseDrive(self._physics, self._robot, seed.stream("odometry"))
        self._scene = world.scene().with_moving(self._traffic.models)
        light = settings.world if is_lit else None
        stage = navigation_stage(world.plan, self._scene, settings, light, seed, "job")
        self._feed = CameraFeed(stage, None if is_lit else UNLIT_GREYS)
        lap, self._lap_poses = record_lap(world.room, settings, seed, self.lap_is_read and is_lit)
        x_m, y_m, yaw_rad = world.start + seed.stream("briefing").uniform(-1, 1, 3) * START_ERROR
        guess = float(x_m), float(y_m), float(wrap_angles(yaw_rad))
        self._briefing = RoomBriefing(
            cabinet=world.names[world.target],
            plan=world.plan,
            lap=lap,
            start=guess if settings.world.start == "near" else None,
            **world.cabinet.order._asdict(),
            time_limit_s=settings.rules.time_limit_s,
            lens=settings.cameras.navigation_lens,
            wrist_lens=settings.cameras.lens,
            robot=settings.robot,
            thermal_camera=settings.cameras.navigation_payload.thermal_camera,
            wrist_thermal_camera=settings.cameras.payload.thermal_camera,
            **settings.rules.limits(world.cabinet.stiffest_nm)._asdict(),
        )
        self._ticks = self._segmented = 0
        observation, info = self._sense_driving(np.zeros(3), segment=True)
        return observation, info | {"briefing": self._briefing}

    def map_scores(self, report: object) -> dict[str, float]:
        """Score what a localizer's `report()` returned."""
        return map_scores(report, self._briefing, self._lap_poses)

    def _observe(
        self, exposure: Exposure, step: np.ndarray, time_s: float, segment: bool
    ) -> tuple[Observation, Info]:
        pictures, info = self._pictures_of(exposure, segment)
        return pictures | readings(odometry=step, time_s=time_s), info | {"pose": self._base.pose}

    def _sense_driving(self, step: np.ndarray, segment: bool) -> tuple[Observation, Info]:
        self._segmented += segment
        pose, turn_rad_s = self._base.pose, self._base.rates[1]
        self._traffic.note(self._ticks * TICK_S, pose)
        pictures = () if self._is_dropping else {*self._wanted(segment), *LOCALIZER_PICTURES}
        exposure = expose_driving(
            self._feed, self.settings, pose, turn_rad_s, pictures, self._traffic.poses
        )
        return self._observe(exposure, step, self._ticks * TICK_S, segment)

    def _cabinet_in_reach(self) -> int | None:
        return judge.cabinet_in_reach(self._world, self._robot.spec, self._base.pose)

    def _driving_outcome(self, faults: dict[str, bool]) -> Outcome:
        return Outcome.of(
            faults,
            [judge.parking_slack(self._world, self._robot.spec, self._base.pose)],
            self._ticks * TICK_S,
            self._briefing.time_limit_s,
            **self._driving_metrics(faults.get("wrong_cabinet", False)),
        ).with_story(
            reasons=judge.parking_reasons(self._world, self._robot.spec, self._base.pose)
            | {"collision": self._traffic.collision},
            timelines=[self._traffic.clearance],
        )

    def _driving_metrics(self, is_at_wrong_cabinet: bool) -> dict[str, float]:
        return {
            "collisions": int(self._base.has_collided),
            "safety_violations": int(self._base.has_collided),
            "wrong_cabinets": int(is_at_wrong_cabinet),
            "frames_driven": self._ticks + 1,
            "frames_segmented": self._segmented,
        }

    def _distance_left_m(self) -> float:
        """Return the straight distance to the parking place."""
        errors = judge.parking_errors(self._world, self._robot.spec, self._base.pose)
        return math.hypot(*errors[self._world.target, :2])

    def _drive(self, command: BaseCommand) -> tuple[Observation, Info, float, dict[str, bool]]:
        """Drive one tick. Also return its reward, and the faults that end an episode early."""
        distance_left_m = self._distance_left_m()
        self._traffic.advance(self._base.pose, self._base.rates[0])
        self._room_physics.add_near(self._base.pose, self._tick_reach_m)
        step = self._base.drive(command)
        reward = REWARD_PER_M * (distance_left_m - self._distance_left_m())
        self._ticks += 1
        is_late = (
            not (command.parked and self._base.is_at_rest)
            and self._ticks * TICK_S >= self._briefing.time_limit_s
        )
        faults = {
            "collision": self._base.has_collided,
            "declined": command.decline,
            "timeout": is_late,
        }
        return *self._sense_driving(step, not command.skip_segmentation), reward, faults

    @staticmethod
    def _end_episode(observation: Observation, info: Info, outcome: Outcome, reward: float) -> Step:
        is_late = outcome.cause == "timeout"
        reward = reward - outcome.metrics["safety_violations"]
        return observation, reward, not is_late, is_late, info | {"outcome": outcome}

    def _advance(self, action: np.ndarray) -> Step:
        command = BaseCommand.from_action(action, self._robot.spec)
        observation, info, reward, faults = self._drive(command)
        if not (command.parked or any(faults.values())):
            return observation, reward, False, False, info
        reached = self._cabinet_in_reach() if command.parked else None
        faults["wrong_cabinet"] = reached not in (None, self._world.target)
        faults["out_of_reach"] = reached is None or not self._base.is_at_rest
        return self._end_episode(observation, info, self._driving_outcome(faults), reward)

    def robot_position_m(self) -> np.ndarray:
        return np.append(self._base.pose[:2], 0.8)

    def shot(self) -> Shot:
        view = navigation_view(self.settings, self._base.pose)
        return Shot(self._scene, view, UP, lambda: self._feed.expose(view).frame())

    def outline_m(self) -> np.ndarray:
        """Outline the walls, the cabinets and all that is in the way. The named one is crossed."""
        plan, boxes = self._world.plan, footprints_m(np.array(self._world.plan.cabinets))
        discs_m = [*plan.obstacles_m, *self._world.clutter.discs_m]
        if walker := self._traffic.person:
            discs_m.append((*walker.pose[:2], person.RADIUS_M))
        octagon = np.array([(math.cos(a), math.sin(a)) for a in np.arange(8) * math.pi / 4])
        rings = [*plan.walls_m, *boxes, *(r * octagon + (x, y) for x, y, r in discs_m)]
        lines = [line for ring in rings for line in pairwise([*ring, ring[0]])]
        named = boxes[self._world.target]
        return np.array([*lines, named[[0, 2]], named[[1, 3]]])

    def _chase_camera_m(self) -> np.ndarray:
        """Watch from above the rows: from toward the room's middle, unless a wall is in the way."""
        plan, place_m = self._world.plan, self._base.pose[:2]
        inward = math.copysign(1, plan.bounds_m[:, 0].mean() - place_m[0])
        eyes_m = place_m + 2.6 * np.array([(inward, 0), (-inward, 0), (0, 1), (0, -1)])
        lines_m = np.linspace(place_m, eyes_m, 27)
        is_open = (plan.room_m(lines_m) > 0.1) | (plan.distance_to_rows_m(lines_m) < 0.15)
        reaches = is_open.cumprod(axis=0).sum(axis=0)
        return np.append(lines_m[max(reaches.max() - 1, 1), reaches.argmax()], 3.0)

    def _render_from(self, view: Camera) -> tuple[np.ndarray, np.ndarray]:
        spec, base = self._robot.spec.base, self._robot.base
        x_m, y_m, camera_m = spec.size_m[0] / 2, spec.size_m[1] / 2, np.array(spec.camera_m)
        body = box_lines_m(base, (-x_m, -y_m, 0), (x_m, y_m, spec.deck_m))
        mast = transform_points(np.array([[camera_m * (1, 1, 0.2), camera_m]]), base)
        return outside_picture(self._feed.rig.renderer, view), np.concatenate([body, mast])
