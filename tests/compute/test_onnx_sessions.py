import runpy
import sys
from unittest import mock

import gridpatrol
from gridpatrol.compute import onnx_sessions


def test_telemetry_is_switched_off_in_a_runtime_that_was_imported_first(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", runtime := mock.Mock())
    monkeypatch.setattr("gymnasium.register", mock.Mock())
    runpy.run_path(gridpatrol.__file__)
    runtime.disable_telemetry_events.assert_called_once()


def test_cudas_libraries_are_loaded_before_a_session_that_needs_them(monkeypatch):
    monkeypatch.setattr(onnx_sessions, "onnxruntime", runtime := mock.Mock())
    onnx_sessions.open_session("m.onnx")
    onnx_sessions.open_session("m.onnx", [("CUDAExecutionProvider", {})])
    calls = [
        name for name, *_ in runtime.mock_calls if name in ("preload_dlls", "InferenceSession")
    ]
    assert calls == ["InferenceSession", "preload_dlls", "InferenceSession"]
