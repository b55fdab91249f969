"""The server that renders and segments for many envs. Here its device is the CPU."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import SyncVectorEnv
from stable_baselines3.common.vec_env import DummyVecEnv

import gridpatrol
from gridpatrol.compute.batching import _Batcher, connected
from gridpatrol.errors import WorkerLostError
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.segmenters import find_card
from gridpatrol.perception.served import (
    USERS_BATCH,
    ModelService,
    ServedModel,
    batch_size,
    served_card,
)
from gridpatrol.runs.episode import play
from gridpatrol.runs.execution.batched import BatchedExecutor
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.runner import all_cases
from gridpatrol.scenarios.gym_envs import make_env
from gridpatrol.scenarios.vector_envs import BatchedEnv

SMALL = {"cameras.size_px": [48, 36], "rules.time_limit_s": 1}
APPROACH = SMALL | {
    "goal": "approach",
    "world.wind_mps": 6,
    "world.lighting": {"choice": ["noon", "night"]},
    "cameras": {"thermal_freeze_s": 0.5, "thermal_freeze_every_s": 1, "drop_rate": 0.2},
}
STORED_MODEL = Path(__file__).parents[1] / "stored/0.1.0/model/card.yaml"


def course(envs, steps):
    """Reset, and step past an episode's end. The envs differ in which frames they segment."""
    with closing(envs):
        found, rng = [envs.reset(seed=3)[0]], np.random.default_rng(0)
        for _ in range(steps):
            actions = rng.uniform(-0.4, 0.4, envs.action_space.shape).astype(np.float32)
            actions[:, -1] = rng.random(envs.num_envs)
            *step, info = envs.step(actions)
            found.append((*step, info["labels"]))
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "arguments", "steps"),
    [
        ("pylon-inspection", {"settings": APPROACH | {"pictures.rgb": "segmented"}}, 7),
        ("knob-turn", {"settings": SMALL, "perception": STORED_MODEL}, 3),
    ],
)
def test_batched_frames_give_the_episodes_of_single_envs(task, arguments, steps):
    make = partial(make_env, task, episodes_per_world=2, **{"perception": "oracle"} | arguments)
    batched = course(BatchedEnv(make, 3, workers=1, device="cpu"), steps)
    assert data_equivalence(batched, course(SyncVectorEnv([make] * 3), steps), exact=True)


@pytest.mark.slow
def test_the_vector_entry_point_under_stable_baselines3_equals_its_own_vector_env():
    name = "gridpatrol/PylonInspection-v0"
    arguments = {"settings": SMALL | {"goal": "approach"}, "fast": True, "pixels": True}
    batched = gymnasium.make_vec(name, 2, "vector_entry_point", workers=2, **arguments)
    with pytest.raises(gridpatrol.InputError, match="wind_mps"):
        batched.reset(options={"world.wind_mph": 1})
    courses = []
    for envs in (
        gridpatrol.to_sb3(batched),
        DummyVecEnv([partial(gymnasium.make, name, **arguments)] * 2),
    ):
        with closing(envs):
            envs.seed(5)
            envs.set_options({"world.wind_mps": 4})
            courses.append(steps := [envs.reset()])
            for _ in range(5):
                *step, infos = envs.step(np.full((2, 5), 0.3, np.float32))
                steps += [
                    *step,
                    [(i["TimeLimit.truncated"], i.get("terminal_observation")) for i in infos],
                ]
            assert envs.get_attr("images")[1].size_px == (48, 36)
    np.testing.assert_equal(*courses)
    assert courses[0][-5][0][0], "the fourth step ends an episode"


@pytest.mark.slow
def test_a_run_in_batches_gives_a_plain_runs_records_and_outlives_its_server():
    settings = SMALL | {"perception": STORED_MODEL, "controller": "creep", "fixed_views": 1}
    cases = list(all_cases(gridpatrol.plan("knob-turn", episodes=2, settings=settings)))
    with closing(BatchedExecutor(2, "cpu")) as executor:
        executor._server._process.kill()
        executor.rehearse(cases)
        found = {record.episode: record for record in executor.run(cases)}
    fields = {"status", "traceback", "metrics", "confusion", "fixed_confusion", "trace"}
    for case in cases:
        alone = play(case, lambda step: None)
        assert found[case.key].model_dump(include=fields) == alone.model_dump(include=fields)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "suite"), [("fusion", "pylon-inspection"), ("knob", "knob-turn")])
def test_a_shipped_network_in_batches_gives_its_onnx_masks_whatever_shares_the_batch(name, suite):
    batch = next(gridpatrol.batches(suite, 2, settings={"cameras.size_px": [96, 64]}))
    thermals = [None] * 2 if batch.thermal is None else batch.thermal
    frames = [Frame(rgb, thermal=thermal) for rgb, thermal in zip(batch.rgb, thermals, strict=True)]
    card, plain = find_card(name), Model(find_card("fusion-float" if name == "fusion" else name))
    plain_masks, plain.card = list(map(plain, frames)), served_card(card)
    service, tensors = ModelService("cpu", card.path), dict(enumerate(map(plain.tensors, frames)))
    together, alone = service.answer(tensors), service.answer({1: tensors[1]})
    assert data_equivalence(together[1], alone[1], exact=True)
    masks = [plain.mask(frame, together[view]) for view, frame in enumerate(frames)]
    assert np.any(masks) and np.mean(np.equal(masks, plain_masks)) > 0.999


@pytest.mark.slow
def test_a_dataset_from_a_server_has_the_same_files(tmp_path, monkeypatch):
    def files(name):
        gridpatrol.dataset("knob-turn", tmp_path / name, 3, "train", settings=SMALL)
        paths = sorted((tmp_path / name).glob("[!.]*/**/*.*"))
        return [path.read_bytes() for path in [*paths, tmp_path / name / "coco.json"]]

    plain = files("plain")
    monkeypatch.setattr("gridpatrol.compute.batching.is_cpu", lambda device: False)
    assert files("served") == plain and len(plain) > 9


@pytest.mark.parametrize("name", ["rgb-only", "thermal-only"])
def test_the_other_shipped_networks_can_be_served(name):
    card = find_card(name)
    frame = Frame(np.zeros((32, 32, 3), np.uint8), thermal=np.zeros((32, 32), np.uint8))
    assert ServedModel(card)(frame).shape == (32, 32)


def test_a_users_model_is_batched_only_if_its_frames_do_not_mix():
    def size(model, has_batch_axis=True):
        like = {"rgb": np.zeros((1, 3, 8, 8), np.float32)}
        return batch_size(lambda tensors: {"out": model(tensors["rgb"])}, like, has_batch_axis)

    seen = []
    assert size(lambda x: 2 * x) == USERS_BATCH
    assert size(lambda x: 2 * x, has_batch_axis=False) == 1
    assert size(lambda x: x / x.max()) == 1
    assert size(lambda x: x.reshape(3, 8, 8)) == 1
    assert size(lambda x: x[0]) == 1
    assert size(lambda x: seen.append(x) or np.mean(seen, axis=0)) == 0


def test_a_users_torch_module_is_served_and_a_plain_function_is_left_to_each_worker(write):
    write("import torch\nnet = lambda: torch.nn.Conv2d(3, 2, 1)\nplain = lambda: abs", "served.py")
    tensors = {"rgb": np.ones((1, 3, 8, 8), np.float32)}
    answers = {}
    for factory in ("net", "plain"):
        card = write(
            f"model: served.py:{factory}\ninputs: {{rgb: {{source: rgb}}}}\nclasses: [a, b]"
        )
        answers[factory] = ModelService("cpu", card).answer({4: tensors})[4]
    assert answers["net"]["0"].shape == (1, 2, 8, 8) and answers["plain"] is None


def test_a_request_that_fails_costs_none_that_shared_its_batch():
    class Halver:
        def __init__(self, device, group):
            pass

        def answer(self, requests):
            return {caller: n / 2 if n else sys.exit("nothing") for caller, n in requests.items()}

    replies = _Batcher("cpu")._replies(Halver, None, {1: 4, 2: 0, 3: 6})
    assert (replies[1], str(replies[2].error), replies[3]) == (2, "SystemExit: nothing", 3)


def test_a_server_that_is_gone_is_an_error(tmp_path):
    with pytest.raises(WorkerLostError, match="owns the device"), connected(str(tmp_path / "none")):
        pass


@pytest.mark.slow
def test_an_absent_gpu_is_refused_and_writes_nothing(cli, tmp_path):
    result = cli("run", "knob-turn", "--device", "cuda:99", "--out", "run")
    assert result.exit_code == 2 and not (tmp_path / "run").exists()


def test_runs_on_two_devices_share_no_folder_and_are_compared_as_two_systems(stored_run):
    first, second = stored_run("first", "ssf"), stored_run("second", "ssf")
    manifest = RunFolder(second).manifest()
    (second / "manifest.json").write_text(manifest.model_copy(update={"device": "cuda"}).to_json())
    with pytest.raises(gridpatrol.InputError, match="another --device"):
        RunFolder(second).check_resumable(manifest)
    assert gridpatrol.compare(first, second).changed_versions == {"device": ["cpu", "cuda"]}
