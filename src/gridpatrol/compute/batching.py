"""One process that owns a device, and answers many workers' requests in batches.

A worker runs an ordinary env. Within `connected`, its cameras and its network ask the server and
wait. The server gathers what is asked at about the same time, and hands it to a `Service`.
"""

import faulthandler
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any, NamedTuple, Protocol

from gridpatrol.compute.devices import find_device
from gridpatrol.compute.lines import Failure, Line, listen, private_folder
from gridpatrol.compute.pool import WorkerProcess
from gridpatrol.compute.workers import set_watchdog

PATIENCE_S = 0.002  # after a request, for the next
ROUND_LIMIT_S = 600.0  # the first rounds compile kernels


class Service(Protocol):
    """Answers the requests of one group, such as those for one model. Callers are numbered."""

    def answer(self, requests: Mapping[int, Any]) -> Mapping[int, Any]: ...

    def forget(self, caller: int) -> None:
        """Drop what is held for a caller that has left."""


ServiceKind = Callable[[str, Any], Service]  # a class, which takes the device's name and the group


class _Request(NamedTuple):
    caller: int
    kind: ServiceKind | None  # None once the caller has hung up
    group: Hashable
    content: Any
    reply: Future[Any]


class _Batcher:
    """The inside of the server. Every service runs on one thread, which holds the device."""

    def __init__(self, device: str) -> None:
        self._device, self._queue, self._callers = device, SimpleQueue[_Request](), set[Line]()
        self._services: dict[tuple[ServiceKind, Hashable], Service] = {}
        self._joined: dict[int, dict[ServiceKind, Service]] = defaultdict(dict)

    def attend(self, line: Line) -> None:
        self._callers.add(line)
        try:
            while True:
                self._queue.put(request := _Request(id(line), *line.receive(), Future()))  # type: ignore[call-arg]
                line.send(request.reply.result())
        finally:
            self._callers.remove(line)
            self._queue.put(request := _Request(id(line), None, None, None, Future()))
            request.reply.result()  # so that no other line has this one's id meanwhile

    def _gather(self) -> list[_Request]:
        requests = [self._queue.get()]
        with suppress(Empty):
            while len(requests) < len(self._callers):
                requests.append(self._queue.get(timeout=PATIENCE_S))
        return requests

    def _answer(self, kind: ServiceKind | None, group: Hashable, asked: dict[int, Any]) -> Any:
        if kind is None:
            for caller in asked:
                for left in self._joined.pop(caller, {}).values():
                    left.forget(caller)
            return asked
        if (service := self._services.get((kind, group))) is None:
            service = self._services[kind, group] = kind(self._device, group)
        for caller in asked:  # each is in one group of a kind at a time
            if (left := self._joined[caller].get(kind, service)) is not service:
                left.forget(caller)
            self._joined[caller][kind] = service
        return service.answer(asked)

    def _replies(self, kind: ServiceKind | None, group: Hashable, asked: dict[int, Any]) -> Any:
        """Answer a batch. If that fails, answer each alone, so that a fault costs only its own."""
        try:
            return self._answer(kind, group, asked)
        except (Exception, SystemExit) as error:
            if len(asked) == 1:
                return dict.fromkeys(asked, Failure.of(error))
        return {k: self._replies(kind, group, {k: own})[k] for k, own in asked.items()}

    def run(self) -> None:
        while True:
            groups = defaultdict[Any, list[_Request]](list)
            for request in self._gather():
                groups[request.kind, request.group].append(request)
            set_watchdog(ROUND_LIMIT_S)
            for (kind, group), requests in groups.items():
                replies = self._replies(kind, group, {r.caller: r.content for r in requests})
                for request in requests:
                    request.reply.set_result(replies[request.caller])
            faulthandler.cancel_dump_traceback_later()


@cache
def _serve(address: str, device: str) -> None:
    find_device(device)
    batcher = _Batcher(device)
    Thread(target=batcher.run, daemon=True).start()
    listen(address, batcher.attend)


class BatchServer:
    """The process that owns a device. It raises `InputError` if that is absent."""

    def __init__(self, device: str) -> None:
        self._device, self._folder = device.strip().lower(), private_folder()
        self._process, self._lock = WorkerProcess(), Lock()
        try:
            self.address()
        except BaseException:
            self.close()
            raise

    def address(self) -> str:
        """Give the address to connect to. A server that has died is started again."""
        address = str(Path(self._folder.name, "server"))
        with self._lock:
            self._process.call(_serve, address, self._device)
        return address

    def close(self) -> None:
        self._process.close()
        self._folder.cleanup()


class Client:
    """A worker's end. `turn` is a lock that it holds, and lends to other threads while it waits."""

    def __init__(self, address: str, turn: "Lock | None" = None) -> None:
        self._line, self._turn = Line.to(address, "The process that owns the device"), turn
        self.held: dict[str, object] = {}  # notes on what the server has been sent

    def ask(self, kind: ServiceKind, group: Hashable, content: Any) -> Any:
        self._line.send((kind, group, content))
        if self._turn:
            self._turn.release()
        try:
            return self._line.answer()
        finally:
            if self._turn:
                self._turn.acquire()

    def close(self) -> None:
        self._line.close()


CLIENT: ContextVar[Client | None] = ContextVar("client", default=None)


@contextmanager
def connected(address: str | None, turn: "Lock | None" = None) -> Iterator[None]:
    """Have this thread's envs render and segment on a server. Without an address, do nothing."""
    if address is None:
        yield
        return
    with closing(Client(address, turn)) as client:
        token = CLIENT.set(client)
        try:
            yield
        finally:
            CLIENT.reset(token)


def is_cpu(device: str) -> bool:
    return device.strip().lower() == "cpu"


@contextmanager
def serving(device: str) -> Iterator[str | None]:
    """Give the address of a server on a GPU, or None for the CPU, where each worker has a core."""
    if is_cpu(device):
        yield None
        return
    with closing(BatchServer(device)) as server:
        yield server.address()
