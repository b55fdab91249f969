"""What the benchmark writes. How fast anything is, no test says."""

import json

import pytest

from gridpatrol.bench import bridges, figures


@pytest.mark.slow
def test_it_writes_each_headline_figure_with_its_spread(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "ENOUGH_S", 0)
    result = cli("bench", "--task", "Knob-Turn", "--episodes", 2, "--out", "bench")
    found = json.loads((tmp_path / "bench/bench.json").read_text())
    task = found["tasks"]["knob-turn"]
    for name in (
        "render_vs_tinyrenderer",
        "loop_vs_plain_stack",
        "two_workers_vs_one",
        "real_time_factor",
    ):
        assert 0 < task["figures"][name]["low"] <= found[name] <= task["figures"][name]["high"]
        assert name in result.stdout
    assert set(found["bridges"]) == {"program_step_ms", "binary_program_step_ms"}
    assert 0 < found["program_step_ms"] == found["bridges"]["program_step_ms"]["median"]
    assert set(task["step_ms"]) == {"simulation", "perception", "controller"}
    assert len(task["held_mb"]) == 2
    assert "ONNX Runtime, in floating point" in result.stdout
    assert 'Did you mean "knob-turn"' in cli("bench", "--task", "knob-trun", "--out", "b").stderr


@pytest.mark.slow
def test_a_ros2_node_is_timed_in_the_python_that_is_named(ros2, monkeypatch):
    monkeypatch.setattr(bridges, "STEPS", 8)
    spread = bridges.measure_bridges("knob-turn", "python3")["ros2_step_ms"]
    assert 0 < spread.low <= spread.high
    assert spread.samples == 8
