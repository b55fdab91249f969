"""The files that a user's code was seen to use, beyond those that its scenario names."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from gridpatrol.storage.files import digest

Move = tuple[Path, Path]  # where a folder was, and where it is


class InputFile(BaseModel):
    path: str
    sha256: str | None  # None for a file that the code writes, such as a log, which may change
    is_for_setup: bool = False  # it was read in the rehearsal, as in every episode
    is_read: bool = False  # Python opened it, and did not write it


def merge_inputs(*lists: Iterable[InputFile]) -> list[InputFile]:
    """List each file once, as it was first seen, unless the code was ever seen to write it."""
    found: dict[str, InputFile] = {}
    for file in (file for files in lists for file in files):
        if file.path not in found or file.sha256 is None:
            found[file.path] = file
        elif file.is_read:
            found[file.path] = found[file.path].model_copy(update={"is_read": True})
    return sorted(found.values(), key=lambda file: file.path)


def first_conflict(known: Sequence[InputFile], new: Sequence[InputFile]) -> str | None:
    """Find a file that has other content in `new`, or that took another's place in setup."""
    read = {file.path for file in known if file.sha256 and file.is_read}
    if rewritten := [f.path for f in new if f.path in read and f.is_read and not f.sha256]:
        return rewritten[0]  # by something else, in the middle of an episode
    hashes = {file.path: file.sha256 for file in merge_inputs(known, new)}
    known, new = ([file for file in files if hashes[file.path]] for files in (known, new))
    if edited := [file.path for file in new if file.sha256 != hashes[file.path]]:
        return edited[0]
    before, now = ({f.sha256: f.path for f in files if f.is_for_setup} for files in (known, new))
    added = [path for sha256, path in now.items() if sha256 not in before]
    return added[0] if added and set(before) - set(now) else None


def first_edited(files: Iterable[InputFile]) -> str | None:
    """Find a file that now has other content on this machine."""
    for file in files:
        if file.sha256 and (path := Path(file.path)).is_file() and digest([path]) != file.sha256:
            return file.path
    return None


def find_moved_file(path: str, moves: Iterable[Move], known: Iterable[str] = ()) -> str:
    """Find a file, given that it kept its place relative to the nearest folder that moved.

    Only a path that exists, or is among `known`, is taken. Without one the file has not moved.
    """
    routes = [(os.path.relpath(path, old), new) for old, new in moves]
    routes.sort(key=lambda route: (Path(route[0]).parts.count(".."), len(route[0])))
    candidates = (os.path.normpath(new / route) for route, new in routes)
    return next((found for found in candidates if found in known or os.path.lexists(found)), path)
