"""The work at one cabinet, a tick at a time: the arm's senses, and the judge's ruling."""

import math
from collections.abc import Collection

import numpy as np
from gymnasium import spaces

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import Shot, bounded
from gridpatrol.envs.camera_feed import CameraFeed, Exposure
from gridpatrol.envs.knob.judge import Ending, KnobJudge
from gridpatrol.envs.knob.settings import JobSettings
from gridpatrol.envs.knob.views import handle_poses, wrist_stage
from gridpatrol.envs.knob.workcell import Workcell
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import (
    UP,
    pose_of,
    rotvec_to_matrix,
    transform_points,
    yaw_matrix,
)
from gridpatrol.interfaces.arm import TICK_S, ArmCommand
from gridpatrol.interfaces.frames import PICTURES
from gridpatrol.interfaces.robots import ArmSpec
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.render.outside import outside_picture
from gridpatrol.sim.robots.mobile_arm import RATE_HZ, MobileArm
from gridpatrol.sim.sensors.depth import expected_grey
from gridpatrol.sim.worlds.cabinet.world import KnobWorld

BLUR_RANGE_M = 0.3  # the whole picture gets the motion blur of something this far away


def arm_spaces(robot: ArmSpec) -> dict[str, spaces.Space]:
    """Return the observation space of each field of `ArmReadings`."""
    return {
        "joints_rad": bounded(4, len(robot.joints)),
        "hand_position_m": bounded(5, 3),
        "hand_axes": bounded(1.001, 9),
        "opening_m": bounded(robot.gripper.max_opening_m + 0.02),
        "force_n": bounded(1e5, 3),
        "torque_nm": bounded(1e4, 3),
    }


class KnobJob:
    def __init__(
        self,
        physics: Physics,
        arm: MobileArm,
        world: KnobWorld,
        controls: Collection[int],
        settings: JobSettings,
        seed: Seed,
        labels_only: bool = False,
    ) -> None:
        cameras, limits = settings.cameras, settings.rules.limits(settings.world)
        self._arm, self._world, self._lens = arm, world, cameras.lens
        arm.park()
        self._cell, switch = Workcell(physics, arm, world, controls), world.switches[world.target]
        self.judge = KnobJudge(switch.start_rad, switch.drawn.remote_rad, limits, 1 / RATE_HZ)
        stage = wrist_stage(world, arm.models.values(), cameras.payload, seed, not labels_only)
        # With no picture, the door is taken as blank and each knob as dark as the target.
        albedos = 1.0, float(np.mean(switch.handle.material.albedo))
        greys = np.array([expected_grey(albedo) for albedo in albedos], np.uint8)
        self._feed = CameraFeed(stage, greys if labels_only else None)
        self.judge.note_hand(self._cell.gap_m)
        twist, shift = seed.stream("mounting").standard_normal((2, 3))
        error = pose_of(
            rotvec_to_matrix(twist * math.radians(cameras.mount_error_deg)),
            shift * cameras.mount_error_m,
        )
        self._mount = arm.spec.camera.pose @ error @ pose_of(yaw_matrix(cameras.roll_rad))
        self._ticks = 0

    @property
    def time_s(self) -> float:
        return round(self._ticks * TICK_S, 1)

    def _poses(self) -> list[np.ndarray]:
        angles_rad = [knob.angle_rad for knob in self._cell.knobs]
        return [*handle_poses(self._world, angles_rad), *self._arm.link_poses()]

    @property
    def onlooker_m(self) -> np.ndarray:
        return transform_points(np.array([-0.42, 0.16, 0.36]), self._world.spot)

    def seen_from(self, view: Camera) -> tuple[np.ndarray, np.ndarray]:
        return outside_picture(self._feed.rig.renderer, view, self._poses()), np.zeros((0, 2, 3))

    @property
    def _view(self) -> Camera:
        return Camera.at_pose(self._lens, self._arm.hand @ self._mount)

    def expose(self, pictures: Collection[str] = PICTURES) -> Exposure:
        arm, view = self._arm, self._view
        velocity, spin = arm.twist.reshape(2, 3) @ arm.base[:3, :3].T @ view.axes.T
        flow_px_s = self._lens.focal_px * (
            spin[1::-1] * np.array([-1, 1]) - velocity[:2] / BLUR_RANGE_M
        )
        return self._feed.expose(view, self._poses(), flow_px_s, self.time_s, pictures)

    def shot(self) -> Shot:
        return Shot(self._world.scene, self._view, UP, lambda: self.expose().frame())

    def advance(self, command: ArmCommand, time_limit_s: float) -> tuple[float, Ending | None]:
        """Run one tick. Return the gain in the judge's `potential`, and the ending, if any."""
        judge, before = self.judge, self.judge.potential
        for sample in self._cell.advance(command):
            judge.note(sample)
        judge.note_hand(self._cell.gap_m)
        self._ticks += 1
        endings: dict[Ending, bool] = {
            "stopped": judge.must_stop,
            "declined": command.decline,
            "finished": command.finish,
            "timeout": self.time_s >= time_limit_s,
        }
        ending = next((name for name, has_come in endings.items() if has_come), None)
        return judge.potential - before, ending
