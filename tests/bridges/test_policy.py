from pathlib import Path

import pytest

import gridpatrol
from gridpatrol.bridges import policy as learned
from gridpatrol.runs.execution.file_bundle import pack, unpack

WEIGHTS = Path(learned.__file__).parent / "weights"


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["approach", "knob-turn"])
def test_the_shipped_policy_succeeds_with_the_network_and_fails_without_masks(suite, tmp_path):
    settings = {"controller": "learned", "rules.time_limit_s": 15}
    network = gridpatrol.run(suite, out=tmp_path / "network", episodes=3, settings=settings)
    settings |= {"perception": "blank", "cameras.size_px": [160, 128]}
    blank = gridpatrol.run(suite, out=tmp_path / "blank", episodes=2, settings=settings)
    assert network.cells[0].metrics["failures"].value <= 1
    assert blank.cells[0].metrics["failures"].value == 2


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        (f"policy: {WEIGHTS}/knob-turn-1.onnx\ncompact: knob-turn-1", 'needs "approach-1"'),
        (f"policy: {WEIGHTS}/knob-turn-1.onnx\ncompact: approach-1", "takes 1 x 16"),
        ("policy: card.yaml\ncompact: approach-1", "not a usable ONNX model"),
        ("policy: gone.onnx\ncompact: approach-1", "no such file"),
        ("model: m.onnx\nclasses: [a, b]", 'goes under "perception"'),
    ],
    ids=["task", "sizes", "damaged", "missing", "segmenter"],
)
def test_a_card_that_does_not_fit_stops_the_run(card, cause, write, tmp_path):
    with pytest.raises(gridpatrol.InputError, match=cause):
        gridpatrol.run(
            "approach", out=tmp_path / "run", settings={"controller": write(card, "card.yaml")}
        )


def test_a_policy_travels_to_a_worker_with_its_card(write, tmp_path):
    policy = write((WEIGHTS / "approach-1.onnx").read_bytes(), "mine/policy.onnx")
    card = write(f"policy: {policy}\ncompact: approach-1", "card.yaml")
    ((plan, index),) = gridpatrol.plan("approach", settings={"controller": card}).cells()
    moved = unpack(pack(plan.cells[index], "controller"), tmp_path / "worker")
    policy.unlink()
    assert gridpatrol.plan("approach", settings={"controller": moved[str(card)]})
