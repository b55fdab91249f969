"""Batches, the workers that prepare them, and the optimiser."""

from contextlib import closing

import numpy as np
import pytest
import torch

from gridpatrol.compute.pool import Workers
from gridpatrol.perception.nets.losses import segmentation_loss
from gridpatrol.scenarios.suites import as_overrides
from gridpatrol.training.muon import Muon
from gridpatrol.training.recipe_files import recipe_document
from gridpatrol.training.segmenters.batches import BatchLoader
from gridpatrol.training.segmenters.clutter import add_clutter
from gridpatrol.training.segmenters.recipe import read_segmenter_recipe
from gridpatrol.training.segmenters.rendered_dataset import RenderedDataset

TINY = {
    "cameras.size_px": [96, 64],
    "data": {"pool_worlds": 2, "frames_per_world": 3, "crops_px": [64], "batch": 4},
}


def batch_of(workers, stride):
    overrides = as_overrides(TINY)
    recipe = read_segmenter_recipe(recipe_document("rgb-only", overrides), overrides)
    dataset = RenderedDataset(recipe.frames, recipe.training, workers)
    return BatchLoader(recipe.training, dataset, workers, stride).batch(3, torch.device("cpu"))


@pytest.mark.slow
def test_a_worker_prepares_the_batch_that_this_process_would_and_a_stride_enlarges_it():
    with closing(Workers(1)) as workers:
        theirs, ours = batch_of(workers, stride=3), batch_of(Workers(), stride=3)
    assert ours.labels.shape == (12, 64, 64)
    assert torch.equal(theirs.labels, ours.labels)
    assert all(torch.equal(theirs.inputs[name], ours.inputs[name]) for name in ("rgb", "thermal"))


def test_clutter_stays_behind_what_is_labelled():
    rgb, labels = np.full((64, 96, 3), 120, np.uint8), np.zeros((64, 96), np.uint8)
    labels[:, :40] = 1
    for seed in range(20):
        painted = add_clutter(rgb, labels, np.random.default_rng(seed))
        assert (painted[:, :39] == 120).all()
        assert painted[:, 41:].std() > 0


@pytest.mark.parametrize("shape", [(16, 72), (40, 27)])
def test_muon_takes_the_steps_that_torchs_does(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = start.clone(), start.clone()
    reference = torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
    optimisers = Muon([ours], 0.1), reference
    for _ in range(4):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.05
            optimiser.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - start).norm()


def test_a_batch_without_a_rare_class_does_not_crush_its_last_traces():
    def push(labels):
        logits = torch.tensor([8.0, 0.0])[None, :, None, None].repeat(1, 1, 64, 64).requires_grad_()
        segmentation_loss(logits, labels, torch.zeros(2), 0, 1).backward()
        return logits.grad[0, 1].sum().item()

    absent = torch.zeros(1, 64, 64, dtype=torch.long)
    present = absent.clone()
    present[0, 0, :20] = 1
    assert 0 < push(absent) < 0.1
    assert push(present) < push(absent)
