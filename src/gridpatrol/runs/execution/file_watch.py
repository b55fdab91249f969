"""Seeing which files a user's code reads and writes in an episode.

Python's audit hook shows what Python opens and imports. A C library or another process opens files
unseen, so a file also counts if an argument, a word of a command or a string in the code names it.
"""

import functools
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from gridpatrol.config.user_code import is_library
from gridpatrol.runs.execution.named_files import named_files, strings_in
from gridpatrol.runs.inputs import InputFile
from gridpatrol.runs.records import CellPlan
from gridpatrol.storage.files import digest

CLOCK_TICK_S = 0.02  # by which a file's time may lag behind the clock
_OF_THE_SYSTEM = re.compile(
    r"/(proc|sys|dev|etc|bin|lib\w*|System|usr/(bin|lib\w*|share))/"
    r"|.*(\.nb[ic]$|\.(dist|egg)-info/|/__pycache__/|/bin/python[0-9.]*$)"
)


def _is_importing_a_library(frame: FrameType | None) -> bool:
    """Whether a library is being imported, and so opens files that are not the user's."""
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame is not None and is_library(frame.f_code.co_filename)


class FileWatch:
    def __init__(self, cell: CellPlan) -> None:
        self._started, self._packages = time.time(), set(cell.own_packages)
        time.sleep(CLOCK_TICK_S)  # so that every file written from here on has a later time
        self._assets = {os.path.normpath(f) for a in cell.assets.values() for f in a.files}
        arguments = [v for k, v in cell.resolved.items() if k.endswith("_args")]
        self._names = set(strings_in([arguments, cell.resolved.get("controller")]))
        self._hashes: dict[str, str | None] = {}
        self._writable: set[str] = set()  # opened for both reading and writing
        self._read: set[str] = set()  # opened by Python, which has not written them
        self._hashing = threading.local()

    def _is_watched(self, path: str) -> bool:
        is_foreign = _OF_THE_SYSTEM.match(path) or is_library(path, self._packages)
        return not is_foreign and path not in self._assets

    def _is_new(self, path: str) -> bool:
        return Path(path).stat().st_ctime >= self._started

    def _record(self, name: Any, is_written: bool = False) -> None:
        path = os.path.abspath(os.fsdecode(name))  # noqa: PTH100
        if path.endswith(".pyc") and "/__pycache__/" in path and not is_written:
            path = source_from_cache(path)
        if not self._is_watched(path):
            return
        if is_written:
            self._hashes[path] = None
        elif path not in self._hashes and Path(path).is_file() and not self._is_new(path):
            self._hashes[path] = digest([Path(path)])

    def _record_read(self, name: Any) -> None:
        path = os.path.abspath(os.fsdecode(name))  # noqa: PTH100
        if self._hashes.get(path, "") is not None:
            self._read.add(path)
        self._record(name)

    def on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if getattr(self._hashing, "is_busy", False):
            return
        self._hashing.is_busy = True
        try:
            with suppress(OSError, TypeError, ValueError):  # the call itself reports what is wrong
                if event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT):
                    self._record(arguments[0], is_written=True)
                elif event == "open" and arguments[2] & os.O_RDWR:  # as numpy.memmap does to read
                    self._writable.add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100
                elif event == "os.rename":
                    self._record(arguments[1], is_written=True)
                elif event == "subprocess.Popen":
                    self._names.update(strings_in(arguments[1]))
                elif not _is_importing_a_library(sys._getframe()):
                    self._record_read(arguments[1 if event == "import" else 0])
        finally:
            self._hashing.is_busy = False

    def files(self) -> list[InputFile]:
        """List the files, after the watch. A named file that changed meanwhile is an output."""
        named = named_files(self._names, [*self._assets, *filter(self._hashes.get, self._hashes)])
        read = self._read - self._writable - {p for p, found in self._hashes.items() if not found}
        for path in ((named | read) - set(self._hashes)) | self._writable:
            with suppress(OSError, ValueError):
                self._record(path, is_written=Path(path).is_file() and self._is_new(path))
        kept = (path for path in self._hashes if self._hashes[path] or os.path.lexists(path))
        return [InputFile(path=p, sha256=self._hashes[p], is_read=p in read) for p in kept]


_EVENTS = {"open", "import", "os.rename", "ctypes.dlopen", "subprocess.Popen"}


@functools.cache
def _listeners() -> list[FileWatch]:
    """Add the process's one audit hook, which cannot be removed, and give its listeners."""
    listeners: list[FileWatch] = []

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS:
            for listener in listeners:
                listener.on_event(event, arguments)

    sys.addaudithook(hook)
    return listeners


@contextmanager
def watching(watch: FileWatch) -> Iterator[None]:
    _listeners().append(watch)
    try:
        yield
    finally:
        _listeners().remove(watch)
