"""What an arm's card holds. A `derived` key follows from its URDF, unless it is given."""

import math
import warnings
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, field_validator
from pydantic import NonNegativeFloat as NonNegative
from pydantic import PositiveFloat as Positive
from scipy.spatial.transform import Rotation

from gridpatrol.config.settings import Card, File, Settings, existing_path
from gridpatrol.geometry.transforms import Vec, pose_of, yaw_matrix
from gridpatrol.interfaces.airframe import derived

ActionKind = Literal["twist", "joints"]
Offset = Annotated[float, Field(ge=-2, le=2)]
Folder = Annotated[Path, BeforeValidator(lambda value: existing_path(value, "folder"))]
MAX_ROOT_BELOW_KNOB_M = 0.72  # the lowest knob then has the arm's root just over the floor


def _ascending(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise ValueError("the lower end comes first")
    return ends


Interval = Annotated[tuple[float, float], AfterValidator(_ascending)]


def rpy_to_matrix(roll_rad: float, pitch_rad: float, yaw_rad: float) -> np.ndarray:
    """Rotate about the fixed x, y and z axes in turn, as a URDF does."""
    pitch = yaw_matrix(pitch_rad)[np.ix_((1, 2, 0), (1, 2, 0))]
    return yaw_matrix(yaw_rad) @ pitch @ yaw_matrix(roll_rad)[np.ix_((2, 0, 1), (2, 0, 1))]


class Mount(Settings):
    """A fixed pose in a parent's axes, given as a URDF gives one but in degrees."""

    position_m: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)
    """The position, as x, y and z."""
    rpy_deg: Vec = (0.0, 0.0, 0.0)
    """The roll, pitch and yaw."""

    @property
    def pose(self) -> np.ndarray:
        return pose_of(rpy_to_matrix(*map(math.radians, self.rpy_deg)), self.position_m)

    @classmethod
    def at(cls, pose: np.ndarray) -> "Mount":
        with warnings.catch_warnings(action="ignore"):  # in gimbal lock, any solution will do
            rpy_deg = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz", degrees=True)
        position_m, rpy_deg = (tuple((v.round(7) + 0.0).tolist()) for v in (pose[:3, 3], rpy_deg))
        return cls.model_construct(position_m=position_m, rpy_deg=rpy_deg)


class Joint(Settings):
    """One revolute joint of an arm."""

    name: str
    """The joint's name in the URDF."""
    origin: Mount = derived()
    """Its pose on the link that the joint before it turns, or on the root link."""
    axis: Vec = derived()
    """The axis that it turns about."""
    range_rad: Interval = derived()
    """Its least and greatest angles."""
    ready_rad: float = derived()
    """Its angle in the pose that has the hand level and pointing forward."""
    max_torque_nm: float = derived(gt=0)
    """The most torque that its motor gives."""
    max_rad_s: float = derived(ge=0.1, le=20)
    """Its top speed, which a joint action of 1 asks for."""


class HandSpec(Settings):
    """The hand's place on the arm, its speed limits, its force sensor and how it gives way."""

    link: str = derived()
    """A link that is fixed to the last joint, on which the hand's axes are given."""
    mount: Mount = derived()
    """That link's pose on the link that the last joint turns."""
    fingertips: Mount = derived()
    """The hand's axes, on that link. By default they follow from the fingers' shapes and motion."""
    max_mps: float = Field(0.25, ge=0.01, le=2)
    """The speed that an action of 1 asks for."""
    max_rad_s: float = Field(1.5, ge=0.1, le=10)
    """The spin that an action of 1 asks for."""
    force_noise_n: NonNegative = 0.3
    """The noise of the force sensor."""
    torque_noise_nm: NonNegative = 0.01
    """The noise of the torque sensor."""
    # Admittance control: the hand gives way like a damper to any force past the sensor's noise.
    yield_from_n: NonNegative = 2.0
    """The inner loop gives way to any force over this."""
    yield_n_per_mps: float = Field(400.0, ge=100)
    """It gives way like a damper of this strength."""
    # PyBullet's motors are perfectly rigid, and a rigid hand chatters against a rigid knob at the
    # limit of friction. A sprung wrist stands in for the give of real joints and the force sensor.
    wrist_n_per_m: float = Field(10_000.0, ge=4000, le=40_000)
    """The wrist's spring, which stands in for the give of real joints."""
    wrist_n_per_mps: float = Field(100.0, ge=20, le=200)
    """The wrist's damper."""


class Gripper(Settings):
    """Two fingers that one joint drives, through slides or a linkage."""

    joint: str
    """The URDF's joint that drives the fingers."""
    fingers: tuple[str, str]
    """The URDF's two links that touch what is held."""
    joint_range: Interval = derived()
    """The driven joint's range, in radians or metres. By default it is the URDF's `limit`."""
    force_n: float = Field(60.0, ge=6, le=500)
    """Each finger's squeeze."""
    holding_force_n: float = derived(ge=0)
    """The drive locks itself, and resists being pried open with this much more force. By default it
    is 250, or 3 times `force_n`."""
    finger_mps: float = Field(0.025, ge=0.005, le=0.2)
    """Each finger's speed."""
    max_opening_m: float = derived(ge=0.005, le=0.5)
    """The opening that an action of -1 asks for. By default it is the widest gap between the
    pads."""
    friction: float = Field(1.0, ge=0.05, le=3)
    """The pads' coefficient of friction."""


class StereoSpec(Settings):
    """A stereo depth camera. The defaults are after the RealSense D405."""

    range_m: Interval = (0.07, 1.5)
    """The least and greatest depths that it reads."""
    baseline_m: float = Field(0.018, ge=0.005, le=0.5)
    """The distance between its two eyes."""
    has_projector: bool = False
    """Whether it projects dots, which give blank and dark surfaces something to match."""


class NavigationStereoSpec(StereoSpec):
    """A stereo depth camera, whose defaults are after the RealSense D435."""

    range_m: Interval = (0.2, 8.0)
    baseline_m: float = Field(0.05, ge=0.005, le=0.5)
    has_projector: bool = True


class WristCamera(Mount):
    """The RGB-D camera as calibrated, in the hand's axes. It looks along its z, with y down."""

    position_m: tuple[Offset, Offset, Offset] = derived()
    """In the hand's axes, whose y points away from the camera. By default it is 55 mm above the
    fingertips, or clear of the hand, and 75 mm behind them."""
    rpy_deg: Vec = (-15.0, 0.0, 0.0)
    """With no rotation the camera looks along the hand's z, and its picture's x is the hand's."""
    depth: StereoSpec = StereoSpec()


Shift = Annotated[float, Field(ge=-0.2, le=0.2)]


class Workspace(Settings):
    """Where the arm works well, which decides how it is placed before a door."""

    reach_m: float = derived(gt=0)
    """Nothing farther than this from the base's centre can be touched."""
    parking_m: float = derived(ge=0.45, le=1.5)
    """The distance from the base's centre to the door. By default it is searched for."""
    root_ahead_m: float = derived(ge=-0.3, le=0.3)
    """The distance from the base's centre to the riser. By default it is searched for."""
    root_below_knob_m: float = derived(ge=-0.3, le=MAX_ROOT_BELOW_KNOB_M)
    """How far below the knob the riser holds the arm's root. By default it is searched for."""
    max_camera_range_m: float = derived(ge=0.15, le=1)
    """How far the camera stands back from the door. By default it is as far as it can, up to
    0.42."""
    spread_shift_m: tuple[Shift, Shift] = (0.0, 0.0)
    """How much farther forward and lower the root is set, for a ticket with several controls."""


class MobileBase(Settings):
    """A skid-steered base with four wheels, a riser for the arm and a level camera on a mast."""

    size_m: tuple[Positive, Positive, Positive] = (0.738, 0.5, 0.24)
    """The body's length, width and height."""
    deck_m: Positive = 0.338
    """The height of the body's top."""
    mass_kg: Positive = 90.0
    """The body's mass."""
    riser_side_m: Positive = 0.2
    """The width of the riser, which carries the arm."""
    riser_kg: Positive = 15.0
    """The riser's mass."""
    riser_mps: Positive = 0.25
    """The riser's speed."""
    wheel_offset_m: tuple[Positive, Positive] = (0.2, 0.29)
    """A wheel's place, forward and sideways from the centre."""
    wheel_radius_m: Positive = 0.11
    """A wheel's radius."""
    wheel_kg: Positive = 3.0
    """A wheel's mass."""
    wheel_inertia_kg_m2: Positive = 0.4
    """A wheel's inertia with its geared motor. A bare wheel never settles."""
    wheel_torque_nm: Positive = 60.0
    """The most torque that drives a wheel."""
    brake_torque_nm: Positive = 200.0
    """The torque that holds a wheel still."""
    tyre_friction: Positive = 1.6
    """The tyres' friction, which PyBullet multiplies by the floor's 0.5."""
    skid_factor: Positive = 1.5
    """The effective track's width, over the true one."""
    max_mps: Positive = 1.0
    """The speed that an action of 1 asks for."""
    max_rad_s: Positive = 1.0
    """The turn rate that an action of 1 asks for."""
    max_acceleration: tuple[Positive, Positive] = (1.2, 3.0)
    """The greatest acceleration, in m/s² and in rad/s². It is low because the robot is tall."""
    camera_m: Vec = (0.3, 0.0, 1.65)
    """The navigation camera's place: forward, left and up."""
    depth: NavigationStereoSpec = NavigationStereoSpec()
    wheel_scale_sigma: NonNegative = 0.02
    """The standard deviation of odometry's scale, for worn, loaded or slipping tyres."""
    gyro_bias_deg_s: NonNegative = 0.1
    """The standard deviation of the gyro's drifting bias."""
    odometry_noise: tuple[NonNegative, NonNegative] = (0.0032, 0.0085)
    """Odometry's noise, in m/s and in rad/s."""


class ArmSpec(Card):
    """An arm on a mobile base, with a gripper and a wrist camera."""

    format: Literal[1] = 1
    """The version of the card's format."""
    urdf: File
    """The URDF of the arm and its gripper."""
    packages: dict[str, Folder] = Field({})
    """The folder of each `package://NAME/` that is not found near the URDF."""
    meshes: dict[str, File] = Field({})
    """The file for each of the URDF's names of a mesh that is not found."""
    root_link: str = derived()
    """The link that stands on the riser. By default it is the first joint's parent."""
    root: Mount = derived()
    """That link's pose on the riser's top."""
    joints: tuple[Joint, ...] = ()
    """All the arm's joints in order, from the root to the hand. Each is a name, or has the keys
    below. What you leave out comes from the URDF."""
    hand: HandSpec = Field(default_factory=HandSpec)
    gripper: Gripper
    camera: WristCamera = Field(default_factory=WristCamera)
    workspace: Workspace = Field(default_factory=Workspace)
    base: MobileBase = MobileBase()
    _action: ActionKind = PrivateAttr("twist")

    @field_validator("joints", mode="before")
    @classmethod
    def _allow_bare_names(cls, given: Any) -> Any:
        if not isinstance(given, list):
            return given
        return [{"name": joint} if isinstance(joint, str) else joint for joint in given]

    @property
    def action(self) -> ActionKind:
        """What the scenario's actions command: the hand's twist, or the joints' velocities."""
        return self._action

    def set_for_spread_work(self) -> Self:
        """Give the robot with its root where a level hand reaches farthest to each side."""
        space, (forward_m, down_m) = self.workspace, self.workspace.spread_shift_m
        shifted = {
            "root_ahead_m": space.root_ahead_m + forward_m,
            "root_below_knob_m": space.root_below_knob_m + down_m,
            "spread_shift_m": (0.0, 0.0),
        }
        return self.model_copy(update={"workspace": space.model_copy(update=shifted)})

    def commanded_by(self, action: ActionKind) -> Self:
        robot = self.model_copy()
        robot._action = action
        return robot

    @property
    def is_built_in(self) -> bool:
        return isinstance(self._source, str)

    def files(self) -> list[Path]:
        """List a user's card, its URDF and the meshes that are read."""
        if self.is_built_in:
            return []
        return list(dict.fromkeys([Path(self.source), self.urdf, *self.meshes.values()]))

    def with_files_named(self) -> "ArmSpec":
        """Give the card that names each mesh itself, and so needs no packages to be read."""
        given = {key: getattr(self, key) for key in self.model_fields_set - {"packages"}}
        given["meshes"] = self.meshes
        return self.model_construct(**given)
