"""The bridge between gridpatrol and a ROS 2 stack. It runs in the user's ROS Python, 3.10 or later.

It is a program in the sense of docs/your-controller.md, which asks for binary arrays. The reset
brings the launch command and the topics. Each observation is a serialised message for each topic,
and each action lists the messages that came back. So it knows nothing of any task.
"""

import base64
import ctypes
import importlib
import json
import math
import os
import select
import signal
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

POLL_S, SLOW_POLL_S = 0.001, 0.02
OLD_STAMP_IDLE_S = 0.003  # after a command with an old stamp, in case a newer one is on its way
SILENT_SETTLES = (
    10  # times `settle_s`, that it waits for a stack which only reads, or only commands
)
# For the stack to learn of a subscription that was made anew. If it misses DDS's first notice,
# another comes with a heartbeat, and until then its messages go to nobody.
REDISCOVERY_S = 2.5
MAX_REST_S = 2.0  # that a stack may stay busy after its answer, and still be waited for
GRACE_S = 3.0  # after SIGINT, as for a recorder to close its file
PR_SET_CHILD_SUBREAPER = 36
DEATH_NOTICE = b"process has died [pid"  # by which `ros2 launch` reports a node, and carries on


class StackError(Exception):
    """The stack died, or did not answer."""


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)  # a file object would cost more than the read
    try:
        return os.read(descriptor, 1 << 14)
    finally:
        os.close(descriptor)


def threads_under(pid: int) -> Iterator[tuple[int, str]]:
    """Yield the process and the state of each thread in a tree of processes, but for this one."""
    with suppress(OSError):
        for thread in os.listdir(tasks := f"/proc/{pid}/task"):  # noqa: PTH208
            with suppress(OSError):
                for child in _read(f"{tasks}/{thread}/children").split():
                    yield from threads_under(int(child))
                if int(thread) != os.getpid():
                    yield pid, _read(f"{tasks}/{thread}/stat").rpartition(b") ")[2][:1].decode()


class Stack:
    """The launch command, and all the processes that come of it."""

    def __init__(self, words: list[str]) -> None:
        if sys.platform == "linux":  # so that an orphan stays in our tree
            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        signal.signal(signal.SIGINT, lambda *_: None)
        self._process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        self._has_lost_node = self._is_stopping = False
        self._logger = threading.Thread(target=self._pass_on_log, daemon=True)
        self._logger.start()

    def _pass_on_log(self) -> None:
        for line in self._process.stdout or ():
            if not self._is_stopping:
                os.write(2, line)
                self._has_lost_node |= DEATH_NOTICE in line

    def _living(self) -> set[int]:
        found = {pid for pid, state in threads_under(os.getpid()) if state not in "ZX"}
        return found - {os.getpid()} | (
            {self._process.pid} if self._process.poll() is None else set()
        )

    def is_busy(self) -> bool:
        """Whether any thread runs or waits for a core or a disk, so that slow is not idle."""
        return any(state in "RD" for _, state in threads_under(os.getpid()))

    def death(self) -> str | None:
        status = self._process.poll()
        if status or (status == 0 and not self._living()):
            self._logger.join(0.5)
            return f"it ended with status {status}"
        return "one of its nodes died" if self._has_lost_node else None

    def stop(self) -> None:
        """Interrupt it as Ctrl-C would, and then kill whatever is left."""
        self._is_stopping, deadline, groups = True, time.monotonic() + GRACE_S, set()
        for pid in self._living():
            with suppress(OSError):
                if (group := os.getpgid(pid)) not in groups:
                    groups.add(group)
                    os.killpg(group, signal.SIGINT)
        while living := self._living():
            for pid in living if time.monotonic() > deadline else ():
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(SLOW_POLL_S)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def udp_overflows() -> int:
    """Count the datagrams that this machine has dropped for want of room. Only Linux tells."""
    with suppress(OSError):
        lines = _read("/proc/net/snmp").decode().splitlines()
        names, values = (line.split() for line in lines if line.startswith("Udp:"))
        return int(values[names.index("RcvbufErrors")])
    return 0


def message_type(kind: str) -> Any:
    package, _, name = kind.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)


class Bridge:
    def __init__(self, stack: Stack, settings: dict[str, Any]) -> None:
        import rclpy
        from rclpy import executors, qos, signals

        rclpy.init(args=[], signal_handler_options=signals.SignalHandlerOptions.NO)
        self._stack, self._settings, self._qos = stack, settings, qos
        self._node = rclpy.create_node(
            "gridpatrol", enable_rosout=False, start_parameter_services=False
        )
        self._executor = executors.SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._publishers, self._subscriptions = dict[str, Any](), dict[str, Any]()
        self._does_rest, self._matched_s = True, 0.0
        self._overflows = self._first_overflows = udp_overflows()
        self._received: list[list[str]] = []  # each message's topic, type and base64
        self._stamps_ns: dict[str, float] = {}  # of what came in answer to this frame
        for topic, (kind, is_latched) in settings["publish"].items():
            durability = qos.DurabilityPolicy["TRANSIENT_LOCAL" if is_latched else "VOLATILE"]
            profile = qos.QoSProfile(depth=2, durability=durability)
            try:
                self._publishers[topic] = self._node.create_publisher(
                    message_type(kind), topic, profile
                )
            except ImportError as error:
                print(f"gridpatrol cannot publish {topic}: {error}.", file=sys.stderr)
        for topic in settings["subscribe"]:
            self._subscribe(topic)

    def _subscribe(self, topic: str) -> None:
        """Subscribe with the type and the reliability that the stack publishes with."""
        kinds, policy = self._settings["subscribe"][topic], self._qos.ReliabilityPolicy
        offers = self._node.get_publishers_info_by_topic(topic)
        kind = next((offer.topic_type for offer in offers if offer.topic_type in kinds), kinds[0])
        if offers and not any(offer.topic_type == kind for offer in offers):
            raise StackError(f"{topic} takes {' or '.join(kinds)}, not {offers[0].topic_type}")
        is_lossy = any(offer.qos_profile.reliability == policy.BEST_EFFORT for offer in offers)
        wanted = message_type(kind), policy.BEST_EFFORT if is_lossy else policy.RELIABLE
        if old := self._subscriptions.get(topic):
            if (old.msg_type, old.qos_profile.reliability) == wanted:
                return
            self._node.destroy_subscription(old)
            self._matched_s = time.monotonic() + REDISCOVERY_S
        is_stamped = "header" in wanted[0].get_fields_and_field_types()
        self._subscriptions[topic] = self._node.create_subscription(
            wanted[0],
            topic,
            partial(self._receive, topic, kind, is_stamped),
            self._qos.QoSProfile(depth=100, reliability=wanted[1]),
            raw=True,
        )

    def _receive(self, topic: str, kind: str, is_stamped: bool, data: bytes) -> None:
        if kind == "std_msgs/msg/Bool" and not data[4]:  # a flag that is not set
            return
        self._received.append([topic, kind, base64.b64encode(data).decode()])
        order = "<" if data[1] else ">"
        seconds, nanoseconds = struct.unpack_from(f"{order}iI", data, 4) if is_stamped else (0, 0)
        stamp_ns = seconds * 10**9 + nanoseconds or math.inf  # no stamp is never an old one
        self._stamps_ns[topic] = max(stamp_ns, self._stamps_ns.get(topic, 0))

    def _take_all(self) -> None:
        for subscription in self._subscriptions.values():
            with subscription.handle:
                while taken := subscription.handle.take_message(subscription.msg_type, True):
                    subscription.callback(taken[0])

    def _await_delivery(self, timeout_s: float) -> None:
        """If a receiver's buffer has overflowed, wait until DDS has sent the lost pieces again."""
        if self._overflows != (overflows := udp_overflows()):
            self._overflows = overflows
            for publisher in self._publishers.values():
                publisher.wait_for_all_acked(self._qos.Duration(seconds=timeout_s))

    def _publish(self, messages: dict[str, bytes], timeout_s: float) -> None:
        """Publish the messages. The last, a frame's clock, goes once the others have arrived."""
        for number, (topic, data) in enumerate(messages.items(), 1):
            if number == len(messages):
                self._await_delivery(timeout_s)
            if topic in self._publishers:
                self._publishers[topic].publish(data)

    def _spin(self, timeout_s: float) -> None:
        if select.select([sys.stdin], [], [], 0)[0]:  # gridpatrol writes nothing, so it has gone
            raise EOFError
        self._executor.spin_once(timeout_sec=timeout_s)

    def _is_offered(self, topic: str) -> bool:
        return bool(self._node.count_publishers(topic))

    def _silence(self, topics: list[str]) -> str:
        """Say what the stack does with our topics, which shows a name that does not match."""
        offered = [t for t, _ in self._node.get_topic_names_and_types() if self._is_offered(t)]
        own = sorted(set(offered) - {*self._publishers, "/rosout", "/parameter_events"})
        read = [topic for topic, p in self._publishers.items() if p.get_subscription_count()]
        is_lossy = udp_overflows() != self._first_overflows
        hint = ". Datagrams were dropped, so raise net.core.rmem_max" if is_lossy else ""
        return (
            f"no answer on {' and '.join(topics)}. It reads {', '.join(read) or 'no topic of ours'}"
            f", and publishes {', '.join(own) or 'nothing'}{hint}"
        )

    def start(self, latched: dict[str, bytes], timeout_s: float) -> dict[str, Any]:
        """Wait until the stack has stopped adding nodes and topics, and has come to rest."""
        self._publish(latched, timeout_s)
        settle_s, motions = self._settings["settle_s"], self._settings["motions"]
        started, graph, changed, idle_s = time.monotonic(), None, 0.0, 0.0
        while (now := time.monotonic()) < started + timeout_s + REDISCOVERY_S:
            self._spin(SLOW_POLL_S)
            if death := self._stack.death():
                raise StackError(f"{death} before the first frame")
            readers = [
                publisher.get_subscription_count() for publisher in self._publishers.values()
            ]
            writers = list(map(self._node.count_publishers, self._subscriptions))
            if graph != (graph := (readers, writers, len(self._node.get_node_names()))):
                changed, idle_s = now, 0.0
                for topic in list(self._subscriptions):
                    self._subscribe(topic)
            elif not self._stack.is_busy():
                idle_s += min(time.monotonic() - now, SLOW_POLL_S)
            is_offered = any(map(self._is_offered, motions))
            has_settled = idle_s >= settle_s * (
                1 if is_offered and any(readers) else SILENT_SETTLES
            )
            has_settled |= now - changed > timeout_s / 2
            if (is_offered or any(readers)) and has_settled and now > self._matched_s:
                return {
                    "binary": True,
                    "offered": list(filter(self._is_offered, self._subscriptions)),
                }
        raise StackError(f"it did not start in {timeout_s:g} s: {self._silence(motions)}")

    def _patience_s(self, topic: str, stamp_ns: int, is_required: bool) -> float:
        """Say how long the stack must have been idle, for its answer on a topic to be final."""
        if topic in self._stamps_ns:
            return 0 if self._stamps_ns[topic] >= stamp_ns else OLD_STAMP_IDLE_S
        return math.inf if is_required and not self._has_ended() else self._settings["idle_s"]

    def _has_ended(self) -> bool:
        return any(topic in self._settings["endings"] for topic, *_ in self._received)

    def _await_rest(self) -> None:
        """Let the stack send what follows its answer. One that never rests is waited for once."""
        deadline = time.monotonic() + MAX_REST_S
        while self._does_rest and self._stack.is_busy():
            self._does_rest = time.monotonic() < deadline
            time.sleep(POLL_S / 4)

    def step(
        self, messages: dict[str, bytes], awaited: list[Any], timeout_s: float
    ) -> dict[str, Any]:
        """Publish a frame, and wait for an answer on each of the awaited topics."""
        self._take_all()
        self._publish(messages, timeout_s)
        self._stamps_ns, idle_s, deadline = {}, 0.0, time.monotonic() + timeout_s
        while idle_s < (patience_s := max(self._patience_s(*answer) for answer in awaited)):
            count, may_end = len(self._received), patience_s < math.inf
            self._spin(POLL_S if may_end else SLOW_POLL_S)
            if death := self._stack.death():
                self._take_all()
                if self._has_ended():
                    break
                raise StackError(death)
            if time.monotonic() > deadline:
                late = [answer[0] for answer in awaited if self._patience_s(*answer) > idle_s]
                state = "still busy" if self._stack.is_busy() else "idle"
                raise StackError(
                    f"after {timeout_s:g} s it was {state}, with {self._silence(late)}"
                )
            if may_end and len(self._received) == count and not self._stack.is_busy():
                idle_s += POLL_S
        self._await_rest()
        self._take_all()
        received, self._received = self._received, []
        return {"action": received}


def requests() -> Iterator[tuple[dict[str, Any], dict[str, bytes]]]:
    """Yield each request with its messages, which after the reset follow it as bytes."""
    read = sys.stdin.buffer.read
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        arrays = request["briefing" if request["type"] == "reset" else "observation"]
        yield (
            request,
            {
                topic: read(array["bytes"])
                if "bytes" in array
                else base64.b64decode(array["base64"])
                for topic, array in arrays.items()
            },
        )


def main() -> None:
    replies, stack = os.fdopen(os.dup(1), "w"), None
    os.dup2(2, 1)  # DDS prints its warnings on standard output
    try:
        for request, messages in requests():
            try:
                if request["type"] == "reset":
                    stack = Stack(request["args"]["launch"])
                    bridge = Bridge(stack, request["args"])
                    reply = bridge.start(messages, request["timeout_s"])
                else:
                    reply = bridge.step(messages, request["awaited"], request["timeout_s"])
            except (StackError, OSError) as error:
                reply = {"error": str(error)}
            print(json.dumps(reply), file=replies, flush=True)
    except (EOFError, BrokenPipeError):
        pass
    finally:
        if stack:
            stack.stop()
    os._exit(0)


if __name__ == "__main__":
    main()
