"""Names that are not UTF-8, as an old archive from Windows leaves them."""

import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import gridpatrol
from gridpatrol.perception.segmenters import MODELS, find_card
from gridpatrol.storage.images import write_picture

NAME = os.fsdecode(b"caf\xe9")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / NAME).mkdir()
    for suffix in (".yaml", ".onnx"):
        shutil.copy(MODELS.paths()["knob"].with_suffix(suffix), folder)
    for name in (NAME, "b"):
        write_picture(folder / f"in/rgb/{name}.png", np.zeros((32, 32, 3), np.uint8))
    write_picture(folder / f"in/labels/{NAME}.png", np.eye(32, dtype=np.uint8))
    (folder / "in/conditions.csv").write_bytes(b"frame,H\xc3\xb6he\ncaf\xe9.png,3\n")
    (folder / "in" / f"{NAME}.txt").touch()
    return folder


@pytest.mark.slow
def test_segment_takes_them_for_pictures_folders_and_models(folder):
    launch = [sys.executable, "-c", "from gridpatrol.cli.main import main; main()"]
    words = ["segment", folder / "knob.yaml", folder / "in", "--out", folder / "out"]
    shown = subprocess.run([*launch, *words], capture_output=True, check=True).stdout.decode()
    assert "caf\\udce9.txt" in shown and (folder / "out/masks" / f"{NAME}.png").exists()
    assert list(json.loads((folder / "out/scores.json").read_text())["by"]) == ["Höhe"]


def test_a_cards_digest_does_not_depend_on_its_folders_name(folder):
    assert find_card(str(folder / "knob.yaml")).digest() == find_card("knob").digest()


def test_places_writes_them_as_escapes(folder):
    (folder / "in/rgb/b.png").unlink()
    gridpatrol.places(folder / "in", folder / "out")
    assert (folder / "out/keyframes.csv").read_text().split() == ["frame", "caf\\udce9.png"]


@pytest.mark.slow
def test_a_checkpoint_opens_in_such_a_folder(folder):
    import torch

    from gridpatrol.training.checkpoints import TrainingFolder

    recipe = SimpleNamespace(resolved=lambda: {"frames": NAME}, files_digest=lambda: "")
    TrainingFolder(folder, recipe).save([[7]], {"network": {"bias": torch.ones(1)}})
    found = TrainingFolder(folder, recipe).open()
    assert (found.history, found.part("network")["bias"].item()) == ([[7]], 1)
