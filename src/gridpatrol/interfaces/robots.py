"""Robot specs: what a robot card holds. The simulator, the judge and the briefing share one."""

import math
from typing import Literal

import numpy as np
from pydantic import Field
from pydantic import NonNegativeFloat as NonNegative
from pydantic import PositiveFloat as Positive

from gridpatrol.config.settings import Settings
from gridpatrol.geometry.transforms import Vec, pose_of, rotvec_to_matrix, yaw_matrix

Size = tuple[Positive, Positive, Positive]


class Airframe(Settings):
    """A quadrotor's rigid body, rotors and drag, and its autopilot's limits."""

    mass_kg: Positive
    inertia_kg_m2: Size
    rotor_offset_m: Positive  # from the centre, both forward and sideways
    propeller_diameter_m: Positive
    thrust_coefficient: Positive  # N / (rad/s)^2, of one rotor
    moment_per_thrust_m: Positive
    max_rotor_rad_s: Positive
    spin_up_s: Positive  # a rotor's time constants
    spin_down_s: Positive
    linear_drag: NonNegative  # N / (m/s)
    quadratic_drag: NonNegative  # N / (m/s)^2
    max_tilt_deg: float = Field(gt=0, lt=90)
    max_yaw_torque_nm: Positive


class DroneSpec(Settings):
    """A quadrotor whose camera is on a pitching gimbal."""

    format: Literal[1] = 1
    airframe: Airframe
    max_level_mps: Positive
    max_climb_mps: Positive
    max_yaw_deg_s: Positive
    min_gimbal_deg: float = Field(ge=-90, le=0)
    max_gimbal_deg: float = Field(ge=0, le=90)
    max_gimbal_deg_s: Positive

    @property
    def radius_m(self) -> float:
        """The distance from the centre to the propellers' tips."""
        offset_m = self.airframe.rotor_offset_m
        return math.hypot(offset_m, offset_m) + self.airframe.propeller_diameter_m / 2


class Mount(Settings):
    """A fixed pose in a parent's axes, given as a URDF gives one but in degrees."""

    position_m: Vec
    rpy_deg: Vec

    @property
    def pose(self) -> np.ndarray:
        roll, pitch, yaw = map(math.radians, self.rpy_deg)
        tilt = rotvec_to_matrix((0, pitch, 0)) @ rotvec_to_matrix((roll, 0, 0))
        return pose_of(yaw_matrix(yaw) @ tilt, self.position_m)


class Joint(Settings):
    """One revolute joint of an arm."""

    link: str  # the URDF's link that it turns
    dh: Vec  # modified Denavit-Hartenberg parameters: a in metres, alpha in degrees, d in metres
    range_rad: tuple[float, float]
    ready_rad: float  # in the pose that has the hand level and pointing forward
    max_torque_nm: Positive


class HandSpec(Settings):
    """The hand's place on the arm, its speed limits and its force sensor."""

    link: str
    mount: Mount  # of that link, on the last joint
    fingertips: Mount  # the hand's axes, on that link
    max_mps: Positive
    max_rad_s: Positive
    force_noise_n: NonNegative
    torque_noise_nm: NonNegative


class Gripper(Settings):
    """Two sliding fingers."""

    fingers: tuple[str, str]  # the URDF's links
    force_n: Positive
    finger_mps: Positive
    max_opening_m: Positive


class Workspace(Settings):
    """Where the arm works well, which decides how it is placed before a door."""

    reach_m: Positive  # nothing farther from the base's centre can be touched
    parking_m: Positive  # from the base's centre to the door
    root_below_knob_m: float  # how the riser is set
    max_camera_range_m: Positive  # how far from the door it can draw the wrist camera back


class MobileBase(Settings):
    """A skid-steered base with four wheels, a riser for the arm and a level camera on a mast."""

    size_m: Size
    deck_m: Positive  # the height of the body's top
    mass_kg: Positive
    riser_side_m: Positive
    riser_kg: Positive
    wheel_offset_m: tuple[Positive, Positive]  # from the centre: forward and sideways
    wheel_radius_m: Positive
    wheel_kg: Positive
    wheel_inertia_kg_m2: Positive
    wheel_torque_nm: Positive
    brake_torque_nm: Positive
    tyre_friction: Positive
    skid_factor: Positive  # the effective track's width, over the true one
    max_mps: Positive
    max_rad_s: Positive
    max_acceleration: tuple[Positive, Positive]  # m/s^2 and rad/s^2
    camera_m: Vec
    wheel_scale_sigma: NonNegative
    gyro_bias_deg_s: NonNegative
    odometry_noise: tuple[NonNegative, NonNegative]  # m/s and rad/s


class ArmSpec(Settings):
    """An arm on a mobile base, with a gripper and a wrist camera."""

    format: Literal[1] = 1
    urdf: str  # in PyBullet's data folder
    root_link: str
    joints: tuple[Joint, ...] = Field(min_length=6)
    max_joint_rad_s: Positive
    hand: HandSpec
    gripper: Gripper
    camera: Mount  # as calibrated, in the hand's axes
    workspace: Workspace
    base: MobileBase
