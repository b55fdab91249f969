"""Opening an ONNX file to run it."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import onnxruntime

from gridpatrol.errors import InputError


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
