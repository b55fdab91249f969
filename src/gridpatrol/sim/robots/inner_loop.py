"""An arm's inner loop: from a tick's command to joint setpoints, yielding to force on the way."""

import math
from collections import deque

import numpy as np
from pydantic import Field

from gridpatrol.compute.ornstein_uhlenbeck import OrnsteinUhlenbeck
from gridpatrol.config.settings import Settings
from gridpatrol.geometry.transforms import rotvec_between, rotvec_to_matrix
from gridpatrol.interfaces.arm import TICK_S, ArmCommand
from gridpatrol.interfaces.arm_spec import ArmSpec
from gridpatrol.interfaces.kinematics import POSTURE_GAIN, Kinematics

RATE_HZ = 240
SMOOTHING = 0.25  # the share of a change of velocity that is taken up each step
TRACKING_MEMORY_S = 2.0
# A riser that travels lets the hand sink this far under its usual height, as it does to look.
RISER_SLACK_M, RISER_GAIN = 0.04, 15.0  # the gain is per second
STRETCH_FROM_M, MAX_SINK_M = 0.02, 0.14  # short of the door ahead; under the usual height
TUCKED_M = 0.55  # from the base's centre to the fingertips, while it drives
START_STEPS, START_MISS_M = 12, 0.03


class ArmSettings(Settings):
    """How the arm falls short of doing as it is told."""

    command_delay_s: float = Field(0.0, ge=0, le=1)
    """Commands to the arm and the fingers take effect this much later. The flags act at once."""
    tracking_error_deg: float = Field(0.0, ge=0, le=2)
    """The standard deviation by which each joint wanders off its setpoint."""


def _start_rad(kinematics: Kinematics, goal: np.ndarray | None, tucked_m: float) -> np.ndarray:
    """Take the hand straight from its ready pose toward a goal, as far as it follows."""
    ready = kinematics.forward(kinematics.ready_rad)[0]
    if goal is None:
        goal = ready.copy()
        goal[0, 3] = min(goal[0, 3], tucked_m)
    turn, shift_m = rotvec_between(ready[:3, :3], goal[:3, :3]), goal[:3, 3] - ready[:3, 3]
    shares = np.linspace(0, 1, START_STEPS)[:, None]
    path = np.tile(ready, (START_STEPS, 1, 1))
    path[:, :3, :3] = rotvec_to_matrix(shares * turn) @ ready[:3, :3]
    path[:, :3, 3] += shares * shift_m
    track = kinematics.follow(kinematics.ready_rad, path)
    return track.joints_rad[np.cumprod(track.misses_m < START_MISS_M).sum() - 1]


class InnerLoop:
    """All that changes as it advances is in `state`, so that a step can be taken back."""

    def __init__(
        self, spec: ArmSpec, hand: np.ndarray | None, lift_range_m: tuple[float, float] | None
    ) -> None:
        """The hand starts at a pose on the riser's top, or tucked in. The lift starts at 0."""
        self._spec, self.kinematics, count = spec, Kinematics(spec), len(spec.joints)
        self._lift_range_m, self.state = lift_range_m, np.zeros(2 * count + 8)
        # A motion is a twist of the hand, and then a rate for each joint. The lift has its speed.
        self.setpoint_rad, self._motion, self.lift = np.split(self.state, [count, -2])
        self.setpoint_rad[:] = _start_rad(
            self.kinematics, hand, TUCKED_M - spec.workspace.root_ahead_m
        )
        self.kinematics.forward(self.setpoint_rad)
        self._wanted = np.zeros_like(self._motion)
        self._posture_gain = POSTURE_GAIN if spec.action == "twist" else 0.0
        self.pending: deque[tuple[int, ArmCommand]] = deque()  # each with the step that it is due
        self.steps = self._delay_steps = 0
        self._wander: OrnsteinUhlenbeck | None = None

    def impair(self, settings: ArmSettings, rng: np.random.Generator) -> None:
        """From now on obey late, and let each joint wander off its setpoint."""
        self._delay_steps = round(settings.command_delay_s * RATE_HZ)
        if settings.tracking_error_deg:
            sigmas = np.full_like(self.setpoint_rad, math.radians(settings.tracking_error_deg))
            self._wander = OrnsteinUhlenbeck(sigmas, TRACKING_MEMORY_S, rng)
            self._wander.value = 0 * sigmas

    def receive(self, command: ArmCommand) -> None:
        self.pending.append((self.steps + self._delay_steps, command))

    def take_due(self) -> ArmCommand | None:
        """Put the next command in force and return it, if its time has come."""
        if not self.pending or self.pending[0][0] > self.steps:
            return None
        command = self.pending.popleft()[1]
        self._wanted[:6] = *command.velocity_mps, *command.angular_velocity_rad_s
        self._wanted[6:] = command.joint_rates_rad_s or 0
        if self._wander:
            before_rad = self._wander.value
            self._wanted[6:] += (self._wander.advance(TICK_S) - before_rad) / TICK_S
        return command

    def _follow_with_riser(self, low_m: float, high_m: float, steps: int) -> None:
        """Move the riser to keep the hand near its usual height over the root.

        As the arm stretches out, its shoulder is lifted toward the hand, to reach farther.
        """
        space, (out_m, height_m, shoulder_m) = self._spec.workspace, self.kinematics.extension_m
        stretch_m = out_m - (space.parking_m - space.root_ahead_m - STRETCH_FROM_M)
        sink_m = max(min(stretch_m, MAX_SINK_M, space.root_below_knob_m - shoulder_m), 0)
        off_m = height_m + sink_m - space.root_below_knob_m
        beyond_m, (lift_m, _) = off_m - min(max(off_m, -RISER_SLACK_M), 0), self.lift
        way_m = min(max(beyond_m, low_m - lift_m), high_m - lift_m)
        speed_mps = math.copysign(min(RISER_GAIN * abs(way_m), self._spec.base.riser_mps), way_m)
        self.lift[:] = lift_m + speed_mps * steps / RATE_HZ, speed_mps

    def advance(self, force_n: np.ndarray | None = None, steps: int = 1) -> None:
        """Move the setpoints on by some physics steps, given the force on the hand, if any."""
        hand, change = self._spec.hand, self._wanted - self._motion
        if force_n is not None and (size_n := math.hypot(*force_n)) > hand.yield_from_n:
            change[:3] += force_n * ((1 - hand.yield_from_n / size_n) / hand.yield_n_per_mps)
        taken = 1 - (1 - SMOOTHING) ** steps
        # Over several steps, the mean motion lags the last.
        motion = self._motion + (1 - taken * (1 - SMOOTHING) / (SMOOTHING * steps)) * change
        self._motion += taken * change
        if self._lift_range_m:
            self._follow_with_riser(*self._lift_range_m, steps)
            motion[2] -= self.lift[1]
        self.kinematics.step(self.setpoint_rad, motion, steps / RATE_HZ, self._posture_gain)
        self.steps += steps
