import csv
import pickle

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

import gridpatrol
from gridpatrol.perception.places.alignment import align
from gridpatrol.perception.places.features import detect_features
from gridpatrol.perception.places.index import InvertedIndex
from gridpatrol.perception.places.keyframes import choose_keyframes
from gridpatrol.perception.places.loops import find_loops
from gridpatrol.perception.places.verification import count_inliers
from gridpatrol.perception.places.vocabulary import learn_vocabulary, load_vocabulary


@pytest.fixture(scope="module")
def wall():
    """A long wall of random blots, to walk along."""
    rng, picture = np.random.default_rng(0), np.full((180, 2600, 3), 128, np.uint8)
    for corners in rng.uniform(0, (2600, 180), (3000, 1, 2)) + rng.normal(0, 9, (3000, 3, 2)):
        cv2.fillConvexPoly(picture, corners.astype(np.int32), rng.uniform(0, 255, 3).tolist())
    return cv2.GaussianBlur(picture, (3, 3), 0.7)


def view_at(wall, place):
    return (
        np.zeros((180, 240, 3), np.uint8)
        if place is None
        else wall[:, int(70 * place) :][:, :240].copy()
    )


def walk(wall, places, folder):
    folder.mkdir()
    for number, place in enumerate(places, 1):
        Image.fromarray(view_at(wall, place)).save(folder / f"{number}.png")
    return folder


def detect_loops(pictures):
    frames = [detect_features(np.ascontiguousarray(picture)) for picture in pictures]
    vectors = learn_vocabulary(frames, 512).vectors(frames)
    return find_loops(frames, InvertedIndex(vectors).similarities(vectors))


def test_the_index_gives_the_l1_score_of_tf_idf_vectors(wall):
    frames = [detect_features(view_at(wall, place)) for place in (0, 1, 9, None)]
    vectors = learn_vocabulary(frames, 64).vectors(frames)
    found, dense = InvertedIndex(vectors).similarities(vectors), vectors.toarray()[:3]
    np.testing.assert_allclose(found[:3, :3], 1 - cdist(dense, dense, "cityblock") / 2, atol=1e-6)
    assert found[0, 1] > found[0, 2]
    assert not found[3].any()


def test_verification_rejects_the_same_features_in_another_arrangement(wall):
    first, second = (detect_features(view_at(wall, place)) for place in (0, 0.5))
    assert count_inliers(first, second) > 100
    np.random.default_rng(0).shuffle(second.pixels)
    assert count_inliers(first, second) == 0


@pytest.mark.slow
def test_a_return_is_a_loop_but_a_lone_glimpse_and_a_halt_are_not(wall, tmp_path):
    places = [*range(16), *[15] * 14, None, 16, 17, 18, 19, 2.2, 20, 21, 22, 23, 5.3, 6.3, 7.3]
    found = gridpatrol.places(walk(wall, places, tmp_path / "in"), tmp_path / "out")
    assert [loop[:2] for loop in found.loops] == [
        ("41.png", "6.png"),
        ("42.png", "7.png"),
        ("43.png", "8.png"),
    ]
    assert found.featureless == 1
    shown = [places[int(name[:-4]) - 1] for name in found.keyframes]
    assert None not in shown and shown.count(15) <= 1  # none for the dark, and one for the halt
    assert np.abs(np.subtract.outer(range(24), shown)).min(axis=1).max() <= 3


@pytest.mark.slow
@pytest.mark.parametrize("step", [0.08, 0.3])
def test_a_slow_walk_that_revisits_nothing_has_no_loop(wall, step):
    stride = [view_at(wall, place)[:120] for place in np.arange(0, 40 * step, step)]
    zoomed = [
        cv2.warpAffine(view_at(wall, place)[:120], np.eye(2, 3) * (1 + k / 60), (240, 120))
        for place in range(3)
        for k in range(12)
    ]
    assert detect_loops(stride) == detect_loops(zoomed) == []


def test_a_camera_that_stands_still_through_a_blackout_has_no_loop(wall):
    rng, lit = np.random.default_rng(0), view_at(wall, 3)[:120]
    shown = [lit] * 8 + [lit // 40 + 20] * 14 + [lit] * 8
    noisy = [(view + rng.normal(0, 8, (120, 240, 1))).clip(0, 255) for view in shown]
    assert detect_loops([view.astype(np.uint8) for view in noisy]) == []


@pytest.mark.slow
def test_a_slow_walk_that_returns_has_a_loop_at_every_frame_of_its_return(wall):
    places = np.r_[0:20, 2:5].repeat(3) + np.tile([0, 0.02, 0.04], 23)
    loops = detect_loops([view_at(wall, place)[:120] for place in places])
    assert [loop.frame for loop in loops] == list(range(60, 69))
    assert all(abs(places[loop.frame] - places[loop.other]) < 0.1 for loop in loops)


def test_order_carries_a_match_through_frames_that_mislead():
    rng = np.random.default_rng(0)
    truth = np.r_[np.arange(30, 60, 1.5), [60] * 5, np.arange(60, 70, 0.5), 5:20].astype(int)
    evidence = rng.normal(size=(len(truth), 100)) + 2 * np.exp(
        -((np.arange(100) - truth[:, None]) ** 2) / 4
    )
    assert np.mean(np.abs(evidence.argmax(axis=1) - truth) <= 2) < 0.85
    assert np.mean(np.abs([match.other for match in align(evidence)] - truth) <= 2) > 0.93


@pytest.mark.slow
def test_a_video_is_matched_to_a_reference_with_a_saved_vocabulary(wall, tmp_path):
    first = walk(wall, range(20), tmp_path / "first")
    gridpatrol.places(first, tmp_path / "a")
    video = cv2.VideoWriter(
        str(tmp_path / "second.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (120, 90)
    )
    for place in range(6, 18):
        video.write(
            cv2.resize(view_at(wall, place + 0.1), (120, 90), interpolation=cv2.INTER_AREA)[
                ..., ::-1
            ].copy()
        )
    video.release()
    found = gridpatrol.places(
        tmp_path / "second.avi", tmp_path / "b", first, vocabulary=tmp_path / "a/vocabulary.npz"
    )
    assert [match[:2] for match in found.matches] == [(str(n), f"{n + 7}.png") for n in range(12)]


@pytest.mark.slow
def test_order_carries_a_match_through_a_dark_stretch(wall, tmp_path):
    first, second = walk(wall, range(24), tmp_path / "a"), [*range(8), *[None] * 8, *range(16, 24)]
    found = gridpatrol.places(walk(wall, second, tmp_path / "b"), tmp_path / "out", first)
    assert all(abs(int(frame[:-4]) - int(other[:-4])) <= 1 for frame, other, _ in found.matches)


def test_every_frame_has_a_keyframe_near_it_even_if_most_share_no_word():
    apart = np.abs(np.subtract.outer(np.arange(100), np.arange(100)))
    keyframes = choose_keyframes((1 - apart / 4).clip(0))
    assert apart[keyframes].min(axis=0).max() <= 5
    assert np.diff(keyframes).min() >= 3


def test_frames_with_no_features_at_all_are_ordinary_input(wall, tmp_path):
    blank = walk(wall, [None], tmp_path / "in")
    found = gridpatrol.places(blank, tmp_path / "out", blank)
    assert (found.keyframes, found.loops, len(found.matches)) == (["1.png"], [], 1)


@pytest.mark.parametrize("content", [b"", pickle.dumps({"centres": 1}), b"PK\x03\x04 cut short"])
def test_a_file_that_is_no_vocabulary_is_refused(write, content):
    with pytest.raises(gridpatrol.InputError, match="not a gridpatrol vocabulary"):
        load_vocabulary(write(content, "words.npz"))


def test_a_broken_video_is_named(write, tmp_path):
    with pytest.raises(gridpatrol.InputError, match=r"drive\.mp4: not a readable video"):
        gridpatrol.places(write("no video", "drive.mp4"), tmp_path / "out")


@pytest.mark.slow
def test_a_real_indoor_loop_is_found_with_no_false_one(cli, real_data, tmp_path):
    def pairs(path):
        with path.open() as file:
            return {(row["frame"], row["earlier_frame"]) for row in csv.DictReader(file)}

    assert cli("places", real_data / "indoor-loop/frames", "--out", "out").exit_code == 0
    found, true = pairs(tmp_path / "out/loops.csv"), pairs(real_data / "indoor-loop/loops.csv")
    assert found <= true
    assert len(found) >= 0.85 * len({frame for frame, _ in true})
