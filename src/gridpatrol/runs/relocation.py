"""Finding a run's files on another machine, by their relative place and their hashes."""

import functools
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gridpatrol.runs.inputs import Move, find_moved_file
from gridpatrol.runs.records import CellPlan, Manifest
from gridpatrol.scenarios.assets import Asset, replace_paths
from gridpatrol.storage.files import digest


def _roots(folder: Path) -> list[Path]:
    """List the working folder, the run folder and all above them; then their neighbours."""
    here = Path.cwd()
    roots = [here, *here.parents, folder, *folder.parents]
    for parent in (here, *folder.parents[:2], here.parent):
        with suppress(OSError):
            roots += sorted(path for path in parent.iterdir() if os.path.isdir(path))  # noqa: PTH112
    return list(dict.fromkeys(roots))


class _Finder:
    def __init__(self, manifest: Manifest, folder: Path) -> None:
        self._roots, self._inputs = _roots(folder), manifest.inputs
        self._has_moved = manifest.folder != str(folder)
        self._digest = functools.cache(lambda path: digest([path]))
        self._found: dict[tuple[str, str], str] = {}

    def _candidates(self, path: Path) -> Iterator[Path]:
        """Yield the path under each root, without one or more of its leading folders."""
        for root in self._roots:
            if root.parent != root:
                yield from (root.joinpath(*path.parts[n:]) for n in range(1, len(path.parts)))
        yield path

    def _holds(self, path: str, sha256: str | None) -> bool:
        is_there = os.path.isfile(path) and os.access(path, os.R_OK)  # noqa: PTH113
        return is_there and self._digest(Path(path)) == sha256

    def _best(self, file: str, asset: Asset) -> str:
        """Choose the file of that name around which most of the run's files match."""
        own = dict(zip(asset.files, asset.file_sha256, strict=False))
        wanted = {other.path: other.sha256 for other in self._inputs} | own

        def matches(candidate: Path) -> tuple[int, int]:
            move = [(Path(file).parent, candidate.parent)]
            held = {
                p for p, sha256 in wanted.items() if self._holds(find_moved_file(p, move), sha256)
            }
            return len(held & set(own)), len(held)

        exact = (c for c in self._candidates(Path(file)) if self._holds(str(c), own.get(file)))
        return str(max(exact, key=matches, default=file))

    def find(self, file: str, asset: Asset) -> str:
        """Find a file. Its path stays if none matches, or if nothing has moved."""
        if not self._has_moved and os.path.lexists(file):
            return file
        if (file, asset.sha256) not in self._found:
            self._found[file, asset.sha256] = self._best(file, asset)
        return self._found[file, asset.sha256]

    def interpreter(self, path: str, moves: list[Move]) -> str:
        """Find a program's interpreter, which has no hash: first beside the user's files."""
        beside = find_moved_file(path, moves)
        tails = (c for c in self._candidates(Path(path)) if c.parts[-3:] == Path(path).parts[-3:])
        return next((c for c in (beside, *map(str, tails)) if os.access(c, os.X_OK)), path)

    def cell(self, cell: CellPlan) -> CellPlan:
        found = {
            file: self.find(file, asset)
            for key, asset in cell.assets.items()
            for file in cell.named_files(key)
        }
        moves = [(Path(old).parent, Path(new).parent) for old, new in found.items()]
        if interpreter := cell.interpreter:
            found[interpreter] = self.interpreter(interpreter, moves)
        assets = {
            key: asset.model_copy(
                update={"files": [found.get(f) or find_moved_file(f, moves) for f in asset.files]}
            )
            for key, asset in cell.assets.items()
        }
        resolved = replace_paths(cell.resolved, found)
        return cell.model_copy(update={"resolved": resolved, "assets": assets})


def relocate_manifest(manifest: Manifest, folder: Path) -> Manifest:
    """Give a run's manifest the paths that its files have on this machine."""
    here = manifest.with_cells(_Finder(manifest, folder.resolve()).cell)
    here = here.model_copy(update={"working_folder": str(Path.cwd()), "inputs": []})
    paths = manifest.input_paths_in(here)
    return here.model_copy(update={"inputs": manifest.inputs}).with_inputs_at(paths)
