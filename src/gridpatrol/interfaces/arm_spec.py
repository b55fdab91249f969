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
    rpy_deg: Vec = (0.0, 0.0, 0.0)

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
    origin: Mount = derived()  # on the link that the joint before it turns, or on the root link
    axis: Vec = derived()
    range_rad: Interval = derived()
    ready_rad: float = derived()  # in the pose that has the hand level and pointing forward
    max_torque_nm: float = derived(gt=0)
    max_rad_s: float = derived(ge=0.1, le=20)


class HandSpec(Settings):
    """The hand's place on the arm, its speed limits, its force sensor and how it gives way."""

    link: str = derived()
    mount: Mount = derived()  # of that link, on the link that the last joint turns
    fingertips: Mount = derived()  # the hand's axes, on that link
    max_mps: float = Field(0.25, ge=0.01, le=2)
    max_rad_s: float = Field(1.5, ge=0.1, le=10)
    force_noise_n: NonNegative = 0.3
    torque_noise_nm: NonNegative = 0.01
    # Admittance control: the hand gives way like a damper to any force past the sensor's noise.
    yield_from_n: NonNegative = 2.0
    yield_n_per_mps: float = Field(400.0, ge=100)
    # PyBullet's motors are perfectly rigid, and a rigid hand chatters against a rigid knob at the
    # limit of friction. A sprung wrist stands in for the give of real joints and the force sensor.
    wrist_n_per_m: float = Field(10_000.0, ge=4000, le=40_000)
    wrist_n_per_mps: float = Field(100.0, ge=20, le=200)


class Gripper(Settings):
    """Two fingers that one joint drives, through slides or a linkage."""

    joint: str
    fingers: tuple[str, str]  # the URDF's links that touch what is held
    joint_range: Interval = derived()  # in radians or metres
    force_n: float = Field(60.0, ge=6, le=500)  # of each finger
    holding_force_n: float = derived(ge=0)  # that the drive resists besides, when it is pried
    finger_mps: float = Field(0.025, ge=0.005, le=0.2)
    max_opening_m: float = derived(ge=0.005, le=0.5)
    friction: float = Field(1.0, ge=0.05, le=3)  # of the pads


class StereoSpec(Settings):
    """A stereo depth camera. The defaults are after the RealSense D405."""

    range_m: Interval = (0.07, 1.5)
    baseline_m: float = Field(0.018, ge=0.005, le=0.5)
    has_projector: bool = False  # whose dots give blank and dark surfaces something to match


class NavigationStereoSpec(StereoSpec):
    """A stereo depth camera, whose defaults are after the RealSense D435."""

    range_m: Interval = (0.2, 8.0)
    baseline_m: float = Field(0.05, ge=0.005, le=0.5)
    has_projector: bool = True


class WristCamera(Mount):
    """The RGB-D camera as calibrated, in the hand's axes. It looks along its z, with y down."""

    position_m: tuple[Offset, Offset, Offset] = derived()
    rpy_deg: Vec = (-15.0, 0.0, 0.0)
    depth: StereoSpec = StereoSpec()


Shift = Annotated[float, Field(ge=-0.2, le=0.2)]


class Workspace(Settings):
    """Where the arm works well, which decides how it is placed before a door."""

    reach_m: float = derived(gt=0)  # nothing farther from the base's centre can be touched
    parking_m: float = derived(ge=0.45, le=1.5)  # from the base's centre to the door
    root_ahead_m: float = derived(ge=-0.3, le=0.3)  # from the base's centre to the riser
    root_below_knob_m: float = derived(ge=-0.3, le=MAX_ROOT_BELOW_KNOB_M)  # how the riser is set
    max_camera_range_m: float = derived(ge=0.15, le=1)  # how far from the door it can draw back
    # For a job at several controls, how much farther forward and lower the arm's root is set.
    spread_shift_m: tuple[Shift, Shift] = (0.0, 0.0)


class MobileBase(Settings):
    """A skid-steered base with four wheels, a riser for the arm and a level camera on a mast."""

    size_m: tuple[Positive, Positive, Positive] = (0.738, 0.5, 0.24)
    deck_m: Positive = 0.338  # the height of the body's top
    mass_kg: Positive = 90.0
    riser_side_m: Positive = 0.2
    riser_kg: Positive = 15.0
    riser_mps: Positive = 0.25
    wheel_offset_m: tuple[Positive, Positive] = (0.2, 0.29)  # forward and sideways
    wheel_radius_m: Positive = 0.11
    wheel_kg: Positive = 3.0
    wheel_inertia_kg_m2: Positive = 0.4  # with its geared motor; a bare wheel never settles
    wheel_torque_nm: Positive = 60.0
    brake_torque_nm: Positive = 200.0
    tyre_friction: Positive = 1.6  # PyBullet multiplies it by the floor's 0.5
    skid_factor: Positive = 1.5  # the effective track's width, over the true one
    max_mps: Positive = 1.0
    max_rad_s: Positive = 1.0
    max_acceleration: tuple[Positive, Positive] = (1.2, 3.0)  # m/s^2 and rad/s^2; it is tall
    camera_m: Vec = (0.3, 0.0, 1.65)
    depth: NavigationStereoSpec = NavigationStereoSpec()
    wheel_scale_sigma: NonNegative = 0.02  # of tyres that are worn, loaded or slipping
    gyro_bias_deg_s: NonNegative = 0.1
    odometry_noise: tuple[NonNegative, NonNegative] = (0.0032, 0.0085)  # m/s and rad/s


class ArmSpec(Card):
    """An arm on a mobile base, with a gripper and a wrist camera."""

    format: Literal[1] = 1
    urdf: File
    packages: dict[str, Folder] = Field({})  # for `package://NAME/`, if not found near the URDF
    meshes: dict[str, File] = Field({})  # the file for each of the URDF's names of a mesh
    root_link: str = derived()  # which stands on the riser
    root: Mount = derived()  # that link's pose on the riser's top
    joints: tuple[Joint, ...] = ()  # from the root to the hand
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
