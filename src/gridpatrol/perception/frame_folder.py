"""Frame folders: pictures, and optionally their thermal partners, labels and conditions."""

import math
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.interfaces.frames import Frame
from gridpatrol.interfaces.gain_control import gain_control
from gridpatrol.perception.conditions import CONDITIONS_FILE, read_conditions
from gridpatrol.perception.labels import layouts
from gridpatrol.perception.labels.labelme import read_embedded_picture
from gridpatrol.perception.labels.labels import size_mismatch
from gridpatrol.perception.labels.layouts import CLASSES_FILE
from gridpatrol.perception.thermal_files import UNITS_FILE, read_units, to_counts
from gridpatrol.storage import images
from gridpatrol.storage.files import write_atomically

MAX_STRETCH = 0.36  # in the logarithm: from 5:4 to 16:9, but not to a picture on its side
_OWN_ENTRIES = "thermal", "labels", "label_names.txt", "label_viz.png", CONDITIONS_FILE, UNITS_FILE
_STRETCHED = "Thermal has another shape than its photo, and was stretched to fit"
_UNKNOWN_UNIT = f"Thermal's unit is not known (give it in {UNITS_FILE}), so only its order is used"
_TEXT_COLUMNS = f"Columns of {CONDITIONS_FILE} that hold text, and so break no scores down"
_SATURATED = "Thermal above 382 °C was taken as 382 °C in"
_GAPS = "Thermal pixels with no reading were taken as the picture's coldest in"


def write_classes(folder: Path, names: Sequence[str]) -> None:
    write_atomically(folder / CLASSES_FILE, "".join(f"{name}\n" for name in names))


def frame_images(frame: Frame) -> dict[str, np.ndarray]:
    """Give a frame's images by the subfolder that each is stored in."""
    planes = {"rgb": frame.rgb, "thermal": frame.thermal_raw, "labels": frame.labels}
    return {kind: plane for kind, plane in planes.items() if plane is not None}


def write_frame(folder: Path, name: str, frame: Frame) -> None:
    for kind, plane in frame_images(frame).items():
        images.write_picture(folder / kind / f"{name}.png", plane)


class FrameFolder:
    """A frame folder, one that an annotation tool wrote, a plain folder of photos, or one photo.

    With `needs_temperatures`, thermal pictures whose unit is not known are refused.
    """

    def __init__(self, folder: Path | layouts.Layout, needs_temperatures: bool = False) -> None:
        self._layout = layout = (
            layouts.find_layout(folder) if not isinstance(folder, layouts.Layout) else folder
        )
        self._rgb, self._labels, parts = layout.pictures, layout.labels, layout.parts
        self._thermal = layouts.pictures_in(parts.get("thermal"))
        for name, path in self._thermal.items():
            if name not in self._rgb:
                raise InputError(f"{path}: there is no RGB picture of the same name.")
        self._units = read_units(parts[UNITS_FILE]) if UNITS_FILE in parts else None
        self._needs_temperatures = needs_temperatures
        listed = parts.get(CONDITIONS_FILE)
        conditions = read_conditions(listed, self._rgb) if listed else ({}, [])
        self.conditions, self._text_columns = conditions
        self.names = list(self._rgb)
        self.classes, self.classes_from = layout.classes, layout.classes_from
        self.labelled = [name for name in self._rgb if name in self._labels]
        self._warnings: dict[str, list[str]] = {
            text: [] for text in (_STRETCHED, _UNKNOWN_UNIT, _SATURATED, _GAPS)
        }

    def _read_thermal(self, path: Path, size: tuple[int, int]) -> np.ndarray:
        """Read a thermal picture at `size`: 8 bits as they are, anything else as 16-bit counts."""
        thermal = images.read_thermal(path)
        stretch = abs(math.log(thermal.shape[1] / thermal.shape[0] * size[1] / size[0]))
        if stretch > MAX_STRETCH:
            raise size_mismatch(path, thermal.shape[::-1], size)
        warnings = {_STRETCHED: stretch > 0.02}
        if thermal.dtype != np.uint8:
            thermal, is_known, warnings[_SATURATED], gaps = to_counts(thermal, self._units, path)
            if gaps:
                share = f"{gaps:.0%}" if gaps >= 0.01 else "under 1%"
                self._warnings[_GAPS].append(f"{path.name} ({share})")
            warnings[_UNKNOWN_UNIT] = not is_known
            if self._needs_temperatures and not is_known:
                raise InputError(
                    f"{path}: the model needs temperatures, and this picture's unit is not known. "
                    f"Give it in {self._layout.root / UNITS_FILE}: for tenths of a degree, "
                    '"{unit: celsius, scale: 0.1}".'
                )
        for warning in filter(warnings.get, warnings):
            self._warnings[warning].append(path.name)
        return cv2.resize(thermal, size)  # a thermal camera has fewer pixels

    def read_pictures(self, name: str) -> Frame:
        """Read a frame's RGB and thermal pictures, without its labels."""
        path = self._rgb[name]
        rgb = (
            read_embedded_picture(path) if path.suffix.lower() == ".json" else images.read_rgb(path)
        )
        if name not in self._thermal:
            return Frame(rgb)
        thermal = self._read_thermal(self._thermal[name], (rgb.shape[1], rgb.shape[0]))
        is_raw = thermal.dtype == np.uint16
        return Frame(rgb, thermal, gain_control(thermal)) if is_raw else Frame(rgb, None, thermal)

    def read(self, name: str, classes: int) -> Frame:
        """Read a frame, with labels that index `self.classes`, of which there are `classes`."""
        frame = self.read_pictures(name)
        if name not in self._labels:
            return frame
        size = frame.rgb.shape[1], frame.rgb.shape[0]
        return replace(frame, labels=self._labels[name].read(size, self.classes, classes))

    def notes(self) -> list[str]:
        """Name each file that was skipped or adjusted, and say why."""
        parts = self._layout.parts
        unpaired = self._frames_without(self._thermal) if "thermal" in parts else []
        labelled = self._layout.boxes or self._labels
        unlabelled = self._frames_without(labelled) if labelled or "labels" in parts else []
        lists = {
            "No thermal partner for": unpaired,
            "No labels, and so no score, for": unlabelled,
            **self._warnings,
            _TEXT_COLUMNS: self._text_columns,
            "Not read, being neither pictures nor their labels": self._unread_files(),
        }
        listed = (f"{text}: {', '.join(dict.fromkeys(v))}." for text, v in lists.items() if v)
        return [*self._layout.notes, *listed]

    def _frames_without(self, partners: Container[str]) -> list[str]:
        return [path.name for name, path in self._rgb.items() if name not in partners]

    def _unread_files(self) -> list[str]:
        root, parts = self._layout.root, self._layout.parts
        labels = (labels.path for labels in self._labels.values())
        used = {*self._rgb.values(), *self._thermal.values(), *labels, self.classes_from}
        used |= {*(boxes.path for boxes in self._layout.boxes.values()), *self._layout.box_files}
        used |= {parts[n] for n in parts if n in _OWN_ENTRIES or n.startswith(layouts.TOOL_OUTPUTS)}
        folders = {parent for path in used if path for parent in path.parents} if parts else set()
        folders |= {parts[kind] for kind in ("thermal", "labels") if kind in parts}
        return [
            str(path.relative_to(root))
            for folder in sorted(folder for folder in folders if folder.is_relative_to(root))
            for path in sorted(folder.glob("[!.]*"))
            if path not in used and path not in folders and path.name not in _OWN_ENTRIES
        ]
