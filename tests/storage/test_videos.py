import struct

import cv2
import numpy as np
import pytest

import gridpatrol
from gridpatrol.errors import InputError
from gridpatrol.perception.places.footage import Footage
from gridpatrol.storage.videos import Video

CODECS = {"mp4": "mp4v", "avi": "MJPG", "mkv": "MJPG", "webm": "VP80", "wmv": "WMV2", "mpg": "PIM1"}


def film(path, frames=40):
    code = cv2.VideoWriter.fourcc(*CODECS[path.suffix[1:]])
    video, rng = cv2.VideoWriter(str(path), code, 25, (64, 48)), np.random.default_rng(0)
    for _ in range(frames):
        video.write(rng.integers(0, 256, (48, 64, 3), np.uint8))
    video.release()
    return path


def numbers(path, every=1):
    return [number for number, _ in Video(path).frames(every)]


@pytest.mark.parametrize("suffix", CODECS)
def test_a_whole_video_is_read_and_one_that_lacks_a_tenth_says_so(tmp_path, suffix):
    path = film(tmp_path / f"drive.{suffix}")
    assert numbers(path, 15) == [0, 15, 30]
    path.write_bytes(path.read_bytes()[: int(0.9 * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"drive\.{suffix}: the video is cut short"):
        gridpatrol.places(path, tmp_path / "out", every=30)


def test_a_video_that_was_trimmed_by_an_edit_gives_the_frames_that_it_shows(tmp_path):
    data = bytearray(film(path := tmp_path / "trimmed.mp4").read_bytes())
    at = data.rindex(b"elst") + 12
    struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] // 4)  # its duration
    path.write_bytes(data)
    assert cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FRAME_COUNT) == 40
    assert numbers(path) == list(range(10))


def test_a_count_far_past_the_limit_in_the_header_refuses_nothing(tmp_path):
    data = bytearray(film(path := tmp_path / "long-sound.mkv").read_bytes())
    struct.pack_into(">d", data, data.index(b"\x44\x89\x88") + 3, 3.6e6)  # an hour's duration
    path.write_bytes(data)
    assert cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FRAME_COUNT) == 90_000
    assert len(list(Footage(path))) == 40


def test_a_video_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    with pytest.raises(InputError, match="past the limit of 3,000 frames"):
        Footage(film(tmp_path / "long.avi", 4100))


@pytest.mark.parametrize(("suffix", "end"), [("mp4", 0.6), ("avi", 1)])
def test_a_video_with_a_stretch_of_zeros_is_damaged(tmp_path, suffix, end):
    data = film(path := tmp_path / f"drive.{suffix}").read_bytes()
    first, last = int(0.4 * len(data)), int(end * len(data))
    path.write_bytes(data[:first].ljust(last, b"\0") + data[last:])
    with pytest.raises(InputError, match=r"cut short or damaged at frame [1-9]"):
        numbers(path, 7)
