"""All the topics of one episode, which the bridge and a recording share."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from gridpatrol.bridges.program import Program
from gridpatrol.bridges.protocol import is_bulky, to_plain
from gridpatrol.bridges.ros2 import messages as ros
from gridpatrol.bridges.ros2.commands import Commands
from gridpatrol.bridges.ros2.messages import Message
from gridpatrol.bridges.ros2.sensors import Sensors
from gridpatrol.config.settings import factory_kwargs
from gridpatrol.errors import InputError, suggestion
from gridpatrol.interfaces.episode import Observation

FINDINGS, OWN_MASK, STRING = "/findings", "/segmentation", "std_msgs/msg/String"
MAX_BRIEFED_NUMBERS = 10_000  # of an array that is written out in the briefing


def blank_observation(space: Any) -> Observation:
    assert isinstance(space, spaces.Dict)
    return {name: np.zeros(part.shape or (), part.dtype) for name, part in space.items()}


def _check_renamed(key: str, renamed: Mapping[str, str], known: Sequence[str]) -> None:
    for name in (name for name in renamed if name not in known):
        raise InputError(
            f'"controller.ros2.{key}" renames "{name}", which this task does not have. '
            f"{suggestion(name, known)}"
        )
    names = [renamed.get(name, name) for name in known]
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f'"controller.ros2.{key}" gives the name "{name}" to two {key}.')


class Topics:
    """Its own names are the documented ones. `name` and `serialize` apply the scenario's."""

    def __init__(self, settings: Any, example: Observation, actions: spaces.Space) -> None:
        """`example` is any observation: only its keys and shapes count."""
        self._settings, self._example = settings, example
        stack = settings.controller.ros2 if isinstance(settings.controller, Program) else None
        self._names, self._frames = (stack.topics, stack.frames) if stack else ({}, {})
        self.sensors = Sensors(settings, set(example))
        (size,) = actions.shape or ()
        self.commands = Commands(getattr(settings, "robot", None), self.sensors, size)

    def name(self, topic: str) -> str:
        return self._names.get(topic, topic)

    def serialize(self, message: Message) -> memoryview:
        return ros.serialize(message, self._frames)

    def deserialize(self, data: bytes, kind: str) -> Any:
        message: Any = ros.STORE.deserialize_cdr(data, kind)
        if header := getattr(message, "header", None):
            ours = {theirs: own for own, theirs in self._frames.items()}
            header.frame_id = ours.get(header.frame_id, header.frame_id)
        return message

    def latched(
        self, briefing: Any, seed: int, store: Callable[[np.ndarray], str | None] = lambda _: None
    ) -> list[Message]:
        """Give what is published once. `store` may put a large array in a file, and name that."""

        def convert(value: Any) -> Any:
            if is_bulky(value) and value.size > MAX_BRIEFED_NUMBERS:
                return {"dtype": value.dtype.name, "shape": value.shape, "file": store(value)}
            return to_plain(value)

        task, arguments = self._settings.TASK, factory_kwargs(self._settings.controller_args)
        about = {"task": task.name, "seed": seed, "args": arguments, "classes": task.classes.names}
        text = json.dumps(about | {"briefing": briefing}, default=convert)
        links = [ros.transform(0, *link) for link in self.sensors.fixed_links()]
        fixed = [ros.transforms(links, is_static=True)] if links else []
        return [Message("/briefing", STRING, {"data": text}, is_latched=True), *fixed]

    def read(self, observation: Observation, sensors: Sensors | None = None) -> list[Message]:
        """Give a frame's messages, but for the pictures that the scenario says are never read."""
        unread = {name for name, when in self._settings.pictures if when == "never"}
        kept = {k: v for k, v in observation.items() if k.removesuffix("_raw") not in unread}
        return (sensors or self.sensors).read(kept)

    def published(self) -> list[Message]:
        """Give an example of each message that the episode may bring."""
        found, example = self.latched(None, 0), dict(self._example)
        if self.sensors.has_arm:
            example["hand_axes"] = np.eye(3).ravel()
        for is_parked in (0, 1):  # which changes the camera
            phase = {"is_parked": np.array([is_parked])} if "is_parked" in example else {}
            found += self.read(example | phase, Sensors(self._settings, set(example)))
        return list({message.topic: message for message in found}.values())

    def subscribed(self) -> dict[str, tuple[str, ...]]:
        """Give each topic that a stack may publish, with the kinds of message that it takes."""
        kinds = {topic: channel.kinds for topic, channel in self.commands.channels.items()}
        return kinds | {FINDINGS: (STRING,), OWN_MASK: ("sensor_msgs/msg/Image",)}

    def check_names(self) -> None:
        """Raise `InputError` if the scenario renames what does not exist, or two things alike."""
        published = self.published()
        _check_renamed("topics", self._names, [*(m.topic for m in published), *self.subscribed()])
        links = [link for message in published for link in message.fields.get("transforms", ())]
        frames = [f for link in links for f in (link["header"]["frame_id"], link["child_frame_id"])]
        _check_renamed("frames", self._frames, list(dict.fromkeys(frames)))
