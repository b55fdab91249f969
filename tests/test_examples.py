from pathlib import Path

import numpy as np
import pytest

import gridpatrol

EXAMPLES = Path(__file__).parents[1] / "examples"
# Whole flights are the slow part, and two of them show that a lens and a mesh can be flown with.
SHORTENED = ("weather", "extends")
CAUSES = {
    "camera": {None},
    "tower": {None},
    "weather": {"timeout"},
    "extends": {"timeout"},
    "model": {"missed_string"},
    "controller": {"missed_string"},
    "program": {"missed_string"},
    "localizer": {None, "declined", "collision", "wrong_cabinet", "out_of_reach"},
}


@pytest.mark.parametrize(
    "name", sorted(path.parent.name for path in EXAMPLES.glob("*/scenario.yaml"))
)
def test_an_example_runs_and_passes(name, tmp_path):
    settings = {"rules.time_limit_s": 3} if name in SHORTENED else {}
    results = gridpatrol.run(EXAMPLES / name / "scenario.yaml", out=tmp_path, settings=settings)
    records = [record for cell in results.cells for record in cell.records]
    assert results.exit_status == 0, records[0].traceback
    assert {record.cause for record in records} <= CAUSES[name]
    is_lacking = "Not predicted by the model" in (tmp_path / "summary.md").read_text()
    assert is_lacking == (name == "model")


def test_check_shows_the_tensor_that_the_model_receives(cli):
    result = cli("check", EXAMPLES / "model/card.yaml")
    assert result.exit_code == 0
    assert "[1, 3, 256, 256] float32" in result.stdout
    assert "Not predicted by this model: pylon, damper, hardware, conductor." in result.stdout
    tensor = np.load("runs/check-card/inputs.npz")["images"]
    assert tensor[..., :25, :] == pytest.approx(114 / 255)  # the letterbox's bar
    assert tensor[..., 26:-26, :].std() > 0.05
    assert Path("runs/check-card/check.png").read_bytes().startswith(b"\x89PNG")
    assert cli("check", EXAMPLES / "model/card.yaml").exit_code == 0
