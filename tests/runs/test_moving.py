"""A run folder that is zipped on one machine and unzipped beside a checkout on another."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import gridpatrol
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.identity import first_difference
from gridpatrol.runs.inputs import InputFile
from gridpatrol.runs.relocation import relocate_manifest
from gridpatrol.storage.files import digest

EXAMPLES = Path(__file__).parents[2] / "examples"
SUITE = """
name: code
task: knob-turn
episodes: 1
perception: ../models/card.yaml
controller: mine.py:Mine
controller_args: {table: {file: table.txt}}
cameras: {calibration: lens.yaml, size_px: [64, 48]}
rules: {time_limit_s: 1}
---
name: program
task: knob-turn
episodes: 1
perception: blank
controller: {command: [./agent]}
cameras: {size_px: [32, 32]}
rules: {time_limit_s: 1}
"""
FILES = {
    "tests/s.yaml": SUITE,
    "tests/table.txt": "1",
    "tests/mine.py": """
from pathlib import Path

class Mine:
    def __init__(self, table): self.declines = int(Path(table).read_text())
    def reset(self, briefing, seed): ...
    def act(self, observation): return [0] * 8 + [self.declines, 0]
""",
    "tests/agent": "#!/bin/sh\nwhile read a; do echo '{\"action\": [0,0,0,0,0,0,0,0,1,0]}'; done",
    "models/card.yaml": "model: net.py:build\ninputs: {x: {source: rgb}}\noutput: logits\n"
    "classes: [background, knob]",
    "models/weights.txt": "-1",
    "models/net.py": """
import pathlib, numpy as np

def build():
    w = float((pathlib.Path(__file__).parent / "weights.txt").read_text())
    return lambda x: np.stack([0 * x[:, 0], 0 * x[:, 0] + w], axis=1)
""",
}


def checkout(root):
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    shutil.copy(EXAMPLES / "camera/calibration.yaml", root / "tests/lens.yaml")
    return root


@pytest.mark.slow
def test_an_artefact_replays_blames_compares_and_resumes_elsewhere(tmp_path, monkeypatch):
    """The folders' names are not UTF-8 either, where the file system allows that."""
    odd = os.fsdecode(b"caf\xe9") if sys.platform == "linux" else "café"
    monkeypatch.chdir(checkout(tmp_path / "ci" / odd))
    Path("tests/agent").chmod(0o755)
    gridpatrol.run("tests/s.yaml", out="results", workers=1)
    artefact = tmp_path / "home" / f"{odd}-results"
    shutil.copytree("results", artefact, ignore=shutil.ignore_patterns(".*"))
    monkeypatch.chdir(here := checkout(tmp_path / "home" / f"my {odd}"))  # with no executable bit
    shutil.rmtree(tmp_path / "ci")

    for episode in ("code_c1_s0", "program_c1_s0"):
        replay = gridpatrol.replay(artefact, episode)
        assert (replay.diverged_at, replay.changed, replay.replayed.cause) == (
            None,
            None,
            "declined",
        )
    blames = gridpatrol.blame(artefact, workers=1).blames
    assert [blame.culprit for blame in blames.values()] == ["controller"] * 2
    before = shutil.copytree(artefact, tmp_path / "before" / odd)
    results = gridpatrol.run("tests/s.yaml", out=artefact, episodes=2, workers=1, baseline=before)
    assert (results.reused, [cell.pairs for cell in results.comparison.cells]) == (2, [1, 1])

    (here / "models/weights.txt").write_text("-2")
    with pytest.raises(gridpatrol.InputError, match=r"weights\.txt is not the file"):
        gridpatrol.blame(before)


def stored_plan(root, monkeypatch, **settings):
    """A folder that holds only the manifest, of a program that has an interpreter of its own."""
    monkeypatch.chdir(checkout(root))
    (root / ".venv/bin").mkdir(parents=True)
    (root / ".venv/bin/python").symlink_to(sys.executable)
    settings |= {
        "perception": "oracle",
        "controller": {"command": [".venv/bin/python", "tests/mine.py"]},
        "cameras.calibration": "tests/lens.yaml",
        "episodes": 1,
    }
    manifest, folder = gridpatrol.plan("knob-turn", settings=settings), RunFolder(root / "run")
    with folder.writing(manifest):
        return folder.manifest()


def test_files_are_found_by_their_content_in_a_checkout_beside_the_run(tmp_path, monkeypatch):
    manifest = stored_plan(tmp_path / "ci/robot", monkeypatch)
    here = stored_plan(tmp_path / "home/right", monkeypatch)
    (checkout(tmp_path / "home/edited") / "tests/mine.py").write_text("# other code")
    monkeypatch.chdir(tmp_path / "home")
    shutil.rmtree(tmp_path / "ci")
    (cell,) = relocate_manifest(manifest, tmp_path / "home/artefact").scenarios[0].cells
    assert cell.resolved["controller"] == here.scenarios[0].cells[0].resolved["controller"]
    assert cell.identity() == manifest.scenarios[0].cells[0].identity()


def test_a_plain_argument_that_is_a_full_path_moves_with_the_checkout(tmp_path, monkeypatch):
    def plan_in(root):
        weights = root / "models/weights.txt"
        manifest = stored_plan(root, monkeypatch, **{"controller_args.weights": str(weights)})
        manifest.inputs = [InputFile(path=str(weights), sha256=digest([weights]))]
        return manifest

    there, here = plan_in(tmp_path / "ci/robot"), plan_in(tmp_path / "home/robot")
    shutil.rmtree(tmp_path / "ci")
    assert first_difference(there, here) is None
    (cell,) = relocate_manifest(there, tmp_path / "home/artefact").scenarios[0].cells
    assert cell.setting("controller_args.weights") == f"{tmp_path}/home/robot/models/weights.txt"


def test_a_replay_names_the_file_that_nothing_matches(tmp_path, monkeypatch):
    stored_plan(tmp_path / "ci/robot", monkeypatch)
    record = {"episode": "knob-turn_c1_s0", "seed": 0, "status": "error", "cause": "ValueError"}
    artefact = shutil.copytree("run", tmp_path / "home/artefact")
    (artefact / "episodes").mkdir()
    (artefact / "episodes/knob-turn_c1_s0.json").write_text(json.dumps(record))
    monkeypatch.chdir(checkout(tmp_path / "home/robot"))
    Path("tests/mine.py").write_text("# other code")
    shutil.rmtree(tmp_path / "ci")
    with pytest.raises(gridpatrol.InputError, match=r'"controller" needs .*tests/mine\.py'):
        gridpatrol.replay(artefact, "knob-turn_c1_s0")


@pytest.mark.slow
def test_a_replay_leaves_the_verdict_of_a_shard_and_of_a_partial_merge(tmp_path):
    settings = {"perception": "blank", "cameras.size_px": [32, 32], "rules.time_limit_s": 1}
    shard = gridpatrol.run(
        "knob-turn", out=tmp_path / "1", episodes=2, shard=(1, 2), settings=settings, workers=1
    )
    merged = gridpatrol.merge(shard.folder, out=tmp_path / "merged")
    assert (shard.verdict, merged.verdict) == ("pass", "undecided")
    for results in (shard, merged):
        page = results.folder / "report.html"
        title = page.read_text().partition("</h1>")[0]
        gridpatrol.replay(results.folder, "knob-turn_c1_s0")
        assert page.read_text().partition("</h1>")[0] == title
