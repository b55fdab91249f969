"""Any task's observations as ROS 2 messages, in ROS's units, axes and frames."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from gridpatrol.bridges.ros2 import messages as ros
from gridpatrol.bridges.ros2.messages import Fields, Message
from gridpatrol.geometry.planar import se2_compose, se2_to_se3
from gridpatrol.geometry.transforms import pose_of, rotvec_to_matrix, wrap_angle, yaw_matrix
from gridpatrol.interfaces.airframe import GRAVITY_MPS2
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.robots import ArmSpec, DroneSpec

OPTICAL = pose_of([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # right, down and forward, on a link
# Each picture's topic under its camera's, and its encoding.
PICTURES = {
    "rgb": ("color/image_raw", "rgb8"),
    "depth_m": ("depth/image_raw", "32FC1"),
    "thermal_raw": ("thermal/image_raw", "mono16"),
    "thermal": ("thermal/image_mono", "mono8"),
    "mask": ("mask/image_raw", "mono8"),
}
Link = tuple[str, str, np.ndarray]  # a parent frame, its child, and the child's pose


def topic_word(name: str) -> str:
    """Make a name fit to be part of a topic's."""
    return re.sub(r"\W+|^(?=\d)", "_", name, flags=re.ASCII)


class Sensors:
    """Turns one episode's observations into messages. It must be shown each of them, in order."""

    def __init__(self, settings: Any, keys: set[str]) -> None:
        """`keys` are those of the observation."""
        self._robot = robot = getattr(settings, "robot", None)
        self.flies = isinstance(robot, DroneSpec) and "gimbal_pitch_rad" in keys
        self.drives = isinstance(robot, ArmSpec) and "odometry" in keys
        self.has_arm = isinstance(robot, ArmSpec) and "hand_axes" in keys
        self._payloads = {"wrist_camera" if self.has_arm else "camera": settings.cameras.payload}
        if self.drives:
            self._payloads["camera"] = settings.cameras.navigation_payload
        self.root = "map" if self.drives else "odom" if self.flies else "base_link"
        self._odometry = np.zeros(3)
        self._before: tuple[float, float, np.ndarray] | None = None  # time, heading and velocity

    def camera_of(self, observation: Observation) -> str:
        """Name the camera that took an observation's pictures."""
        is_working = self.has_arm and (not self.drives or observation["is_parked"].item())
        return "wrist_camera" if is_working else "camera"

    def fixed_links(self) -> Iterator[Link]:
        robot: Any = self._robot
        if self.drives:
            yield "base_link", "camera_link", pose_of(position_m=robot.base.camera_m)
        if self.drives or self.flies:
            yield "camera_link", "camera_optical_frame", OPTICAL
        if self.has_arm:
            yield "hand", "wrist_camera_optical_frame", robot.camera.pose
        for name, payload in self._payloads.items():
            if payload.thermal:
                own = np.array(payload.thermal_camera.pose) if payload.thermal_camera else np.eye(4)
                yield f"{name}_optical_frame", f"{name}_thermal_optical_frame", own

    def _motion(self, time_s: float, body: np.ndarray, velocity_mps: np.ndarray) -> list[Message]:
        """Give a level body's odometry and IMU. Their rates are means over the last tick."""
        axes, heading_rad = body[:3, :3], float(np.arctan2(body[1, 0], body[0, 0]))
        then_s, then_rad, then_mps = self._before or (time_s - 1, heading_rad, velocity_mps)
        self._before, tick_s = (time_s, heading_rad, velocity_mps), time_s - then_s
        spin = {"z": wrap_angle(heading_rad - then_rad) / tick_s}
        felt_mps2 = (velocity_mps - then_mps) / tick_s + (0, 0, GRAVITY_MPS2)
        odometry = {
            "child_frame_id": "base_link",
            "pose": {"pose": (pose := ros.pose(body))},
            "twist": {"twist": {"linear": ros.vector(velocity_mps @ axes), "angular": spin}},
        }
        imu = {
            "orientation": pose["orientation"],
            "angular_velocity": spin,
            "linear_acceleration": ros.vector(felt_mps2 @ axes),
        }
        return [
            Message("/odom", "nav_msgs/msg/Odometry", ros.header(time_s, "odom") | odometry),
            Message("/imu", "sensor_msgs/msg/Imu", ros.header(time_s, "base_link") | imu),
        ]

    def _drone(self, time_s: float, left: Observation, links: list[Link]) -> Iterator[Message]:
        body = pose_of(yaw_matrix(left.pop("heading_rad").item()), left.pop("position_m"))
        yield from self._motion(time_s, body, left.pop("velocity_mps"))
        joints = {"gimbal_pitch": -left.pop("gimbal_pitch_rad").item()}  # about y, so down
        if "gimbal_yaw_rad" in left:
            joints["gimbal_yaw"] = left.pop("gimbal_yaw_rad").item()
        tilt = rotvec_to_matrix((0, joints["gimbal_pitch"], 0))
        gimbal = pose_of(yaw_matrix(joints.get("gimbal_yaw", 0)) @ tilt)
        links += [("odom", "base_link", body), ("base_link", "camera_link", gimbal)]
        yield _joint_states(time_s, joints)
        if isinstance(self._robot, DroneSpec) and self._robot.still:
            lens = self._robot.still.zoomed(max(left["zoom"].item(), 1))
            head = ros.header(time_s, "camera_optical_frame")
            yield ros.camera_info("/camera/still/camera_info", head, lens)

    def _base(self, time_s: float, left: Observation, links: list[Link]) -> Iterator[Message]:
        step, tick_s = left.pop("odometry"), time_s - self._before[0] if self._before else 1.0
        self._odometry = se2_compose(self._odometry, step.astype(float))
        body = se2_to_se3(self._odometry)
        yield from self._motion(time_s, body, body[:3, 0] * step[0] / np.cos(step[2] / 2) / tick_s)
        placed, (x_m, y_m, yaw_rad) = se2_to_se3(left.pop("pose")), left.pop("pose_sigmas")
        links += [("map", "odom", placed @ np.linalg.inv(body)), ("odom", "base_link", body)]
        fix = {"pose": ros.pose(placed), "covariance": np.diag([x_m, y_m, 0, 0, 0, yaw_rad]) ** 2}
        kind = "geometry_msgs/msg/PoseWithCovarianceStamped"
        yield Message("/pose", kind, ros.header(time_s, "map") | {"pose": fix})

    def _arm(self, time_s: float, left: Observation, links: list[Link]) -> Iterator[Message]:
        axes = left.pop("hand_axes").reshape(3, 3).T
        links.append(("base_link", "hand", pose_of(axes, left.pop("hand_position_m"))))
        joints = dict(zip(joint_names(self._robot), left.pop("joints_rad"), strict=True))
        yield _joint_states(time_s, joints | {"gripper_opening": left.pop("opening_m").item()})
        force, torque = (ros.vector(left.pop(name) @ axes) for name in ("force_n", "torque_nm"))
        wrench = ros.header(time_s, "hand") | {"wrench": {"force": force, "torque": torque}}
        yield Message("/wrench", "geometry_msgs/msg/WrenchStamped", wrench)

    def _pictures(self, time_s: float, left: Observation, camera: str) -> Iterator[Message]:
        """A picture that is repeated, as when a frame is dropped, keeps its old stamp."""
        payload, described = self._payloads[camera], set()
        frame_age_s, mask_age_s = left.pop("frame_age_s").item(), left.pop("mask_age_s").item()
        for name in (name for name in PICTURES if name in left):
            (topic, encoding), picture = PICTURES[name], left.pop(name)
            band, is_thermal = topic.partition("/")[0], name.startswith("thermal")
            frame = f"{camera}_thermal_optical_frame" if is_thermal else f"{camera}_optical_frame"
            head = ros.header(time_s - (mask_age_s if name == "mask" else frame_age_s), frame)
            if band not in described:
                described.add(band)
                lens = payload.thermal_lens if is_thermal else payload.lens
                yield ros.camera_info(f"/{camera}/{band}/camera_info", head, lens)
            if name == "depth_m":
                picture = np.where(picture > 0, picture, np.float32("nan"))
            yield ros.image(f"/{camera}/{topic}", head, picture, encoding)

    def read(self, observation: Observation) -> list[Message]:
        """Give a frame's messages: the transforms first, then the rest, and the clock last."""
        left, links, found = dict(observation), list[Link](), list[Message]()
        time_s = round(left.pop("time_s").item(), 3)
        pictures = list(self._pictures(time_s, left, self.camera_of(observation)))
        parts = (self.flies, self._drone), (self.drives, self._base), (self.has_arm, self._arm)
        for is_present, read in parts:
            found += read(time_s, left, links) if is_present else []
        if links:
            found.insert(0, ros.transforms([ros.transform(time_s, *link) for link in links]))
        others = [_reading(time_s, name, value) for name, value in left.items()]
        clock = Message("/clock", "rosgraph_msgs/msg/Clock", {"clock": ros.stamp(time_s)})
        return [*found, *others, *pictures, clock]


def joint_names(robot: Any) -> list[str]:
    return [joint.name for joint in robot.joints]


def _joint_states(time_s: float, joints: Fields) -> Message:
    fields = {"name": list(joints), "position": list(joints.values())}
    return Message("/joint_states", "sensor_msgs/msg/JointState", ros.header(time_s) | fields)


def _reading(time_s: float, name: str, value: np.ndarray) -> Message:
    """Publish an observation that ROS has no message of its own for."""
    topic = f"/readings/{topic_word(name)}"
    if value.ndim in (2, 3) and value.dtype.name in ros.DEPTHS:
        return ros.image(topic, ros.header(time_s), value)
    return Message(topic, "std_msgs/msg/Float32MultiArray", {"data": value})
