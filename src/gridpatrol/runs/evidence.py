"""Keeping what it takes to show a failure: the path, and the frames around the worst moment."""

import base64
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.interfaces.episode import Observation
from gridpatrol.runs.panels import panels
from gridpatrol.runs.records import Evidence

STEPS_APART = 6
PANEL_WIDTH_PX = 200
MAX_POINTS = 150


class Seen(NamedTuple):
    observation: Observation
    pictures: Callable[[], Observation]  # which draws any that the episode left out
    labels: np.ndarray

    def panels(self, names: Sequence[str], width_px: int) -> list[np.ndarray]:
        return panels(self.observation | self.pictures(), self.labels, names, width_px)


class FailureRecorder:
    """Records the path, and frames around the first safety violation or else the end."""

    def __init__(self, classes: ClassSet) -> None:
        self._names = classes.names
        self._path_m: list[np.ndarray] = []
        self._recent: deque[Seen] = deque(maxlen=2 * STEPS_APART + 1)
        self._violation: int | None = None

    def see(self, position_m: np.ndarray, seen: Seen, has_violated: bool) -> None:
        step = len(self._path_m)
        self._path_m.append(position_m[:2])
        if self._violation is None and has_violated:
            self._violation = step
        if self._violation is None or step <= self._violation + STEPS_APART:
            self._recent.append(seen._replace(observation=dict(seen.observation)))

    def evidence(self, outline_m: np.ndarray) -> Evidence:
        path_m, last = np.array(self._path_m).round(3), len(self._recent) - 1
        moment = len(path_m) - 1 if self._violation is None else self._violation
        after = min(len(path_m) - 1 - moment, STEPS_APART)
        shown = sorted({0, last - after, last} if after else {0, last // 2, last})
        rows = [np.hstack(self._recent[i].panels(self._names, PANEL_WIDTH_PX)) for i in shown]
        jpeg = cv2.imencode(".jpg", np.vstack(rows)[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 72])[1]
        sampled = np.unique(np.linspace(0, len(path_m) - 1, MAX_POINTS).astype(int))
        return Evidence(
            path_m=path_m[sampled].tolist(),
            outline_m=outline_m.reshape(-1, 4).round(3).tolist(),
            moment_m=path_m[moment].tolist(),
            frames_jpeg=base64.b64encode(jpeg.tobytes()).decode(),
        )
