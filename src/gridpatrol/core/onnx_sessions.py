"""Opening an ONNX file to run it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnxruntime

from gridpatrol.core.errors import InputError


def open_session(
    path: str | Path, providers: Sequence[Any] = ("CPUExecutionProvider",)
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # episodes share out the cores, and stay repeatable
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(str(path), options, providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise InputError(f"{path}: not a usable ONNX model: {error}") from error
