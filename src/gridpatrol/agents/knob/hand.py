"""The hand's state as the controller reads it, and the motion primitives for working a control."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gridpatrol.agents.mask_views import CameraHistory
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import as_vec, pose_of, rotvec_between, yaw_matrix
from gridpatrol.interfaces.arm import TICK_S, ArmCommand, KnobBriefing
from gridpatrol.interfaces.door import BUTTON_TOP_M, BUTTON_TRAVEL_M, MAX_DETENT_NM
from gridpatrol.interfaces.episode import Observation

Motion = Iterator[ArmCommand]
Attempt = Generator[ArmCommand, None, bool]

GAIN = 5.5  # per second, if commands act at once
USUAL_JOINT_RAD_S = 2.0  # a slower arm is given more time
STIR_M = 0.002  # a hand that has moved this far has begun to obey
USUAL_DETENT_NM = 1.5  # a stiffer switch comes with a torque limit that says so
FACING = pose_of(np.diag([1, -1, -1]))  # the hand in a door's axes, square to it and upright


@dataclass(frozen=True)
class Tuning:
    """The primitives' parameters. Heights are of the fingertips above the door."""

    hover_m: float = 0.05  # clear of the tallest handle
    grasp_m: float = 0.015  # over the tallest boss, and well down the shortest handle
    opening_m: float = 0.036  # clears the handle, and not so wide as to reach the next one
    handle_m: tuple[float, float] = (0.005, 0.02)  # what the closed fingers may measure
    approach_mps: float = 0.05
    bump_n: float = 12.0
    turn_rad_s: float = math.radians(70)
    timeout_s: float = 4.0  # for any one move
    gentle_timeout_s: float = 20.0  # for one that is slowed to keep under a limit
    full_speed_n: float = 30.0  # under this force limit, the hand moves more slowly
    min_force_limit_n: float = 12.0  # under this, no turn is gentle enough
    closing_mps: float = 0.02  # of the opening, just under `full_speed_n`
    torque_share: float = 0.6  # of what is left under the limit, the most that one tick may use
    easing_share: float = 0.97  # of a stiff knob's peak torque, under which it is past that
    easing_rad_s: float = math.radians(10)
    torque_reserve_nm: float = 0.04  # it gives up this far short of the limit
    pressing_mps: float = 0.04  # against a stop, the inner loop turns this into about 18 N
    hard_press: float = 2.2  # times that speed, for a stiff button
    full_press_n: float = 70.0  # under this force limit, it presses more slowly
    pressed_n: float = 3.0
    pressed_s: float = 0.3  # how long a button is held in


TUNING = Tuning()


def pose_over(seat: np.ndarray, height_m: float, angle_rad: float = 0.0) -> np.ndarray:
    """Return the hand's pose on a knob's axis, its fingers across a handle at this angle."""
    return seat @ pose_of(yaw_matrix(angle_rad), (0, 0, height_m)) @ FACING


class Hand:
    def __init__(self, briefing: KnobBriefing) -> None:
        self.lens, self.robot, self._cameras = briefing.lens, briefing.robot, CameraHistory()
        self.camera_mount = briefing.camera_mount
        self.camera_roll_rad = 0.0  # off its calibration, as far as is known
        self._first_move: tuple[float, np.ndarray] | None = None  # when it was asked for, and where
        self._delay_s: float | None = None
        self._slowness = max(USUAL_JOINT_RAD_S / min(j.max_rad_s for j in self.robot.joints), 1)

    @property
    def delay_s(self) -> float:
        """How late commands act, as measured on the first move."""
        return self._delay_s or 0.0

    def _time_first_move(self) -> None:
        if self._first_move and self._delay_s is None:
            asked_s, start = self._first_move
            if not self.is_at(start, STIR_M):
                self._delay_s = max(round(self.time_s - asked_s - TICK_S, 3), 0)

    def read(self, observation: Observation) -> None:
        self.pose = pose_of(
            observation["hand_axes"].reshape(3, 3).T, observation["hand_position_m"]
        )
        calibrated = Camera.at_pose(self.lens, self.pose @ self.camera_mount)
        self.view = calibrated.rolled(self.camera_roll_rad)
        self.opening_m, self.time_s = observation["opening_m"].item(), observation["time_s"].item()
        self.force_n = float(np.linalg.norm(observation["force_n"]))
        self.torque_nm, self.joints_rad = observation["torque_nm"], observation["joints_rad"]
        self.mask, self.depth_m = observation["mask"], observation["depth_m"]
        self.mask_view = self._cameras.camera_of_mask(observation, calibrated).rolled(
            self.camera_roll_rad
        )
        self.has_new_mask = self._cameras.is_new
        # Only to be read after a command that is `looking`, for which a picture is drawn.
        self.new_rgb = None if observation["frame_age_s"].item() else observation.get("rgb")
        self.mask_time_s = self.time_s - observation["mask_age_s"].item()
        self._time_first_move()

    def _errors(self, goal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return goal[:3, 3] - self.pose[:3, 3], rotvec_between(self.pose[:3, :3], goal[:3, :3])

    def is_at(self, goal: np.ndarray, within_m: float) -> bool:
        """Test whether the hand is at a pose. A turn counts as it moves a point 10 cm away."""
        shift_m, turn_rad = self._errors(goal)
        return bool(max(np.linalg.norm(shift_m), 0.1 * np.linalg.norm(turn_rad)) < within_m)

    def command_toward(
        self, goal: np.ndarray, max_mps: float = math.inf, looking: bool = False
    ) -> ArmCommand:
        if self._first_move is None and not self.is_at(goal, 5 * STIR_M):
            self._first_move = self.time_s, self.pose
        gain = 1 / (1 / GAIN + 2.5 * self.delay_s)
        velocity, spin = (gain * error for error in self._errors(goal))
        velocity /= max(np.linalg.norm(velocity) / min(max_mps, self.robot.hand.max_mps), 1)
        spin /= max(np.linalg.norm(spin) / self.robot.hand.max_rad_s, 1)
        return ArmCommand(
            as_vec(velocity), as_vec(spin), TUNING.opening_m, skip_segmentation=not looking
        )

    def _until(
        self,
        is_done: Callable[[], bool],
        command: Callable[[], ArmCommand],
        timeout_s: float = TUNING.timeout_s,
    ) -> Attempt:
        """Repeat a command until done or timed out. Return whether it got done."""
        deadline_s = self.time_s + timeout_s * self._slowness + 10 * self.delay_s
        while not is_done() and self.time_s < deadline_s:
            yield command()
        return is_done()

    def go(self, goal: np.ndarray, within_m: float, timeout_s: float = TUNING.timeout_s) -> Attempt:
        return self._until(
            lambda: self.is_at(goal, within_m), lambda: self.command_toward(goal), timeout_s
        )

    def dwell(self, time_s: float) -> Motion:
        """Hold still, with the fingers closing."""
        for _ in range(round(time_s / TICK_S)):
            yield ArmCommand(opening_m=0.0, skip_segmentation=True)

    def _close(self) -> Motion:
        """Close the fingers until they stop."""
        yield from self.dwell(self.delay_s)
        before_m = math.inf
        while before_m - self.opening_m > 0.0005:
            before_m = self.opening_m
            yield from self.dwell(TICK_S)

    def _close_gently(self, speed_mps: float) -> Motion:
        """Close in steps until the fingers stop, so that the first to touch pushes little."""
        wanted_m = self.opening_m
        while wanted_m > max(self.opening_m - 0.002 - speed_mps * self.delay_s, 0):
            wanted_m -= speed_mps * TICK_S
            yield ArmCommand(opening_m=wanted_m, skip_segmentation=True)

    def grasp(self, seat: np.ndarray, angle_rad: float, limit_n: float = math.inf) -> Attempt:
        """Grasp the handle. Return whether the fingers hold something of a handle's width."""
        fidelity = min(limit_n / TUNING.full_speed_n, 1)
        if not (yield from self.go(pose_over(seat, TUNING.hover_m, angle_rad), 0.003)):
            return False
        goal = pose_over(seat, TUNING.grasp_m, angle_rad)
        yield from self._until(
            lambda: self.is_at(goal, 0.001) or self.force_n > fidelity * TUNING.bump_n,
            lambda: self.command_toward(goal, fidelity**1.5 * TUNING.approach_mps),
            TUNING.timeout_s / fidelity,
        )
        if not self.is_at(goal, 0.003):
            return False
        if fidelity < 1:
            yield from self._close_gently(fidelity * TUNING.closing_mps)
        yield from self._close()
        return TUNING.handle_m[0] < self.opening_m < TUNING.handle_m[1]

    def turn(
        self,
        seat: np.ndarray,
        angle_rad: float,
        limit_nm: float = math.inf,
        pitch_rad: float = math.pi / 2,
    ) -> Attempt:
        """Turn the knob, whose detents are a pitch apart. Return whether it gave under the limit.

        It asks for spin alone, so the inner loop is free to slide onto the knob's true axis. No
        tick's turn is so large that the stiffest detent could take the torque past the limit.
        """
        axis, goal = seat[:3, 2], pose_over(seat, TUNING.grasp_m, angle_rad)
        stiffest_nm = min(max(limit_nm, USUAL_DETENT_NM), MAX_DETENT_NM)
        step_s = TICK_S + self.delay_s  # from a command until all of its effect is seen
        peak_nm = 0.0  # of the detent that it is in

        def left_rad() -> float:
            return float(self._errors(goal)[1] @ axis)

        def resistance_nm() -> float:
            return -math.copysign(1, left_rad()) * float(self.torque_nm @ axis)

        def spare_nm() -> float:
            return limit_nm - resistance_nm()

        def is_too_stiff() -> bool:
            return spare_nm() < TUNING.torque_reserve_nm

        def command() -> ArmCommand:
            nonlocal peak_nm
            safe_rad = TUNING.torque_share * spare_nm() * pitch_rad / (math.tau * stiffest_nm)
            max_rad_s = min(safe_rad / step_s, TUNING.turn_rad_s)
            # A stiff knob prises the fingers apart, and past its peak it would slam them shut.
            peak_nm = max(peak_nm, resistance_nm()) if resistance_nm() > 0 else 0.0
            if peak_nm > USUAL_DETENT_NM and resistance_nm() < TUNING.easing_share * peak_nm:
                max_rad_s = min(max_rad_s, TUNING.easing_rad_s)
            rate = np.clip(0.8 * left_rad() / (step_s + 1.5 * self.delay_s), -max_rad_s, max_rad_s)
            return ArmCommand(
                angular_velocity_rad_s=as_vec(rate * axis), opening_m=0, skip_segmentation=True
            )

        yield from self._until(
            lambda: abs(left_rad()) < math.radians(1) or is_too_stiff(),
            command,
            TUNING.timeout_s if math.isinf(limit_nm) else TUNING.gentle_timeout_s,
        )
        return not is_too_stiff()

    def press(self, seat: np.ndarray, limit_n: float = math.inf, hold_s: float = 0.0) -> Attempt:
        """Push a button to its stop with closed fingers, and back out. Return whether it was felt.

        The inner loop yields, so the speed sets the force.
        """
        hover = pose_over(seat, TUNING.hover_m)
        if not (yield from self.go(hover, 0.003)):
            return False
        yield from self._close()
        goal = pose_over(
            seat, BUTTON_TOP_M - BUTTON_TRAVEL_M - 0.012
        )  # past the stop, wherever the door is
        speed_mps = min(limit_n / TUNING.full_press_n, 1) * TUNING.pressing_mps
        hard_mps = min(limit_n / TUNING.full_press_n, 1) * TUNING.hard_press * TUNING.pressing_mps
        still_ticks, was_felt = 0, False

        def is_pressed() -> bool:
            return still_ticks * TICK_S >= TUNING.pressed_s + hold_s

        deadline_s = self.time_s + hold_s + TUNING.timeout_s * TUNING.pressing_mps / speed_mps
        while not (is_pressed() or self.is_at(goal, 0.002)) and self.time_s < deadline_s:
            before_m = self.height_m(seat)
            yield replace(self.command_toward(goal, speed_mps), opening_m=0)
            was_felt |= (is_touching := self.force_n > TUNING.pressed_n)
            is_still = before_m - self.height_m(seat) < 0.15 * speed_mps * TICK_S
            still_ticks = still_ticks + 1 if is_touching and is_still else 0
            if not was_felt and self.height_m(seat) < BUTTON_TOP_M - 2 * BUTTON_TRAVEL_M:
                break  # there is no button here
            is_short = self.height_m(seat) > BUTTON_TOP_M - 0.55 * BUTTON_TRAVEL_M
            if still_ticks and is_short and speed_mps < hard_mps:  # its spring is a stiff one
                still_ticks, speed_mps, goal = 0, hard_mps, pose_over(seat, -TUNING.grasp_m)
        yield from self._back_out(seat, 0.0)
        return was_felt

    def height_m(self, seat: np.ndarray) -> float:
        """Give the fingertips' height above the door."""
        return float((self.pose[:3, 3] - seat[:3, 3]) @ seat[:3, 2])

    def _back_out(self, seat: np.ndarray, opening_m: float) -> Attempt:
        velocity = as_vec(0.6 * self.robot.hand.max_mps * seat[:3, 2])
        back = ArmCommand(velocity, opening_m=opening_m, skip_segmentation=True)
        return self._until(lambda: self.height_m(seat) > TUNING.hover_m, lambda: back)

    def let_go(self, seat: np.ndarray) -> Motion:
        """Open the fingers, and back straight out."""
        still = ArmCommand(opening_m=TUNING.opening_m, skip_segmentation=True)
        clear_m = 0.7 * min(TUNING.opening_m, self.robot.gripper.max_opening_m)
        yield from self._until(lambda: self.opening_m > clear_m, lambda: still)
        yield from self._back_out(seat, TUNING.opening_m)
