"""A replay's MCAP: the topics of the ROS 2 bridge, with the truth and the judge's story."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

import numpy as np
from rosbags import interfaces as bag
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from gridpatrol.bridges.protocol import to_plain
from gridpatrol.bridges.ros2 import messages as ros
from gridpatrol.bridges.ros2.messages import Message
from gridpatrol.bridges.ros2.sensors import topic_word
from gridpatrol.bridges.ros2.topics import OWN_MASK, STRING, Topics
from gridpatrol.envs.base import TaskEnv
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.episode import Outcome
from gridpatrol.interfaces.story import Event, Reason
from gridpatrol.report.numbers import reason_text
from gridpatrol.runs.episode import Timestep
from gridpatrol.storage.files import reporting_os_errors

BAG_VERSION: Final = 8  # whose QoS every release since Humble can read
LINE_STRIP, LINE_LIST = 4, 5  # kinds of marker
INFO, ERROR = 20, 40  # levels of a log
LINE_SHARE = 0.004  # a line's width, over the outline's


def _qos(is_latched: bool) -> bag.Qos:
    never, durability = bag.QosTime(0, 0), "TRANSIENT_LOCAL" if is_latched else "VOLATILE"
    delivery = bag.QosReliability.RELIABLE, bag.QosDurability[durability]
    liveliness = bag.QosLiveliness.AUTOMATIC, never
    return bag.Qos(bag.QosHistory.KEEP_LAST, 10, *delivery, never, never, *liveliness, False)


def _lines(name: str, kind: int, points_m: np.ndarray, width_m: float, color: Any) -> Message:
    fields = {
        "ns": name,
        "type": kind,
        "pose": ros.pose(np.eye(4)),
        "scale": {"x": width_m},
        "color": dict(zip("rgba", (*color, 1.0), strict=True)),
        "points": list(map(ros.vector, points_m)),
    }
    marker = ros.header(0, "world") | fields
    return Message(f"/truth/{name}", "visualization_msgs/msg/Marker", marker, is_latched=True)


def timeline_topics(names: Iterable[str]) -> Iterator[str]:
    """Give each timeline a topic of its own: by its name, or by its number if that will not do."""
    taken = {"", "_", "events", "outcome"}
    for number, name in enumerate(names, 1):
        word = topic_word(name.lower())
        taken.add(word := f"timeline_{number}" if word in taken else word)
        yield f"/judge/{word}"


def _story(outcome: Outcome, end_s: float) -> Iterator[tuple[float, Message]]:
    """Give the judge's events, timelines and ruling, each with its time."""
    reason = outcome.reason or Reason("It failed.")
    ruling = Event(end_s, "success")
    if outcome.cause:
        ruling = Event(
            end_s if reason.time_s is None else reason.time_s, outcome.cause, faults=[reason]
        )
    for event in (*outcome.events, ruling):
        said = " ".join(map(reason_text, event.faults))
        log = {
            "stamp": ros.stamp(event.time_s),
            "level": ERROR if said else INFO,
            "name": "judge",
            "msg": f"{event.label}: {said}" if said else event.label,
        }
        yield event.time_s, Message("/judge/events", "rcl_interfaces/msg/Log", log)
    topics = timeline_topics(line.name for line in outcome.timelines)
    for line, topic in zip(outcome.timelines, topics, strict=True):
        for time_s, value in zip(line.times_s, line.values, strict=True):
            yield time_s, Message(topic, "std_msgs/msg/Float64", {"data": value})
    found = {"success": outcome.success, "cause": outcome.cause, "metrics": dict(outcome.metrics)}
    yield end_s, Message("/judge/outcome", STRING, {"data": json.dumps(found, default=to_plain)})


class McapWriter:
    """Writes a replay beside `path`, and moves it there only once it is complete."""

    def __init__(self, path: Path) -> None:
        self._path, self._connections = path, dict[str, bag.Connection]()
        self._path_m: list[np.ndarray] = []
        self._time_s, self._head = 0.0, ros.Fields()  # of the last frame
        with reporting_os_errors(path):
            path.parent.mkdir(exist_ok=True)
            self._scratch = tempfile.TemporaryDirectory(prefix=".", dir=path.parent)
            folder = Path(self._scratch.name, path.stem)
            self._bag = Writer(folder, version=BAG_VERSION, storage_plugin=StoragePlugin.MCAP)
            self._bag.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
            self._bag.open()

    def _write(self, time_s: float, messages: Iterable[Message]) -> None:
        for message in messages:
            if (topic := self._topics.name(message.topic)) not in self._connections:
                self._connections[topic] = self._bag.add_connection(
                    topic,
                    message.kind,
                    typestore=ros.STORE,
                    offered_qos_profiles=[_qos(message.is_latched)],
                )
            data = self._topics.serialize(message)
            with reporting_os_errors(self._path):
                self._bag.write(self._connections[topic], ros.ros_time_ns(time_s), data)

    def _begin(self, moment: Timestep) -> None:
        env = moment.env
        self._topics = Topics(env.settings, moment.observation, env.action_space)
        latched = self._topics.latched(moment.info["briefing"], env.world_seed.own("controller"))
        outline_m = env.outline_m().reshape(-1, 2) @ np.eye(2, 3)
        self._line_m = (
            LINE_SHARE * float(np.ptp(outline_m, axis=0).max()) if len(outline_m) else 0.1
        )
        self._write(0, [*latched, _lines("outline", LINE_LIST, outline_m, self._line_m, (1, 1, 1))])

    def _truth(self, env: TaskEnv[Any], time_s: float) -> Iterator[Message]:
        head, root = ros.header(time_s, "world"), self._topics.sensors.root
        yield ros.transforms([ros.transform(time_s, "world", root, env.origin())])
        point = {"point": ros.vector(self._path_m[-1])}
        yield Message("/truth/position", "geometry_msgs/msg/PointStamped", head | point)
        with suppress(NotImplementedError):  # a user's task need not give a shot
            view = env.shot().view
            pose = {"pose": ros.pose(pose_of(view.axes.T, view.position_m))}
            yield Message("/truth/camera", "geometry_msgs/msg/PoseStamped", head | pose)

    def add(self, moment: Timestep) -> None:
        env, observation, info = moment.env, moment.observation, moment.info
        if not self._path_m:
            self._begin(moment)
        elif moment.action is not None:  # the answer to the frame before
            self._write(self._time_s, self._topics.commands.write(moment.action, self._time_s))
        if (mask := info.get("own_mask")) is not None:
            self._write(
                self._time_s, [ros.image(OWN_MASK, self._head, np.array(mask, np.uint8), "mono8")]
            )
        self._time_s = time_s = observation["time_s"].item()
        frame = f"{self._topics.sensors.camera_of(observation)}_optical_frame"
        self._head = ros.header(time_s - observation["frame_age_s"].item(), frame)
        self._path_m.append(np.array(env.robot_position_m()))
        labels = ros.image("/truth/labels", self._head, info["labels"], "mono8")
        sensed = self._topics.read(observation | env.last_pictures())
        self._write(time_s, [*self._truth(env, time_s), labels, *sensed])
        if outcome := info.get("outcome"):
            for at_s, message in _story(outcome, time_s):
                self._write(at_s, [message])

    def close(self, keep: bool) -> None:
        with self._scratch, reporting_os_errors(self._path):
            if keep := keep and bool(self._path_m):
                path_m = np.array(self._path_m)
                self._write(0, [_lines("path", LINE_STRIP, path_m, self._line_m, (1, 0.6, 0))])
            self._bag.close()
            if keep:
                (self._bag.path / self._path.name).replace(self._path)
