"""Standard ROS 2 messages, made from nested dicts and serialised without ROS."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore

from gridpatrol.bridges.protocol import bytes_of
from gridpatrol.geometry.camera import Intrinsics

START_S = 1000  # ROS time at the start of an episode, since to ROS a time of 0 means "none"
STORE = get_typestore(Stores.ROS2_HUMBLE)  # later releases have not changed these messages
DEPTHS = {"uint8": "8U", "uint16": "16U", "int32": "32S", "float32": "32F", "float64": "64F"}
Fields = dict[str, Any]


class Message(NamedTuple):
    topic: str
    kind: str  # such as "sensor_msgs/msg/Image"
    fields: Fields  # those that are left out are zero or empty
    is_latched: bool = False


def _converted(spec: Any, value: Any, frames: Mapping[str, str]) -> Any:
    """Give a field the type that its definition asks for. None stands for its default."""
    node, detail = spec
    if node == Nodetype.NAME:
        return _build(detail, value or {}, frames)
    if node == Nodetype.BASE:
        return ("" if detail[0] == "string" else 0) if value is None else value
    item, length = detail
    if value is None:
        value = [0] * length if node == Nodetype.ARRAY else []
    if item[0] == Nodetype.NAME or item[1][0] == "string":
        return [_converted(item, part, frames) for part in value]
    return np.asarray(value, item[1][0]).ravel()


@cache
def _layout(kind: str) -> tuple[Fields, Fields]:
    """Give the definition of each of a message's fields, and its default."""
    specs = dict(STORE.fielddefs[kind][1])
    return specs, {name: _converted(spec, None, {}) for name, spec in specs.items()}


def _build(kind: str, fields: Fields, frames: Mapping[str, str]) -> Any:
    specs, defaults = _layout(kind)
    given = {name: _converted(specs[name], value, frames) for name, value in fields.items()}
    for name in given.keys() & {"frame_id", "child_frame_id"}:
        given[name] = frames.get(given[name], given[name])
    return STORE.types[kind](**defaults | given)


def serialize(message: Message, frames: Mapping[str, str]) -> memoryview:
    """Encode a message in CDR, with its frames renamed."""
    return STORE.serialize_cdr(_build(message.kind, message.fields, frames), message.kind)


def ros_time_ns(time_s: float) -> int:
    """Round an episode's time to a millisecond, so that timers fall exactly on the ticks."""
    return (1000 * START_S + round(1000 * float(time_s))) * 10**6


def stamp(time_s: float) -> Fields:
    return dict(zip(("sec", "nanosec"), divmod(ros_time_ns(time_s), 10**9), strict=True))


def header(time_s: float, frame: str = "") -> Fields:
    return {"header": {"stamp": stamp(time_s), "frame_id": frame}}


def vector(values: ArrayLike) -> Fields:
    return dict(zip("xyzw", np.asarray(values, float).tolist(), strict=False))


def _quaternion(matrix: np.ndarray) -> np.ndarray:
    """Convert a rotation by Shepperd's method. SciPy's checks would cost a step a millisecond."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix[:3, :3].tolist()
    multiples = (
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    largest = max(multiples, key=lambda row: math.hypot(*row))
    return np.divide(largest, math.hypot(*largest))


def pose(matrix: np.ndarray) -> Fields:
    return {"position": vector(matrix[:3, 3]), "orientation": vector(_quaternion(matrix))}


def transform(time_s: float, parent: str, child: str, matrix: np.ndarray) -> Fields:
    motion = dict(zip(("translation", "rotation"), pose(matrix).values(), strict=True))
    return header(time_s, parent) | {"child_frame_id": child, "transform": motion}


def transforms(links: list[Fields], is_static: bool = False) -> Message:
    topic = "/tf_static" if is_static else "/tf"
    return Message(topic, "tf2_msgs/msg/TFMessage", {"transforms": links}, is_static)


def image(topic: str, head: Fields, picture: np.ndarray, encoding: str = "") -> Message:
    height, width, channels = np.atleast_3d(picture).shape
    fields = {
        "height": height,
        "width": width,
        "encoding": encoding or f"{DEPTHS[picture.dtype.name]}C{channels}",
        "step": width * channels * picture.itemsize,
        "data": bytes_of(picture),
    }
    return Message(topic, "sensor_msgs/msg/Image", head | fields)


def camera_info(topic: str, head: Fields, lens: Intrinsics) -> Message:
    (across, down), focal_px = lens.centre_px, lens.focal_px
    matrix, distortion = np.array([[focal_px, 0, across], [0, focal_px, down], [0, 0, 1]]), [0.0]
    if lens.calibration:
        matrix, distortion = lens.calibration.matrix, list(lens.calibration.distortion)
    fields = {
        "height": lens.height_px,
        "width": lens.width_px,
        "distortion_model": "plumb_bob" if len(distortion) <= 5 else "rational_polynomial",
        "d": distortion + [0.0] * (5 - len(distortion)),
        "k": matrix,
        "r": np.eye(3),
        "p": matrix @ np.eye(3, 4),
    }
    return Message(topic, "sensor_msgs/msg/CameraInfo", head | fields)
