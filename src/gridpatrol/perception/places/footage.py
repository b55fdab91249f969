"""The frames of one pass, in order: from a folder of pictures or from a video."""

import itertools
import os
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import cv2
import numpy as np

from gridpatrol.core import images
from gridpatrol.core.errors import InputError
from gridpatrol.core.files import blaming, files_in

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv")
MOST_FRAMES = 3000


def _as_people_count(path: Path) -> list[str | Decimal]:
    """Numbers in names sort as numbers, so 2.jpg comes before 10.jpg."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", path.stem)
    return [Decimal(part) if index % 2 else part.casefold() for index, part in enumerate(parts)]


def _open_video(path: Path) -> cv2.VideoCapture:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # its failures are reported below
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    cv2.utils.logging.setLogLevel(level)
    if not video.isOpened():
        raise InputError(f"{path}: not a readable video.")
    return video


class Footage:
    """A picture goes by its file name, and a video's frame by its number, from 0."""

    def __init__(self, path: Path, every: int = 1) -> None:
        self._path, self._every = path, every
        with blaming(path):
            path.stat()
        if path.is_dir():
            folder = path / "rgb" if (path / "rgb").is_dir() else path
            self._files = sorted(files_in(folder, images.SUFFIXES), key=_as_people_count)[::every]
            self.count = len(self._files)
            if not self._files:
                raise InputError(f"{folder}: there are no pictures in this folder.")
        elif path.suffix.lower() in VIDEO_SUFFIXES:
            self._files = []
            self.count = -(-max(int(_open_video(path).get(cv2.CAP_PROP_FRAME_COUNT)), 1) // every)
        else:
            raise InputError(
                f"{path}: expected a folder of pictures, or a video: {' '.join(VIDEO_SUFFIXES)}."
            )
        self._check(self.count)

    def _check(self, count: int) -> None:
        if count > MOST_FRAMES:
            raise InputError(
                f"{self._path}: past the limit of {MOST_FRAMES:,} frames. Thin them with --every N."
            )

    def _video_frames(self) -> Iterator[tuple[str, np.ndarray]]:
        video = _open_video(self._path)
        for number in itertools.count():
            is_read, picture = video.read()
            if not is_read:
                break
            if number % self._every == 0:
                self._check(number // self._every + 1)  # a video need not know its own length
                yield str(number), cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
        if number < 0.8 * self._every * (self.count - 1) or not number:
            raise InputError(
                f"{self._path}: the video is cut short or damaged: it ends at frame {number}."
            )

    def __iter__(self) -> Iterator[tuple[str, np.ndarray]]:
        return (
            (
                (os.fsencode(path.name).decode(errors="replace"), images.read_rgb(path))
                for path in self._files
            )
            if self._files
            else self._video_frames()
        )
