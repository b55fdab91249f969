"""A cell's files, packed for a worker that shares no disk with us."""

import json
import os
from pathlib import Path
from typing import Any

from gridpatrol.bridges.policy import PolicyCard
from gridpatrol.config.catalogue import YAML_SUFFIXES
from gridpatrol.config.documents import Node, PaddedInt, read_document, resolve_path, to_node
from gridpatrol.config.settings import Settings
from gridpatrol.config.validation import validate
from gridpatrol.perception.segmenters import find_card
from gridpatrol.runs.episode import Case
from gridpatrol.runs.records import CellPlan
from gridpatrol.scenarios.assets import replace_paths
from gridpatrol.scenarios.tasks.task import CARD_KEYS
from gridpatrol.sim.robots.cards import is_arm_card, read_arm
from gridpatrol.sim.worlds.room.ros_map import map_picture
from gridpatrol.storage.files import reporting_os_errors, write_atomically

FileBundle = dict[str, bytes]  # files, by their full paths here
_WORLD_KEYS = "world.room", "world.door"
_DOCUMENT_KEYS, _PICTURE_KEYS = ("door", "map"), ("file", "image")  # within their files


def _card_of(key: str, path: str) -> Settings | None:
    """Read the card that a setting names, if any. Its own paths may hold only here."""
    if key in CARD_KEYS and (card := find_card(path)):
        return card.settings
    if key == "robot" and is_arm_card(read_document(Path(path))):
        return read_arm(path).with_files_named()
    is_policy = key == "controller" and path.lower().endswith(YAML_SUFFIXES)
    return validate(PolicyCard, read_document(Path(path))) if is_policy else None


def _as_yaml(document: Any) -> bytes:
    return json.dumps(document, ensure_ascii=False).encode(errors="backslashreplace")


def _world_files(path: Path) -> FileBundle:
    """Rewrite a room, door or map file, and those that it names, with every path relative."""
    bundle: FileBundle = {}

    def rewritten(key: str, node: Node) -> Any:
        if isinstance(node.value, dict):
            return {name: rewritten(name, child) for name, child in node.value.items()}
        if isinstance(node.value, list):
            return [rewritten("", child) for child in node.value]
        if isinstance(node.value, PaddedInt):  # which JSON would write without its zeros
            return str(node.value)
        if key not in (*_DOCUMENT_KEYS, *_PICTURE_KEYS) or not isinstance(node.value, str):
            return node.value
        named = map_picture(path) if key == "image" else resolve_path(node.value)
        if not named.is_file():  # a control or a lamp may have such a name
            return node.value
        bundle.update(_world_files(named) if key in _DOCUMENT_KEYS else {})
        return f"./{os.path.relpath(named, path.parent)}"

    document = _as_yaml(rewritten("", read_document(path)))
    return bundle | {str(path): document}


def pack(cell: CellPlan, key: str) -> FileBundle:
    """Read a setting's files. A built-in model or an installed module has none to send."""
    files, named = cell.assets[key].files, cell.named_files(key)
    if not named:
        return {}
    bundle = {}
    for name in files:
        with reporting_os_errors(Path(name)):
            bundle[name] = Path(name).read_bytes()
    is_program = key == "controller" and cell.runs_program  # whose files are not cards
    for path in () if is_program else named:
        if key in _WORLD_KEYS:
            bundle |= _world_files(Path(path))
        elif card := _card_of(key, path):
            relative = {name: os.path.relpath(name, Path(path).parent) for name in files}
            described = card.model_dump(mode="json", exclude_unset=True)
            bundle[path] = _as_yaml(replace_paths(described, relative))
    return bundle


def unpack(bundle: FileBundle, folder: Path) -> dict[str, str]:
    """Write the files in their places relative to each other, and give their new paths."""
    moved = {name: folder / os.path.normpath(name).lstrip("/") for name in bundle}
    for name, path in moved.items():
        if not path.exists():
            write_atomically(path, bundle[name])
            path.chmod(0o700)  # a controller may be a program
    return {name: str(path) for name, path in moved.items()}


def with_bundle(case: Case, key: str, bundle: FileBundle, folder: Path, is_checked: bool) -> Case:
    """Unpack a setting's files, and give the case that reads them there.

    Packing rewrites paths, and so changes hashes. `is_checked` says that the sender compared them.
    """
    moved = to_node(replace_paths(case.cell.setting(key), unpack(bundle, folder)), key)
    case = case.with_settings(to_node(case.cell.resolved, key).with_entry(key, moved).plain())
    return case.model_copy(update={"checked": (*case.checked, key)}) if is_checked else case
