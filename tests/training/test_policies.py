import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import gridpatrol
from gridpatrol.scenarios.suites import as_overrides
from gridpatrol.training.policies.recipe import read_policy_recipe
from gridpatrol.training.recipe_files import recipe_document

SHORT = {
    "steps": 128,
    "imitation": {"episodes": 40, "updates": 1500},
    "ppo": {"rollout_steps": 32, "checkpoints": 2, "batch": 32},
    "world.tower": "220kv-double-suspension",
    "cameras.size_px": [160, 128],
    "degrade": None,
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy")
    return folder, gridpatrol.train("approach-policy", folder, SHORT)


def test_imitation_lowers_its_loss_and_ppo_follows(trained):
    folder, history = trained
    losses = [point.imitation_loss for point in history if point.stage == "imitation"]
    assert losses[-1] < losses[0] / 3
    assert [point.step for point in history if point.stage == "ppo"] == [64, 128]
    assert (folder / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_policy_from_the_fast_mode_flies_with_the_network_and_without_torch(trained, tmp_path):
    card, out = trained[0] / "model.yaml", tmp_path / "run"
    script = (
        "import sys, gridpatrol\n"
        "from gridpatrol.scenarios.assembly import rehearse\n"
        "from gridpatrol.scenarios.suites import as_overrides, read_one_scenario\n"
        f"settings = {{'controller': {str(card)!r}, 'rules.time_limit_s': 15}}\n"
        "rehearse(read_one_scenario('approach', as_overrides(settings)).cells[0])\n"
        f"gridpatrol.run('approach', out={str(out)!r}, episodes=6, settings=settings)\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    (cell,) = json.loads((out / "results.json").read_text())["cells"]
    assert cell["errors"] == 0
    assert cell["metrics"]["success_rate"]["value"] >= 0.5


def test_ppo_alone_resumes_to_the_same_weights(tmp_path):
    settings = SHORT | {"imitation.episodes": 0, "ppo.envs": 1, "steps": 64}

    def interrupt(done, total, note):
        if done == 40:
            raise KeyboardInterrupt

    history = gridpatrol.train("approach-policy", tmp_path / "whole", settings)
    with pytest.raises(KeyboardInterrupt):
        gridpatrol.train("approach-policy", tmp_path / "parts", settings, progress=interrupt)
    halfway = load_file(tmp_path / "parts/checkpoint.safetensors")
    halfway = {key: tensor.clone() for key, tensor in halfway.items()}
    assert gridpatrol.train("approach-policy", tmp_path / "parts", settings) == history
    whole, parts = (load_file(tmp_path / f"{n}/checkpoint.safetensors") for n in ("whole", "parts"))
    assert all(torch.equal(whole[key], parts[key]) for key in whole)
    assert not torch.equal(whole["policy/action_net.weight"], halfway["policy/action_net.weight"])


@pytest.mark.parametrize("name", ["approach-policy", "knob-policy"])
def test_a_compact_action_survives_the_way_to_the_envs_and_back(name):
    recipe = read_policy_recipe(recipe_document(name, as_overrides()))
    with recipe.make_env() as env:
        seen, _ = env.reset(seed=0)
        assert seen.shape == (len(recipe.compact.OBSERVATION),)
        action = np.random.default_rng(0).uniform(-0.5, 0.5, env.action_space.shape)
        for switch in (-1, 1):
            action[-recipe.compact.SWITCHES :] = switch
            assert env.compact.compress(env.compact.expand(action)) == pytest.approx(
                action, abs=1e-5
            )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"goal": "inspect"}, 'needs "goal: approach"'),
        ({"steps": 0, "imitation.episodes": 0}, "nothing is learnt"),
        ({"ppo.rat": 1}, 'Did you mean "ppo.rate"'),
        ({"degrade.miss_rate": 30}, "degrade.miss_rate"),
    ],
)
def test_a_mistake_in_a_policys_recipe_is_named(settings, cause, tmp_path):
    with pytest.raises(gridpatrol.InputError, match=cause):
        gridpatrol.train("approach-policy", tmp_path, settings)
