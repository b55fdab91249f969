"""`gridpatrol record`, read back by Minari itself."""

import numpy as np
import pytest

import gridpatrol

minari = pytest.importorskip("minari", reason="the record extra is not installed")


@pytest.mark.slow
def test_minari_loads_a_recording_and_its_env_repeats_it(cli, tmp_path, monkeypatch):
    words = "--episodes", 2, "--seed", 7, "--workers", 1, "--set", "controller=default"
    result = cli("record", "approach", "--out", "sets/demo-v0", "--pixels", "--fast", *words)
    assert result.exit_code == 0, result.output
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "sets"))
    dataset = minari.load_dataset("demo-v0")
    about = list(dataset.storage.get_episode_metadata([0, 1]))
    assert [(each["seed"], each["success"]) for each in about] == [(7, True), (8, True)]
    episode = dataset[1]
    assert episode.terminations[-1] and episode.infos["is_success"][-1]
    with dataset.recover_environment() as env:
        masks = [env.reset(seed=8)[0]["mask"], *(env.step(a)[0]["mask"] for a in episode.actions)]
    assert np.array_equal(masks, episode.observations["mask"])


@pytest.mark.slow
def test_a_plain_recording_has_every_picture_and_keeps_a_failure(tmp_path):
    settings = {"cameras.size_px": [48, 36], "rules.time_limit_s": 1, "controller": "idle"}
    found = gridpatrol.record("knob-turn", tmp_path / "my set", 1, settings=settings)
    (episode,) = dataset = minari.MinariDataset(found.path)
    assert (found.successes, found.steps, episode.truncations[-1]) == (0, 10, True)
    assert episode.observations["rgb"].shape == (11, 36, 48, 3)
    assert episode.observations["rgb"].any(axis=(1, 2, 3)).all()
    assert next(dataset.storage.get_episode_metadata([0]))["cause"] == "timeout"
    with pytest.raises(gridpatrol.InputError, match="already holds files"):
        gridpatrol.record("knob-turn", tmp_path / "my set", 1, settings=settings)


@pytest.mark.slow
@pytest.mark.slow
def test_a_controller_that_finishes_after_its_photograph_has_not_given_up(write, tmp_path):
    code = """import gridpatrol
class Late:
    def reset(self, briefing, seed):
        self.teacher, self.ticks = gridpatrol.controller("pylon-inspection", "default"), 0
        self.teacher.reset(briefing, seed)
    def act(self, seen):
        action = self.teacher.act(seen)
        self.ticks += action[6] > 0
        if self.ticks > 8:
            action[5] = -1
        return action
"""
    settings = {"controller": f"{write(code, 'late.py')}:Late"}
    found = gridpatrol.record("approach", tmp_path / "set", 1, "train", 7, settings, True, True)
    assert found.successes == 1


def test_a_controller_that_raises_is_named_and_leaves_no_dataset(write, tmp_path):
    code = (
        "class Broken:\n    def reset(self, briefing, seed): pass\n    def act(self, seen): 1 / 0"
    )
    settings = {"controller": f"{write(code, 'broken.py')}:Broken", "cameras.size_px": [48, 36]}
    with pytest.raises(gridpatrol.InputError, match=r"seed 0: .*ZeroDivisionError"):
        gridpatrol.record("knob-turn", tmp_path / "set", 1, settings=settings, fast=True)
    assert not (tmp_path / "set/data").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "workers"), [("1 / 0", 1), ("os._exit(1)", 2)])
def test_an_error_in_one_episode_loses_no_finished_one(fault, workers, cli, write, tmp_path):
    code = f"""import os, numpy
from gridpatrol.config.seeds import Seed
class Flaky:
    def reset(self, briefing, seed): self.is_broken = seed == Seed(2, "train").own("controller")
    def act(self, seen): return {fault} if self.is_broken else numpy.zeros(10)
"""
    scenario = write(
        f"task: knob-turn\ncontroller: {write(code, 'flaky.py')}:Flaky\nepisodes: 4\n"
        "cameras: {size_px: [48, 36]}\nrules: {time_limit_s: 1}"
    )
    result = cli("record", scenario, "--out", "set", "--fast", "--workers", workers)
    assert result.exit_code == 4 and "seed 2" in result.output
    dataset = minari.MinariDataset(tmp_path / "set/data")
    kept = [each["seed"] for each in dataset.storage.get_episode_metadata(range(len(dataset)))]
    assert sorted([*kept, *map(int, dataset.storage.metadata["errors"])]) == [0, 1, 2, 3]
    assert kept == [0, 1, 3] or (workers == 2 and kept and 2 not in kept)


def test_several_cells_and_an_unknown_teacher_are_refused(write, tmp_path):
    with pytest.raises(gridpatrol.InputError, match="one cell"):
        gridpatrol.record(
            write("task: knob-turn\nvary: {world.lighting: [dim, glare]}"), tmp_path / "a"
        )
    with pytest.raises(gridpatrol.InputError, match='Did you mean "default"'):
        gridpatrol.controller("knob-turn", "defualt")
