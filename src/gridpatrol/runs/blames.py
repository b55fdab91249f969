"""What `blame` found, kept beside the episodes so that every report can show it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from gridpatrol.storage.files import read_json, write_csv, write_json

FILE = "blame.json"
Culprit = Literal["perception", "localizer", "inspector", "controller", "combined"]


@dataclass(frozen=True)
class Blame:
    culprit: Culprit
    classes: tuple[str, ...] = ()  # each of which, put right alone, rescues the episode


def store_blames(folder: Path, blames: dict[str, Blame]) -> None:
    write_json(folder / FILE, {key: asdict(blame) for key, blame in blames.items()})
    rows = ([key, blame.culprit, " ".join(blame.classes)] for key, blame in blames.items())
    write_csv(folder / "blame.csv", ("episode", "blame", "class"), rows)


def load_blames(folder: Path) -> dict[str, Blame]:
    """Read the blame for each episode, by the episode's key."""
    return read_json(folder / FILE, dict[str, Blame], "Delete it, and run `blame` again.") or {}
