"""Lines of JSON to another process and back. docs/your-controller.md gives the protocol."""

import json
import os
import select
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any

import numpy as np
import pybase64
from pydantic import BaseModel

PROTOCOL = 1
MAX_REPLY_BYTES = 1 << 26
MAX_LISTED = 64  # numbers of a vector; longer arrays go as bytes
PIPE_BYTES = 1 << 20  # so that a frame is written at once
# Properties that are sent beside the fields.
DERIVED = (
    *("focal_px", "centre_px", "camera_mount", "still", "radius_m", "response_s", "braking_mps2"),
    *("rotor_offset_m", "thrust_coefficient", "action"),
)
GRACE_S = 1.0  # to end by itself, once its input has closed
ERROR_TAIL_CHARACTERS = 3000
_GAP = uuid.uuid4().hex  # keeps the place of base64, which JSON's encoder would be slow to scan


class ProgramError(RuntimeError):
    """The other process broke the protocol, ended, or took too long."""


def is_bulky(value: Any) -> bool:
    return isinstance(value, np.ndarray) and (value.ndim > 1 or value.size > MAX_LISTED)


def to_plain(value: Any) -> Any:
    """Convert a value that JSON has no type for to a number, a list or a dict."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    own = dict(value) if isinstance(value, BaseModel) else [f.name for f in fields(value)]
    names = [*own, *(name for name in DERIVED if hasattr(value, name))]
    return {name: getattr(value, name) for name in names}


def bytes_of(array: np.ndarray) -> memoryview:
    """Give an array's numbers, little-endian and row by row."""
    return np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel().view(np.uint8).data


def encode(message: Mapping[str, Any], is_binary: bool = False) -> bytes:
    """Write a message as a line. In binary, the bytes of its arrays follow the line."""
    arrays: list[memoryview] = []

    def convert(value: Any) -> Any:
        if isinstance(value, memoryview):
            value = np.asarray(value)
        elif not is_bulky(value):
            return to_plain(value)
        arrays.append(bytes_of(value))
        content = {"bytes": value.nbytes} if is_binary else {"base64": _GAP}
        return {"dtype": value.dtype.name, "shape": value.shape, **content}

    line = json.dumps(message, default=convert).encode() + b"\n"
    if is_binary:
        return b"".join([line, *arrays])
    first, *others = line.split(_GAP.encode())
    pairs = zip(map(pybase64.b64encode, arrays), others, strict=True)
    return b"".join([first, *(part for pair in pairs for part in pair)])


def decode_array(array: Mapping[str, Any]) -> np.ndarray:
    data = pybase64.b64decode(array["base64"])
    return np.frombuffer(data, np.dtype(array["dtype"]).newbyteorder("<")).reshape(array["shape"])


def _wait_for(descriptor: int, event: int, deadline: float) -> None:
    poll = select.poll()
    poll.register(descriptor, event)
    if not poll.poll(1000 * max(deadline - time.monotonic(), 0)):
        raise TimeoutError


class Peer:
    """A process that answers each message with a line."""

    def __init__(
        self,
        words: Sequence[str],
        shown: Sequence[str],
        environment: Mapping[str, str] | None = None,
        grace_s: float = GRACE_S,
        own_session: bool = False,
    ) -> None:
        """Errors name it by `shown`. In its `own_session` it outlives a worker that is killed."""
        self._name, self._grace_s, self._own_session = shlex.join(shown), grace_s, own_session
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = process = subprocess.Popen(
            words,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=environment,
            start_new_session=own_session,
        )
        assert process.stdin and process.stdout
        self._input, self._output, self._unread = process.stdin, process.stdout, bytearray()
        self.is_binary = False
        os.set_blocking(self._input.fileno(), False)
        if sys.platform == "linux":
            import fcntl

            with suppress(PermissionError):  # a user's pipes may only hold so much in all
                fcntl.fcntl(self._input, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def _write(self, data: bytes, deadline: float) -> None:
        left, descriptor = memoryview(data), self._input.fileno()
        with suppress(BrokenPipeError):
            while left:
                _wait_for(descriptor, select.POLLOUT, deadline)
                left = left[os.write(descriptor, left) :]

    def _read_line(self, deadline: float) -> bytes:
        while b"\n" not in self._unread and len(self._unread) < MAX_REPLY_BYTES:
            _wait_for(self._output.fileno(), select.POLLIN, deadline)
            if not (more := os.read(self._output.fileno(), 1 << 16)):
                break
            self._unread += more
        line, end, self._unread = self._unread.partition(b"\n")
        return bytes(line + end)

    def ask(self, message: Mapping[str, Any], timeout_s: float) -> dict[str, Any]:
        data, kind = encode(message, self.is_binary), message["type"]
        try:
            self._write(data, deadline := time.monotonic() + timeout_s)
            line = self._read_line(deadline)
        except TimeoutError:
            if not self._own_session:
                self._process.kill()
            cause = f'no answer to "{kind}" in {timeout_s:g} s. Does it flush its output?'
            raise self.failure(cause) from None
        if not line:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(GRACE_S)
            status = self._process.returncode
            raise self.failure(f'it ended with status {status} before answering "{kind}".')
        with suppress(ValueError):
            if isinstance(reply := json.loads(line), dict):
                return reply
        raise self.failure(
            f"it wrote {line[:200]!r}, which is no JSON object, such as "
            '{"action": [...]}. Anything else belongs on standard error.'
        )

    def failure(self, cause: str) -> ProgramError:
        """End the process, and make an error that holds the end of its log."""
        said = self.stop()[-ERROR_TAIL_CHARACTERS:]
        shown = f"Its standard error ended with:\n{said}\n" if said else ""
        last = "".join(f" It last said: {line}" for line in said.strip().splitlines()[-1:])
        return ProgramError(f"{shown}{self._name}: {cause}{last}")

    def stop(self) -> str:
        """End the process, and return what it wrote to its standard error."""
        if self._log.closed:
            return ""
        self._input.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(self._grace_s)
        if self._own_session:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self._output.close()
        with self._log as log:
            log.seek(0)
            return log.read().decode(errors="replace")
