"""An arm turns one knob to remote, or goes through a ticket. docs/knob-turn.md gives its rules."""

import math
from dataclasses import replace

import numpy as np
from gymnasium import spaces

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import Info, Shot, Step, TaskEnv, bounded, readings, sensors
from gridpatrol.envs.camera_feed import picture_spaces
from gridpatrol.envs.knob.job import KnobJob, arm_spaces, riser_setting
from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.envs.knob.views import start_viewpoint
from gridpatrol.envs.knob.workcell import add_idle_controls
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.planar import se2_to_se3
from gridpatrol.geometry.transforms import as_vec, pose_of, transform_points, yaw_and_pitch
from gridpatrol.interfaces.arm import TICK_S, ArmCommand, KnobBriefing, action_size
from gridpatrol.interfaces.door import DrawnKnob
from gridpatrol.interfaces.episode import Observation
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots.mobile_arm import RATE_HZ, MobileArm
from gridpatrol.sim.scene import Geometry
from gridpatrol.sim.worlds.cabinet.panel import control_triangles
from gridpatrol.sim.worlds.cabinet.world import KnobWorld, build_world

VERSION = 4  # raise it when the worlds or the judge change
AIM_ERROR_RAD = math.radians(8)  # or the hand's first pose would give the knob away


def _add_surroundings(physics: Physics, scene: Geometry, arm: MobileArm) -> list[int]:
    """Put all that the robot can reach into the physics. Return the controls' bodies."""
    base_m, reach_m = arm.base[:2, 3], arm.spec.workspace.reach_m
    lowest_m, highest_m = scene.corners.min(axis=1), scene.corners.max(axis=1)
    is_near = (lowest_m[:, :2] < base_m + reach_m) & (highest_m[:, :2] > base_m - reach_m)
    is_solid, is_control = is_near.all(axis=1) & (highest_m[:, 2] > 0.01), control_triangles(scene)
    physics.add_static_mesh(scene.corners[is_solid & ~is_control])
    return physics.add_static_mesh(scene.corners[is_solid & is_control])


def _place_robot(
    physics: Physics, world: KnobWorld, settings: KnobSettings, seed: Seed
) -> MobileArm:
    """Park the robot roughly before the work, with its camera at the start viewpoint."""
    robot, rng, knob_m = settings.robot, seed.stream("parking"), world.spot[:3, 3]
    out_m, aside_m, up_m, yaw_rad = rng.uniform(-1, 1, 4) * (0.03, 0.08, 0.02, math.radians(5))
    base = np.array([out_m - robot.workspace.parking_m, knob_m[1] + aside_m, yaw_rad])
    viewpoint = start_viewpoint(settings, seed)
    yaw, pitch, roll = viewpoint.aim_rad + rng.uniform(-1, 1, 3) * AIM_ERROR_RAD
    camera = replace(viewpoint, aim_rad=(yaw, pitch, roll)).camera(settings.cameras.lens, knob_m)
    hand = camera @ np.linalg.inv(robot.camera.pose)
    height_m, travel_m = riser_setting(world.cabinet.order, robot)
    return MobileArm(
        physics,
        robot,
        se2_to_se3(base),
        height_m + up_m,
        hand,
        riser_travel_m=travel_m,
        is_fixed=True,
    )


def brief(
    world: KnobWorld, base: np.ndarray, settings: KnobSettings, rng: np.random.Generator
) -> KnobBriefing:
    door = np.linalg.inv(base) @ world.door
    return KnobBriefing(
        **world.cabinet.order._asdict(),
        door_m=as_vec(door[:3, 3] + rng.uniform(-0.04, 0.04, 3)),
        door_yaw_rad=yaw_and_pitch(-door[:3, 2])[0] + math.radians(rng.uniform(-8, 8)),
        time_limit_s=settings.rules.time_limit_s,
        lens=settings.cameras.lens,
        robot=settings.robot,
        thermal_camera=settings.cameras.payload.thermal_camera,
        **settings.rules.limits(world.cabinet.stiffest_nm)._asdict(),
    )


def _goal(briefing: KnobBriefing) -> tuple[float, ...]:
    """Give the ticket's first control as the briefing has it, and the angle to turn it to."""
    step, control = briefing.ticket[0], briefing.order.visited[0]
    place_m = transform_points(np.array([*control.place_m, 0]), briefing.door)
    angle_rad = control.angle_of(step.value) if isinstance(control, DrawnKnob) else 0.0
    return (*place_m, briefing.door_yaw_rad, angle_rad)


class KnobTurnEnv(TaskEnv[KnobSettings]):
    can_revisit = True
    _arm: MobileArm
    _job: KnobJob
    metadata = TaskEnv.metadata | {"render_fps": round(1 / TICK_S)}

    def _spaces(self) -> tuple[spaces.Box, spaces.Space[Observation]]:
        return bounded(1, action_size(self.usual.robot)), sensors(
            **picture_spaces(self.usual.cameras.payload, self._fidelity.labels_only),
            **arm_spaces(self.usual.robot),
            time_s=bounded(2000),
            goal=bounded(5, 5),
        )

    def _start(self, settings: KnobSettings, seed: Seed) -> tuple[Observation, Info]:
        if seed.visit:
            for body in (self._arm.body, *(own.body for own in self._job.cell.mechanisms.values())):
                self.physics.remove(body)
        else:
            self._world = build_world(settings.world, seed, settings.steps)
            self._physics = Physics(RATE_HZ)
        physics, world, self._rng = self.physics, self._world, seed.stream("arm")
        self._arm = arm = _place_robot(physics, world, settings, seed)
        if not seed.visit:
            self._controls = _add_surroundings(physics, world.scene.solid(), arm)
            self._controls += add_idle_controls(physics, world)
        labels_only, feed = self._fidelity.labels_only, self._job.feed if seed.visit else None
        self._job = KnobJob(
            physics, arm, world, self._controls, settings, seed, labels_only, feed=feed
        )
        self._briefing: KnobBriefing = brief(world, arm.base, settings, seed.stream("briefing"))
        self._goal = _goal(self._briefing)
        observation, info = self._sense(segment=True)
        return observation, info | {"briefing": self._briefing}

    def _sense(self, segment: bool) -> tuple[Observation, Info]:
        exposure = self._job.expose(self._wanted(segment), segment or self.labels_are_read)
        pictures, info = self._pictures_of(exposure, segment)
        numbers = readings(
            **vars(self._arm.readings(self._rng)),
            time_s=self._job.time_s,
            goal=self._goal,
        )
        return pictures | numbers, info

    def _advance(self, action: np.ndarray) -> Step:
        command, job = ArmCommand.from_action(action, self.settings.robot), self._job
        reward, ending = job.advance(command, self._briefing.time_limit_s)
        observation, info = self._sense(segment=not command.skip_segmentation)
        if ending:
            info["outcome"] = job.judge.outcome(job.time_s, self._briefing.time_limit_s, ending)
            reward -= job.judge.must_stop
        return observation, reward, ending not in (None, "timeout"), ending == "timeout", info

    def origin(self) -> np.ndarray:
        return self._arm.base

    def next_turn(self) -> tuple[np.ndarray, float, float]:
        """For a teacher: the first knob's true seat in the robot's axes, its angle and its goal."""
        step = next(step for step in self._briefing.ticket if step.verb == "turn")
        control = self._world.cabinet.controls[step.control]
        seat = self._world.door @ pose_of(position_m=(*control.drawn.place_m, 0))
        angle_rad = self._job.cell.mechanisms[step.control].travel
        return np.linalg.inv(self._arm.base) @ seat, angle_rad, control.travel_of(step.value)

    def robot_position_m(self) -> np.ndarray:
        return self._arm.hand[:3, 3]

    def shot(self) -> Shot:
        return self._job.shot()

    def outline_m(self) -> np.ndarray:
        """Outline the door along its controls, and each control's axis."""
        world = self._world
        axes = np.array(
            sorted(
                [(*c.drawn.place_m, 0), (*c.drawn.place_m, c.height_m)]
                for c in world.cabinet.controls.values()
            )
        )
        door = axes[[0, -1], 0] + np.array([(-0.2, 0, 0), (0.2, 0, 0)])
        return transform_points(np.concatenate([axes, door[None]]), world.door)[..., :2]

    def _chase_camera_m(self) -> np.ndarray:
        return self._job.onlooker_m

    def _render_from(self, view: Camera) -> tuple[np.ndarray, np.ndarray]:
        return self._job.seen_from(view)
