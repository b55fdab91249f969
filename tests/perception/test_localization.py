import json

import gymnasium
import numpy as np
import pytest

import gridpatrol  # noqa: F401  (registers the envs)
from gridpatrol.geometry.planar import dead_reckoning, se2_apply, se2_between, se2_compose
from gridpatrol.interfaces.mobile_base import is_sure
from gridpatrol.perception.localization.keyframe_map import load_map
from gridpatrol.perception.localization.landmarks import FeatureCloud
from gridpatrol.perception.localization.localizers import WordsLocalizer
from gridpatrol.perception.localization.pose_graph import Edge, optimise
from gridpatrol.perception.localization.registration import register

CAMERA_M = np.array([0.3, 0, 1.65])


def cloud_of_things(rng, count):
    descriptors = rng.normal(size=(count, 128))
    points_m = rng.uniform((1.5, -2, 0.3), (4, 2, 2.5), (count, 3))
    return FeatureCloud(points_m, descriptors / np.linalg.norm(descriptors, axis=1, keepdims=True))


def seen_from(pose, cloud, rng):
    points_m = se2_apply(se2_between(pose, np.zeros(3)), cloud.points_m)
    return FeatureCloud(points_m + rng.normal(0, 0.005, points_m.shape), cloud.descriptors)


def test_registration_finds_the_step_among_wrong_matches_and_refuses_a_stranger():
    rng, step = np.random.default_rng(0), np.array([0.4, -0.2, 0.15])
    fixed = cloud_of_things(rng, 60)
    moving = seen_from(step, fixed, rng)
    moving.points_m[:20, :2] += rng.uniform(-0.7, 0.7, (20, 2))
    np.testing.assert_allclose(
        register(moving, fixed, np.zeros(3), (1, 0.3), CAMERA_M).step, step, atol=0.02
    )
    assert register(cloud_of_things(rng, 60), fixed, np.zeros(3), (1, 0.3), CAMERA_M) is None


def test_look_alikes_are_matched_only_when_the_guess_can_tell_them_apart():
    rng = np.random.default_rng(0)
    one = cloud_of_things(rng, 30)
    row = FeatureCloud(
        np.vstack([one.points_m + np.array([0.8 * n, 0, 0]) for n in (-1, 0, 1)]),
        np.tile(one.descriptors, (3, 1)),
    )
    moving = seen_from(np.array([0.05, 0, 0]), one, rng)
    assert register(moving, row, np.zeros(3), (1.2, 0.1), CAMERA_M) is None
    assert register(moving, row, np.zeros(3), (0.15, 0.02), CAMERA_M).step[0] == pytest.approx(
        0.05, abs=0.02
    )


def test_closing_a_loop_takes_out_a_gyros_bias():
    steps = np.tile([0.3, 0, np.pi / 40], (100, 1))
    truth, measured = dead_reckoning(np.zeros(3), steps), steps + np.array([0, 0, 0.002])
    sure = np.diag([0.02, 0.02, 0.005]) ** 2
    loops = [
        Edge(i, i + 80, se2_between(truth[i], truth[i + 80]), np.linalg.inv(sure))
        for i in range(0, 20, 2)
    ]

    def worst_m(poses):
        return np.linalg.norm((poses - truth)[:, :2], axis=1).max()

    assert worst_m(optimise(np.zeros(3), measured, [])) > 0.6
    assert worst_m(optimise(np.zeros(3), measured, loops)) < 0.03


UNKNOWN = {"world.cabinets_in_row": 6, "world.start": "unknown", "perception": "blank"}


@pytest.mark.slow
def test_depth_leaves_a_place_and_its_twin_and_the_words_decide_between_them():
    with gymnasium.make("gridpatrol/RoomNavigation-v0", settings=UNKNOWN) as env:
        observation, info = env.reset(seed=1)
        (without_words := WordsLocalizer()).reset(info["briefing"], 0)
        for _ in range(36):
            fix = without_words.update(observation | {"rgb": 0 * observation["rgb"]})
            truth, decided = info["pose"], observation
            observation, *_, info = env.step(np.array([0, 0.8, 0, 0, 1], np.float32))
    assert is_sure(decided["pose_sigmas"]) and not is_sure(fix.sigmas)
    assert np.abs(se2_between(truth, decided["pose"])).max() < 0.1
    for pose in (truth, se2_compose(np.array([0, 0, np.pi]), truth)):
        assert np.abs(se2_between(pose, without_words.hypotheses.poses)).max(axis=1).min() < 0.1
    assert len(without_words.hypotheses) == 2


@pytest.mark.slow
def test_a_lap_becomes_a_true_map_that_covers_it_and_saves_and_loads(tmp_path):
    with gymnasium.make("gridpatrol/RoomNavigation-v0", settings=UNKNOWN) as env:
        env.reset(seed=1)
        scores = env.step(np.array([0, 0, 0, 1, 0], np.float32))[4]["outcome"].metrics
        built = env.get_wrapper_attr("localizer").map
        report = env.get_wrapper_attr("localizer").report()
        lap = env.unwrapped._lap_poses
    assert (scores["false_loops"], scores["cabinets_in_keyframes"]) == (0, 1)
    assert scores["loop_recall"] > 0.5
    assert len(json.loads(json.dumps(report))["poses"]) == len(lap)  # it is plain data
    # How many keyframes are kept is a setting. That they stand for the whole lap is the claim.
    apart = se2_between(built.poses[None], lap[:, None])
    is_near = (np.linalg.norm(apart[..., :2], axis=2) < 1.5) & (np.abs(apart[..., 2]) < np.pi / 4)
    assert is_near.any(axis=1).mean() > 0.95
    assert scores["trajectory_error_m"] < min(
        scores["odometry_error_m"] / 2, scores["open_trajectory_error_m"]
    )
    built.save(tmp_path / "room.npz")
    loaded = load_map(tmp_path / "room.npz")
    assert np.array_equal(loaded.poses, built.poses)
    assert np.array_equal(
        loaded.index.similarities(built.vectors), built.index.similarities(built.vectors)
    )
    assert all(
        np.array_equal(a.points_m, b.points_m)
        for a, b in zip(loaded.clouds, built.clouds, strict=True)
    )
