"""`frames/` in a run folder: which episodes keep their frames, and copying them."""

from collections.abc import Container, Iterable
from pathlib import Path

from gridpatrol.storage.files import reporting_os_errors, write_atomically

FRAMES, BASELINE_FRAMES = "frames", "baseline-frames"
MAX_FILMED_SUCCESSES = 10  # of each cell; every failure keeps its frames


def copy_frames(paths: Iterable[Path], folder: Path) -> None:
    """Copy those of the files that exist. A name holds a checksum, so it cannot mislead."""
    for path in paths:
        with reporting_os_errors(path):
            if path.is_file():
                write_atomically(folder / path.name, path.read_bytes())


def remove_frames(folder: Path, episodes: Container[str]) -> None:
    with reporting_os_errors(folder):
        for path in list(folder.glob("*-*")):
            if path.name.rpartition("-")[0] in episodes:
                path.unlink()
