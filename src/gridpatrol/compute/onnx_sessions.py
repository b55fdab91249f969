"""Opening an ONNX file to run it, and finding the files that hold its weights."""

import mmap
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import onnxruntime

from gridpatrol.errors import InputError
from gridpatrol.storage.files import cached_by_mtime, reporting_os_errors


class _RawPath:
    """A path as bytes, since ONNX Runtime takes text only if it is UTF-8, and bytes as a model."""

    def __init__(self, path: str | Path) -> None:
        self._path = path

    def __fspath__(self) -> bytes:
        return os.fsencode(self._path)


def open_session(
    path: str | Path, providers: Sequence[Any] = ("CPUExecutionProvider",)
) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()  # some builds do not heed the environment variable
    if any("CUDA" in str(provider) for provider in providers):
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()  # pip puts CUDA's libraries where the loader does not look
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # episodes share out the cores, and stay repeatable
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(
            _RawPath(path), options, providers, enable_fallback=False
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise InputError(f"{path}: not a usable ONNX model: {error}") from error


@cached_by_mtime
def _external_data(path: Path) -> list[str]:
    import onnx
    from google.protobuf.message import DecodeError, Message

    def locations(message: Message) -> Iterator[str]:
        """A tensor may be an initializer or an attribute, in any subgraph or function."""
        if isinstance(message, onnx.TensorProto):
            yield from (entry.value for entry in message.external_data if entry.key == "location")
            return
        for field, value in message.ListFields():
            if field.message_type:
                for child in [value] if isinstance(value, Message) else value:
                    yield from locations(child)

    try:
        return sorted(set(map(os.fsdecode, locations(onnx.load_from_string(path.read_bytes())))))
    except DecodeError:  # `open_session` will say what is wrong with it
        return []


def onnx_files(path: Path) -> list[Path]:
    """List a model's file, and those within its folder that hold its external data."""
    with reporting_os_errors(path), path.open("rb") as file:
        if not path.stat().st_size:
            return [path]
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            # Most models lack the key, and are spared the slow import of `onnx`.
            names = _external_data(path) if data.find(b"location") >= 0 else []
    beside = (path.parent / name for name in names)
    return [path, *(p for p in beside if ".." not in p.parts and p.is_relative_to(path.parent))]
