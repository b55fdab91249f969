"""A quadrotor's rotors and drag, and the autopilot loop that holds a velocity with them."""

import math
from collections import namedtuple
from typing import NamedTuple, cast

import numpy as np

from gridpatrol.compute.kernels import (
    add,
    clamp,
    cross,
    dot,
    inlined,
    kernel,
    load,
    mul,
    norm,
    normalised,
    scale,
    sub,
)
from gridpatrol.geometry.transforms import Vec
from gridpatrol.interfaces.airframe import GRAVITY_MPS2, STEERING_SHARE, Airframe
from gridpatrol.sim.physics import Motion

RATE_HZ = 120
# Each loop's gain, as a multiple of the velocity loop's. The integral's is of its square.
INTEGRAL_GAIN, ATTITUDE_GAIN, RATE_GAIN = 0.148, 3.08, 9.23
MAX_CLIMB_MPS2 = 4.0
LEVEL_SHARE = 0.3  # of the thrust, which a climb leaves for moving sideways
# The signs of each rotor's x, y and reaction torque.
_ROTORS = (1.0, -1.0, -1.0), (-1.0, 1.0, -1.0), (1.0, 1.0, 1.0), (-1.0, -1.0, 1.0)

Axes = tuple[Vec, Vec, Vec]  # forward, left, up
_KEYS = (*Airframe.model_fields, "rotor_offset_m", "thrust_coefficient", "response_s")
_KernelAirframe = namedtuple("_KernelAirframe", _KEYS)  # type: ignore[misc]


class Setpoint(NamedTuple):
    """What the autopilot is to hold, and how its estimate of the state is wrong."""

    velocity_mps: Vec
    yaw_rate_rad_s: float
    velocity_error_mps: Vec  # the estimate less the truth
    heading_error_rad: float  # likewise


def kernel_airframe(frame: Airframe) -> Airframe:
    """Give an airframe in a form that numba can read."""
    return cast(Airframe, _KernelAirframe(*(getattr(frame, key) for key in _KEYS)))


def hover_rad_s(frame: Airframe) -> float:
    """Return the rotor speed at which thrust equals weight."""
    return frame.max_rotor_rad_s / math.sqrt(frame.thrust_to_weight)


@inlined
def _axes(quaternion: tuple[float, float, float, float]) -> Axes:
    x, y, z, w = quaternion
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)),
        (2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)),
        (2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)),
    )


@inlined
def _drag_n(frame: Airframe, airspeed_mps: Vec) -> Vec:
    return scale(airspeed_mps, -frame.linear_drag - frame.quadratic_drag * norm(airspeed_mps))


@inlined
def _force_setpoint_n(
    frame: Airframe, setpoint: Setpoint, velocity_mps: Vec, integral: np.ndarray
) -> Vec:
    """Return the velocity loop's force. It allows for still air's drag, and learns the wind's."""
    gain, estimate_mps = 1 / frame.response_s, add(velocity_mps, setpoint.velocity_error_mps)
    error_mps = sub(setpoint.velocity_mps, estimate_mps)
    wanted = sub(scale(error_mps, gain), scale(_drag_n(frame, estimate_mps), 1 / frame.mass_kg))
    east, north, climb = add(wanted, load(integral))
    full_mps2 = STEERING_SHARE * frame.max_thrust_n / frame.mass_kg
    up = GRAVITY_MPS2 + clamp(climb, -MAX_CLIMB_MPS2, MAX_CLIMB_MPS2)
    up = min(up, full_mps2 * math.sqrt(1 - LEVEL_SHARE**2))
    max_level = min(
        up * math.tan(math.radians(frame.max_tilt_deg)), math.sqrt(full_mps2**2 - up**2)
    )
    share = min(max_level / (math.hypot(east, north) + 1e-9), 1.0)
    for axis in range(3):  # the clamp and the test keep a change of speed from winding it up
        is_met = share == 1.0 if axis < 2 else abs(up - GRAVITY_MPS2 - climb) < 1e-6
        if is_met or error_mps[axis] * integral[axis] < 0:
            increment = INTEGRAL_GAIN * gain**2 * clamp(error_mps[axis], -0.5, 0.5) / RATE_HZ
            integral[axis] = clamp(integral[axis] + increment, -6.0, 6.0)
    # It leans the way that it believes to be right, which a wrong heading turns.
    cos, sin = math.cos(setpoint.heading_error_rad), math.sin(setpoint.heading_error_rad)
    east, north = share * (cos * east + sin * north), share * (cos * north - sin * east)
    return scale((east, north, up), frame.mass_kg)


@inlined
def _torque_setpoint_nm(
    frame: Airframe, axes: Axes, spin: Vec, force_n: Vec, yaw_rad_s: float
) -> Vec:
    """Return the attitude loop's torque, about the body's axes.

    It yaws about its own axis, so that a turn which the rotors cannot follow does not tilt it.
    """
    tilting = scale(cross(axes[2], normalised(force_n)), ATTITUDE_GAIN / frame.response_s)
    wanted = dot(tilting, axes[0]), dot(tilting, axes[1]), yaw_rad_s
    rates = dot(spin, axes[0]), dot(spin, axes[1]), dot(spin, axes[2])
    roll, pitch, yaw = add(
        mul(scale(sub(wanted, rates), RATE_GAIN / frame.response_s), frame.inertia_kg_m2),
        cross(rates, mul(rates, frame.inertia_kg_m2)),  # the gyroscopic torque
    )
    return roll, pitch, clamp(yaw, -frame.max_yaw_torque_nm, frame.max_yaw_torque_nm)


@inlined
def _allocate(
    frame: Airframe, thrust_n: float, torque_nm: Vec
) -> tuple[float, float, float, float]:
    """Give one rotor's share of the thrust, roll, pitch and yaw, so that no rotor saturates.

    Roll and pitch come first, then thrust, and yaw has what is left. Clipping each rotor by itself
    would let a hard climb take the differences between them, and the aircraft would turn over.
    """
    full_n = frame.max_thrust_n / 4
    roll_n, pitch_n = (
        torque_nm[0] / (4 * frame.rotor_offset_m),
        torque_nm[1] / (4 * frame.rotor_offset_m),
    )
    kept = min(full_n / 2 / (abs(roll_n) + abs(pitch_n) + 1e-12), 1.0)
    roll_n, pitch_n = kept * roll_n, kept * pitch_n
    swing_n = abs(roll_n) + abs(pitch_n)
    lift_n = clamp(thrust_n / 4, swing_n, full_n - swing_n)
    room_n = min(lift_n, full_n - lift_n) - swing_n
    yaw_n = clamp(torque_nm[2] / (4 * frame.moment_per_thrust_m), -room_n, room_n)
    return lift_n, roll_n, pitch_n, yaw_n


@inlined
def _spin_rotors(
    frame: Airframe, speeds: np.ndarray, thrust_n: float, torque_nm: Vec
) -> tuple[float, Vec]:
    """Mix the setpoints into rotor speeds. Return the thrust and torque that are delivered."""
    lift_n, roll_n, pitch_n, yaw_n = _allocate(frame, thrust_n, torque_nm)
    total_n, total_nm, arm_m = 0.0, (0.0, 0.0, 0.0), frame.rotor_offset_m
    for rotor in range(4):
        x, y, reaction = _ROTORS[rotor]
        share_n = lift_n + y * roll_n - x * pitch_n + reaction * yaw_n
        wanted = math.sqrt(max(share_n, 0.0) / frame.thrust_coefficient)
        lag_s = frame.spin_up_s if wanted > speeds[rotor] else frame.spin_down_s
        speeds[rotor] += (wanted - speeds[rotor]) * (1 - math.exp(-1 / (RATE_HZ * lag_s)))
        given_n = frame.thrust_coefficient * speeds[rotor] ** 2
        lever = y * arm_m, -x * arm_m, reaction * frame.moment_per_thrust_m
        total_n, total_nm = total_n + given_n, add(total_nm, scale(lever, given_n))
    return total_n, total_nm


@kernel
def wrench(
    frame: Airframe,
    motion: Motion,
    setpoint: Setpoint,
    wind_mps: Vec,
    integral: np.ndarray,
    rotor_speeds: np.ndarray,
) -> tuple[Vec, Vec, Vec]:
    """Return one physics step's force and torque, in the world's axes. Update both arrays.

    The third value is the rotors' load: their thrust, and the airspeed along it and across it.
    """
    _, quaternion, velocity_mps, angular_velocity_rad_s = motion
    axes = _axes(quaternion)
    force_n = _force_setpoint_n(frame, setpoint, velocity_mps, integral)
    torque_nm = _torque_setpoint_nm(
        frame, axes, angular_velocity_rad_s, force_n, setpoint.yaw_rate_rad_s
    )
    thrust_n, (roll, pitch, yaw) = _spin_rotors(
        frame, rotor_speeds, force_n[2] / max(axes[2][2], 0.5), torque_nm
    )
    airspeed_mps = sub(velocity_mps, wind_mps)
    return (
        add(scale(axes[2], thrust_n), _drag_n(frame, airspeed_mps)),
        add(add(scale(axes[0], roll), scale(axes[1], pitch)), scale(axes[2], yaw)),
        (thrust_n, dot(airspeed_mps, axes[2]), norm(cross(airspeed_mps, axes[2]))),
    )
