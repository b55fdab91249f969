"""The kept photographs for the page: small copies with their poses, and the defects marked."""

import base64
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import cv2
import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.interfaces.inspection import Box
from gridpatrol.report.numbers import number_text
from gridpatrol.report.photo_records import Mark, PhotoEntry, place_text, read_photo_records
from gridpatrol.report.wording import cell_name
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.results import Results
from gridpatrol.storage.images import read_rgb

MAX_PICTURES = 160  # in the page; each costs about 8 kB
MAX_MARKS = 24  # of one episode
THUMBNAIL_PX, CLOSE_UP_PX = 200, 220
COLOURS = {"found": (40, 220, 110), "false": (255, 70, 60), "missed": (255, 190, 0)}
OTHER_COLOUR = 90, 170, 255


class Picture(NamedTuple):
    jpeg: str  # in base64
    link: str  # to the whole photograph


@dataclass(frozen=True)
class Sheet:
    """One episode's part of the gallery."""

    episode: str
    cell: str
    marks: list[tuple[Mark, Picture | None]]
    more_marks: int
    photos: list[tuple[str, Picture]]  # each with its caption


def _marked(rgb: np.ndarray, marks: Sequence[Mark], window: Box, side_px: int) -> str:
    """Reduce a window of a photograph, outline the marks in it, and give it as a JPEG in base64."""
    left, top, right, bottom = map(round, window)
    scale = side_px / max(right - left, bottom - top)
    size_px = max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    picture = cv2.resize(rgb[top:bottom, left:right], size_px, interpolation=method)
    for mark in (mark for mark in reversed(marks) if mark.box_px):
        corners = (np.reshape(mark.box_px or (), (2, 2)) - (left, top)) * scale + [[-3], [2]]
        first, last = corners.clip(-9, 9999).round().astype(int).tolist()
        cv2.rectangle(picture, first, last, COLOURS.get(mark.ruling, OTHER_COLOUR), 2)
    jpeg = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    return base64.b64encode(jpeg.tobytes()).decode()


def _close_up(box_px: Box | None, shape: tuple[int, ...]) -> Box:
    """Choose a square round a box, within the picture."""
    if box_px is None:
        return 0, 0, shape[1], shape[0]
    corners = np.reshape(box_px, (2, 2))
    side_px = min(max(3.5 * np.ptp(corners, axis=0).max(), 48), *shape[:2])
    left, top = (corners.mean(axis=0) - side_px / 2).clip(0, np.subtract(shape[1::-1], side_px))
    return left, top, left + side_px, top + side_px


def _sheet(folder: Path, cell: str, photos: Sequence[PhotoEntry], marks: Sequence[Mark]) -> Sheet:
    shown, close_ups, thumbnails = marks[:MAX_MARKS], {}, []
    captions = {
        photo.files[0]: (
            f"{number}: at {number_text(photo.time_s)} s, from {place_text(photo.position_m)}; yaw "
            f"{math.degrees(photo.yaw_rad):.0f}°, pitch {math.degrees(photo.pitch_rad):.0f}°"
        )
        for number, photo in enumerate(photos, 1)
    }
    for name in dict.fromkeys([*captions, *(mark.file for mark in shown if mark.file)]):
        try:
            rgb = read_rgb(folder / name)
        except InputError:  # it was deleted or damaged since, and the rest can still be shown
            continue
        link = quote(f"photos/{folder.name}/{name}")
        if name in captions:
            own, whole = [m for m in marks if m.file == name], _close_up(None, rgb.shape)
            thumbnails.append(
                (captions[name], Picture(_marked(rgb, own, whole, THUMBNAIL_PX), link))
            )
        for index, mark in ((i, mark) for i, mark in enumerate(shown) if mark.file == name):
            window = _close_up(mark.box_px, rgb.shape)
            close_ups[index] = Picture(_marked(rgb, [mark], window, CLOSE_UP_PX), link)
    pictured = [(mark, close_ups.get(index)) for index, mark in enumerate(shown)]
    return Sheet(folder.name, cell, pictured, len(marks) - len(shown), thumbnails)


def _candidates(results: Results) -> Iterator[tuple[Path, str, list[PhotoEntry], list[Mark]]]:
    """Yield the episodes that have findings, defects or stills, from each cell in turn."""
    run = RunFolder(results.folder)
    by_cell = ([(record, cell) for record in cell.records] for cell in results.cells)
    for record, cell in (pair for turn in zip_longest(*by_cell) for pair in turn if pair):
        photos, marks = read_photo_records(folder := run.photos_path(record.episode)) or ([], [])
        if marks or any(photo.files[0].endswith(".jpg") for photo in photos):
            yield folder, cell_name(cell), photos, marks


def gallery(results: Results) -> tuple[list[Sheet], int]:
    """Make the sheets that fit in the page, those with marks first, and count the rest."""
    episodes = sorted(_candidates(results), key=lambda episode: not episode[3])
    sheets, room = list[Sheet](), MAX_PICTURES
    for folder, cell, photos, marks in episodes:
        room -= len(photos) + min(len(marks), MAX_MARKS) + 1
        if room < 0 and sheets:
            break
        sheets.append(_sheet(folder, cell, photos, marks))
    return sheets, len(episodes) - len(sheets)
