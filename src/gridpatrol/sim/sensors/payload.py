"""What a robot's cameras are: the settings that a scenario gives, and the payload that follows."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

from pydantic import Field, PrivateAttr, model_validator
from scipy.spatial.transform import Rotation

from gridpatrol.config.settings import File, Settings
from gridpatrol.errors import InputError
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.geometry.camera_settings import CameraSettings, FieldOfView, LensSettings, Side
from gridpatrol.geometry.registration import SecondCamera
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.arm_spec import ArmSpec, MobileBase, StereoSpec
from gridpatrol.interfaces.frames import Frame
from gridpatrol.interfaces.still_camera import StillCamera

Offset = Annotated[float, Field(ge=-0.3, le=0.3)]
Angle = Annotated[float, Field(ge=-45, le=45)]
MAX_STILL_PX, MAX_ZOOM = 4096, 50
StillSide = Annotated[int, Field(ge=32, le=MAX_STILL_PX)]


class Effects(Settings):
    """What any camera can suffer from. Each is off unless it is given."""

    rolling_shutter_s: float | None = Field(None, ge=0, le=0.1)
    """The time from the top row's exposure to the bottom row's."""
    defocus_px: float | None = Field(None, ge=0, le=40)
    """The diameter of the circle of confusion."""
    lens_dirt: float | None = Field(None, ge=0, le=1)
    """The share of the picture that dirt covers."""
    lens_drops: float | None = Field(None, ge=0, le=1)
    """The share of the picture that drops of water cover."""
    jpeg_quality: int | None = Field(None, ge=1, le=100)
    """Pictures are compressed at this quality, and restored."""

    def over(self, shared: "Effects") -> "Effects":
        """Give one camera's effects: its own, and for the rest those that all cameras share."""
        own = self.model_dump(include=set(Effects.model_fields), exclude_none=True)
        return Effects(**{key: getattr(shared, key) for key in Effects.model_fields} | own)


class StillSettings(Effects, LensSettings):
    """A zoom camera that takes the photographs. `fov_deg` or `calibration` is at a zoom of 1."""

    max_side_px: ClassVar[int] = MAX_STILL_PX
    size_px: tuple[StillSide, StillSide] = (2048, 1536)
    fov_deg: float = Field(40.0, ge=1, le=100)
    """The vertical field of view at a zoom of 1."""
    zoom: float = Field(8.0, ge=1, le=MAX_ZOOM)
    """The greatest zoom. A fixed lens has 1."""

    @property
    def camera(self) -> StillCamera:
        return StillCamera(self.lens, self.zoom)


class ThermalSettings(Effects):
    """A thermal camera of its own. What is not given is as on the RGB camera."""

    size_px: tuple[Side, Side] | None = None
    """Its width and height. By default they are the RGB camera's, or its calibration's."""
    fov_deg: FieldOfView | None = None
    """Its vertical field of view. By default it has the RGB camera's lens."""
    calibration: File | None = None
    """Its calibration file, in place of `fov_deg`."""
    position_m: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)
    """Its offset from the RGB camera: right, down and forward."""
    pan_deg: Angle = 0.0
    """How far it is turned to the right."""
    tilt_deg: Angle = 0.0
    """How far it is turned up."""
    roll_deg: Angle = 0.0
    """How far it is rolled, clockwise from behind."""

    def _lens_beside(self, lens: Intrinsics) -> Intrinsics:
        given = self.model_dump(include={"size_px", "fov_deg", "calibration"}, exclude_none=True)
        if self.calibration:
            return LensSettings.model_validate(given).lens
        width, height = self.size_px or (lens.width_px, lens.height_px)
        has_its_shape = abs(height - width * lens.height_px / lens.width_px) <= 1
        shared = lens.calibration if has_its_shape and self.fov_deg is None else None
        fov_deg = self.fov_deg or lens.vertical_fov_deg
        return Intrinsics(width, height, fov_deg, shared and shared.resized((width, height)))

    def mounted_beside(self, lens: Intrinsics) -> SecondCamera | None:
        """Give None if it sees exactly what an RGB camera with this lens does."""
        own, angles_deg = self._lens_beside(lens), (self.pan_deg, self.tilt_deg, self.roll_deg)
        if own == lens and not any((*self.position_m, *angles_deg)):
            return None
        turn = Rotation.from_euler("YXZ", angles_deg, degrees=True).as_matrix()
        return SecondCamera(own, tuple(map(tuple, pose_of(turn, self.position_m).tolist())))

    @model_validator(mode="after")
    def _has_a_lens(self) -> Self:
        if self.calibration and self.fov_deg is not None:
            raise InputError('"calibration" sets the field of view. Remove "fov_deg".')
        self._lens_beside(LensSettings().lens)
        return self


@dataclass(frozen=True)
class Bolometer:
    """An uncooled thermal camera."""

    effects: Effects
    own: SecondCamera | None = None  # None if it shares the RGB camera's view
    noise_k: float = 0.05
    misregistration_deg: float = 0.1
    freeze_s: float = 0.0
    freeze_every_s: float = 60.0


@dataclass(frozen=True)
class Stereo:
    """A stereo depth camera, whose picture is aligned with the RGB camera's."""

    range_m: tuple[float, float]
    baseline_m: float
    has_projector: bool  # whose dots give blank and dark surfaces something to match
    noise_scale: float = 1.0


INDOOR_SENSITIVITY = 0.15  # against the drone's larger sensor


@dataclass(frozen=True)
class Payload:
    """An RGB camera, and the cameras that move with it."""

    lens: Intrinsics
    effects: Effects
    sensitivity: float = 1.0
    thermal: Bolometer | None = None
    stereo: Stereo | None = None

    @property
    def thermal_camera(self) -> SecondCamera | None:
        """The thermal camera, if it has a view of its own."""
        return self.thermal.own if self.thermal else None

    @property
    def thermal_lens(self) -> Intrinsics:
        return self.thermal_camera.lens if self.thermal_camera else self.lens

    def registered(self, frame: Frame) -> Frame:
        """Move a frame's thermal pictures into the RGB camera's pixels."""
        own, raw, streamed = self.thermal_camera, frame.thermal_raw, frame.thermal
        if own is None or raw is None or streamed is None:
            return frame
        raw, streamed = own.register(raw, self.lens), own.register(streamed, self.lens)
        return replace(frame, thermal_raw=raw, thermal=streamed)


class PayloadSettings(Effects, CameraSettings):
    """The effects here act on every camera, unless that has its own."""

    thermal: ThermalSettings | None = None
    """A thermal camera of its own. A drone's otherwise has the RGB camera's size, lens and place.
    An arm has none unless you give this, even as `{}`."""

    @property
    def payload(self) -> Payload:
        return Payload(
            self.lens, self, thermal=self._bolometer(self.lens) if self.thermal else None
        )

    def _bolometer(self, lens: Intrinsics, *figures: float) -> Bolometer:
        own = self.thermal or ThermalSettings()
        return Bolometer(own.over(self), own.mounted_beside(lens), *figures)


class GimbalCameraSettings(PayloadSettings):
    still: StillSettings | None = None
    """A zoom camera that takes the photographs. It adds the gimbal's yaw and the zoom to the
    action. A patrol always has one."""
    thermal_noise_k: float = Field(0.05, ge=0, le=2)
    """The thermal picture's noise, as it would be with a longer side of 320 px."""
    misregistration_deg: float = Field(0.1, ge=0, le=3)
    """How far the thermal picture is out of line with the RGB picture."""
    thermal_freeze_s: float = Field(0.0, ge=0, le=10)
    """For how long the thermal picture stands still, while its shutter closes to recalibrate."""
    thermal_freeze_every_s: float = Field(60.0, ge=1, le=1800)
    """The time between those freezes."""

    @property
    def payload(self) -> Payload:
        figures = self.thermal_noise_k, self.misregistration_deg
        freezing = self.thermal_freeze_s, self.thermal_freeze_every_s
        return Payload(self.lens, self, thermal=self._bolometer(self.lens, *figures, *freezing))


class WristCameraSettings(PayloadSettings):
    """The arm's RGB-D camera. There is a thermal one beside it only if `thermal` is given."""

    size_px: tuple[Side, Side] = (320, 240)
    fov_deg: FieldOfView = 58.0
    depth_noise: float = Field(1.0, ge=0, le=20)
    """The depth's noise, as a multiple of the real sensor's."""
    mount_error_m: float = Field(0.001, ge=0, le=0.02)
    """The standard deviation of the camera's offset from its calibration, along each axis."""
    mount_error_deg: float = Field(0.4, ge=0, le=10)
    """The same about each axis."""
    _wrist_depth: StereoSpec = PrivateAttr(StereoSpec())
    _base_depth: StereoSpec = PrivateAttr(MobileBase().depth)

    def on(self, robot: ArmSpec) -> Self:
        """Give these cameras with the depth sensors of a robot's card."""
        mounted = self.model_copy()
        mounted._wrist_depth, mounted._base_depth = robot.camera.depth, robot.base.depth
        return mounted

    def indoor_payload(self, lens: Intrinsics, depth: StereoSpec) -> Payload:
        thermal = None if self.thermal is None else self._bolometer(lens)
        stereo = Stereo(**dict(depth), noise_scale=self.depth_noise)
        return Payload(lens, self, INDOOR_SENSITIVITY, thermal, stereo)

    @property
    def payload(self) -> Payload:
        return self.indoor_payload(self.lens, self._wrist_depth)
