"""A cell's files, packed for a worker that shares no disk with us."""

import json
import os
from pathlib import Path
from typing import Any

from gridpatrol.bridges.policy import CARD_SUFFIXES, PolicyCard
from gridpatrol.config.documents import read_document
from gridpatrol.config.settings import Settings
from gridpatrol.config.validation import validate
from gridpatrol.perception.segmenters import find_card
from gridpatrol.runs.records import CellPlan
from gridpatrol.scenarios.assets import replace_paths
from gridpatrol.scenarios.tasks.task import CARD_KEYS
from gridpatrol.sim.robots.cards import is_arm_card, read_arm
from gridpatrol.storage.files import reporting_os_errors, write_atomically

FileBundle = dict[str, bytes]  # files, by their full paths here


def _card_of(key: str, value: Any) -> Settings | None:
    """Read the card that a setting names, if any. Its own paths may hold only here."""
    if key in CARD_KEYS and (card := find_card(value)):
        return card.settings
    if key == "robot" and is_arm_card(read_document(Path(value))):
        return read_arm(value).with_files_named()
    is_policy = key == "controller" and str(value).lower().endswith(CARD_SUFFIXES)
    return validate(PolicyCard, read_document(Path(value))) if is_policy else None


def pack(cell: CellPlan, key: str) -> FileBundle:
    """Read a setting's files. A built-in model or an installed module has none to send."""
    files, value = cell.assets[key].files, cell.setting(key)
    if not cell.named_files(key):
        return {}
    bundle = {}
    for name in files:
        with reporting_os_errors(Path(name)):
            bundle[name] = Path(name).read_bytes()
    if card := _card_of(key, value):
        relative = {name: os.path.relpath(name, Path(value).parent) for name in files}
        described = replace_paths(card.model_dump(mode="json", exclude_unset=True), relative)
        bundle[value] = json.dumps(described, ensure_ascii=False).encode(errors="backslashreplace")
    return bundle


def unpack(bundle: FileBundle, folder: Path) -> dict[str, str]:
    """Write the files in their places relative to each other, and give their new paths."""
    moved = {name: folder / os.path.normpath(name).lstrip("/") for name in bundle}
    for name, path in moved.items():
        if not path.exists():
            write_atomically(path, bundle[name])
            path.chmod(0o700)  # a controller may be a program
    return {name: str(path) for name, path in moved.items()}
