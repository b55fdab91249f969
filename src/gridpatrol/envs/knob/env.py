"""An arm turns one knob to remote. docs/knob-turn.md gives its rules."""

import math
from dataclasses import replace

import numpy as np
from gymnasium import spaces

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import Info, Shot, Step, TaskEnv, bounded, readings, sensors
from gridpatrol.envs.camera_feed import picture_spaces
from gridpatrol.envs.knob.job import KnobJob, arm_spaces
from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.envs.knob.views import start_viewpoint
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.planar import se2_to_se3
from gridpatrol.geometry.transforms import as_vec, transform_points, yaw_and_pitch
from gridpatrol.interfaces.arm import ACTION_SIZE, TICK_S, ArmCommand, KnobBriefing
from gridpatrol.interfaces.episode import Observation
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots.mobile_arm import RATE_HZ, MobileArm
from gridpatrol.sim.scene import Geometry
from gridpatrol.sim.worlds.cabinet.panel import control_triangles
from gridpatrol.sim.worlds.cabinet.world import KnobWorld, build_world

VERSION = 3  # raise it when the worlds or the judge change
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
    """Park the robot roughly before the knob, with its camera at the start viewpoint."""
    robot, rng, knob_m = settings.robot, seed.stream("parking"), world.spot[:3, 3]
    out_m, aside_m, up_m, yaw_rad = rng.uniform(-1, 1, 4) * (0.03, 0.08, 0.02, math.radians(5))
    base = np.array([out_m - robot.workspace.parking_m, knob_m[1] + aside_m, yaw_rad])
    viewpoint = start_viewpoint(settings, seed)
    yaw, pitch, roll = viewpoint.aim_rad + rng.uniform(-1, 1, 3) * AIM_ERROR_RAD
    camera = replace(viewpoint, aim_rad=(yaw, pitch, roll)).camera(settings.cameras.lens, knob_m)
    hand = camera @ np.linalg.inv(robot.camera.pose)
    height_m = knob_m[2] - robot.workspace.root_below_knob_m + up_m
    return MobileArm(physics, robot, se2_to_se3(base), height_m, hand)


def brief(
    world: KnobWorld, base: np.ndarray, settings: KnobSettings, rng: np.random.Generator
) -> KnobBriefing:
    door = np.linalg.inv(base) @ world.door
    return KnobBriefing(
        knobs=tuple(switch.drawn for switch in world.switches),
        door_m=as_vec(door[:3, 3] + rng.uniform(-0.04, 0.04, 3)),
        door_yaw_rad=yaw_and_pitch(-door[:3, 2])[0] + math.radians(rng.uniform(-8, 8)),
        time_limit_s=settings.rules.time_limit_s,
        lens=settings.cameras.lens,
        robot=settings.robot,
        **settings.rules.limits(settings.world)._asdict(),
    )


class KnobTurnEnv(TaskEnv[KnobSettings]):
    metadata = TaskEnv.metadata | {"render_fps": round(1 / TICK_S)}

    def _spaces(self) -> tuple[spaces.Box, spaces.Space[Observation]]:
        return bounded(1, ACTION_SIZE), sensors(
            **picture_spaces(self.usual.cameras.payload, self._fidelity.labels_only),
            **arm_spaces(self.usual.robot),
            time_s=bounded(2000),
            goal=bounded(5, 5),
        )

    def _start(self, settings: KnobSettings, seed: Seed) -> tuple[Observation, Info]:
        self._world = world = build_world(settings.world, seed)
        self._physics, self._rng = Physics(RATE_HZ), seed.stream("arm")
        self._arm = arm = _place_robot(self._physics, world, settings, seed)
        controls = _add_surroundings(self._physics, world.scene.solid(), arm)
        self._job = KnobJob(
            self._physics, arm, world, controls, settings, seed, self._fidelity.labels_only
        )
        self._briefing = brief(world, arm.base, settings, seed.stream("briefing"))
        observation, info = self._sense(segment=True)
        return observation, info | {"briefing": self._briefing}

    def _sense(self, segment: bool) -> tuple[Observation, Info]:
        pictures, info = self._pictures_of(self._job.expose(self._wanted(segment)), segment)
        briefing, target = self._briefing, self._briefing.target
        knob_m = transform_points(np.array([*target.place_m, 0]), briefing.door)
        numbers = readings(
            **vars(self._arm.readings(self._rng)),
            time_s=self._job.time_s,
            goal=(*knob_m, briefing.door_yaw_rad, target.remote_rad),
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

    def robot_position_m(self) -> np.ndarray:
        return self._arm.hand[:3, 3]

    def shot(self) -> Shot:
        return self._job.shot()

    def outline_m(self) -> np.ndarray:
        """Outline the door along the row of knobs, and each knob's axis."""
        world = self._world
        axes = np.array(
            [[(*s.drawn.place_m, 0), (*s.drawn.place_m, s.handle.height_m)] for s in world.switches]
        )
        door = axes[[0, -1], 0] + np.array([(-0.2, 0, 0), (0.2, 0, 0)])
        return transform_points(np.concatenate([axes, door[None]]), world.door)[..., :2]

    def _chase_camera_m(self) -> np.ndarray:
        return self._job.onlooker_m

    def _render_from(self, view: Camera) -> tuple[np.ndarray, np.ndarray]:
        return self._job.seen_from(view)
