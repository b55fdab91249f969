"""A user's frame folder, to train on."""

import functools
import hashlib
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.geometry.camera_settings import MAX_SIDE_PX
from gridpatrol.interfaces.classes import ClassSet, class_set
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.frame_folder import FrameFolder
from gridpatrol.perception.labels.labels import UNLABELLED, class_key
from gridpatrol.perception.labels.layouts import CLASSES_FILE
from gridpatrol.training.segmenters.examples import Example, example_of
from gridpatrol.training.segmenters.settings import TrainingSettings

HELD_OUT_SHARE = 0.2
MAX_HELD_OUT = 200  # they are all scored at every checkpoint
KEPT_BYTES = 4 << 30  # of frames in memory; the rest are read again
Place = tuple[FrameFolder, str]


def _labelled(folder: FrameFolder, path: Path, least: int) -> list[Place]:
    if len(folder.labelled) < least:
        raise InputError(
            f"{path}: training needs at least {least} frame(s) with labels, "
            f"and there are {len(folder.labelled)}."
        )
    return [(folder, name) for name in folder.labelled]


def _reduced(frame: Frame, side_px: int) -> Frame:
    """With its longer side no longer than this."""
    if (scale := side_px / max(frame.rgb.shape[:2])) >= 1:
        return frame
    assert frame.labels is not None
    size = [max(round(scale * side), 1) for side in frame.labels.shape[::-1]]
    rgb, thermal = (
        None if plane is None else cv2.resize(plane, size, interpolation=cv2.INTER_AREA)
        for plane in (frame.rgb, frame.thermal)
    )
    assert rgb is not None
    labels = cv2.resize(frame.labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return Frame(rgb, None, thermal, labels)


class OwnFrames:
    """Without `validation_frames` it holds out the last by name: neighbours in a video are too
    alike for a random share to tell anything."""

    def __init__(self, training: TrainingSettings, usual: ClassSet | None) -> None:
        assert training.frames is not None
        self._training, path, other = training, training.frames, training.validation_frames
        folder = FrameFolder(path)
        classes = class_set(folder.classes) if folder.classes else usual
        if classes is None:
            raise InputError(f"{path}: name the classes in {CLASSES_FILE}, one on each line.")
        self.classes, self.notes = classes, folder.notes()
        self._learnt = _labelled(folder, path, 1 if other else 2)
        if other:
            checked = FrameFolder(other)
            if new := {*map(class_key, checked.classes or ())} - {*map(class_key, classes.names)}:
                raise InputError(f'{checked.classes_from}: "{min(new)}" is no class of {path}.')
            checked.classes = classes.names
            held, self.notes = _labelled(checked, other, 1), self.notes + checked.notes()
        else:
            count = min(max(round(HELD_OUT_SHARE * len(self._learnt)), 1), MAX_HELD_OUT)
            self._learnt, held = self._learnt[:-count], self._learnt[-count:]
        self._held = held[:: (len(held) - 1) // MAX_HELD_OUT + 1]
        self._look_through()

    def _load(self, place: Place) -> Example:
        folder, name = place
        frame = folder.read(name, len(self.classes.names))
        return example_of(_reduced(frame, self._training.working_size_px or MAX_SIDE_PX))

    def _look_through(self) -> None:
        """So that a file that cannot be used stops the training before it starts."""
        digest, most_bytes, has_objects = hashlib.sha256(repr(self.classes).encode()), 1, False
        self.lacking_thermal: list[str] = []
        self.longest_side_px = 1
        for place in (*self._learnt, *self._held):
            example = self._load(place)
            digest.update(example.pictures.data)
            most_bytes = max(most_bytes, example.pictures.nbytes)
            self.longest_side_px = max(self.longest_side_px, *example.pictures.shape[:2])
            has_objects |= bool(example.landmarks)
            self.lacking_thermal += [place[1]] * (not example.has_thermal)
        if not has_objects:
            raise InputError(
                f"{self._training.frames}: the labels hold only 0 and {UNLABELLED}, which is not "
                "scored. A mask holds class indices: 1 for the first class after the background."
            )
        self.digest = digest.hexdigest()
        self._kept = functools.lru_cache(KEPT_BYTES // most_bytes)(self._load)

    def __len__(self) -> int:
        return len(self._learnt)

    def pick(self, step: int, count: int, rng: np.random.Generator) -> list[Example]:
        return [self._kept(self._learnt[index]) for index in rng.integers(len(self), size=count)]

    def held_out(self) -> list[Example]:
        return [self._load(place) for place in self._held]

    def for_calibration(self) -> Iterator[Example]:
        count = min(self._training.calibration.frames, len(self))
        indices = np.linspace(0, len(self) - 1, count).round().astype(int)
        return (self._kept(self._learnt[index]) for index in indices)
