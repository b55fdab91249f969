"""A gripper in the physics: its joints geared together, and a drive that locks itself."""

from collections.abc import Mapping

import numpy as np

from gridpatrol.interfaces.arm import TICK_S
from gridpatrol.interfaces.arm_spec import ArmSpec
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots.arm_model import arm_model

CLOSING_M = 0.001  # told to close by more than this, the fingers cannot be pried open
STALLED = 0.2  # the share of their speed under which fingers have met something
# The solver builds a motor's force up from its speed, and a slow one never reaches its limit.
STALLED_SPEED_UP = 6.0
UNLOCKED_N = 1e4


class GripperDrive:
    """It starts half open. A `share` of its stroke runs from 0, when closed, to 1."""

    def __init__(
        self, physics: Physics, body: int, links: Mapping[str, int], robot: ArmSpec
    ) -> None:
        model, self._physics, self._body, self._spec = (
            arm_model(robot),
            physics,
            body,
            robot.gripper,
        )
        travel, self._openings_m = (
            np.abs(model.jaws.positions - model.jaws.positions[0]),
            model.jaws.openings_m,
        )
        self._shares = travel / travel[-1]
        self._slopes_m = np.gradient(self._openings_m, self._shares)
        parts = {part.name: part for part in model.mechanism.gripper}
        self._strokes = {links[k]: abs(part.ratio) * travel[-1].item() for k, part in parts.items()}
        self.joints, self._motors = list(self._strokes), []
        for part in model.mechanism.fingers:  # the first joint on the way to each has a motor
            while part.parent in parts:
                part = parts[part.parent]
            self._motors.append(links[part.name])
        for name, part in parts.items():
            joint, leader = (
                links[name],
                links[part.parent] if part.parent in parts else self._motors[0],
            )
            if joint != leader:
                physics.couple(body, joint, leader, self._strokes[joint] / self._strokes[leader])
            physics.disable_motor(body, joint)
        self._is_locked, self._move = False, (0.0, 0.0, 0.0)  # from, to, and shares a second
        self._stop = 1.0
        self._place(self._share_at(self._spec.max_opening_m / 2))
        self.command(self._spec.max_opening_m / 2)

    def _share_at(self, opening_m: float) -> float:
        return float(np.interp(opening_m, self._openings_m, self._shares))

    def _place(self, share: float) -> None:
        positions = [share * stroke for stroke in self._strokes.values()]
        self._physics.set_joints(self._body, self.joints, positions)

    def _motor_shares(self) -> list[float]:
        positions = self._physics.joints(self._body, self._motors)[0]
        return [
            at / self._strokes[joint] for joint, at in zip(self._motors, positions, strict=True)
        ]

    @property
    def opening_m(self) -> float:
        opening_m = float(np.interp(sum(self._motor_shares()) / 2, self._shares, self._openings_m))
        return min(opening_m, self._spec.max_opening_m)

    def command(self, opening_m: float) -> None:
        """Take one tick's command."""
        spec, shares, goal = self._spec, self._motor_shares(), self._share_at(opening_m)
        now, was_locked = sum(shares) / 2, self._is_locked
        slope_m = float(np.interp(now, self._shares, self._slopes_m))
        speed, self._is_locked = 2 * spec.finger_mps / slope_m, (now - goal) * slope_m > CLOSING_M
        is_stalled = (
            was_locked and self._is_locked and self._move[0] - now < STALLED * speed * TICK_S
        )
        # The stop follows the fingers in, and never out.
        self._stop = min(max(shares), self._stop) if self._is_locked else 1.0
        self._move, boost = (now, goal, speed), STALLED_SPEED_UP if is_stalled else 1
        for joint in self._motors:
            stroke = self._strokes[joint]
            lever = slope_m / stroke / 2  # from a force on its finger to this joint's effort
            limits = spec.force_n * lever, boost * speed * stroke
            self._physics.servo_joint(self._body, joint, goal * stroke, *limits)
            if self._is_locked or was_locked:
                stop_n = spec.holding_force_n if self._is_locked else UNLOCKED_N
                self._physics.limit_joint(self._body, joint, 0, self._stop * stroke, stop_n * lever)

    def coast(self) -> None:
        """Put fingers that hold nothing where their motors would take them in this tick."""
        start, goal, speed = self._move
        if abs(goal - start) > 1e-6:
            self._place(min(max(goal, start - speed * TICK_S), start + speed * TICK_S))
