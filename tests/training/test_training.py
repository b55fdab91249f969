import numpy as np
import pytest
import torch
from gridpatrol.training.segmenters.checkpoints import open_folder
from safetensors.torch import load_file

import gridpatrol
from gridpatrol.core.classes import INDOOR
from gridpatrol.core.frames import Frame
from gridpatrol.perception.segmenters import load_segmenter
from gridpatrol.scenarios.suites import as_overrides
from gridpatrol.training.segmenters.batches import plain_batch
from gridpatrol.training.segmenters.calibration import fit_offsets
from gridpatrol.training.segmenters.pool import validation_examples
from gridpatrol.training.segmenters.recipe import read_recipe
from gridpatrol.training.segmenters.trainer import Trainer

TINY = {
    "steps": 60,
    "cameras.size_px": [96, 64],
    "data": {
        "pool_worlds": 3,
        "validation_worlds": 3,
        "frames_per_world": 6,
        "crops_px": [64],
        "batch": 4,
    },
    "learning.checkpoints": 3,
    "calibration": {"frames": 2, "size_px": [96, 64]},
}


@pytest.fixture(scope="module", params=["fusion", "knob"])
def trained(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    return request.param, folder, gridpatrol.train(request.param, folder, TINY)


def test_training_lowers_the_loss_and_writes_its_curves(trained):
    _, folder, history = trained
    assert [point.step for point in history] == [20, 40, 60]
    assert history[-1].training_loss < 0.9 * history[0].training_loss
    assert (folder / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert b"gridpatrol/perception" not in (folder / "model.onnx").read_bytes()  # no stack traces


def test_the_exported_model_and_its_card_give_the_networks_masks(trained):
    name, folder, _ = trained
    recipe = read_recipe(name, as_overrides(TINY))
    trainer = Trainer(recipe, torch.device("cpu"))
    open_folder(folder, recipe).restore(trainer.network, trainer.optimiser)
    trainer.calibrate()
    example = validation_examples(recipe)[0]
    batch = plain_batch([example], 32, torch.device("cpu"))
    logits = trainer.network.eval()(*(batch.inputs[s] for s in recipe.training.network.sources))
    expected = logits.argmax(1)[0].numpy()
    frame = Frame(example.pictures[..., :3].copy(), thermal=example.pictures[..., 3].copy())
    mask = load_segmenter(str(folder / "model.yaml"), recipe.task.classes)(frame)
    assert np.mean(mask == expected) > 0.999


def test_an_interrupted_run_resumes_to_the_same_weights(trained, tmp_path):
    name, folder, history = trained

    def interrupt(done, total, note):
        if done == 30:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gridpatrol.train(name, tmp_path, TINY, progress=interrupt)
    assert gridpatrol.train(name, tmp_path, TINY) == history
    whole, resumed = (load_file(path / "checkpoint.safetensors") for path in (folder, tmp_path))
    assert all(torch.equal(whole[key], resumed[key]) for key in whole)


def test_another_recipes_folder_and_a_missing_device_are_refused(trained):
    name, folder, _ = trained
    with pytest.raises(gridpatrol.InputError, match="another recipe"):
        gridpatrol.train(name, folder, TINY | {"steps": 61})
    with pytest.raises(gridpatrol.InputError, match="--device cuda:99"):
        gridpatrol.train(name, folder, TINY, device="cuda:99")


def test_calibration_finds_the_offset_that_undoes_a_bias():
    rng = np.random.default_rng(0)
    labels = (rng.random((300, 300)) < 0.5).astype(np.uint8)
    logits = np.stack([np.zeros(labels.shape), rng.normal(2.0 * labels - 1, 1) + 1.2])
    assert fit_offsets(iter([(logits, labels)]), INDOOR) == pytest.approx([0, -1.2], abs=0.21)
