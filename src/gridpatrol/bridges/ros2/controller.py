"""A user's ROS 2 stack as the controller, through the bridge. docs/ros2.md describes it."""

import base64
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from gridpatrol.bridges.program import Program, interpreter_of, shebang_of
from gridpatrol.bridges.protocol import PROTOCOL, Peer, bytes_of
from gridpatrol.bridges.ros2.commands import ENDINGS
from gridpatrol.bridges.ros2.messages import Message, ros_time_ns
from gridpatrol.bridges.ros2.network import on_localhost, reserved_domain
from gridpatrol.bridges.ros2.topics import FINDINGS, OWN_MASK, Topics
from gridpatrol.errors import InputError
from gridpatrol.interfaces.episode import SAME_TIME_S, Observation

BRIDGE = Path(__file__).with_name("bridge.py")
BRIDGE_S = 20.0  # beyond a time limit, since the bridge keeps that itself and can say more
_HAS_RCLPY = "import importlib.util as u; raise SystemExit(not u.find_spec('rclpy'))"


def _python_of(*programs: str) -> list[str]:
    """Find the first of these programs that is a Python or is run by one, and give that Python."""
    for program in programs:
        for words in ([program], shebang_of(shutil.which(program) or program)):
            if any(Path(word).name.startswith("python") for word in words):
                return words
    return ["python3"]


def _read_mask(image: Any) -> np.ndarray:
    if image.encoding not in ("mono8", "8UC1"):
        raise ValueError(f'its encoding is "{image.encoding}", and must be mono8')
    return image.data.reshape(image.height, image.step or image.width)[:, : image.width]


class Ros2Controller:
    """Starts the stack anew for each episode, in a ROS domain of its own."""

    def __init__(self, program: Program, topics: Topics) -> None:
        assert program.ros2 is not None
        self._program, self._stack, self._topics = program, program.ros2, topics
        given = self._stack.python
        self._python = [given] if given else _python_of(program.words[0], "ros2")
        self._own_names = {topics.name(topic): topic for topic in topics.subscribed()}
        self._exits, self._report = ExitStack(), None
        self._answered_s: float | None = None
        self.own_mask: np.ndarray | None = None  # the last that it published

    def check(self) -> None:
        """Raise `InputError` for a mistake that every episode would meet."""
        self._topics.check_names()
        if self._stack.discovery == "localhost" and "zenoh" in os.getenv("RMW_IMPLEMENTATION", ""):
            raise InputError(
                "Zenoh's discovery cannot be kept on this machine. Unset RMW_IMPLEMENTATION, or "
                'allow it with "controller.ros2.discovery: inherit".'
            )
        words, limit_s = [*self._python, "-c", _HAS_RCLPY], self._program.start_timeout_s + BRIDGE_S
        try:
            subprocess.run(words, input=b"", capture_output=True, timeout=limit_s, check=True)
        except (OSError, subprocess.SubprocessError) as error:
            raise InputError(
                f"{' '.join(self._python)} cannot import rclpy. Source the setup.bash of your "
                'ROS 2 workspace first, or name its Python in "controller.ros2.python".'
            ) from error

    def _serialized(self, messages: list[Message]) -> dict[str, memoryview]:
        return {self._topics.name(m.topic): self._topics.serialize(m) for m in messages}

    def _ask(self, request: dict[str, Any], timeout_s: float, when: str = "") -> dict[str, Any]:
        reply = self._peer.ask(request | {"timeout_s": timeout_s}, timeout_s + BRIDGE_S)
        if "error" in reply:
            raise self._peer.failure(f"{when}{reply['error']}.")
        return reply

    def _start_bridge(self, scratch: str) -> Peer:
        environment = {"ROS_LOG_DIR": scratch, "PYTHONUNBUFFERED": "1", **os.environ}
        if self._stack.discovery == "localhost":
            environment = on_localhost(environment)
        environment["ROS_DOMAIN_ID"] = str(self._exits.enter_context(reserved_domain()))
        words = [*self._python, str(BRIDGE)]
        peer = Peer(words, self._program.words, environment, BRIDGE_S, own_session=True)
        self._exits.callback(lambda: sys.stderr.write(peer.stop()))
        return peer

    def reset(self, briefing: Any, seed: int) -> None:
        scratch = self._exits.enter_context(tempfile.TemporaryDirectory(prefix="gridpatrol-"))

        def store(array: np.ndarray) -> str:
            with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as file:
                file.write(bytes_of(array))
            return file.name

        self._peer, topics, words = self._start_bridge(scratch), self._topics, self._program.words
        arguments = self._stack.model_dump(include={"idle_s", "settle_s"}) | {
            "launch": [*interpreter_of(words[0]), *words],
            "publish": {topics.name(m.topic): (m.kind, m.is_latched) for m in topics.published()},
            "subscribe": {topics.name(topic): kind for topic, kind in topics.subscribed().items()},
            "motions": list(dict.fromkeys(map(topics.name, topics.commands.motions.values()))),
            "endings": list(map(topics.name, ENDINGS)),
        }
        latched = self._serialized(topics.latched(briefing, seed, store))
        request = {"type": "reset", "protocol": PROTOCOL, "args": arguments, "briefing": latched}
        reply = self._ask(request, self._program.start_timeout_s)
        self._peer.is_binary = reply["binary"]
        self._segments = topics.name(OWN_MASK) in reply["offered"]

    def _note(self, topic: str, message: Any, observation: Observation) -> None:
        if topic == FINDINGS:
            self._report = json.loads(message.data)
        elif topic == OWN_MASK:
            self.own_mask = _read_mask(message)
        else:
            self._topics.commands.note(topic, message, observation)

    def act(self, observation: Observation) -> np.ndarray:
        topics, time_s = self._topics, observation["time_s"].item()
        if self._answered_s is None:
            self._answered_s = time_s
            topics.commands.begin(observation)
            self.own_mask = np.zeros_like(observation["mask"]) if self._segments else None
        motion = topics.name(topics.commands.motions[topics.sensors.camera_of(observation)])
        is_required = time_s - self._answered_s > self._stack.hold_s - SAME_TIME_S
        awaited = [(motion, ros_time_ns(time_s), is_required)]
        if self.own_mask is not None:
            taken_s = time_s - observation["frame_age_s"].item()
            awaited.append((topics.name(OWN_MASK), ros_time_ns(taken_s), False))
        messages = self._serialized(topics.read(observation))
        request = {"type": "act", "observation": messages, "awaited": awaited}
        reply = self._ask(request, self._program.timeout_s, f"in the frame at {time_s:g} s, ")
        for name, kind, data in reply["action"]:
            self._answered_s = time_s if name == motion else self._answered_s
            try:
                message = topics.deserialize(base64.b64decode(data), kind)
                self._note(self._own_names[name], message, observation)
            except ValueError as error:
                raise self._peer.failure(f"a message on {name} cannot be used: {error}.") from error
        return topics.commands.take_action()

    def report(self) -> Any:
        """Return the last findings that were published."""
        return self._report

    def close(self) -> None:
        self._exits.close()
