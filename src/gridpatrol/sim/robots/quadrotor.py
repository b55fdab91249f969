"""The PX4 x500's rotors and drag, and the autopilot loop that holds a velocity with them."""

import math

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
from gridpatrol.sim.physics import GRAVITY_MPS2, Motion

RATE_HZ = 120
MASS_KG = 2.064
INERTIA_KG_M2 = (0.0217, 0.0217, 0.040)
ARM_M = 0.174  # each rotor's offset, forward and sideways
HULL_RADIUS_M = math.hypot(ARM_M, ARM_M) + 0.279 / 2  # to the propellers' tips
THRUST_PER_SPEED_SQUARED = 8.549e-6  # N / (rad/s)^2
MAX_ROTOR_RAD_S = 1000.0
MOMENT_PER_THRUST_M = 0.016
SPIN_UP_S, SPIN_DOWN_S = 0.0125, 0.025
HOVER_RAD_S = math.sqrt(MASS_KG * GRAVITY_MPS2 / 4 / THRUST_PER_SPEED_SQUARED)
# Not among the x500's published figures: plausible for its size.
ROTOR_DRAG_N_PER_MPS, BODY_DRAG_N_PER_MPS2 = 0.15, 0.03

VELOCITY_GAIN, INTEGRAL_GAIN, ATTITUDE_GAIN, RATE_GAIN = 2.6, 1.0, 8.0, 24.0
MAX_TILT_RAD = math.radians(35)
MAX_YAW_TORQUE_NM = 0.16  # more would starve the rotors of room to hold the attitude
_ROTORS = (
    (1.0, -1.0, -1.0),
    (-1.0, 1.0, -1.0),
    (1.0, 1.0, 1.0),
    (-1.0, -1.0, 1.0),
)  # x, y, reaction

Axes = tuple[Vec, Vec, Vec]  # forward, left, up


@inlined
def _axes(quaternion: tuple[float, float, float, float]) -> Axes:
    x, y, z, w = quaternion
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)),
        (2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)),
        (2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)),
    )


@inlined
def drag_n(airspeed_mps: Vec) -> Vec:
    return scale(airspeed_mps, -ROTOR_DRAG_N_PER_MPS - BODY_DRAG_N_PER_MPS2 * norm(airspeed_mps))


@inlined
def _wanted_force_n(error_mps: Vec, integral: np.ndarray) -> Vec:
    for axis in range(3):  # the clamp keeps a change of speed from winding the integral up
        gathered = INTEGRAL_GAIN * clamp(error_mps[axis], -0.5, 0.5) / RATE_HZ
        integral[axis] = clamp(integral[axis] + gathered, -6.0, 6.0)
    east, north, up = add(scale(error_mps, VELOCITY_GAIN), load(integral))
    up = GRAVITY_MPS2 + clamp(up, -4.0, 4.0)
    share = min(up * math.tan(MAX_TILT_RAD) / (math.hypot(east, north) + 1e-9), 1.0)
    return scale((east * share, north * share, up), MASS_KG)


@inlined
def _wanted_torque_nm(axes: Axes, spin: Vec, force_n: Vec, yaw_rate_rad_s: float) -> Vec:
    """About the body's axes."""
    tilting = scale(cross(axes[2], normalised(force_n)), ATTITUDE_GAIN)
    error = scale(sub(add(tilting, (0.0, 0.0, yaw_rate_rad_s)), spin), RATE_GAIN)
    roll, pitch, yaw = mul(
        (dot(error, axes[0]), dot(error, axes[1]), dot(error, axes[2])), INERTIA_KG_M2
    )
    return roll, pitch, clamp(yaw, -MAX_YAW_TORQUE_NM, MAX_YAW_TORQUE_NM)


@inlined
def _spin_rotors(speeds: np.ndarray, thrust_n: float, torque_nm: Vec) -> tuple[float, Vec]:
    """Ask each rotor for its share; gives the thrust and torque that they really deliver."""
    total_n, total_nm = 0.0, (0.0, 0.0, 0.0)
    for rotor in range(4):
        x, y, reaction = _ROTORS[rotor]
        lever = y * ARM_M, -x * ARM_M, reaction * MOMENT_PER_THRUST_M
        share_n = (thrust_n + dot(torque_nm, (1 / lever[0], 1 / lever[1], 1 / lever[2]))) / 4
        wanted = min(math.sqrt(max(share_n, 0.0) / THRUST_PER_SPEED_SQUARED), MAX_ROTOR_RAD_S)
        lag_s = SPIN_UP_S if wanted > speeds[rotor] else SPIN_DOWN_S
        speeds[rotor] += (wanted - speeds[rotor]) * (1 - math.exp(-1 / (RATE_HZ * lag_s)))
        given_n = THRUST_PER_SPEED_SQUARED * speeds[rotor] ** 2
        total_n, total_nm = total_n + given_n, add(total_nm, scale(lever, given_n))
    return total_n, total_nm


@kernel
def wrench(
    motion: Motion,
    wanted_mps: Vec,
    yaw_rate_rad_s: float,
    wind_mps: Vec,
    integral: np.ndarray,
    rotor_speeds: np.ndarray,
) -> tuple[Vec, Vec]:
    """The force and torque for one physics step, in the world's axes. Updates both arrays."""
    _, quaternion, velocity_mps, angular_velocity_rad_s = motion
    axes = _axes(quaternion)
    force_n = _wanted_force_n(sub(wanted_mps, velocity_mps), integral)
    torque_nm = _wanted_torque_nm(axes, angular_velocity_rad_s, force_n, yaw_rate_rad_s)
    thrust_n, (roll, pitch, yaw) = _spin_rotors(
        rotor_speeds, force_n[2] / max(axes[2][2], 0.5), torque_nm
    )
    return (
        add(scale(axes[2], thrust_n), drag_n(sub(velocity_mps, wind_mps))),
        add(add(scale(axes[0], roll), scale(axes[1], pitch)), scale(axes[2], yaw)),
    )
