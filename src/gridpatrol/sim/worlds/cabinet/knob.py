"""A selector switch in the physics: a hinge with detents and end stops, and no motor."""

import math

import numpy as np

from gridpatrol.sim.physics import Physics
from gridpatrol.sim.worlds.cabinet.switches import Switch

FRICTION_NM = 0.03
DAMPING_NM_PER_RAD_S = 0.005
INERTIA_KG_M2 = 2e-4  # more than a real handle's, which would chatter at the physics rate
GRIP_FRICTION = 0.8
CLEAR_OF_PLATE_M = 0.003  # the part of the handle that lies inside its boss
OVERTRAVEL_RAD = math.radians(4)  # from the last detent to its stop


class Knob:
    def __init__(self, physics: Physics, switch: Switch, door: np.ndarray) -> None:
        self._physics, self._switch, handle = physics, switch, switch.handle
        positions = switch.drawn.positions_rad
        self._first_rad, self._step_rad = positions[0], positions[1] - positions[0]
        around = np.linspace(0, math.tau, 16, endpoint=False)
        boss_m = handle.boss_radius_m * np.column_stack([np.cos(around), np.sin(around)])
        self.body = physics.add_hinge(
            door @ switch.pose(0.0),
            seat_m=_raised(boss_m, 0, handle.boss_height_m),
            leaf_m=_raised(handle.outline_m, CLEAR_OF_PLATE_M, handle.height_m),
            limits_rad=(positions[0] - OVERTRAVEL_RAD, positions[-1] + OVERTRAVEL_RAD),
            inertia_kg_m2=INERTIA_KG_M2,
            friction=(FRICTION_NM, GRIP_FRICTION),
        )
        physics.set_joints(self.body, [0], [switch.start_rad])
        self.angle_rad, self.speed_rad_s = switch.start_rad, 0.0

    def spring(self) -> None:
        """Read the hinge, and set the detent's torque for the next physics step."""
        (self.angle_rad,), (self.speed_rad_s,) = self._physics.joints(self.body, [0])
        phase_rad = math.tau * (self.angle_rad - self._first_rad) / self._step_rad
        torque_nm = (
            -self._switch.torque_nm * math.sin(phase_rad) - DAMPING_NM_PER_RAD_S * self.speed_rad_s
        )
        self._physics.apply_torques(self.body, [0], [torque_nm])


def _raised(outline_m: np.ndarray, low_m: float, high_m: float) -> np.ndarray:
    return np.array([(x, y, z) for x, y in outline_m for z in (low_m, high_m)])
