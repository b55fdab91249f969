"""Output folders: one writer at a time, and nothing in the way after a stop or a full disk."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from gridpatrol.errors import InputError
from gridpatrol.storage.files import (
    check_empty,
    digest,
    read_bytes,
    reporting_os_errors,
    write_atomically,
)

LOCK = ".lock"
JOURNAL = ".partial-moving"  # names the entries that are on their way into the folder
MAX_RECORD_BYTES = 1 << 20


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)  # a killed command's worker may still write there
    else:
        path.unlink(missing_ok=True)


def _read_entries(record: Path) -> list[bytes]:
    return read_bytes(record, MAX_RECORD_BYTES).split() if record.exists() else []


def _remove_leftovers(folder: Path) -> None:
    moved = _read_entries(folder / JOURNAL)
    for path in [path for path in folder.iterdir() if os.fsencode(path.name) in moved]:
        _remove(path)
    for pattern in (".partial-*", ".*.partial"):
        for path in list(folder.glob(pattern)):
            _remove(path)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be a folder's only writer, or raise `InputError` at once if it has one.

    The folder is made if it is missing, and cleared of what a killed writer left half written at
    its top. The system frees the lock when its holder dies, however that happens.
    """
    path, lock = folder / LOCK, filelock.FileLock(folder / LOCK, timeout=0)
    with ExitStack() as held:
        with reporting_os_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)
            seen = os.fstat(held.enter_context(path.open("ab")).fileno())
            try:
                held.enter_context(lock)
                # Each holder deletes the file, and a lock on a deleted file keeps nobody out.
                is_ours = os.path.samestat(seen, path.stat())
            except (filelock.Timeout, FileNotFoundError):
                is_ours = False
        if not is_ours:
            raise InputError(f"{folder}: another run is writing to this folder.")
        try:
            with reporting_os_errors(folder):
                _remove_leftovers(folder)
            yield
        finally:
            with suppress(OSError):
                path.unlink()


def _fingerprint(path: Path) -> bytes:
    return digest([os.fsencode(path.name), path]).encode()


def _check_replaceable(folder: Path, record: Path) -> list[Path]:
    """List the folder's files, and refuse it unless each is on the record, unchanged."""
    with reporting_os_errors(folder):
        known, present = _read_entries(record), sorted(folder.glob("[!.]*"))
        for path in present:
            if not (known and path.is_file() and _fingerprint(path) in known):
                raise InputError(
                    f"{folder}: the folder already holds files that this command did not write, "
                    f"such as {path.name}. Choose a new or empty one."
                )
    return present


@contextmanager
def staged_output(folder: Path, replacing: str | None = None) -> Iterator[Path]:
    """Lock an empty folder and give a place to write, whose files move in only if all goes well.

    `replacing` names a command that writes plain files. The folder may then hold what that
    command wrote there before, if it is unchanged, and the new files replace it.
    """
    record = folder / f".{replacing}.sha256" if replacing else None
    with locked(folder):
        if record:
            _check_replaceable(folder, record)
        else:
            check_empty(folder)
        try:
            with reporting_os_errors(folder):
                staging = Path(tempfile.mkdtemp(prefix=".partial-", dir=folder))
            yield staging
            with reporting_os_errors(folder):
                _commit(list(staging.iterdir()), folder, record)
        except InputError as error:  # name a file as the user would have found it
            error.args = (re.sub(r"[/\\]\.partial-\w{8}", "", str(error)),)
            raise
        finally:
            with reporting_os_errors(folder):
                _remove_leftovers(folder)


def _commit(new: list[Path], folder: Path, record: Path | None) -> None:
    if record:
        old = _check_replaceable(folder, record)
        write_atomically(record, b"\n".join(map(_fingerprint, [*old, *new])))
    else:
        old = []
        check_empty(folder)
        write_atomically(folder / JOURNAL, b"\n".join(os.fsencode(path.name) for path in new))
    for path in old:
        path.unlink()
    for path in new:
        path.replace(folder / path.name)
    (folder / JOURNAL).unlink(missing_ok=True)
