"""What an inspection hands over: its photographs, their poses, and its findings."""

import json
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from gridpatrol.envs.album import Album, Entry
from gridpatrol.envs.defect_scores import Ruling
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import yaw_and_pitch
from gridpatrol.interfaces.inspection import DefectFinding


def _rounded(values: Sequence[float] | np.ndarray, digits: int = 3) -> list[float]:
    return [round(float(value), digits) for value in values]


def _pose(camera: Camera, origin_m: np.ndarray | float = 0) -> Entry:
    yaw_rad, pitch_rad = _rounded(yaw_and_pitch(camera.axes[2]), 4)
    position_m = _rounded(camera.position_m - origin_m)
    return {"position_m": position_m, "yaw_rad": yaw_rad, "pitch_rad": pitch_rad}


def _encode(picture: np.ndarray | bytes) -> bytes:
    if isinstance(picture, bytes):
        return picture
    return cv2.imencode(".png", picture[..., ::-1] if picture.ndim == 3 else picture)[1].tobytes()


def file_names(album: Album, number: int | None) -> list[str]:
    """Name a photograph's files, the visible picture's first."""
    page = album.pages.get(number or 0)
    return [f"{number:02d}-{name}" for name in page.pictures] if page else []


def _photo_entry(album: Album, number: int) -> Entry:
    page, lens = album.pages[number], album.pages[number].believed.lens
    return {
        "files": file_names(album, number),
        "time_s": page.time_s,
        **_pose(page.truth.camera, album.launch_m),
        "believed": _pose(page.believed),
        "size_px": [lens.width_px, lens.height_px],
        "focal_px": round(lens.focal_px, 1),
        **page.notes,
    }


def _defect_entry(album: Album, finding: DefectFinding, part: Entry) -> Entry:
    return {
        "kind": finding.kind,
        "place_m": _rounded(finding.place_m),
        **part,
        "photo": finding.photo,
        "file": next(iter(file_names(album, finding.photo)), None),
        "box_px": finding.box_px and _rounded(finding.box_px, 1),
    }


def album_files(
    album: Album,
    reported: Sequence[DefectFinding] = (),
    others: Sequence[Entry] = (),
    part_at: Callable[[Sequence[float]], Entry] = lambda place_m: {},
) -> dict[str, bytes]:
    """Give each file's content by its name. docs/findings.md describes them.

    `others` are findings that are not defects. `part_at` names what a false one's place is on.
    """
    findings, rulings = album.rulings(reported)
    parts: list[Entry] = [{"tower": d.tower, "string": d.string} for d in album.defects]
    listed = [
        _defect_entry(album, finding, part_at(finding.place_m) if index is None else parts[index])
        | {"confidence": round(finding.confidence, 3), "ruling": verdict}
        for finding, (verdict, index) in zip(findings, rulings, strict=True)
    ]
    defects = [
        _defect_entry(album, truth, parts[index]) | {"found": Ruling("found", index) in rulings}
        for index, truth in enumerate(album.true_findings())
    ]
    photos = [_photo_entry(album, number) for number in album.pages]
    contents = {
        "photos.json": {"format": 1, "photos": photos, "defects": defects},
        "findings.json": {"format": 1, "findings": [*others, *listed]},
    }
    return {
        name: _encode(picture)
        for number, page in album.pages.items()
        for name, picture in zip(file_names(album, number), page.pictures.values(), strict=True)
    } | {name: json.dumps(content, indent=1).encode() for name, content in contents.items()}
