"""Controls in the physics: joints with springs, friction and end stops, and no motor."""

import math
from bisect import bisect

import numpy as np

from gridpatrol.interfaces.door import BUTTON_TOP_M, BUTTON_TRAVEL_M
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.worlds.cabinet.fittings import BEZEL_M, Button
from gridpatrol.sim.worlds.cabinet.switches import Switch

FRICTION_NM = 0.03
DAMPING_NM_PER_RAD_S = 0.005
INERTIA_KG_M2 = 2e-4  # up to 1 N m; more than a real handle's, which would chatter at 240 Hz
GRIP_FRICTION = 0.8
CLEAR_OF_PLATE_M = 0.003  # the part of the handle that lies inside its boss
OVERTRAVEL_RAD = math.radians(4)  # from the last position to its stop
MAKE_RAD, BREAK_RAD = math.radians(10), math.radians(15)  # from a position, for its contact
PRELOAD, PRELOAD_RAD = 0.35, math.radians(2)  # a return spring's share at once, and how soon
MAKE_SHARE, BREAK_SHARE = 0.7, 0.3  # of a button's travel
BUTTON_N_PER_MPS, BUTTON_FRICTION_N = 20.0, 0.05


def _raised(outline_m: np.ndarray, low_m: float, high_m: float) -> np.ndarray:
    return np.array([(x, y, z) for x, y in outline_m for z in (low_m, high_m)])


def _circle(radius_m: float) -> np.ndarray:
    around = np.linspace(0, math.tau, 16, endpoint=False)
    return radius_m * np.column_stack([np.cos(around), np.sin(around)])


class Mechanism:
    """`travel` is its joint's angle or place, and `position` names the contact that is made."""

    def __init__(self, physics: Physics, body: int, travel: float, position: str) -> None:
        self._physics, self.body, self.position = physics, body, position
        physics.set_joints(body, [0], [travel])
        self.travel, self.speed = travel, 0.0

    def _effort(self) -> float:
        raise NotImplementedError

    def _contact(self) -> str:
        raise NotImplementedError

    def spring(self) -> None:
        """Read the joint, and set its spring for the next physics step. At rest it needs none."""
        (self.travel,), (self.speed,) = self._physics.joints(self.body, [0])
        self.position = self._contact()
        self._physics.apply_torques(self.body, [0], [self._effort()])


class Knob(Mechanism):
    """A selector, with a detent at each position. It keeps a contact until it makes the next."""

    def __init__(self, physics: Physics, switch: Switch, door: np.ndarray) -> None:
        handle, self._angles_rad = switch.handle, switch.drawn.positions_rad
        self._names = [legend.lower() for legend in switch.drawn.legends]
        self._torque_nm, self._inertia_kg_m2 = (
            switch.torque_nm,
            INERTIA_KG_M2 * max(switch.torque_nm, 1),
        )
        body = physics.add_joint(
            door @ switch.pose(0.0),
            seat_m=_raised(_circle(handle.boss_radius_m), 0, handle.boss_height_m),
            leaf_m=_raised(handle.outline_m, CLEAR_OF_PLATE_M, handle.height_m),
            limits=(self._angles_rad[0] - OVERTRAVEL_RAD, self._angles_rad[-1] + OVERTRAVEL_RAD),
            inertia_kg_m2=self._inertia_kg_m2,
            friction=(FRICTION_NM, GRIP_FRICTION),
        )
        super().__init__(physics, body, switch.start_rad, self._names[switch.start])

    def _between(self) -> tuple[float, float]:
        """Give the angles of the positions on either side, or of the nearest two."""
        above = min(max(bisect(self._angles_rad, self.travel), 1), len(self._angles_rad) - 1)
        return self._angles_rad[above - 1], self._angles_rad[above]

    def _effort(self) -> float:
        low_rad, high_rad = self._between()
        phase_rad = math.tau * (self.travel - low_rad) / (high_rad - low_rad)
        return -self._torque_nm * math.sin(phase_rad) - DAMPING_NM_PER_RAD_S * self.speed

    def _contact(self) -> str:
        pairs = zip(self._names, self._angles_rad, strict=True)
        return next((name for name, at in pairs if abs(self.travel - at) < MAKE_RAD), self.position)


class SprungKnob(Knob):
    """A spring-return switch, which rests at an angle of zero."""

    def _effort(self) -> float:
        end_rad = abs(self._angles_rad[0 if self.travel < 0 else -1])
        span_rad = end_rad or self._angles_rad[-1] - self._angles_rad[0]
        share = (
            PRELOAD * math.tanh(self.travel / PRELOAD_RAD) + (1 - PRELOAD) * self.travel / span_rad
        )
        damping = 1.4 * math.sqrt(self._inertia_kg_m2 * self._torque_nm / span_rad)  # no rebound
        return -self._torque_nm * share - damping * self.speed

    def _contact(self) -> str:
        name = super()._contact()
        has_left = abs(self.travel - self._angles_rad[self._names.index(name)]) > BREAK_RAD
        return self._names[self._angles_rad.index(0)] if has_left else name


class PushButton(Mechanism):
    def __init__(self, physics: Physics, button: Button, door: np.ndarray) -> None:
        self._force_n, outline_m = button.force_n, _circle(button.radius_m)
        body = physics.add_joint(
            door @ button.pose(0.0),
            seat_m=_raised(outline_m, 0, BEZEL_M),
            leaf_m=_raised(outline_m, 0, BUTTON_TOP_M),
            limits=(-BUTTON_TRAVEL_M, 0),
            inertia_kg_m2=INERTIA_KG_M2,
            friction=(BUTTON_FRICTION_N, GRIP_FRICTION),
            slides=True,
        )
        super().__init__(physics, body, 0.0, "released")

    def _effort(self) -> float:
        share = PRELOAD - (1 - PRELOAD) * self.travel / BUTTON_TRAVEL_M
        return self._force_n * share - BUTTON_N_PER_MPS * self.speed

    def _contact(self) -> str:
        needed = BREAK_SHARE if self.position == "pressed" else MAKE_SHARE
        return "pressed" if -self.travel > needed * BUTTON_TRAVEL_M else "released"


def add_mechanism(physics: Physics, control: Switch | Button, door: np.ndarray) -> Mechanism:
    if isinstance(control, Button):
        return PushButton(physics, control, door)
    return (Knob if control.drawn.rest_rad is None else SprungKnob)(physics, control, door)
