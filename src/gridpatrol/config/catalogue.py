"""Built-in YAML files, which a user can name in place of a path."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gridpatrol.errors import InputError, suggestion
from gridpatrol.storage.files import files_in, read_text, reporting_os_errors

YAML_SUFFIXES = (".yaml", ".yml")
_TRAINING_MARKER = "recipe.yaml"  # no other command puts YAML at the top of its folder


@dataclass(frozen=True)
class Catalogue:
    kind: str
    folder: Path
    plug_ins: Callable[[], dict[str, Path]] = dict  # more files, from code that may be slow to load

    def _own_paths(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.folder.glob("*.yaml"))}

    def paths(self) -> dict[str, Path]:
        own = self._own_paths()
        return own | {name: path for name, path in self.plug_ins().items() if name not in own}

    def summaries(self) -> dict[str, str]:
        """Read each file's first line, which is a comment."""
        return {
            name: read_text(path).split("\n")[0].lstrip("# ") for name, path in self.paths().items()
        }

    def _is_users_folder(self, path: Path) -> bool:
        """Whether a folder may hold files of this kind. Of our outputs, only models count."""
        if not (path.is_dir() and files_in(path, YAML_SUFFIXES)):
            return False
        return self.kind == "model" or not (path / _TRAINING_MARKER).exists()

    def _check_shadowing(self, name: str, folder: Path, takes_folder: bool, place: str) -> None:
        """Refuse a built-in's name that is also a usable path. Warn of one that is nearly so."""
        path, way_out = folder / name, f'"{self.kind}:{name}" for the built-in one'
        with reporting_os_errors(path):
            is_folder = self._is_users_folder(path)
            if path.is_file() or (is_folder and takes_folder):
                raise InputError(
                    f'"{name}" is both a built-in {self.kind} and your {path.absolute()}. '
                    f'Write "./{name}" for yours, or {way_out}.'
                )
            files = [folder / f"{name}{suffix}" for suffix in YAML_SUFFIXES]
            namesakes = [f for f in files if f.is_file() and not place.startswith(f"{f}:")]
        if namesake := path if is_folder else next(iter(namesakes), None):
            warnings.warn(
                f'"{name}" is the built-in {self.kind}, and not your {namesake.absolute()}. '
                f"Write a file's whole name for yours, or {way_out}.",
                stacklevel=1,
            )

    def find(
        self,
        name: str | Path,
        folder: Path = Path(),
        others: tuple[str, ...] = (),
        *,
        takes_folder: bool = False,
        place: str = "",
        hint: str = "",
    ) -> Path:
        """Find a file. `KIND:NAME` is a built-in, and `./NAME` a path. `NAME` is never both.

        `others` are further names to suggest, and `hint` replaces the suggestion. `place` is the
        `file:line` that gave the name, since a file may be called after the built-in it extends.
        """
        typed = str(name).strip()
        bare = typed.lower().removeprefix(f"{self.kind}:")
        is_path = isinstance(name, Path) or Path(bare).suffix or "/" in bare
        known = self._own_paths() if is_path or bare in self._own_paths() else self.paths()
        if isinstance(name, str) and bare in known:
            if bare == typed.lower() and folder.resolve() != self.folder.resolve():
                self._check_shadowing(typed, folder, takes_folder, place)
            return known[bare]
        path = folder / os.path.expanduser(name)  # noqa: PTH111 (pathlib's raises for ~nobody)
        with reporting_os_errors(path):
            if typed and path.exists():
                return path
        if path.suffix or Path(name).name != str(name):
            raise InputError(f"{path}: there is no such file or folder.")
        hint = hint or suggestion(bare, [*known, *others])
        raise InputError(f'"{name}" is neither a built-in {self.kind} nor a file. {hint}')
