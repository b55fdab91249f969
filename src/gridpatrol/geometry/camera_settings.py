"""What a scenario can say about any camera."""

import math
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from gridpatrol.config.settings import File, Settings, existing_file
from gridpatrol.errors import InputError
from gridpatrol.geometry.calibration_files import read_calibration
from gridpatrol.geometry.camera import Intrinsics

MAX_SIDE_PX = 2048
Side = Annotated[int, Field(ge=32, le=MAX_SIDE_PX)]
FieldOfView = Annotated[float, Field(ge=10, le=100)]


class LensSettings(Settings):
    max_side_px: ClassVar[int] = MAX_SIDE_PX
    size_px: tuple[Side, Side] = (320, 256)
    """The picture's width and height. With a `calibration`, the default is that file's."""
    fov_deg: FieldOfView = 40.0
    """The vertical field of view."""
    calibration: File | None = None
    """A calibration file from OpenCV, ROS or Kalibr, in place of `fov_deg`."""

    @model_validator(mode="before")
    @classmethod
    def _by_default_of_the_calibrated_size(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not given.get("calibration") or "size_px" in given:
            return given
        size_px = read_calibration(existing_file(given["calibration"])).size_px
        if max(size_px) > cls.max_side_px:
            raise InputError(f'the calibration is for {list(size_px)}. Give a smaller "size_px".')
        return given | {"size_px": size_px}

    @model_validator(mode="after")
    def _fits_the_calibration(self) -> Self:
        if self.calibration:
            (width, height), own = self.size_px, read_calibration(self.calibration).size_px
            fitting = round(width * own[1] / own[0])
            if abs(height - fitting) > 1:
                raise InputError(
                    f'"size_px" must have the shape of the calibration\'s {own[0]} x {own[1]}, '
                    f"as [{width}, {fitting}] has."
                )
            if self.fov_deg != type(self).model_fields["fov_deg"].default:
                raise InputError('"calibration" sets the field of view. Remove "fov_deg".')
        return self

    @property
    def lens(self) -> Intrinsics:
        if self.calibration is None:
            return Intrinsics(*self.size_px, self.fov_deg)
        found = read_calibration(self.calibration).resized(self.size_px)
        fov_rad = 2 * math.atan(self.size_px[1] / 2 / found.focal_px[1])
        return Intrinsics(*self.size_px, math.degrees(fov_rad), found)


class CameraSettings(LensSettings):
    roll_deg: float = Field(0.0, ge=-90, le=90)
    """The roll about the camera's axis, clockwise from behind. The controller is not told."""
    drop_rate: float = Field(0.0, ge=0, le=1)
    """The share of frames that never arrive. The last pictures and mask then stay."""

    @property
    def roll_rad(self) -> float:
        return math.radians(self.roll_deg)
