"""An arm turns one knob to remote. docs/knob-turn.md gives its action, observation and rules."""

import math
from collections.abc import Callable

import numpy as np
from gymnasium import spaces

from gridpatrol.core.arm import ACTION_SIZE, CAMERA_MOUNT, TICK_S, ArmCommand, KnobBriefing
from gridpatrol.core.camera import View
from gridpatrol.core.episode import Observation
from gridpatrol.core.geometry import moved, pose_of, turn_of, yaw_and_pitch
from gridpatrol.core.kernels import as_vec
from gridpatrol.core.seeds import Seed, Split
from gridpatrol.envs.base import Info, Step, TaskEnv, bounded, readings, sensors
from gridpatrol.envs.knob.judge import Ending, KnobJudge
from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.envs.knob.views import make_rig, part_poses
from gridpatrol.envs.knob.workcell import Workcell
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.render.depth_camera import RANGE_M
from gridpatrol.sim.robots.mobile_arm import RATE_HZ
from gridpatrol.sim.worlds.cabinet.world import DOOR, KnobWorld, build_world

VERSION = 1  # raise it when the worlds or the judge change
BLUR_RANGE_M = 0.3  # the whole picture gets the motion blur of something this far away


def brief(
    world: KnobWorld, base: np.ndarray, settings: KnobSettings, rng: np.random.Generator
) -> KnobBriefing:
    door = np.linalg.inv(base) @ DOOR
    return KnobBriefing(
        knobs=tuple(switch.drawn for switch in world.switches),
        door_m=as_vec(door[:3, 3] + rng.uniform(-0.04, 0.04, 3)),
        door_yaw_rad=yaw_and_pitch(-door[:3, 2])[0] + math.radians(rng.uniform(-8, 8)),
        time_limit_s=settings.rules.time_limit_s,
        lens=settings.cameras.lens,
    )


class KnobTurnEnv(TaskEnv[KnobSettings]):
    metadata = TaskEnv.metadata | {"render_fps": round(1 / TICK_S)}

    def __init__(
        self, draw: Callable[[Seed], KnobSettings], split: Split, render_mode: str | None = None
    ) -> None:
        super().__init__(draw, split, render_mode)
        width, height = draw(Seed(0, split)).cameras.size_px
        self.action_space = bounded(1, ACTION_SIZE)
        self.observation_space = sensors(
            rgb=spaces.Box(0, 255, (height, width, 3), np.uint8),
            depth_m=spaces.Box(0, RANGE_M[1], (height, width), np.float32),
            joints_rad=bounded(4, 7),
            hand_position_m=bounded(5, 3),
            hand_axes=bounded(1.001, 9),
            opening_m=bounded(0.1),
            force_n=bounded(1e5, 3),
            torque_nm=bounded(1e4, 3),
            time_s=bounded(2000),
            goal=bounded(5, 5),
        )

    def _start(self, settings: KnobSettings, seed: Seed) -> tuple[Observation, Info]:
        self._world = world = build_world(settings.world, seed)
        cameras, switch = settings.cameras, world.switches[world.target]
        self._physics = Physics(RATE_HZ)
        self._cell = Workcell(self._physics, world, cameras.lens, seed.stream("parking"))
        self._judge = KnobJudge(
            switch.start_rad, switch.drawn.remote_rad, settings.rules.force_limit_n, 1 / RATE_HZ
        )
        self._rig, self._rng = make_rig(world, cameras, seed), seed.stream("arm")
        twist, shift = seed.stream("mounting").standard_normal((2, 3))
        error = pose_of(
            turn_of(twist * math.radians(cameras.mount_error_deg)), shift * cameras.mount_error_m
        )
        self._mount = CAMERA_MOUNT @ error
        self._briefing = brief(world, self._cell.base, settings, seed.stream("briefing"))
        self._ticks = 0
        observation, info = self._sense(segment=True)
        return observation, info | {"briefing": self._briefing}

    def _sense(self, segment: bool) -> tuple[Observation, Info]:
        briefing, arm, hand = self._briefing, self._cell.arm, self._cell.arm.hand
        view = View.at_pose(briefing.lens, hand @ self._mount)
        velocity, spin = arm.twist.reshape(2, 3) @ self._cell.base[:3, :3].T @ view.axes.T
        flow_px_s = briefing.lens.focal_px * (spin[1::-1] * (-1, 1) - velocity[:2] / BLUR_RANGE_M)
        poses = part_poses(
            self._world, [knob.angle_rad for knob in self._cell.knobs], hand, arm.opening_m
        )
        self._frame = frame = self._rig.capture(view, poses, flow_px_s)
        assert frame.depth_m is not None
        target = briefing.target
        numbers = readings(
            **vars(arm.readings(self._rng)),
            time_s=self._ticks * TICK_S,
            goal=(
                *moved(np.array([*target.place_m, 0]), briefing.door),
                briefing.door_yaw_rad,
                target.remote_rad,
            ),
        )
        return {"rgb": frame.rgb, "depth_m": frame.depth_m} | numbers, {
            "labels": frame.labels,
            "segment": segment,
        }

    def _ending(self, command: ArmCommand) -> Ending | None:
        endings: dict[Ending, bool] = {
            "stopped": self._judge.must_stop,
            "declined": command.decline,
            "finished": command.finish,
            "timeout": self._ticks >= round(self._briefing.time_limit_s / TICK_S),
        }
        return next((ending for ending, has_come in endings.items() if has_come), None)

    def _advance(self, action: np.ndarray) -> Step:
        command, judge = ArmCommand.from_action(action), self._judge
        error_before_rad = judge.error_rad
        for instant in self._cell.advance(command):
            judge.note(instant)
        judge.note_hand(self._cell.gap_m)
        self._ticks += 1
        observation, info = self._sense(segment=not command.skip_segmentation)
        reward, ending = error_before_rad - judge.error_rad, self._ending(command)
        if ending:
            info["outcome"] = judge.outcome(round(self._ticks * TICK_S, 1), ending)
            reward += info["outcome"].success - judge.must_stop
        return observation, reward, ending not in (None, "timeout"), ending == "timeout", info
