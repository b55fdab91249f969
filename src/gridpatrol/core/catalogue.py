"""Built-in YAML files, which a user can name in place of a path."""

import os
from dataclasses import dataclass
from pathlib import Path

from gridpatrol.core.errors import InputError, suggestion
from gridpatrol.core.files import blaming, read_text


@dataclass(frozen=True)
class Catalogue:
    kind: str
    folder: Path

    def paths(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.folder.glob("*.yaml"))}

    def summaries(self) -> dict[str, str]:
        """Each file's first line, which is a comment."""
        return {
            name: read_text(path).split("\n")[0].lstrip("# ") for name, path in self.paths().items()
        }

    def find(self, name: str | Path, folder: Path = Path(), others: tuple[str, ...] = ()) -> Path:
        """A built-in name wins over a path; `./NAME` is always a path."""
        if isinstance(name, str) and name.strip().lower() in self.paths():
            return self.paths()[name.strip().lower()]
        path = folder / os.path.expanduser(name)  # noqa: PTH111 (pathlib's raises for ~nobody)
        with blaming(path):
            if str(name).strip() and path.exists():
                return path
        if path.suffix or Path(name).name != str(name):
            raise InputError(f"{path}: there is no such file or folder.")
        hint = suggestion(str(name), [*self.paths(), *others])
        raise InputError(f'"{name}" is neither a built-in {self.kind} nor a file. {hint}')
