"""The pictures that the page holds itself. It links to the rest, in the run folder."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from PIL import Image

MAX_BYTES = 6_000_000  # before base64
REDUCED_PX = 160  # a panel's longer side, where the frames do not all fit at full size
THUMBNAIL_PX = 240


def _resized(path: Path, scale: float, is_mask: bool) -> bytes:
    with Image.open(path) as picture:
        size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
        picture.draft("RGB", size)
        data = io.BytesIO()
        if is_mask:
            picture.resize(size, Image.Resampling.NEAREST).save(data, "PNG")
        else:
            picture.convert("RGB").resize(size, Image.Resampling.BOX).save(data, "JPEG", quality=65)
    return data.getvalue()


class EmbeddedPictures:
    """Each method gives a picture's sources, for the page to try in turn.

    A source is a path in the run folder, or the number of one of `uris`.
    """

    def __init__(self, folder: Path, frame_files: Sequence[Path]) -> None:
        """`frame_files` are all that the page would like to hold."""
        self._folder, self._room = folder, MAX_BYTES
        self._is_crowded = sum(path.stat().st_size for path in frame_files) > MAX_BYTES
        self.uris: list[str] = []

    def add(self, uri: str) -> list[int]:
        """Hold a picture, if there is still room."""
        if self._room < 0:
            return []
        self._room -= len(uri) * 3 // 4
        self.uris.append(uri)
        return [len(self.uris) - 1]

    def _add_bytes(self, data: bytes) -> list[int]:
        kind = "png" if data.startswith(b"\x89PNG") else "jpeg"
        self._room = max(self._room, 0)  # the caller has found room for the whole set
        return self.add(f"data:image/{kind};base64,{base64.b64encode(data).decode()}")

    def link(self, path: Path) -> str:
        return quote(path.relative_to(self._folder).as_posix(), errors="surrogateescape")

    def frames(self, paths: Sequence[Path], side_px: int) -> list[list[str | int]]:
        """Give the sources of an episode's cameras and of its masks."""
        if self._room < 0:
            return [[self.link(path)] for path in paths]
        if not self._is_crowded or side_px <= REDUCED_PX:
            return [[*self._add_bytes(path.read_bytes())] for path in paths]
        small = [_resized(path, REDUCED_PX / side_px, path.suffix == ".png") for path in paths]
        return [[self.link(p), *self._add_bytes(d)] for p, d in zip(paths, small, strict=True)]

    def photo(self, path: Path) -> list[str | int]:
        if self._room < 0:
            return [self.link(path)]
        with Image.open(path) as picture:
            scale = min(THUMBNAIL_PX / max(picture.size), 1)
        return [self.link(path), *self._add_bytes(_resized(path, scale, is_mask=False))]
