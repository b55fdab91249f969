"""Messages between this program's own processes, over sockets in a private folder."""

import pickle
import socket
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

import numpy as np

from gridpatrol.errors import WorkerLostError
from gridpatrol.storage.files import reporting_os_errors

LARGE_BYTES = 8192  # an array of this size is sent as it lies, and not copied into the pickle


def private_folder() -> tempfile.TemporaryDirectory[str]:
    """Make a place for sockets that no other user can reach."""
    with reporting_os_errors(Path("the folder for temporary files")):
        return tempfile.TemporaryDirectory(prefix="gridpatrol-")


class Failure(NamedTuple):
    """An answer that `Line.answer` raises."""

    error: Exception

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        """An exit, or an error that cannot be sent as it is, goes as a `RuntimeError`."""
        sent: Exception = RuntimeError(f"{type(error).__name__}: {error}")
        with suppress(Exception):
            sent = pickle.loads(pickle.dumps(error)) if isinstance(error, Exception) else sent
        sent.add_note("In another process:\n" + "".join(traceback.format_exception(error)))
        return cls(sent)


class Line:
    """One end of a connection. Large arrays cross it without holding Python's lock."""

    def __init__(self, connection: socket.socket, peer: str) -> None:
        self._socket, self._peer = connection, peer

    @classmethod
    def to(cls, address: str, peer: str) -> "Line":
        """Connect to a process that `listen`s. `peer` names it, should it die."""
        line = cls(socket.socket(socket.AF_UNIX), peer)
        if line._socket.connect_ex(address):
            line.close()
            raise line._lost()
        return line

    def _lost(self) -> WorkerLostError:
        return WorkerLostError(f"{self._peer} died. If memory ran out, use fewer workers or envs.")

    def send(self, message: object) -> None:
        large: list[memoryview] = []

        def is_kept_in(buffer: pickle.PickleBuffer) -> bool:
            if (view := buffer.raw()).nbytes >= LARGE_BYTES:
                large.append(view)
            return view.nbytes < LARGE_BYTES

        body = pickle.dumps(message, 5, buffer_callback=is_kept_in)
        head = pickle.dumps((body, [view.nbytes for view in large]))
        try:
            for part in (memoryview(len(head).to_bytes(8) + head), *large):
                self._socket.sendall(part)
        except ConnectionError:
            raise self._lost() from None

    def _read(self, size: int) -> memoryview:
        whole = left = np.empty(size, np.uint8).data
        while len(left):
            try:
                count = self._socket.recv_into(left, 0, socket.MSG_WAITALL)
            except ConnectionError:
                count = 0
            if not count:
                raise self._lost()
            left = left[count:]
        return whole

    def receive(self) -> Any:
        body, sizes = pickle.loads(self._read(int.from_bytes(self._read(8))))
        return pickle.loads(body, buffers=[self._read(size) for size in sizes])

    def answer(self) -> Any:
        """Receive a reply, and raise it if it is a failure."""
        if isinstance(reply := self.receive(), Failure):
            raise reply.error
        return reply

    def close(self) -> None:
        self._socket.close()


def listen(address: str, attend: Callable[[Line], None]) -> None:
    """From now on, give each caller a thread that attends to it until it hangs up."""
    with reporting_os_errors(path := Path(address)):
        path.unlink(missing_ok=True)
        listener = socket.create_server(address, family=socket.AF_UNIX, backlog=4096)

    def converse(connection: socket.socket) -> None:
        with connection:
            try:
                attend(Line(connection, "The caller"))
            except WorkerLostError:
                return

    def accept() -> None:
        while True:
            Thread(target=converse, args=(listener.accept()[0],), daemon=True).start()

    Thread(target=accept, daemon=True).start()
