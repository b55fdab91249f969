"""What `blame` found, kept beside the episodes so that every report can show it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from gridpatrol.errors import InputError
from gridpatrol.storage.files import reporting_os_errors, write_atomically, write_csv

Culprit = Literal["perception", "localizer", "controller", "combined"]


@dataclass(frozen=True)
class Blame:
    culprit: Culprit
    classes: tuple[str, ...] = ()  # each of which, put right alone, rescues the episode


_STORED, _AS_JSON = "blame.json", TypeAdapter(dict[str, Blame])


def store_blames(folder: Path, blames: dict[str, Blame]) -> None:
    write_atomically(folder / _STORED, _AS_JSON.dump_json(blames, indent=1))
    rows = ([key, blame.culprit, " ".join(blame.classes)] for key, blame in blames.items())
    write_csv(folder / "blame.csv", ("episode", "blame", "class"), rows)


def stored_blames(folder: Path) -> dict[str, Blame]:
    """By episode."""
    path = folder / _STORED
    try:
        with reporting_os_errors(path):
            return _AS_JSON.validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError as error:
        raise InputError(f"{path}: it is damaged. Delete it, and run `blame` again.") from error
