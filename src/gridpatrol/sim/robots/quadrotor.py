"""A quadrotor's rotors and drag, and the autopilot loop that holds a velocity with them."""

import math
from collections import namedtuple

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
from gridpatrol.interfaces.robots import Airframe
from gridpatrol.sim.physics import GRAVITY_MPS2, Motion

RATE_HZ = 120
VELOCITY_GAIN, INTEGRAL_GAIN, ATTITUDE_GAIN, RATE_GAIN = 2.6, 1.0, 8.0, 24.0
# The signs of each rotor's x, y and reaction torque.
_ROTORS = (1.0, -1.0, -1.0), (-1.0, 1.0, -1.0), (1.0, 1.0, 1.0), (-1.0, -1.0, 1.0)

Axes = tuple[Vec, Vec, Vec]  # forward, left, up
# An `Airframe` in a form that numba can read.
KernelAirframe = namedtuple("KernelAirframe", Airframe.model_fields)  # type: ignore[misc]


def hover_rad_s(frame: Airframe) -> float:
    """Return the rotor speed at which thrust equals weight."""
    return math.sqrt(frame.mass_kg * GRAVITY_MPS2 / 4 / frame.thrust_coefficient)


@inlined
def _axes(quaternion: tuple[float, float, float, float]) -> Axes:
    x, y, z, w = quaternion
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)),
        (2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)),
        (2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)),
    )


@inlined
def _force_setpoint_n(frame: Airframe, error_mps: Vec, integral: np.ndarray) -> Vec:
    for axis in range(3):  # the clamp keeps a change of speed from winding the integral up
        increment = INTEGRAL_GAIN * clamp(error_mps[axis], -0.5, 0.5) / RATE_HZ
        integral[axis] = clamp(integral[axis] + increment, -6.0, 6.0)
    east, north, up = add(scale(error_mps, VELOCITY_GAIN), load(integral))
    up = GRAVITY_MPS2 + clamp(up, -4.0, 4.0)
    max_level = up * math.tan(math.radians(frame.max_tilt_deg))
    share = min(max_level / (math.hypot(east, north) + 1e-9), 1.0)
    return scale((east * share, north * share, up), frame.mass_kg)


@inlined
def _torque_setpoint_nm(
    frame: Airframe, axes: Axes, spin: Vec, force_n: Vec, yaw_rad_s: float
) -> Vec:
    """Return the attitude loop's torque, about the body's axes."""
    tilting = scale(cross(axes[2], normalised(force_n)), ATTITUDE_GAIN)
    error = scale(sub(add(tilting, (0.0, 0.0, yaw_rad_s)), spin), RATE_GAIN)
    roll, pitch, yaw = mul(
        (dot(error, axes[0]), dot(error, axes[1]), dot(error, axes[2])), frame.inertia_kg_m2
    )
    return roll, pitch, clamp(yaw, -frame.max_yaw_torque_nm, frame.max_yaw_torque_nm)


@inlined
def _spin_rotors(
    frame: Airframe, speeds: np.ndarray, thrust_n: float, torque_nm: Vec
) -> tuple[float, Vec]:
    """Mix the setpoints into rotor speeds. Return the thrust and torque that are delivered."""
    total_n, total_nm, arm_m = 0.0, (0.0, 0.0, 0.0), frame.rotor_offset_m
    for rotor in range(4):
        x, y, reaction = _ROTORS[rotor]
        lever = y * arm_m, -x * arm_m, reaction * frame.moment_per_thrust_m
        share_n = (thrust_n + dot(torque_nm, (1 / lever[0], 1 / lever[1], 1 / lever[2]))) / 4
        wanted = min(math.sqrt(max(share_n, 0.0) / frame.thrust_coefficient), frame.max_rotor_rad_s)
        lag_s = frame.spin_up_s if wanted > speeds[rotor] else frame.spin_down_s
        speeds[rotor] += (wanted - speeds[rotor]) * (1 - math.exp(-1 / (RATE_HZ * lag_s)))
        given_n = frame.thrust_coefficient * speeds[rotor] ** 2
        total_n, total_nm = total_n + given_n, add(total_nm, scale(lever, given_n))
    return total_n, total_nm


@kernel
def wrench(
    frame: Airframe,
    motion: Motion,
    wanted_mps: Vec,
    yaw_rate_rad_s: float,
    wind_mps: Vec,
    integral: np.ndarray,
    rotor_speeds: np.ndarray,
) -> tuple[Vec, Vec]:
    """Return one physics step's force and torque, in the world's axes. Update both arrays."""
    _, quaternion, velocity_mps, angular_velocity_rad_s = motion
    axes = _axes(quaternion)
    force_n = _force_setpoint_n(frame, sub(wanted_mps, velocity_mps), integral)
    torque_nm = _torque_setpoint_nm(frame, axes, angular_velocity_rad_s, force_n, yaw_rate_rad_s)
    thrust_n, (roll, pitch, yaw) = _spin_rotors(
        frame, rotor_speeds, force_n[2] / max(axes[2][2], 0.5), torque_nm
    )
    airspeed_mps = sub(velocity_mps, wind_mps)
    drag_n = scale(airspeed_mps, -frame.linear_drag - frame.quadratic_drag * norm(airspeed_mps))
    return (
        add(scale(axes[2], thrust_n), drag_n),
        add(add(scale(axes[0], roll), scale(axes[1], pitch)), scale(axes[2], yaw)),
    )
