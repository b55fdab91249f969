"""`pixels=True`, a reset's options, and policies' cards with images."""

import gymnasium
import numpy as np
import onnx
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3 import PPO
from stable_baselines3.common import env_checker
from stable_baselines3.common.torch_layers import NatureCNN

import gridpatrol
from gridpatrol.agents.images import ImageSet, class_planes
from gridpatrol.runs.episode import Case, play

DRONE, KNOB = "gridpatrol/PylonInspection-v0", "gridpatrol/KnobTurn-v0"
SMALL = {"cameras.size_px": [48, 36]}
APPROACH = {"goal": "approach"}
ROOM = SMALL | {"world.cabinets_in_row": 6, "localizer": "odometry"}
LINE = SMALL | {"world.towers": 2, "world.shape": "monopole"}


def test_a_plane_holds_its_classes_share_of_each_pixel():
    mask = np.zeros((4, 8), np.uint8)
    mask[:, 1], mask[:2, 4:] = 1, 2
    assert class_planes(mask, 3, (2, 1)).tolist() == [[[191, 128]], [[64, 0]], [[0, 128]]]
    assert np.array_equal(class_planes(mask, 3, (16, 8)).argmax(axis=0)[::2, ::2], mask)


def test_depth_keeps_its_holes_and_its_order():
    depths_m = np.float32([[0, 0.1, 0.102, 1, 9]])
    (levels,) = ImageSet(("depth",), (5, 1), 2)({"depth_m": depths_m})["depth"][0].astype(int)
    assert levels[0] == 0
    assert (np.diff(levels) > 0).all()


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "arguments", "images"),
    [
        (DRONE, {"settings": APPROACH, "fast": True}, {"mask": (6, 64, 80)}),
        (
            KNOB,
            {"settings": SMALL},
            {"mask": (2, 36, 48), "rgb": (3, 36, 48), "depth": (1, 36, 48)},
        ),
    ],
)
def test_both_checkers_pass_with_no_warning(name, arguments, images):
    with gymnasium.make(name, pixels=True, **arguments) as env:
        shapes = {key: box.shape for key, box in env.observation_space.items() if key != "state"}
        assert shapes == images
        check_env(env)
        env_checker.check_env(env)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings", "motions"),
    [
        ("LinePatrol", LINE | {"rules.time_limit_s": 1}, 5),
        ("RoomNavigation", ROOM | {"rules.time_limit_s": 1}, 2),
        ("Switchover", ROOM | {"rules.time_limit_s": 1}, 9),
    ],
)
def test_the_other_tasks_take_motions_alone_and_keep_their_infos_keys(name, settings, motions):
    settings = settings | {"cameras.drop_rate": 0.5, "perception": "oracle"}
    with gymnasium.make(
        f"gridpatrol/{name}-v0", pixels=(40, 36), fast=True, settings=settings
    ) as env:
        first, truncated = env.reset(seed=0)[1], False
        while not truncated:
            seen, _, terminated, truncated, info = env.step(np.full(motions, 0.2, np.float32))
            assert seen in env.observation_space and not terminated
            assert info.keys() == first.keys()
    assert first["outcome"] is None and info["outcome"].cause == "timeout"


@pytest.mark.parametrize("compact", [False, True])
def test_without_pixels_only_the_outcome_comes_and_goes_in_info(compact):
    settings = SMALL | {"rules.time_limit_s": 1, "cameras.drop_rate": 0.5}
    with gymnasium.make(KNOB, fast=True, compact=compact, settings=settings) as env:
        infos = [env.reset(seed=0)[1]]
        while "outcome" not in infos[-1]:
            infos.append(env.step(np.zeros(env.action_space.shape, np.float32))[-1])
    assert len(infos) == 11 and not all(info["segment"] for info in infos)
    assert all(info.keys() - {"outcome"} == infos[0].keys() for info in infos)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "settings", "steps"), [(DRONE, APPROACH, 12), (KNOB, {}, 30)])
def test_an_unmodified_ppo_builds_a_cnn_and_has_whole_episodes(name, settings, steps):
    short = settings | SMALL | {"rules.time_limit_s": 3}
    with gymnasium.make(name, pixels=True, fast=True, settings=short) as env:
        model = PPO("MultiInputPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(64)
    assert isinstance(model.policy.features_extractor.extractors["mask"], NatureCNN)
    assert {episode["l"] for episode in model.ep_info_buffer} == {steps}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "name", "settings"), [("pylon-inspection", DRONE, APPROACH), ("knob-turn", KNOB, {})]
)
def test_a_teachers_motions_alone_do_the_job_under_the_ending_rule(task, name, settings):
    teacher = gridpatrol.controller(task, "default")
    with gymnasium.make(name, pixels=True, fast=True, settings=settings) as env:
        info = env.reset(seed=1)[1]
        teacher.reset(info["briefing"], 0)
        while not info["outcome"]:
            action = env.compact.compress(teacher.act(env.whole_observation))
            _, _, terminated, _, info = env.step(action)
    assert terminated and info["is_success"]


def test_options_are_settings_that_last_until_a_seed_starts_over():
    options = {"world.start_distance_m": np.float64(30)}
    with (
        gymnasium.make(DRONE, pixels=True, fast=True, settings=APPROACH | SMALL) as env,
        gymnasium.make(DRONE, pixels=True, fast=True, settings=APPROACH | SMALL | options) as far,
    ):
        usual, changed = env.reset(seed=2)[0], env.reset(seed=2, options=options)[0]
        assert data_equivalence(changed, far.reset(seed=2)[0], exact=True)
        assert data_equivalence(env.reset()[0], far.reset()[0], exact=True)
        assert env.task_env.world_seed.visit == 1
        assert data_equivalence(env.reset(seed=2)[0], usual, exact=True)
        assert not data_equivalence(changed, usual)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"world.wind_mph": 3}, 'Did you mean "world.wind_mps"'),
        ({"settings": {"world": {"wind_mps": -3}}}, "world.wind_mps"),
        ({"cameras": {"size_px": [64, 64]}}, "cannot change at a reset"),
        ({"perception": "blank"}, "cannot change at a reset"),
        ({"seed": 3}, "cannot change at a reset"),
        ({"drone.gnss_outage_s": 3}, "would change the observation"),
    ],
)
def test_options_that_cannot_act_are_refused(options, cause):
    with gymnasium.make(DRONE, fast=True) as env, pytest.raises(gridpatrol.InputError, match=cause):
        env.reset(options=options)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"pixels": (20, 64)}, "from 36 to"),
        ({"pixels": 84}, "a width and a height"),
        ({"pixels": True, "compact": True}, "Choose one"),
        (
            {"pixels": True, "settings": {"ticket": [{"turn": "local-remote", "to": "local"}]}},
            "ticket",
        ),
        ({"episodes_per_world": 0}, "1 or more"),
        ({"settings": {"rules.torque_limit_nm": 0.2}}, "the job is impossible"),
    ],
)
def test_an_env_that_cannot_work_is_refused(arguments, cause):
    with pytest.raises(gridpatrol.InputError, match=cause):
        gymnasium.make(KNOB, **arguments)


def test_a_lens_that_only_the_default_controller_cannot_use_is_not_refused():
    with pytest.raises(gridpatrol.InputError, match="impossible for the controller"):
        gridpatrol.plan("pylon-inspection", settings={"cameras.fov_deg": 100})
    gymnasium.make(DRONE, settings={"cameras.fov_deg": 100}).close()


@pytest.fixture
def card(tmp_path):
    """A policy whose five motions are the mean of each class's plane but the first."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        policy (uint8[N, 6, 36, 48] mask, float[N, 14] state) => (float[N, 5] action)
        <int64[1] one = {1}, int64[1] six = {6}> {
            planes = Cast<to = 1>(mask)
            means = ReduceMean<axes = [2, 3], keepdims = 0>(planes)
            action = Slice(means, one, six, one)
        }""")
    onnx.save(model, tmp_path / "policy.onnx")
    (path := tmp_path / "card.yaml").write_text(
        "policy: policy.onnx\npixels: pylon-pixels-1\nsize_px: [48, 36]\n"
    )
    return path


def test_a_card_with_images_flies_in_a_suite_as_its_policy_does_in_the_env(card):
    settings = APPROACH | {
        "perception": "oracle",
        "rules.time_limit_s": 1,
        "cameras.size_px": [96, 72],
    }
    (plan,) = gridpatrol.plan("approach", settings=settings | {"controller": card}).scenarios
    in_suite = []
    play(Case.of(plan, 0, "", 0), lambda step: in_suite.append(step.env.robot_position_m().copy()))
    with gymnasium.make(DRONE, pixels=(48, 36), settings=settings, split="test") as env:
        seen = env.reset(seed=0)[0]
        for _ in in_suite[1:]:
            seen = env.step(seen["mask"][1:].mean(axis=(1, 2)))[0]
        assert env.task_env.robot_position_m() == pytest.approx(in_suite[-1], abs=1e-4)
    assert np.linalg.norm(in_suite[-1] - in_suite[0]) > 0.3


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[48, 36]", "[64, 36]", '"mask" of 1 x 6 x 36 x 64'),
        ("size_px: [48, 36]", "", '"pixels" needs "size_px"'),
        ("pylon-pixels", "knob-pixels", 'needs "pylon-pixels-1"'),
        ("size_px", "images: [infrared]\nsize_px", "images"),
    ],
)
def test_a_card_that_does_not_fit_is_refused(card, old, new, cause):
    card.write_text(card.read_text().replace(old, new))
    with pytest.raises(gridpatrol.InputError, match=cause):
        gridpatrol.plan("approach", settings={"controller": card})
