"""What the controller of a pylon inspection is told."""

from dataclasses import dataclass

from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.geometry.registration import SecondCamera
from gridpatrol.interfaces.drone import PhotoRule
from gridpatrol.interfaces.robots import DroneSpec

# By how much a briefing may be wrong.
PLACE_ERROR_M, FOOT_ERROR_M, YAW_ERROR_DEG = 4.0, 2.0, 15.0
HEIGHT_ERROR, SHEET_ERROR = 0.2, 0.2  # as shares


@dataclass(frozen=True)
class TypeSheet:
    """The sizes of a user's own tower, each to 20%. Pairs are least and most."""

    string_m: tuple[float, float]  # long
    arm_m: tuple[float, float]  # from the tower's axis out to a string
    below_top_m: tuple[float, float]  # from its top down to a string
    string_gap_m: float  # between the two nearest
    is_suspension: bool
    has_wires: bool
    base_radius_m: float


@dataclass(frozen=True)
class PylonBriefing:
    """The work order, as inexact as a real one, and the drone's own camera.

    Positions are east and north of the launch point; yaws are anticlockwise from east.
    """

    tower_m: tuple[float, float]  # to 4 m each way
    height_m: float  # to 20%
    line_yaw_rad: float  # to 15 degrees
    voltage_kv: int
    strings: int
    time_limit_s: float
    lens: Intrinsics
    robot: DroneSpec
    sheet: TypeSheet | None = None  # for a user's own tower
    goal: str = "inspect"  # or "approach"
    clearance_m: float = 2.5  # from the propellers' tips to any obstacle
    photo: PhotoRule = PhotoRule()  # noqa: RUF009
    thermal_camera: SecondCamera | None = None  # if it has a view of its own
    foot_m: float = 0.0  # the tower's ground above the launch point's, to 2 m

    @property
    def has_wires(self) -> bool:
        return self.sheet is None or self.sheet.has_wires
