"""Finding the files that a user's code and arguments name, without seeing them opened."""

import functools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gridpatrol.bridges.program import SCRIPTS
from gridpatrol.config.catalogue import YAML_SUFFIXES
from gridpatrol.config.user_code import is_library

MAX_SCANNED_BYTES = 1 << 22  # of each file
_OF_A_RUN = ("manifest.json", "episodes")
_CODE = (*SCRIPTS, "")  # a program need have no suffix
_QUOTED = re.compile(r"""(?=["']([^"'\n]{1,300})["'])""")
_BARE = re.compile(r"(?<![\w./-])[\w./-]{1,300}\.\w+")
_IMPORTED = re.compile(r"^[ \t]*(?:from|import) +(\w[\w.]*)", re.MULTILINE)


def strings_in(value: Any) -> Iterator[str]:
    """Yield each string of a nested value, and what follows its "=", as in `--weights=best.pt`."""
    if isinstance(value, str | os.PathLike):
        yield from (os.fspath(value), os.fspath(value).partition("=")[2])
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def _text(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return os.fsdecode(file.read(MAX_SCANNED_BYTES))
    return ""


def _names_in(path: Path) -> list[str]:
    """List what may be file names in a file. Outside Python, a name may lack quotes."""
    text = _text(path)
    if path.suffix != ".py":
        return _QUOTED.findall(text) + _BARE.findall(text)
    return _QUOTED.findall(text) + [f"{m.replace('.', '/')}.py" for m in _IMPORTED.findall(text)]


def _is_run_file(path: Path) -> bool:
    """Whether a file is a scenario or a run's output, which no episode reads."""
    is_scenario = path.suffix in YAML_SUFFIXES and re.search(r"(?m)^(task|extends):", _text(path))
    return bool(is_scenario) or all(path.with_name(n).exists() for n in _OF_A_RUN)


def named_files(names: Iterable[str], sources: Iterable[str]) -> set[str]:
    """Find the files among these names and those in the sources, and in the scripts that they name.

    A name is tried in the working folder, beside each source, and in any folder that is named.
    """

    @functools.cache
    def entries(folder: str) -> set[str]:
        with suppress(OSError):
            return {"", ".", "..", *os.listdir(folder)}  # noqa: PTH208
        return set()

    def existing(folders: Iterable[str]) -> set[str]:
        """Find the wanted names by listing each folder, which is quicker than trying each."""
        return {
            os.path.normpath(Path(folder, name))
            for folder in folders
            for name in wanted
            if name.partition("/")[0] in entries(folder)
        }

    wanted, folders, scanned = set(names), {str(Path.cwd())}, set[Path]()
    unread = {path for path in map(Path, sources) if path.suffix in (*_CODE, *YAML_SUFFIXES)}
    while True:
        for path in unread:
            if not is_library(str(path)):
                folders.add(str(path.parent))
                wanted.update(_names_in(path))
        scanned |= unread
        near = existing(folders)
        files = set(filter(os.path.isfile, near | existing(filter(os.path.isdir, near))))
        if not (unread := {p for p in map(Path, files) if p.suffix in SCRIPTS} - scanned):
            return {file for file in files if not _is_run_file(Path(file))}
