"""The papers' networks at full size, on small frames."""

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from gridpatrol.interfaces.gain_control import noise_frame
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.nets.resnet import ResNet50
from gridpatrol.perception.segmenters import find_card
from gridpatrol.scenarios.suites import as_overrides
from gridpatrol.training.checkpoints import Checkpoint
from gridpatrol.training.recipe_files import recipe_document
from gridpatrol.training.segmenters.recipe import read_segmenter_recipe
from gridpatrol.training.segmenters.trainer import Trainer

SMALL = {"cameras.size_px": [96, 64], "data.validation_worlds": 1, "data.pool_worlds": 1}


def recipe_of(name, settings=None):
    overrides = as_overrides(settings)
    return read_segmenter_recipe(recipe_document(name, overrides), overrides)


def size_of(module):
    return sum(weight.numel() for weight in module.parameters())


def learns_and_exports(trainer, folder):
    before = trainer.network.classifier.weight.clone()
    assert np.isfinite(trainer.train_step(0))
    assert not torch.equal(before, trainer.network.classifier.weight)
    trainer.export(folder)
    model = Model(find_card(str(folder / "model.yaml")))
    tensors = model.tensors(noise_frame((96, 64), has_thermal=True))
    expected = trainer.network.eval()(*map(torch.from_numpy, tensors.values())).detach().numpy()
    assert model.run(tensors)["logits"] == pytest.approx(
        expected, abs=1e-3 * float(np.abs(expected).max())
    )
    (folder / "model.onnx").unlink()  # it is large


def test_resnet50_has_the_published_number_of_weights():
    assert size_of(ResNet50(3)) + (2048 + 1) * 1000 == 25_557_032
    shapes = {name: list(weight.shape) for name, weight in ResNet50(3).state_dict().items()}
    assert shapes["conv1.weight"] == [64, 3, 7, 7]
    assert shapes["layer1.0.downsample.1.running_var"] == [256]
    assert shapes["layer3.5.conv2.weight"] == [256, 256, 3, 3]


@pytest.mark.slow
def test_the_fusion_papers_network_starts_from_imagenet_learns_and_exports(tmp_path):
    whole = recipe_of("fusion-paper")
    assert whole.frames.template.value_of("cameras.size_px") == [640, 480]
    weights = ResNet50(3).state_dict()
    save_file(weights | {"fc.bias": torch.zeros(1000)}, path := tmp_path / "resnet.safetensors")
    settings = SMALL | {"imagenet_weights": path, "data.crops_px": [64], "data.batch": 2}
    trainer = Trainer(recipe_of("fusion-paper", settings), torch.device("cpu"), Checkpoint([], {}))
    for encoder in (trainer.network.rgb_encoder, trainer.network.thermal_encoder):
        assert torch.equal(encoder.layer4[2].conv3.weight, weights["layer4.2.conv3.weight"])
    learns_and_exports(trainer, tmp_path)


@pytest.mark.slow
def test_the_knob_papers_network_has_its_settings_learns_and_exports(tmp_path):
    whole = recipe_of("knob-paper")
    assert (whole.steps, whole.training.data.batch, whole.training.learning.rate) == (
        200 * 300,
        1,
        1e-5,
    )
    trainer = Trainer(recipe_of("knob-paper", SMALL), torch.device("cpu"), Checkpoint([], {}))
    assert size_of(trainer.network) > 25e6
    learns_and_exports(trainer, tmp_path)
