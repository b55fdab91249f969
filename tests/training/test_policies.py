import json
import multiprocessing
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import gridpatrol
from gridpatrol.compute.onnx_sessions import open_session
from gridpatrol.scenarios.suites import as_overrides
from gridpatrol.training.policies.recipe import PolicyRecipe, read_policy_recipe
from gridpatrol.training.recipe_files import recipe_document

SHORT = {
    "steps": 128,
    "imitation": {"episodes": 40, "updates": 1000, "rate": 0.006},
    "ppo": {"rollout_steps": 32, "checkpoints": 2, "batch": 32},
    "world.tower": "220kv-double-suspension",
    "cameras.size_px": [160, 128],
    "degrade": None,
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy")
    return folder, gridpatrol.train("approach-policy", folder, SHORT)


@pytest.mark.slow
def test_imitation_lowers_its_loss_and_ppo_follows(trained):
    folder, history = trained
    losses = [point.imitation_loss for point in history if point.stage == "imitation"]
    assert losses[-1] < losses[0] / 3
    assert [point.step for point in history if point.stage == "ppo"] == [64, 128]
    assert (folder / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_policy_from_the_fast_mode_flies_with_the_network_and_without_torch(trained, tmp_path):
    card, out = trained[0] / "model.yaml", tmp_path / "run"
    script = (
        "import sys, gridpatrol\n"
        "from gridpatrol.scenarios.assembly import check_parts_fit\n"
        "from gridpatrol.scenarios.suites import as_overrides, read_one_scenario\n"
        f"settings = {{'controller': {str(card)!r}, 'rules.time_limit_s': 15}}\n"
        "check_parts_fit(read_one_scenario('approach', as_overrides(settings)).cells[0])\n"
        f"gridpatrol.run('approach', out={str(out)!r}, episodes=6, settings=settings)\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    (cell,) = json.loads((out / "results.json").read_text())["cells"]
    assert cell["errors"] == 0
    assert cell["metrics"]["success_rate"]["value"] >= 0.5


@pytest.mark.slow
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
            action[-recipe.compact.BINARY_ACTIONS :] = switch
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


class Pointing(gymnasium.Env):
    """A toy with the approach's spaces: it pays for a first action that follows the first input."""

    observation_space, action_space = (gymnasium.spaces.Box(-1, 1, (size,)) for size in (16, 6))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen = np.eye(16, dtype=np.float32)[0] * self.np_random.choice([-1, 1]).item()
        return self.seen, {}

    def step(self, action):
        reward = float(action[0] * self.seen[0])
        return self.seen, reward, True, False, {"is_success": reward > 0}


@pytest.mark.slow
def test_ppo_learns_a_toy_task_and_starts_with_its_switch_off(monkeypatch, tmp_path):
    monkeypatch.setattr(PolicyRecipe, "make_env", lambda recipe: Pointing())
    ppo = {"envs": 1, "rollout_steps": 64, "batch": 32, "rate": 1e-3, "exploration": 0.4}
    settings = {"imitation.episodes": 0, "steps": 1280, "ppo": ppo | {"checkpoints": 10}}
    history = gridpatrol.train("approach-policy", tmp_path, settings)
    assert history[0].success_rate < 0.7 < 0.9 < history[-1].success_rate
    seen = np.eye(16, dtype=np.float32)[:1] * np.float32([[1], [-1]])
    (actions,) = open_session(tmp_path / "model.onnx").run(None, {"observation": seen})
    assert actions[0, 0] > 0.3 > -0.3 > actions[1, 0]
    assert actions[:, -1].mean() < -0.3


@pytest.mark.slow
def test_the_arm_learns_on_a_networks_output_and_an_interrupt_leaves_no_process(tmp_path):
    recipe = tmp_path / "mine.yaml"
    recipe.write_text("task: knob-turn\nperception: knob\nsteps: 32\nppo: {rollout_steps: 8}")

    def interrupt(done, total, note):
        if done == 20:
            raise KeyboardInterrupt

    before = set(multiprocessing.active_children())
    with pytest.raises(KeyboardInterrupt):
        gridpatrol.train(recipe, tmp_path / "out", progress=interrupt)
    assert set(multiprocessing.active_children()) <= before
    assert (tmp_path / "out/curves.csv").read_text().count("ppo") == 1
