"""The frames of one pass, in order: from a folder of pictures or from a video."""

import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.storage import images, videos
from gridpatrol.storage.files import escape_surrogates, files_in, reporting_os_errors

MAX_FRAMES = 3000
MAX_HIDDEN_FRAMES = 1000  # that a trimmed video may store and not show


def _natural_sort_key(path: Path) -> list[str | Decimal]:
    """Numbers in names sort as numbers, so 2.jpg comes before 10.jpg."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", path.stem)
    return [Decimal(part) if index % 2 else part.casefold() for index, part in enumerate(parts)]


class Footage:
    """Yields (name, RGB). A picture's name is its file's; a video frame's is its number from 0."""

    def __init__(self, path: Path, every: int = 1) -> None:
        self._path, self._every = path, every
        with reporting_os_errors(path):
            path.stat()
        if path.is_dir():
            folder = path / "rgb" if (path / "rgb").is_dir() else path
            self._files = sorted(files_in(folder, images.SUFFIXES), key=_natural_sort_key)[::every]
            self.count = len(self._files)
            if not self._files:
                raise InputError(f"{folder}: there are no pictures in this folder.")
            self._check_count(self.count)
        elif path.suffix.lower() in videos.SUFFIXES:
            self._files, self._video = [], videos.Video(path)
            stored = self._video.stored_frames((MAX_FRAMES + 1) * every + MAX_HIDDEN_FRAMES)
            self._check_count((stored - MAX_HIDDEN_FRAMES) // every)
            self.count = -(-stored // every)  # at most; only decoding tells
        else:
            raise InputError(
                f"{path}: expected a folder of pictures, or a video: {' '.join(videos.SUFFIXES)}."
            )

    def _check_count(self, count: int) -> None:
        if count > MAX_FRAMES:
            raise InputError(
                f"{self._path}: past the limit of {MAX_FRAMES:,} frames. Thin them with --every N."
            )

    def __iter__(self) -> Iterator[tuple[str, np.ndarray]]:
        for path in self._files:
            yield escape_surrogates(path.name), images.read_rgb(path)
        if not self._files:
            for number, rgb in self._video.frames(self._every):
                self._check_count(number // self._every + 1)
                yield str(number), rgb
