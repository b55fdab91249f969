"""Reading and writing files so that a mistake is named and nothing is half written."""

import csv
import io
import json
import os
import tempfile
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gridpatrol.core.errors import InputError


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn the system's refusal to read or write into an error that names the file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from error


def read_text(path: Path, most_bytes: int = 1 << 20) -> str:
    with blaming(path), path.open("rb") as file:
        data = file.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise InputError(f"{path}: the file is larger than the limit of {most_bytes:,} bytes.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the file is not UTF-8 text. Save it as UTF-8.") from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """A reader finds the old file or the whole new one, even if this process is killed."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with blaming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content.encode() if isinstance(content, str) else content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def _as_text(value: object) -> object:
    """A spreadsheet would run text that starts as a formula does; a quote before it stops that."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in (header, *rows))
    write_atomically(path, text.getvalue())


def is_empty(folder: Path) -> bool:
    """Whether a folder is missing, or holds nothing but hidden files."""
    with blaming(folder):
        return not folder.exists() or all(path.name.startswith(".") for path in folder.iterdir())


def claim_empty_folder(folder: Path) -> None:
    """Make an output folder, refusing one whose files would be overwritten or mixed in."""
    if not is_empty(folder):
        raise InputError(f"{folder}: the folder already holds files. Choose a new or empty one.")
    with blaming(folder):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Gives a place to write. Its files appear in the empty `folder` only if all goes well."""
    claim_empty_folder(folder)
    with blaming(folder):
        staging = tempfile.TemporaryDirectory(prefix=".partial-", dir=folder)
    with staging as name:
        yield Path(name)
        with blaming(folder):
            for path in Path(name).iterdir():
                path.replace(folder / path.name)


def files_in(folder: Path, suffixes: Container[str]) -> list[Path]:
    """Sorted, without hidden files such as those that macOS leaves beside each real one."""
    with blaming(folder):
        paths = sorted(folder.iterdir())
    return [p for p in paths if p.suffix.lower() in suffixes and not p.name.startswith(".")]
