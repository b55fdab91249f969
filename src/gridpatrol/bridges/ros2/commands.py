"""Any task's action as ROS 2 topics: reading it from messages, and writing it as them."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from gridpatrol.bridges.ros2 import messages as ros
from gridpatrol.bridges.ros2.messages import Fields, Message
from gridpatrol.bridges.ros2.sensors import Sensors, joint_names
from gridpatrol.geometry.transforms import as_vec, yaw_matrix
from gridpatrol.interfaces.arm import ArmCommand
from gridpatrol.interfaces.drone import DroneCommand
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.mobile_base import BaseCommand, SwitchoverCommand

TWISTS = "geometry_msgs/msg/TwistStamped", "geometry_msgs/msg/Twist"
ARRAYS = "std_msgs/msg/Float32MultiArray", "std_msgs/msg/Float64MultiArray"
ENDINGS = "/finish", "/decline", "/parked"  # after which a stack owes no command for the frame
Values = dict[str, Any]  # the fields of the task's command


class Channel(NamedTuple):
    """One topic that a stack commands the robot on."""

    kinds: tuple[str, ...]  # of message; a recording has the first
    read: Callable[[Any, Observation], Values]
    write: Callable[[Values, float], Fields | None]  # given the time too


def _flag(name: str) -> Channel:
    return Channel(
        ("std_msgs/msg/Empty", "std_msgs/msg/Bool"),
        lambda message, _: {name: True} if getattr(message, "data", True) else {},
        lambda values, _: {} if values[name] else None,
    )


def _setpoint(name: str, sign: int = 1) -> Channel:
    return Channel(
        ("std_msgs/msg/Float64", "std_msgs/msg/Float32"),
        lambda message, _: {name: sign * message.data},
        lambda values, _: {"data": sign * values[name]},
    )


def _twist(
    to_values: Callable[[np.ndarray], Values],
    to_twist: Callable[[Values], Any],
    other_frames: Callable[[Observation], dict[str, np.ndarray]] = lambda _: {},
) -> Channel:
    """A twist is 2 x 3 in `base_link`. `other_frames` gives the axes of those that it may be in."""

    def read(message: Any, observation: Observation) -> Values:
        axes = {"": np.eye(3), "base_link": np.eye(3), **other_frames(observation)}
        frame = message.header.frame_id if hasattr(message, "header") else ""
        if frame not in axes:
            raise ValueError(f'its frame is "{frame}", and must be {" or ".join(list(axes)[1:])}')
        twist = getattr(message, "twist", message)
        parts = np.array([(part.x, part.y, part.z) for part in (twist.linear, twist.angular)])
        return to_values(parts @ axes[frame].T)

    def write(values: Values, time_s: float) -> Fields:
        linear, angular = map(ros.vector, to_twist(values))
        return ros.header(time_s, "base_link") | {"twist": {"linear": linear, "angular": angular}}

    return Channel(TWISTS, read, write)


FLIGHT = _twist(
    lambda twist: {"velocity_mps": as_vec(twist[0]), "yaw_rate_rad_s": twist[1, 2]},
    lambda values: (values["velocity_mps"], (0, 0, values["yaw_rate_rad_s"])),
    lambda seen: dict.fromkeys(("odom", "map"), yaw_matrix(-seen["heading_rad"].item())),
)
DRIVE = _twist(
    lambda twist: {"speed_mps": twist[0, 0], "turn_rad_s": twist[1, 2]},
    lambda values: ((values["speed_mps"], 0, 0), (0, 0, values["turn_rad_s"])),
)
HAND = _twist(
    lambda twist: {"velocity_mps": as_vec(twist[0]), "angular_velocity_rad_s": as_vec(twist[1])},
    lambda values: (values["velocity_mps"], values["angular_velocity_rad_s"]),
    lambda seen: {"hand": seen["hand_axes"].reshape(3, 3).T},
)


def _joints(names: list[str]) -> Channel:
    def read(message: Any, _: Observation) -> Values:
        given = getattr(message, "name", None) or names
        rates = message.velocity if hasattr(message, "velocity") else message.data
        for name in (name for name in given if name not in names):
            raise ValueError(f'"{name}" is not among the arm\'s joints: {", ".join(names)}')
        if len(rates) != len(given):
            raise ValueError(
                f"it must give a velocity for each of {len(given)} joints, and gives {len(rates)}. "
                "Positions and efforts are not read"
            )
        by_name = dict(zip(given, rates.tolist(), strict=True))
        return {"joint_rates_rad_s": tuple(by_name.get(name, 0.0) for name in names)}

    return Channel(
        ("sensor_msgs/msg/JointState", ARRAYS[1]),
        read,
        lambda v, time_s: ros.header(time_s) | {"name": names, "velocity": v["joint_rates_rad_s"]},
    )


def _whole_action(size: int) -> Channel:
    def read(message: Any, _: Observation) -> Values:
        if len(message.data) != size:
            raise ValueError(f"it has {len(message.data)} numbers, and the action {size}")
        return {"action": message.data}

    return Channel(ARRAYS, read, lambda values, _: {"data": values["action"]})


class Commands:
    """A flag is set for one tick by each message. Any other command holds until the next."""

    def __init__(self, robot: Any, sensors: Sensors, action_size: int) -> None:
        self._robot, self._values = robot, Values()
        self._parts: list[Any] = []  # the classes of the task's command
        self.channels: dict[str, Channel] = {}
        self.motions: dict[str, str] = {}  # the topic that answers each camera's frames
        if sensors.flies:
            self._add(DroneCommand, "camera", "/cmd_vel", FLIGHT)
            self.channels["/gimbal/pitch"] = _setpoint("gimbal_pitch_rad", -1)
            if robot.still:
                self.channels["/gimbal/yaw"] = _setpoint("gimbal_yaw_rad")
                self.channels["/gimbal/zoom"] = _setpoint("zoom")
        if sensors.drives:
            self._add(BaseCommand, "camera", "/cmd_vel", DRIVE)
        if sensors.has_arm:
            by_joints = "/joint_commands", _joints(joint_names(robot))
            is_twist = robot.action == "twist"
            self._add(
                ArmCommand, "wrist_camera", *(("/hand/cmd_vel", HAND) if is_twist else by_joints)
            )
            self.channels["/gripper/opening"] = _setpoint("opening_m")
        if (
            not self._parts or len(self._action()) != action_size
        ):  # a task with an action of its own
            self._parts, self._values = [], {"action": np.zeros(action_size)}
            self.channels = {"/action": _whole_action(action_size)}
            self.motions = dict.fromkeys(("camera", "wrist_camera"), "/action")

    def _add(self, part: Any, camera: str, topic: str, motion: Channel) -> None:
        self._parts.append(part)
        self._values |= (rest := vars(part()))
        self.motions[camera], self.channels[topic] = topic, motion
        self.channels |= {f"/{name}": _flag(name) for name, value in rest.items() if value is False}

    def begin(self, observation: Observation) -> None:
        """Leave the gimbal where the episode's first observation has it."""
        if "gimbal_pitch_rad" in self._values:
            self._values["gimbal_pitch_rad"] = observation["gimbal_pitch_rad"].item()

    def note(self, topic: str, message: Any, observation: Observation) -> None:
        """Take in a message. Raises `ValueError` with the cause if it makes no sense."""
        values = self.channels[topic].read(message, observation)
        if not all(np.isfinite(value).all() for value in values.values()):
            raise ValueError("it holds a number that is not finite")
        self._values |= values

    def _action(self) -> np.ndarray:
        if not self._parts:
            return np.array(self._values["action"], float)
        parts = [part(*(self._values[f.name] for f in fields(part))) for part in self._parts]
        return (parts[0] if len(parts) == 1 else SwitchoverCommand(*parts)).to_action(self._robot)

    def take_action(self) -> np.ndarray:
        """Give this tick's action, and lower the flags."""
        action = self._action()
        self._values |= {name: False for name, value in self._values.items() if value is True}
        return action

    def write(self, action: np.ndarray, time_s: float) -> list[Message]:
        """Give the messages that a stack would send for an action."""
        values = {"action": action}
        if len(self._parts) == 1:
            values = vars(self._parts[0].from_action(action, self._robot))
        elif self._parts:
            both = SwitchoverCommand.from_action(action, self._robot)
            values = vars(both.rover) | vars(both.arm)
        written = ((t, c.kinds[0], c.write(values, time_s)) for t, c in self.channels.items())
        return [Message(topic, kind, own) for topic, kind, own in written if own is not None]
