"""An arm under a pixel policy: its own readings, its motion, and the rule that ends the job."""

import math
from collections import deque
from typing import ClassVar

import numpy as np

from gridpatrol.agents.compact import PLACE_SPAN, symlog, to_features
from gridpatrol.agents.knob.door_finder import fit_door_plane
from gridpatrol.agents.knob.hand import TUNING, Hand, pose_over
from gridpatrol.geometry.transforms import as_vec, pose_of
from gridpatrol.interfaces.arm import TICK_S, ArmCommand, KnobBriefing
from gridpatrol.interfaces.episode import Observation, validate_action
from gridpatrol.interfaces.frames import Picture

STRETCH = 3.0  # of the action, so that small numbers are fine moves
MAX_MPS, MAX_RAD_S = 0.1, 1.0  # at an action of 1
_TWIST_SCALES = np.array([[MAX_MPS], [MAX_RAD_S]]) / np.sinh(STRETCH)
STOPPED_M = 0.0005  # of the opening in a tick, by fingers that have met something
WITHDRAWN_M = 0.045
RESTING_S, RESTING_M, SET_OUT_M = 3.0, 0.004, 0.05
REFIT_SHARE = 0.7  # of the hand's height above the door at the last fit of its plane
LOWEST_FIT_M = 0.08  # from lower, the camera sees more of the switches' plates than of the door


class JobEnding:
    """Ends the job once the hand has held a handle, let go and backed away.

    So that a knob may be left as it is, it also ends if the hand sets out, and then rests empty.
    """

    def __init__(self) -> None:
        self.is_holding, self.held_at = False, np.zeros((0, 4))
        self._opening_m, self._start_m = 0.0, np.zeros(0)
        self._path_m: deque[np.ndarray] = deque(maxlen=round(RESTING_S / TICK_S) + 1)

    @property
    def has_held(self) -> bool:
        return len(self.held_at) > 0

    def _is_resting(self, place_m: np.ndarray) -> bool:
        self._path_m.append(place_m)
        if not len(self._start_m):
            self._start_m = place_m
        if self.is_holding:
            self._path_m.clear()
        if len(self._path_m) != self._path_m.maxlen:
            return False
        has_set_out = np.linalg.norm(place_m - self._start_m) > SET_OUT_M
        return bool(has_set_out and np.ptp(self._path_m, axis=0).max() < RESTING_M)

    def is_due(self, hand: Hand, is_closing: bool) -> bool:
        has_stopped = abs(hand.opening_m - self._opening_m) < STOPPED_M
        is_handle = TUNING.handle_m[0] < hand.opening_m < TUNING.handle_m[1]
        self.is_holding = is_closing and is_handle and (has_stopped or self.is_holding)
        self._opening_m, place_m = hand.opening_m, hand.pose[:3, 3]
        if self.is_holding:
            self.held_at = hand.pose
        if self._is_resting(place_m):
            return True
        return self.has_held and (self.held_at[:3, 3] - place_m) @ self.held_at[:3, 2] > WITHDRAWN_M


class BriefedSeat:
    """Where the briefing puts the knob, moved onto the door's plane as the depth camera finds it.

    Across the door it stays up to 4 cm off, since only the mask shows where the knob is.
    """

    def __init__(self, briefing: KnobBriefing) -> None:
        self._door, self._place = briefing.door, pose_of(position_m=(*briefing.target.place_m, 0))
        self.pose, self._refit_below_m = self._door @ self._place, math.inf

    def update(self, hand: Hand) -> None:
        if hand.height_m(self.pose) > self._refit_below_m:
            return
        if (plane := fit_door_plane(self._door, hand.view, hand.depth_m)) is None:
            return
        origin_m, out = self._door[:3, 3], plane[:3, 2]
        self._door = pose_of(plane[:3, :3], origin_m - out * ((origin_m - plane[:3, 3]) @ out))
        self.pose = self._door @ self._place
        next_m = REFIT_SHARE * hand.height_m(self.pose)
        self._refit_below_m = next_m if next_m > LOWEST_FIT_M else -math.inf


class PixelKnobTurn:
    """Motions are in the hand's own axes, as the wrist camera sees them."""

    NAME: ClassVar[str] = "knob-pixels-1"
    GOAL: ClassVar[str | None] = None
    BINARY_ACTIONS: ClassVar[int] = 1
    OBSERVATION: ClassVar[tuple[str, ...]] = (
        *("knob_x", "knob_y", "knob_column", "knob_row", "height", "tilt_x", "tilt_y"),
        *("to_local", "to_remote", "opening", "force_x", "force_y", "force_z", "torque"),
        *("is_holding", "has_held", "mask_age"),
    )
    ACTION: ClassVar[tuple[str, ...]] = (*"xyz", "spin_x", "spin_y", "spin_z", "grip")
    MIRRORED: ClassVar[tuple[str, ...]] = (
        *("knob_x", "knob_column", "tilt_y", "to_local", "to_remote", "force_x", "torque"),
        *("x", "spin_y", "spin_z"),
    )
    PICTURES: ClassVar[tuple[Picture, ...]] = ("depth_m",)

    def __init__(self, briefing: KnobBriefing) -> None:
        self._hand, self._ending, self._seat = Hand(briefing), JobEnding(), BriefedSeat(briefing)
        remote_rad, self._is_closing = briefing.target.remote_rad, False
        local_rad = max(briefing.target.positions_rad, key=lambda rad: abs(rad - remote_rad))
        self._positions_rad = np.array([local_rad, remote_rad])

    def observe(self, observation: Observation) -> np.ndarray:
        hand, ending, seat = self._hand, self._ending, self._seat
        hand.read(observation)
        if not observation["frame_age_s"].item():
            seat.update(hand)
        self._is_done = ending.is_due(hand, self._is_closing)
        axes, grasp = hand.pose[:3, :3], pose_over(seat.pose, TUNING.grasp_m)
        (xx, xy, xz), (yx, yy, yz), _ = (axes.T @ grasp[:3, :3]).tolist()
        pixel = hand.mask_view.project(grasp[:3, 3])[0]
        return to_features(
            (grasp[:3, 3] - hand.pose[:3, 3]) @ axes[:, :2] / 0.05,
            PLACE_SPAN * (pixel / hand.lens.centre_px - 1),
            symlog(hand.height_m(seat.pose) - TUNING.grasp_m, 0.004),
            symlog(np.array([-yz, xz]), 0.03),
            symlog(math.atan2(yx - xy, xx + yy) - self._positions_rad, 0.05),
            2 * hand.opening_m / TUNING.opening_m - 1,
            symlog(observation["force_n"] @ axes, 10.0),
            symlog(hand.torque_nm @ axes[:, 2], 0.2),
            [ending.is_holding, ending.has_held],
            observation["mask_age_s"],
        )

    def command(self, action: np.ndarray) -> ArmCommand:
        values = validate_action(action, len(self.ACTION))
        twist = np.sinh(STRETCH * values[:6]).reshape(2, 3) * _TWIST_SCALES
        velocity, spin = twist @ self._hand.pose[:3, :3].T
        self._is_closing = bool(values[6] > 0)
        opening_m = 0.0 if self._is_closing else TUNING.opening_m
        return ArmCommand(as_vec(velocity), as_vec(spin), opening_m, finish=self._is_done)

    def motion_of(self, command: ArmCommand) -> np.ndarray:
        twist = np.array([command.velocity_mps, command.angular_velocity_rad_s])
        shares = twist @ self._hand.pose[:3, :3] / _TWIST_SCALES
        shares /= np.maximum(np.abs(shares).max(axis=1, keepdims=True) / np.sinh(STRETCH), 1)
        grip = 1.0 if command.opening_m < TUNING.handle_m[0] else -1.0
        return np.append(np.arcsinh(shares) / STRETCH, grip)

    def expand(self, action: np.ndarray) -> np.ndarray:
        return self.command(action).to_action(self._hand.robot, self._hand.joints_rad)

    def compress(self, action: np.ndarray) -> np.ndarray:
        return self.motion_of(
            ArmCommand.from_action(action, self._hand.robot, self._hand.joints_rad)
        )

    def is_giving_up(self, action: np.ndarray) -> bool:
        return ArmCommand.from_action(action, self._hand.robot).decline
