"""Reading and writing files so that a mistake is named and nothing is half written."""

import csv
import functools
import hashlib
import io
import json
import os
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from gridpatrol.errors import InputError

Read = TypeVar("Read")


@contextmanager
def reporting_os_errors(path: Path) -> Iterator[None]:
    """Turn the system's refusal to read or write into an error that names the file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from error


def read_bytes(path: Path, max_bytes: int) -> bytes:
    with reporting_os_errors(path), path.open("rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise InputError(f"{path}: the file is larger than the limit of {max_bytes:,} bytes.")
    return data


def read_text(path: Path, max_bytes: int = 1 << 20) -> str:
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the file is not UTF-8 text. Save it as UTF-8.") from error


def digest(parts: Iterable[bytes | Path]) -> str:
    """Hash bytes and the contents of files into one SHA-256."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, bytes):
            total.update(hashlib.sha256(part).digest())
        else:
            with reporting_os_errors(part), part.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def cached_by_mtime(read: Callable[[Path], Read]) -> Callable[[Path], Read]:
    """Cache a reader's result until the file's time or size changes."""

    @functools.lru_cache(4)
    def read_once(path: Path, *_: int) -> Read:
        return read(path)

    @functools.wraps(read)
    def read_if_changed(path: Path) -> Read:
        with reporting_os_errors(path):
            status = path.stat()
        return read_once(path, status.st_mtime_ns, status.st_size)

    return read_if_changed


def escape_surrogates(text: str) -> str:
    """Escape the bytes of a file's name that are not UTF-8, so that any encoder takes it."""
    return text.encode(errors="backslashreplace").decode()


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a file so that readers find the old one or the whole new one, even after a kill."""
    data = escape_surrogates(content).encode() if isinstance(content, str) else content
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with reporting_os_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def read_json(path: Path, kind: type[Read], remedy: str) -> Read | None:
    """Read a file that the product stored, if it exists. `remedy` says what to do about damage."""
    with reporting_os_errors(path):
        try:  # Python's parser, unlike pydantic's, keeps a path that is not UTF-8
            return TypeAdapter(kind).validate_python(json.loads(path.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except ValueError as error:
            raise InputError(f"{path}: it is damaged. {remedy}") from error


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def _escape_formula(value: object) -> object:
    """Put a quote before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(_escape_formula, row) for row in (header, *rows))
    write_atomically(path, text.getvalue())


def check_empty(folder: Path) -> None:
    """Refuse an output folder whose files would be overwritten or mixed in."""
    with reporting_os_errors(folder):
        if folder.exists() and not all(path.name.startswith(".") for path in folder.iterdir()):
            raise InputError(
                f"{folder}: the folder already holds files. Choose a new or empty one."
            )


def files_in(folder: Path, suffixes: Container[str]) -> list[Path]:
    """List a folder's files of these kinds, sorted, without hidden ones such as macOS leaves."""
    with reporting_os_errors(folder):
        paths = sorted(folder.iterdir())
    return [p for p in paths if p.suffix.lower() in suffixes and not p.name.startswith(".")]
