"""A user's frame folder as a training dataset."""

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
from gridpatrol.training.segmenters.examples import Example, make_example
from gridpatrol.training.segmenters.settings import TrainingSettings

VALIDATION_SHARE = 0.2
MAX_VALIDATION_FRAMES = 200  # they are all scored at every checkpoint
MAX_CACHE_BYTES = 4 << 30  # of frames in memory; the rest are read again
FrameRef = tuple[FrameFolder, str]


def _labelled_frames(folder: FrameFolder, path: Path, minimum: int) -> list[FrameRef]:
    if len(folder.labelled) < minimum:
        raise InputError(
            f"{path}: training needs at least {minimum} frame(s) with labels, "
            f"and there are {len(folder.labelled)}."
        )
    return [(folder, name) for name in folder.labelled]


def _downscale(frame: Frame, side_px: int) -> Frame:
    """Shrink a frame, if need be, so that its longer side is at most `side_px`."""
    if (scale := side_px / max(frame.rgb.shape[:2])) >= 1:
        return frame
    assert frame.labels is not None
    size = [max(round(scale * side), 1) for side in frame.labels.shape[::-1]]
    shrink = functools.partial(cv2.resize, dsize=size, interpolation=cv2.INTER_AREA)
    rgb, thermal = shrink(frame.rgb), None if frame.thermal is None else shrink(frame.thermal)
    labels = cv2.resize(frame.labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return Frame(rgb, None, thermal, labels)


class FolderDataset:
    """A folder's labelled frames. Without `validation_frames`, the last by name are held out:
    neighbours in a video are too alike for a random split to tell anything."""

    def __init__(self, training: TrainingSettings, default_classes: ClassSet | None) -> None:
        assert training.frames is not None
        self._training, path, other = training, training.frames, training.validation_frames
        folder = FrameFolder(path)
        classes = class_set(folder.classes) if folder.classes else default_classes
        if classes is None:
            raise InputError(f"{path}: name the classes in {CLASSES_FILE}, one on each line.")
        self.classes, self.notes = classes, folder.notes()
        self._train = _labelled_frames(folder, path, 1 if other else 2)
        if other:
            second = FrameFolder(other)
            if new := {*map(class_key, second.classes or ())} - {*map(class_key, classes.names)}:
                raise InputError(f'{second.classes_from}: "{min(new)}" is no class of {path}.')
            second.classes = classes.names
            validation = _labelled_frames(second, other, 1)
            self.notes += second.notes()
        else:
            count = min(max(round(VALIDATION_SHARE * len(self._train)), 1), MAX_VALIDATION_FRAMES)
            self._train, validation = self._train[:-count], self._train[-count:]
        self._validation = validation[:: (len(validation) - 1) // MAX_VALIDATION_FRAMES + 1]
        self._scan()

    def _load(self, ref: FrameRef) -> Example:
        folder, name = ref
        frame = folder.read(name, len(self.classes.names))
        return make_example(_downscale(frame, self._training.working_size_px or MAX_SIDE_PX))

    def _scan(self) -> None:
        """Read every frame once, so that a bad file stops the training before it starts."""
        digest, max_bytes, has_objects = hashlib.sha256(repr(self.classes).encode()), 1, False
        self.without_thermal: list[str] = []
        self.longest_side_px = 1
        for ref in (*self._train, *self._validation):
            example = self._load(ref)
            digest.update(example.pictures.data)
            max_bytes = max(max_bytes, example.pictures.nbytes)
            self.longest_side_px = max(self.longest_side_px, *example.pictures.shape[:2])
            has_objects |= bool(example.class_pixels)
            if not example.has_thermal:
                self.without_thermal.append(ref[1])
        if not has_objects:
            raise InputError(
                f"{self._training.frames}: the labels hold only 0 and {UNLABELLED}, which is not "
                "scored. A mask holds class indices: 1 for the first class after the background."
            )
        self.digest = digest.hexdigest()
        self._load_cached = functools.lru_cache(MAX_CACHE_BYTES // max_bytes)(self._load)

    def __len__(self) -> int:
        return len(self._train)

    def sample(self, step: int, count: int, rng: np.random.Generator) -> list[Example]:
        return [self._load_cached(self._train[i]) for i in rng.integers(len(self), size=count)]

    def validation_set(self) -> list[Example]:
        return [self._load(ref) for ref in self._validation]

    def calibration_set(self) -> Iterator[Example]:
        count = min(self._training.calibration.frames, len(self))
        indices = np.linspace(0, len(self) - 1, count).round().astype(int)
        return (self._load_cached(self._train[index]) for index in indices)
