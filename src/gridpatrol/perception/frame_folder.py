"""Frame folders: `rgb/`, and optionally `thermal/`, `labels/` and two text files."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gridpatrol.core import images
from gridpatrol.core.errors import InputError
from gridpatrol.core.files import blaming, files_in, read_text, write_atomically
from gridpatrol.core.frames import Frame, gain_control
from gridpatrol.perception.annotations import COCO_FILE, YOLO_FOLDER
from gridpatrol.perception.conditions import CONDITIONS_FILE, read_conditions

UNLABELLED = 255
CLASSES_FILE = "classes.txt"
MOST_STRETCH = 0.36  # in the logarithm: from 5:4 to 16:9, but not to a picture on its side
_OF_A_FRAME_FOLDER = (
    "rgb",
    "thermal",
    "labels",
    CLASSES_FILE,
    CONDITIONS_FILE,
    COCO_FILE,
    YOLO_FOLDER,
)


def write_classes(folder: Path, names: Sequence[str]) -> None:
    write_atomically(folder / CLASSES_FILE, "".join(f"{name}\n" for name in names))


def planes_of(frame: Frame) -> dict[str, np.ndarray]:
    """What is stored of a frame, by the name that it is stored under."""
    planes = {"rgb": frame.rgb, "thermal": frame.thermal_raw, "labels": frame.labels}
    return {kind: plane for kind, plane in planes.items() if plane is not None}


def write_frame(folder: Path, name: str, frame: Frame) -> None:
    for kind, plane in planes_of(frame).items():
        images.write_picture(folder / kind / f"{name}.png", plane)


def _pictures_by_name(folder: Path | None) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in files_in(folder, images.SUFFIXES) if folder else []:
        if found.setdefault(path.stem, path) != path:
            raise InputError(f"{path}: {found[path.stem].name} has the same name. Rename one.")
    return found


def _read_classes(path: Path) -> tuple[str, ...]:
    names = tuple(line.strip() for line in read_text(path).strip().splitlines())
    if not 2 <= len(names) <= UNLABELLED or not all(names) or len(set(names)) < len(names):
        raise InputError(f"{path}: expected 2 to 255 different names, one on each line.")
    return names


class FrameFolder:
    """A frame folder, a plain folder of photos, or one photo."""

    def __init__(self, folder: Path) -> None:
        with blaming(folder):
            parts = {
                path.name.lower(): path for path in ([] if folder.is_file() else folder.iterdir())
            }
        self._rgb = (
            {folder.stem: folder}
            if folder.is_file()
            else _pictures_by_name(parts.get("rgb", folder))
        )
        self._thermal = _pictures_by_name(parts.get("thermal"))
        self._labels = _pictures_by_name(parts.get("labels"))
        if not self._rgb:
            raise InputError(f"{parts.get('rgb', folder)}: there are no pictures in this folder.")
        for name, path in (self._thermal | self._labels).items():
            if name not in self._rgb:
                raise InputError(f"{path}: there is no RGB picture of the same name.")
        listed = parts.get(CONDITIONS_FILE)
        self.conditions = read_conditions(listed, self._rgb) if listed else {}
        self.names, self._stretched = list(self._rgb), list[str]()
        self.labelled = [name for name in self._rgb if name in self._labels]
        self._kinds = [kind for kind in ("rgb", "thermal", "labels") if kind in parts]
        used = {*self._rgb.values(), *self._thermal.values(), *self._labels.values()}
        used |= {path for name, path in parts.items() if name in _OF_A_FRAME_FOLDER}
        homes = [] if folder.is_file() else {folder, *(parts[kind] for kind in self._kinds)}
        self._strays = [
            str(path.relative_to(folder))
            for home in sorted(homes)
            for path in sorted(home.glob("[!.]*"))
            if path not in used
        ]
        self.classes = _read_classes(parts[CLASSES_FILE]) if CLASSES_FILE in parts else None

    def path_of(self, name: str) -> Path:
        return self._rgb[name]

    def read_pictures(self, name: str) -> Frame:
        """Without its labels."""
        rgb = images.read_rgb(self._rgb[name])
        if name not in self._thermal:
            return Frame(rgb)
        thermal, size = images.read_thermal(self._thermal[name]), (rgb.shape[1], rgb.shape[0])
        stretch = abs(math.log(thermal.shape[1] / thermal.shape[0] * size[1] / size[0]))
        if stretch > MOST_STRETCH:
            raise _misfit(self._thermal[name], thermal, size)
        if stretch > 0.02:
            self._stretched.append(self._thermal[name].name)
        thermal = cv2.resize(thermal, size)  # a thermal camera has fewer pixels
        is_raw = thermal.dtype == np.uint16
        return Frame(rgb, thermal, gain_control(thermal)) if is_raw else Frame(rgb, None, thermal)

    def read(self, name: str, classes: int) -> Frame:
        frame = self.read_pictures(name)
        if name not in self._labels:
            return frame
        size = frame.rgb.shape[1], frame.rgb.shape[0]
        return replace(frame, labels=_read_labels(self._labels[name], size, classes))

    def notes(self) -> list[str]:
        """All that was passed over or made to fit, by name."""
        lists = {
            "No thermal partner for": self._lacking("thermal", self._thermal),
            "No labels, and so no score, for": self._lacking("labels", self._labels),
            "Thermal has another shape than its photo, and was stretched to fit": self._stretched,
            "Not read (only pictures are, and only from rgb, thermal and labels)": self._strays,
        }
        return [f"{about}: {', '.join(names)}." for about, names in lists.items() if names]

    def _lacking(self, kind: str, partners: dict[str, Path]) -> list[str]:
        return [
            path.name
            for name, path in self._rgb.items()
            if kind in self._kinds and name not in partners
        ]


def _misfit(path: Path, pixels: np.ndarray, size: tuple[int, int]) -> InputError:
    own = f"{pixels.shape[1]} x {pixels.shape[0]}"
    return InputError(f"{path}: at {own} it does not fit its RGB picture of {size[0]} x {size[1]}.")


def _read_labels(path: Path, size: tuple[int, int], classes: int) -> np.ndarray:
    labels = images.read_indices(path)
    if labels.shape != size[::-1]:
        raise _misfit(path, labels, size)
    strays = labels[(labels >= classes) & (labels != UNLABELLED)]
    if strays.size:
        raise InputError(
            f"{path}: it holds the label {strays[0]}, but the classes run from 0 to {classes - 1}. "
            f"Name them all in {CLASSES_FILE}."
        )
    return labels.astype(np.uint8)
