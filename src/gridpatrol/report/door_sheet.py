"""What `check` shows of a door: its controls, numbered in a table and on pictures."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import cv2
import numpy as np
from rich.table import Table
from rich.text import Text

from gridpatrol.report.score_tables import new_table
from gridpatrol.sim.worlds.cabinet.door_file import DoorFile, Photo
from gridpatrol.sim.worlds.cabinet.lettering import write
from gridpatrol.storage.images import write_picture

MARK = 255, 0, 200


def _marked(
    picture: np.ndarray, door: DoorFile, places_px: np.ndarray, px_per_m: float
) -> np.ndarray:
    picture = picture.copy()
    for number, (entry, (x, y)) in enumerate(
        zip(door.controls.values(), places_px.tolist(), strict=True), 1
    ):
        radius = round(px_per_m * entry.diameter_m / 2)
        cv2.circle(picture, (round(x), round(y)), radius, MARK, 1, cv2.LINE_AA)
        write(picture, str(number), (x + radius + 10, y - radius - 6), 20, MARK)
    return picture


def _marked_photo(door: DoorFile, photo: Photo, height_px: int) -> np.ndarray:
    px_per_m = min(height_px / photo.size_m[1], 2 * height_px / photo.size_m[0])
    size_px = np.maximum(np.multiply(photo.size_m, px_per_m).astype(int), 1)
    picture = cv2.resize(photo.texture.pixels, size_px.tolist(), interpolation=cv2.INTER_AREA)
    offsets_m = np.array([entry.place_m for entry in door.controls.values()]) - photo.place_m
    marked = _marked(picture, door, size_px / 2 + px_per_m * offsets_m * (1, -1), px_per_m)
    return np.pad(marked, ((0, height_px - size_px[1]), (8, 0), (0, 0)), constant_values=255)


def write_door_sheet(
    path: Path, door: DoorFile, picture: np.ndarray, places_px: np.ndarray, px_per_m: float
) -> None:
    """Show the door as it is rendered, and beside it the photograph, on which to line it up."""
    photos = [_marked_photo(door, door.photo, len(picture))] if door.photo else []
    write_picture(path, np.hstack([_marked(picture, door, places_px, px_per_m), *photos]))


def control_table(door: DoorFile, found: Mapping[str, str]) -> Table:
    table = new_table("", "control", "kind", "right, up (m)", "found at")
    for number, (name, entry) in enumerate(door.controls.items(), 1):
        place = "{:.3f}, {:.3f}".format(*entry.place_m)
        table.add_row(str(number), Text(name), entry.kind, place, Text(found[name]))
    return table


def effect_table(effects: Iterable[tuple[object, Mapping[str, str], Iterable[object]]]) -> Table:
    """Each row is a step, the values that it changes, and any steps that must come before it."""
    table = new_table("step", "gives", "if you first")
    for step, changes, first in effects:
        gives = ", ".join(f"{name}: {value}" for name, value in changes.items()) or "no change"
        table.add_row(Text(str(step)), Text(gives), Text(", then ".join(map(str, first))))
    return table
