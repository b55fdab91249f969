"""From a frame to the tensor that one of a model's inputs takes."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import cv2
import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from gridpatrol.config.settings import Settings
from gridpatrol.errors import InputError, suggestion
from gridpatrol.interfaces.frames import KELVIN_PER_COUNT, ZERO_C_IN_K, Frame

CHANNELS = {"rgb": 3, "thermal": 1, "thermal-raw": 1, "thermal-celsius": 1}
EIGHT_BIT = ("rgb", "thermal")
Size = tuple[int, int]  # width and height
TensorSide = Annotated[int, Field(ge=1, le=4096)]


def _parse_source(value: Any) -> str:
    given = value if isinstance(value, list | tuple) else str(value).split("+")
    names = [str(name).strip().lower().replace("_", "-") for name in given]
    for name in names or [""]:
        if name not in CHANNELS:
            raise InputError(f'"{name}" is no source. {suggestion(name, CHANNELS)}')
    return "+".join(names)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


@dataclass(frozen=True)
class Placement:
    """Where a frame lies in a tensor."""

    frame_px: Size
    scaled_px: Size
    corner_px: Size
    tensor_px: Size
    antialias: bool = True  # a picture that is reduced by more than half is averaged over areas

    def to_grid(self, grid_px: Size) -> np.ndarray:
        """Give the affine map from the frame's pixels to a grid that covers the tensor."""
        coarseness = np.divide(grid_px, self.tensor_px)
        scale = np.divide(self.scaled_px, self.frame_px) * coarseness
        return np.column_stack([np.diag(scale), self.corner_px * coarseness + (scale - 1) / 2])


class ModelInput(Settings):
    """One input. Its picture is resized, scaled to `max_value` if 8-bit, and normalised."""

    source: Annotated[str, BeforeValidator(_parse_source)]
    """`rgb`, `thermal` (8 bits, after gain control), `thermal-raw` (counts of 0.01 K) or
    `thermal-celsius`. `rgb+thermal` stacks channels in that order."""
    size_px: tuple[TensorSide, TensorSide] | None = None
    """The width and height that the picture is resized to. By default they are the frame's."""
    resize: Literal["stretch", "letterbox"] = "stretch"
    """`letterbox` keeps the picture's shape, and centres it between bars."""
    pad_value: int = Field(114, ge=0, le=255)
    """The grey level of those bars. Raw and Celsius bars hold the frame's mean."""
    layout: Literal["nchw", "nhwc", "chw", "hwc"] = "nchw"
    """The order of the tensor's axes."""
    channel_order: Literal["rgb", "bgr"] = "rgb"
    """The order of the colours."""
    dtype: Literal["float32", "float16", "float64", "uint8", "uint16"] = "float32"
    """The tensor's type. The integer types give the picture as it is."""
    max_value: float = Field(1.0, gt=0)
    """What white becomes in an 8-bit picture. Raw and Celsius pictures are never scaled."""
    mean: Annotated[tuple[float, ...], BeforeValidator(_as_list)] = (0.0,)
    """Subtracted after that: one number, or one for each channel in the tensor's order."""
    std: Annotated[tuple[Annotated[float, Field(gt=0)], ...], BeforeValidator(_as_list)] = (1.0,)
    """The result is divided by this, which is given in the same way."""
    optional: bool = False
    """Whether to give zeros where there is no thermal picture."""

    @property
    def sources(self) -> list[str]:
        return self.source.split("+")

    @property
    def channel_sources(self) -> list[str]:
        return [source for source in self.sources for _ in range(CHANNELS[source])]

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        channels = self.channel_sources
        for field in ("mean", "std"):
            if len(getattr(self, field)) not in (1, len(channels)):
                raise InputError(f'"{field}" holds one number, or {len(channels)}: one a channel.')
        if self.resize == "letterbox" and not self.size_px:
            raise InputError('"resize: letterbox" needs "size_px".')
        if self.dtype.startswith("uint"):
            fitting = EIGHT_BIT if self.dtype == "uint8" else ("thermal-raw",)
            is_plain = self.max_value in (1, 255) and (*{*self.mean}, *{*self.std}) == (0, 1)
            if not is_plain or not set(channels) <= set(fitting):
                raise InputError(
                    f'"dtype: {self.dtype}" gives {" or ".join(fitting)} as it is, '
                    'with no "mean", "std" or "max_value".'
                )
        elif (np.isin(channels, EIGHT_BIT) & np.greater(self.mean, self.max_value)).any():
            raise InputError(
                f'"mean" is above {self.max_value:g}, the picture\'s white. For means on a scale '
                'to 255, add "max_value: 255".'
            )
        return self

    def placement(self, frame_px: Size, multiple_px: int = 1, antialias: bool = True) -> Placement:
        size = self.size_px or frame_px
        scaled = size
        if self.resize == "letterbox":
            scale = min(size[0] / frame_px[0], size[1] / frame_px[1])
            scaled = max(round(frame_px[0] * scale), 1), max(round(frame_px[1] * scale), 1)
        corner = (size[0] - scaled[0]) // 2, (size[1] - scaled[1]) // 2
        padded = size[0] + -size[0] % multiple_px, size[1] + -size[1] % multiple_px
        return Placement(frame_px, scaled, corner, padded, antialias)

    def _source_image(self, frame: Frame, source: str) -> np.ndarray | None:
        if source == "rgb":
            return frame.rgb[..., ::-1] if self.channel_order == "bgr" else frame.rgb
        if source == "thermal":
            return frame.thermal
        if frame.thermal_raw is None:
            return None
        counts = frame.thermal_raw.astype(np.float32)
        return counts if source == "thermal-raw" else counts * KELVIN_PER_COUNT - ZERO_C_IN_K

    def _resize_and_pad(self, picture: np.ndarray, at: Placement) -> np.ndarray:
        if at.scaled_px != at.frame_px:
            is_much_smaller = (2 * np.array(at.scaled_px) < at.frame_px).all()
            method = cv2.INTER_AREA if is_much_smaller and at.antialias else cv2.INTER_LINEAR
            picture = cv2.resize(picture, at.scaled_px, interpolation=method)
        (left, top), (width, height) = at.corner_px, at.tensor_px
        margins = top, height - top - at.scaled_px[1], left, width - left - at.scaled_px[0]
        if not any(margins):
            return picture
        if self.resize == "stretch":
            return cv2.copyMakeBorder(picture, *margins, cv2.BORDER_REFLECT)
        bars = self.pad_value if picture.dtype == np.uint8 else float(picture.mean())
        return cv2.copyMakeBorder(picture, *margins, cv2.BORDER_CONSTANT, value=(bars,) * 3)

    def normalised(self, picture: np.ndarray, first_channel: int = 0) -> np.ndarray:
        """Normalise one source's picture, as channels x height x width."""
        planes = np.atleast_3d(picture).transpose(2, 0, 1).astype(np.float32, order="C")
        if not self.dtype.startswith("uint"):
            unit = 255 / self.max_value if picture.dtype == np.uint8 else 1
            mean, std = (
                np.resize(np.float32(values), first_channel + len(planes))[first_channel:]
                for values in (np.array(self.mean), np.array(self.std))
            )
            planes -= unit * mean[:, None, None]
            planes /= unit * std[:, None, None]
        return planes

    def planes(self, frame: Frame, at: Placement) -> np.ndarray:
        """Stack a frame's sources as channels x height x width, whatever the layout."""
        stack: list[np.ndarray] = []
        for source in self.sources:
            if (picture := self._source_image(frame, source)) is not None:
                stack.append(
                    self.normalised(self._resize_and_pad(picture, at), sum(map(len, stack)))
                )
            elif self.optional and frame.thermal is None:
                stack.append(np.zeros((1, *at.tensor_px[::-1]), np.float32))
            else:
                depth = "16-bit " * (source != "thermal")
                raise InputError(f"the model needs {depth}thermal, and there is none.")
        return stack[0] if len(stack) == 1 else np.concatenate(stack)

    def to_layout(self, planes: np.ndarray) -> np.ndarray:
        tensor = planes.transpose(1, 2, 0) if self.layout.endswith("c") else planes
        return np.ascontiguousarray(tensor[None] if self.layout[0] == "n" else tensor, self.dtype)
