"""Reading a video's frames, and telling a whole file from one that was cut short.

A container's frame count proves nothing: it may be an estimate from the length of the sound, or
include frames that an edit hides. The byte lengths of its chunks are exact.
"""

import itertools
import mmap
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.storage.files import reporting_os_errors

SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv")
HEADER_BYTES = 24
BLANK_BYTES = 1024  # a download that stopped may have its full length, and end in zeros
RETRIES = 100  # frames that are tried after one that fails, to tell damage from the end
_ASF_HEADER, _ASF_DATA = bytes.fromhex("3026b2758e66cf11"), bytes.fromhex("3626b2758e66cf11")
_EBML = b"\x1a\x45\xdf\xa3"
_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"skip", b"wide", b"uuid", b"sidx")


def _mp4_box(head: bytes) -> int:
    size = int.from_bytes(head[:4])
    if head[4:8] not in (*_MP4_BOXES, b"styp", b"meta", b"udta"):
        return 0
    return int.from_bytes(head[8:16]) if size == 1 else size


def _riff_chunk(head: bytes) -> int:
    size = int.from_bytes(head[4:8], "little")
    return 8 + size if head.startswith(b"RIFF") and size < 0xFFFFFFFF else 0


def _asf_object(head: bytes) -> int:
    return int.from_bytes(head[16:24], "little") if head[:8] in (_ASF_HEADER, _ASF_DATA) else 0


def _ebml_element(head: bytes) -> int:
    """Measure a Matroska element. One of unstated length, as when live, is entered instead."""
    start = 9 - head[0].bit_length()
    if start > 4 or not any(head[start : start + 1]):
        return 0
    width = 9 - head[start].bit_length()
    unstated = (1 << 7 * width) - 1
    size = int.from_bytes(head[start : start + width]) & unstated
    return start + width + (0 if size == unstated else size)


def _mpeg_packet(head: bytes) -> int:
    if not head.startswith(b"\0\0\1") or len(head) < 14 or head[3] < 0xBA:
        return 0
    if head[3] > 0xBA:
        return 6 + int.from_bytes(head[4:6])
    return 14 + head[13] % 8 if head[4] >> 6 == 1 else 12  # the pack header of MPEG-2, or MPEG-1


# By how a file starts: what gives a chunk's length from its header, or 0 where that is unknown.
_CHUNK_SIZERS: dict[bytes, Callable[[bytes], int]] = {
    b"RIFF": _riff_chunk,
    _EBML: _ebml_element,
    _ASF_HEADER: _asf_object,
    b"\0\0\1\xba": _mpeg_packet,
}


def _inspect(path: Path) -> tuple[int, bool]:
    """Give how many bytes a video's last chunk lacks, and whether it ends in zeros."""
    with reporting_os_errors(path), path.open("rb") as file:
        if not path.stat().st_size:
            return 0, False
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            length = next((f for m, f in _CHUNK_SIZERS.items() if data[: len(m)] == m), _mp4_box)
            at = 0
            while at < len(data) and (step := length(data[at : at + HEADER_BYTES])):
                at += step
            return max(at - len(data), 0), not any(data[-BLANK_BYTES:])


def _open(path: Path, *parameters: int) -> cv2.VideoCapture:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # its failures are reported below
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    with path.open("rb") as file:  # OpenCV takes only names that are UTF-8
        is_plain = str(path.resolve()).isprintable() or os.name != "posix"
        name = str(path.resolve()) if is_plain else f"/dev/fd/{file.fileno()}"
        video = cv2.VideoCapture(name, cv2.CAP_FFMPEG, parameters)
    cv2.utils.logging.setLogLevel(level)
    if not video.isOpened():
        raise InputError(f"{path}: not a readable video.")
    return video


class Video:
    """A video file. Making one refuses a file that is cut short, before anything is decoded."""

    def __init__(self, path: Path) -> None:
        self._path = path
        missing, self._ends_blank = _inspect(path)
        if missing:
            raise InputError(
                f"{path}: the video is cut short: at least {missing:,} bytes are missing from "
                "its end. Copy it again, or keep what is there with: ffmpeg -i CUT -c copy NEW"
            )

    def stored_frames(self, max_count: int) -> int:
        """Count the frames without decoding them, including those that an edit hides."""
        packets = _open(self._path, cv2.CAP_PROP_FORMAT, -1)
        return sum(itertools.islice(iter(packets.grab, False), max_count))

    def frames(self, every: int = 1) -> Iterator[tuple[int, np.ndarray]]:
        """Yield every Nth frame in RGB, with its number from 0."""
        video, count = _open(self._path), 0
        while video.grab():
            if count % every == 0:
                yield count, cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB)
            count += 1
        is_unfinished = self._ends_blank and count < video.get(cv2.CAP_PROP_FRAME_COUNT) / 1.1
        if not count or is_unfinished or any(video.grab() for _ in range(RETRIES)):
            raise InputError(f"{self._path}: the video is cut short or damaged at frame {count}.")
