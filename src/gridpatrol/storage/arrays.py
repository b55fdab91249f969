"""Named arrays in one .npz file, with no pickles."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.storage.files import reporting_os_errors, write_atomically

Shapes = Mapping[str, tuple[int | str, ...]]
FORMAT = 1
MAX_BYTES = 1 << 30


def save_arrays(path: Path, kind: str, arrays: Mapping[str, np.ndarray]) -> None:
    stored = io.BytesIO()
    np.savez_compressed(stored, allow_pickle=False, format=FORMAT, kind=kind, **arrays)
    write_atomically(path, stored.getvalue())


def load_arrays(path: Path, kind: str, shapes: Shapes) -> dict[str, np.ndarray]:
    """Load finite arrays of these shapes. A named length may be any, but the same in all."""
    refusal = InputError(f"{path}: not a gridpatrol {kind} in format {FORMAT}, or a damaged one.")
    try:
        with reporting_os_errors(path), zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(
                    f"{path}: it unpacks to more than the limit of {MAX_BYTES:,} bytes."
                )
        with np.load(path, allow_pickle=False) as stored:
            is_ours = stored["kind"].item() == kind and stored["format"].item() == FORMAT
            arrays = {name: stored[name] for name in shapes}
        is_finite = all(np.isfinite(array).all() for array in arrays.values())
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError) as error:
        raise refusal from error
    lengths: dict[int | str, int] = {}
    for name, shape in shapes.items():
        found = arrays[name].shape
        wanted = [
            n if isinstance(n, int) else lengths.setdefault(n, size)
            for n, size in zip(shape, found, strict=False)
        ]
        is_ours &= len(found) == len(shape) and list(found) == wanted
    if not (is_ours and is_finite):
        raise refusal
    return arrays
