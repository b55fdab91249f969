"""The work at one cabinet, a tick at a time: the arm's senses, and the judge's ruling."""

import math
from collections.abc import Collection

import numpy as np
from gymnasium import spaces

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import Shot, bounded
from gridpatrol.envs.camera_feed import CameraFeed, Exposure
from gridpatrol.envs.knob.judge import Ending, TicketJudge
from gridpatrol.envs.knob.operations import ControlSample
from gridpatrol.envs.knob.settings import JobSettings
from gridpatrol.envs.knob.views import part_poses, wrist_stage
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
from gridpatrol.interfaces.door import MAX_DRAWING_ERROR_M, WorkOrder
from gridpatrol.interfaces.frames import PICTURES
from gridpatrol.interfaces.robots import ArmSpec
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.render.outside import outside_picture
from gridpatrol.sim.robots.mobile_arm import RATE_HZ, MobileArm
from gridpatrol.sim.sensors.depth import expected_grey
from gridpatrol.sim.sensors.payload import Payload
from gridpatrol.sim.worlds.cabinet.world import KnobWorld

BLUR_RANGE_M = 0.3  # the whole picture gets the motion blur of something this far away
MIN_RISER_M = 0.05  # of the arm's root above the floor, in its well
RISER_SPARE_M = 0.07, 0.16  # of its travel, below the lowest control and above the highest


def arm_spaces(robot: ArmSpec) -> dict[str, spaces.Space]:
    """Return the observation space of each field of `ArmReadings`."""
    widest_rad = max(abs(end) for joint in robot.joints for end in joint.range_rad)
    return {
        "joints_rad": bounded(math.ceil(widest_rad + 0.1), len(robot.joints)),
        "hand_position_m": bounded(5, 3),
        "hand_axes": bounded(1.001, 9),
        "opening_m": bounded(robot.gripper.max_opening_m + 0.02),
        "force_n": bounded(1e5, 3),
        "torque_nm": bounded(1e4, 3),
    }


def riser_setting(order: WorkOrder, robot: ArmSpec) -> tuple[float, tuple[float, float] | None]:
    """Set the riser from the drawing. If the work is spread out, also give its travel."""
    below_m = robot.workspace.root_below_knob_m
    heights_m = [control.place_m[1] - below_m for control in (*order.visited, *order.landmarks)]
    low_m, high_m = min(heights_m), max(heights_m)
    travel_m = (
        max(low_m - RISER_SPARE_M[0], MIN_RISER_M),
        max(high_m, MIN_RISER_M) + RISER_SPARE_M[1],
    )
    is_one_spot = len(order.visited) == 1 and high_m - low_m <= 2 * MAX_DRAWING_ERROR_M
    return max(float(order.work_m[1]) - below_m, MIN_RISER_M), None if is_one_spot else travel_m


def _wrist_feed(
    world: KnobWorld, arm: MobileArm, payload: Payload, seed: Seed, labels_only: bool
) -> CameraFeed:
    stage = wrist_stage(world, arm.models.values(), payload, seed, not labels_only)
    # With no picture, the door is taken as blank and each knob as dark as the usual one.
    handles = [sum(switch.handle.material.albedo) / 3 for switch in world.cabinet.switches]
    albedos = 1.0, float(np.median(handles or [0]))
    greys = np.array([expected_grey(albedo) for albedo in albedos], np.uint8)
    return CameraFeed(stage, greys if labels_only else None)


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
        start_s: float = 0.0,
        feed: CameraFeed | None = None,
    ) -> None:
        """`start_s` is on the episode's clock. `feed` is an earlier job's in this world."""
        cameras, cabinet = settings.cameras, world.cabinet
        self._arm, self._world, self._lens = arm, world, cameras.lens
        arm.park()
        arm.loop.impair(settings.arm, seed.stream("tracking"))
        self.cell = cell = Workcell(physics, arm, world, controls)
        found = {
            name: ControlSample(own.travel, 0.0, own.position, 0.0, 0.0, (0.0, 0.0), False)
            for name, own in cell.mechanisms.items()
        }
        limits = settings.rules.limits(cabinet.stiffest_nm)
        self.judge = TicketJudge(
            cabinet.exact, cell.circuit, found, limits, 1 / RATE_HZ, cabinet.is_drawn_wrong
        )
        self.judge.note_tick(start_s, cell.gaps_m)
        if feed:
            feed.restart(seed.stream("wrist camera"))
        self.feed = feed or _wrist_feed(world, arm, cameras.payload, seed, labels_only)
        self._start_s, self._travels, self._part_poses = (
            start_s,
            dict[str, float](),
            list[np.ndarray](),
        )
        twist, shift = seed.stream("mounting").standard_normal((2, 3))
        error = pose_of(
            rotvec_to_matrix(twist * math.radians(cameras.mount_error_deg)),
            shift * cameras.mount_error_m,
        )
        self._mount = arm.spec.camera.pose @ error @ pose_of(yaw_matrix(cameras.roll_rad))
        self._ticks = 0

    @property
    def time_s(self) -> float:
        return self._start_s + round(self._ticks * TICK_S, 1)

    def _poses(self) -> list[np.ndarray]:
        if (travels := self.cell.travels) != self._travels:
            self._travels, self._part_poses = travels, part_poses(self._world, travels)
        return [*self._part_poses, *self._arm.link_poses()]

    @property
    def onlooker_m(self) -> np.ndarray:
        return transform_points(np.array([-0.42, 0.16, 0.36]), self._world.spot)

    def seen_from(self, view: Camera) -> tuple[np.ndarray, np.ndarray]:
        return outside_picture(self.feed.rig.renderer, view, self._poses()), np.zeros((0, 2, 3))

    @property
    def _view(self) -> Camera:
        return Camera.at_pose(self._lens, self._arm.hand @ self._mount)

    def expose(self, pictures: Collection[str] = PICTURES, needs_labels: bool = True) -> Exposure:
        arm, view = self._arm, self._view
        velocity, spin = arm.twist.reshape(2, 3) @ arm.base[:3, :3].T @ view.axes.T
        flow_px_s = self._lens.focal_px * (
            spin[1::-1] * np.array([-1, 1]) - velocity[:2] / BLUR_RANGE_M
        )
        return self.feed.expose(view, self._poses(), flow_px_s, self.time_s, pictures, needs_labels)

    def shot(self) -> Shot:
        return Shot(self._world.scene, self._view, UP, lambda: self.expose().frame())

    def advance(self, command: ArmCommand, time_limit_s: float) -> tuple[float, Ending | None]:
        """Run one tick. Return the gain in the judge's `potential`, and the ending, if any."""
        judge, before = self.judge, self.judge.potential
        for sample in self.cell.advance(command):
            judge.note(sample)
        self._ticks += 1
        judge.note_tick(self.time_s, self.cell.gaps_m)
        endings: dict[Ending, bool] = {
            "stopped": judge.must_stop,
            "declined": command.decline,
            "finished": command.finish,
            "timeout": self.time_s >= time_limit_s,
        }
        ending = next((name for name, has_come in endings.items() if has_come), None)
        return judge.potential - before, ending
