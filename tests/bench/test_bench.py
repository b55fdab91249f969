"""What the benchmark writes. How fast anything is, no test says."""

import json

import pytest

from gridpatrol.bench import figures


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
    assert set(task["step_ms"]) == {"simulation", "perception", "controller"}
    assert len(task["held_mb"]) == 2
    assert "eager torch" in result.stdout
    assert 'Did you mean "knob-turn"' in cli("bench", "--task", "knob-trun", "--out", "b").stderr
