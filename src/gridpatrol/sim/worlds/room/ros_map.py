"""Reading an occupancy map as ROS's map_server and Nav2 save it: a YAML file and a picture."""

import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from gridpatrol.config.documents import Node, read_document, resolve_path
from gridpatrol.config.validation import validate
from gridpatrol.errors import InputError
from gridpatrol.storage.images import SUFFIXES, read_rgba

SAVED_UNKNOWN = 205  # the grey that the map savers write for a cell that was never seen
RAW_OCCUPIED = 100


def _nan_as_zero(value: Any) -> Any:
    """Some savers write the yaw of a map that has none as nan."""
    return 0 if re.fullmatch(r"[-+]?\.?nan", str(value).lower()) else value


class MapHeader(BaseModel):
    """The YAML file. Keys that other tools add are ignored, as map_server ignores them."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
    image: str
    resolution: float = Field(ge=0.002, le=0.25)
    origin: tuple[float, float, Annotated[float, BeforeValidator(_nan_as_zero)]]
    negate: bool = False
    occupied_thresh: float = Field(0.65, ge=0, le=1)
    free_thresh: float = Field(0.196, ge=0, le=1)
    mode: Annotated[
        Literal["trinary", "scale", "raw"],
        BeforeValidator(lambda mode: str(mode or "trinary").strip().lower()),
    ] = "trinary"

    @model_validator(mode="after")
    def _has_ordered_thresholds(self) -> Self:
        if self.free_thresh > self.occupied_thresh:
            raise InputError('"free_thresh" is over "occupied_thresh". Are they swapped?')
        return self


@dataclass(frozen=True)
class OccupancyMap:
    """Rasters whose first row is the lowest. A cell that is in neither is unknown."""

    is_free: np.ndarray
    is_occupied: np.ndarray
    cell_m: float
    origin: np.ndarray  # the pose of the outer corner of the first cell


def _read_header(path: Path) -> tuple[MapHeader, Node]:
    if path.suffix.lower() in SUFFIXES:
        raise InputError(f"{path}: give the map's YAML file, which has the picture's scale.")
    document = read_document(path)
    return validate(MapHeader, document), document.value["image"]


def map_picture(path: Path) -> Path:
    """Find a map's picture. ROS 1 saves its full path, so it is also looked for beside the map."""
    header, entry = _read_header(path)
    beside = path.with_name(PureWindowsPath(header.image.strip()).name or path.name + "?")
    for picture in (resolve_path(path.parent / header.image.strip()), beside):
        if picture.is_file():
            return picture
    raise entry.error(f'there is no picture "{header.image}", nor one of that name beside the map.')


def read_ros_map(path: Path) -> OccupancyMap:
    header, rgba = _read_header(path)[0], read_rgba(map_picture(path))[::-1]
    grey, is_known = rgba[..., :3].mean(axis=2, dtype=np.float32), rgba[..., 3] == 255
    if header.mode == "raw":
        occupancy = grey / RAW_OCCUPIED
        is_known &= grey <= RAW_OCCUPIED
    else:
        grey = 255 - grey if header.negate else grey
        occupancy = 1 - grey / 255
    if header.mode == "trinary":  # Nav2 may save a "free_thresh" under which its unknown is free
        is_known &= grey != SAVED_UNKNOWN
    is_free, is_occupied = occupancy < header.free_thresh, occupancy > header.occupied_thresh
    return OccupancyMap(
        is_free & is_known, is_occupied & is_known, header.resolution, np.array(header.origin)
    )
