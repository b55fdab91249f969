"""A cell's files, packed for a worker that shares no disk with us."""

import json
import os
from pathlib import Path
from typing import Any

from gridpatrol.agents.learned import CARD_SUFFIXES, PolicyCard
from gridpatrol.core.documents import read_document
from gridpatrol.core.files import blaming, write_atomically
from gridpatrol.core.settings import Settings
from gridpatrol.core.validation import validate
from gridpatrol.perception.segmenters import card_of
from gridpatrol.runs.records import CellPlan
from gridpatrol.scenarios.assets import with_paths_changed

Luggage = dict[str, bytes]  # files, by their full paths here


def _card_of(key: str, value: Any) -> Settings | None:
    """A card names other files, perhaps by paths that hold only here."""
    if key == "perception" and (card := card_of(value)):
        return card.settings
    is_policy = key == "controller" and str(value).lower().endswith(CARD_SUFFIXES)
    return validate(PolicyCard, read_document(Path(value))) if is_policy else None


def pack(cell: CellPlan, key: str) -> Luggage:
    """Nothing for a built-in model or an installed module, whose setting names no file."""
    files, value = cell.assets[key].files, cell.setting(key)
    if not cell.named_files(key):
        return {}
    luggage = {}
    for name in files:
        with blaming(Path(name)):
            luggage[name] = Path(name).read_bytes()
    if card := _card_of(key, value):
        relative = {name: os.path.relpath(name, Path(value).parent) for name in files}
        described = with_paths_changed(card.model_dump(mode="json"), relative)
        luggage[value] = json.dumps(described, ensure_ascii=False).encode(errors="backslashreplace")
    return luggage


def unpack(luggage: Luggage, folder: Path) -> dict[str, str]:
    """The files keep their places relative to each other. Gives the new path of each."""
    moved = {name: folder / os.path.normpath(name).lstrip("/") for name in luggage}
    for name, path in moved.items():
        if not path.exists():
            write_atomically(path, luggage[name])
            path.chmod(0o700)  # a controller may be a program
    return {name: str(path) for name, path in moved.items()}
