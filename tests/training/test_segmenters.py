import json

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import gridpatrol
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.views import still_frames
from gridpatrol.interfaces.classes import INDOOR, OUTDOOR
from gridpatrol.interfaces.frames import Frame
from gridpatrol.interfaces.gain_control import noise_frame
from gridpatrol.perception.models.inputs import CHANNELS
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.nets.folding import fold_for_quantisation
from gridpatrol.perception.nets.losses import segmentation_loss
from gridpatrol.perception.segmenters import find_card, load_segmenter
from gridpatrol.scenarios.suites import as_overrides
from gridpatrol.storage.folders import locked
from gridpatrol.training.checkpoints import Checkpoint, TrainingFolder
from gridpatrol.training.recipe_files import recipe_document
from gridpatrol.training.segmenters import trainer as trainer_module
from gridpatrol.training.segmenters.batches import whole_frame_batch
from gridpatrol.training.segmenters.calibration import fit_offsets
from gridpatrol.training.segmenters.pretrained import load_pretrained
from gridpatrol.training.segmenters.recipe import read_segmenter_recipe
from gridpatrol.training.segmenters.trainer import Trainer, build_network

CPU, AFRESH = torch.device("cpu"), Checkpoint([], {})
TINY = {
    "steps": 60,
    "cameras.size_px": [96, 64],
    "data": {
        "pool_worlds": 3,
        "validation_worlds": 3,
        "frames_per_world": 6,
        "steps_per_world": 100,
        "crops_px": [64],
        "batch": 4,
    },
    "learning": {"checkpoints": 3, "dice_weight": 0.5, "class_weighting": 0.125},
    "calibration": {"frames": 2, "size_px": [96, 64]},
}


def recipe_of(name, settings):
    overrides = as_overrides(settings)
    return read_segmenter_recipe(recipe_document(name, overrides), overrides)


def logits_of(trainer, example, sources):
    inputs = whole_frame_batch(example, CPU).inputs
    return trainer.network.eval()(*(inputs[source] for source in sources))[0].detach().numpy()


@pytest.fixture(scope="module", params=["fusion", "knob"])
def trained(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    return request.param, folder, gridpatrol.train(request.param, folder, TINY)


@pytest.mark.slow
def test_training_lowers_the_loss_and_writes_its_curves(trained):
    name, folder, history = trained
    assert (folder / "model-8bit.yaml").exists() == (name == "fusion")
    assert [point.step for point in history] == [20, 40, 60]
    assert history[-1].training_loss < 0.9 * history[0].training_loss
    assert (folder / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert b"gridpatrol/perception" not in (folder / "model.onnx").read_bytes()  # no stack traces


@pytest.mark.slow
def test_the_exported_model_and_its_card_give_the_networks_masks(trained):
    name, folder, _ = trained
    recipe = recipe_of(name, TINY)
    trainer = Trainer(recipe, CPU, TrainingFolder(folder, recipe).open())
    trainer.calibrate()
    example = trainer.validation_set[0]
    expected = logits_of(trainer, example, recipe.training.network.sources).argmax(0)
    frame = Frame(example.pictures[..., :3].copy(), thermal=example.pictures[..., 3].copy())
    mask = load_segmenter(str(folder / "model.yaml"), recipe.frames.classes)(frame)
    assert np.mean(mask == expected) > 0.999


@pytest.mark.slow
def test_an_interrupted_run_resumes_to_the_same_weights(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(Trainer, "export", lambda *_: None)  # which is slow, and tested above
    name, folder, history = trained

    def interrupt(done, total, note):
        if done == 30:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gridpatrol.train(name, tmp_path, TINY, progress=interrupt)
    assert gridpatrol.train(name, tmp_path, TINY) == history
    whole, resumed = (load_file(path / "checkpoint.safetensors") for path in (folder, tmp_path))
    assert all(torch.equal(whole[key], resumed[key]) for key in whole)


@pytest.mark.slow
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


def test_unlabelled_pixels_are_as_if_they_were_not_there():
    torch.manual_seed(0)
    logits, labels, weights = torch.randn(2, 3, 8, 8), torch.randint(3, (2, 8, 8)), torch.rand(3)
    expected = segmentation_loss(logits[..., :5], labels[..., :5], weights, 2, 0.5)
    labels[..., 5:] = 255
    assert segmentation_loss(logits, labels, weights, 2, 0.5) == pytest.approx(expected.item())


@pytest.fixture
def own_frames(tmp_path):
    """Red and green squares on noise, of several sizes, and one frame smaller than a crop."""
    rng, folder = np.random.default_rng(0), tmp_path / "my frames"
    for kind in ("rgb", "labels"):
        (folder / kind).mkdir(parents=True)
    for index in range(10):
        shape = (50, 60) if index == 0 else tuple(rng.integers(70, 110, 2))
        bgr, labels = rng.integers(0, 120, (*shape, 3), np.uint8), np.zeros(shape, np.uint8)
        for label, left in ((1, 4), (2, 32)):
            top = rng.integers(25)
            bgr[top : top + 22, left : left + 22, label] = 250
            labels[top : top + 22, left : left + 22] = label
        labels[-3:] = 255
        cv2.imwrite(str(folder / f"rgb/{index}.png"), bgr)
        cv2.imwrite(str(folder / f"labels/{index}.png"), labels)
    (folder / "classes.txt").write_text("底\nno\n绝缘子\n", encoding="utf-8")
    return {"frames": folder, "steps": 50, "data": {"crops_px": [64], "batch": 3}}


@pytest.mark.slow
def test_a_users_frames_with_their_own_classes_are_learnt(own_frames, tmp_path):
    out, settings = tmp_path / "out", own_frames | {"learning.rate": 0.005, "eight_bit": False}
    assert gridpatrol.train("own-frames", out, settings)[-1].miou > 0.8
    found = gridpatrol.segment(out / "model.yaml", own_frames["frames"], tmp_path / "scored")
    assert found.classes.names == ("底", "no", "绝缘子")
    assert found.scores["miou"] > 0.8
    longest_px = max(max(cv2.imread(str(p)).shape) for p in own_frames["frames"].glob("rgb/*"))
    assert find_card(str(out / "model.yaml")).settings.working_size_px == longest_px

    cv2.imwrite(str(own_frames["frames"] / "rgb/0.png"), np.zeros((50, 60, 3), np.uint8))
    with pytest.raises(gridpatrol.InputError, match="files that have since changed"):
        gridpatrol.train("own-frames", out, settings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"frames": None}, "say what to learn from"),
        ({"frames": "nowhere"}, "nowhere: there is no such folder"),
        ({"start_from": "knob"}, "does not fit"),
        ({"start_from": "oracle"}, "no ONNX weights"),
        ({"network.fusion": "thermal-only"}, "reads thermal alone"),
        ({"imagenet_weights": "x.safetensors"}, "resnet50"),
    ],
)
def test_a_mistake_in_what_to_learn_from_is_named(own_frames, tmp_path, settings, cause):
    with pytest.raises(gridpatrol.InputError, match=cause):
        gridpatrol.train("own-frames", tmp_path / "out", own_frames | settings)


def test_training_starts_from_the_shipped_weights_with_classes_matched_by_name(own_frames):
    (own_frames["frames"] / "classes.txt").write_text("background\nbird\npylon")
    trainer = Trainer(recipe_of("own-frames", own_frames), CPU, AFRESH)
    frame, shipped = noise_frame((64, 64), has_thermal=True), Model(find_card("fusion-float"))
    tensors = shipped.tensors(frame)
    own = trainer.network.eval()(*map(torch.from_numpy, tensors.values()))[0].detach().numpy()
    expected = shipped.run(tensors)["logits"][0]
    assert own[[0, 2]] == pytest.approx(expected[[0, OUTDOOR.names.index("pylon")]], abs=1e-2)
    assert own[1] != pytest.approx(expected[1], abs=1)


@pytest.mark.parametrize("fusion", ["sum", "early", "rgb-only", "thermal-only"])
def test_each_way_to_fuse_reads_its_own_cameras(fusion):
    recipe = recipe_of("fusion", TINY | {"network.fusion": fusion, "data.validation_worlds": 1})
    network, sources = Trainer(recipe, CPU, AFRESH).network, recipe.training.network.sources
    pictures = [torch.randn(2, 3 if s == "rgb" else 1, 64, 64).requires_grad_() for s in sources]
    network(*pictures).square().sum().backward()
    assert len(sources) == (1 if "only" in fusion else 2)
    assert all(picture.grad.any() for picture in pictures)
    assert all(weight.grad is not None for weight in network.parameters())


def test_a_gpu_without_bfloat16_learns_in_scaled_float16(own_frames, monkeypatch):
    monkeypatch.setattr(trainer_module, "half_precision", lambda device: torch.float16)
    small = {
        "start_from": None,
        "network": {"encoder_widths": [16] * 5, "decoder_widths": [16] * 4},
    }
    trainer = Trainer(recipe_of("own-frames", own_frames | small), CPU, AFRESH)
    before = trainer.network.classifier.weight.clone()
    assert all(np.isfinite(trainer.train_step(step)) for step in range(5))
    assert all(weight.isfinite().all() for weight in trainer.network.parameters())
    assert not torch.equal(before, trainer.network.classifier.weight)


def test_the_eight_bit_network_gives_nearly_the_masks_of_the_floating_point_one():
    frame = next(iter(still_frames(PylonSettings(), Seed(0, "train"), "typical")))
    quick, exact = (load_segmenter(name, OUTDOOR)(frame) for name in ("fusion", "fusion-float"))
    assert 0.95 < (quick == exact)[(quick > 0) | (exact > 0)].mean() < 1


@pytest.mark.parametrize("name", ["fusion", "knob"])
def test_folding_leaves_a_networks_logits_as_they_were(name):
    recipe = recipe_of(name, {})
    network = build_network(recipe).eval()
    load_pretrained(network, recipe.frames.classes, name)
    pictures = [torch.randn(1, CHANNELS[s], 64, 96) for s in recipe.training.network.sources]
    torch.testing.assert_close(
        fold_for_quantisation(network)(*pictures), network(*pictures), atol=1e-3, rtol=0
    )


def test_large_frames_in_a_coco_file_are_reduced_to_the_working_size(write):
    cv2.imwrite(str(write("", "images/a.png")), np.zeros((1500, 3000, 3), np.uint8))
    left_half = {
        "image_id": 1,
        "category_id": 1,
        "segmentation": [[0, 0, 1500, 0, 1500, 1500, 0, 1500]],
    }
    lists = {"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": "Knob"}]}
    path = write(json.dumps(lists | {"annotations": [left_half]}), "annotations/a.json")
    given = {"frames": path, "validation_frames": path}
    assert recipe_of("own-frames", given).working_size_px == 2048
    recipe = recipe_of("own-frames", given | {"working_size_px": 400})
    labels = recipe.frames.validation_set()[0].pictures[..., 4]
    assert (recipe.working_size_px, recipe.frames.classes.names) == (400, ("background", "knob"))
    assert labels.shape == (200, 400) and labels[:, :200].all() and not labels[:, 200:].any()


@pytest.mark.parametrize("name", ["fusion", "rgb-only", "thermal-only", "knob"])
def test_a_shipped_card_states_the_working_size_of_its_recipe(name):
    assert find_card(name).settings.working_size_px == recipe_of(name, {}).working_size_px


def test_a_folder_that_is_being_trained_in_is_refused(own_frames, tmp_path):
    with locked(tmp_path / "out"), pytest.raises(gridpatrol.InputError, match="another run"):
        gridpatrol.train("own-frames", tmp_path / "out", own_frames)


@pytest.mark.parametrize("is_frozen", [False, True])
def test_frozen_batch_norm_keeps_its_statistics_and_still_learns(own_frames, is_frozen):
    settings = own_frames | {"learning.freeze_batch_norm": is_frozen}
    trainer = Trainer(recipe_of("own-frames", settings), CPU, AFRESH)
    norm = trainer.network.gib.norm
    mean, weight = norm.running_mean.clone(), norm.weight.clone()
    trainer.train_step(0)
    assert torch.equal(mean, norm.running_mean) == is_frozen
    assert not torch.equal(weight, norm.weight)
