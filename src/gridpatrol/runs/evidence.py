"""Keeping what it takes to show an episode: its path, and frames from all of it."""

import io
import zlib
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.interfaces.episode import Observation
from gridpatrol.runs.panels import class_colours, second_camera
from gridpatrol.runs.story import Evidence, Frames

STEPS_APART = 5  # of the frames round the worst moment, and at least of the others
MAX_SPREAD_FRAMES = 12
MAX_SIDE_PX = 320
MAX_POINTS = 100


class Seen(NamedTuple):
    observation: Observation
    pictures: Callable[[], Observation]  # which draws any that the episode left out
    labels: Callable[[], np.ndarray]


class EvidenceRecorder:
    """Holds evenly spread frames, and those round the first safety violation and at the end."""

    def __init__(self, classes: ClassSet) -> None:
        self._names = classes.names
        self._path_m: list[np.ndarray] = []
        self._times_s: list[float] = []
        self._recent: deque[tuple[int, Seen]] = deque(maxlen=STEPS_APART + 1)
        self._spread: dict[int, Seen] = {}  # by step
        self._worst: dict[int, Seen] = {}
        self._stride, self._violation = STEPS_APART, -1

    def see(
        self, position_m: np.ndarray, seen: Seen, has_violated: bool, own_mask: np.ndarray | None
    ) -> None:
        """`own_mask` is a controller's, of the frame before. It stands until the next one comes."""
        step, seen = len(self._path_m), seen._replace(observation=dict(seen.observation))
        if own_mask is not None:
            self._recent[-1][1].observation["mask"] = seen.observation["mask"] = own_mask
        self._path_m.append(position_m[:2].copy())
        self._times_s.append(round(seen.observation["time_s"].item(), 3))
        self._recent.append((step, seen))
        if self._violation < 0 and has_violated:
            self._violation, self._worst = step, dict([self._recent[0], self._recent[-1]])
        elif self._worst and step == self._violation + STEPS_APART:
            self._worst[step] = seen
        if step % self._stride == 0:
            self._spread[step] = seen
        if len(self._spread) > MAX_SPREAD_FRAMES:
            self._stride *= 2
            self._spread = {at: s for at, s in self._spread.items() if at % self._stride == 0}

    def evidence(self, outline_m: np.ndarray, time_s: float | None) -> Evidence:
        """`time_s` is when it went wrong, if the judge says."""
        path_m, times_s = np.array(self._path_m).round(3), np.array(self._times_s)
        moment = self._violation if time_s is None else np.abs(times_s - time_s).argmin()
        spread = np.linspace(0, len(path_m) - 1, MAX_POINTS).astype(int)
        sampled = np.unique([*spread, moment % len(path_m)])
        return Evidence(
            path_m=path_m[sampled].tolist(),
            times_s=times_s[sampled].tolist(),
            outline_m=outline_m.reshape(-1, 4).round(3).tolist(),
            moment_m=path_m[moment].tolist(),
            moment_s=times_s[moment],
        )

    def frames(self, episode: str) -> tuple[Frames, dict[str, bytes]]:
        """Draw the frames that were held. Returns them, and their files by name."""
        held = dict(sorted((self._spread | self._worst | dict([self._recent[-1]])).items()))
        observations = [seen.observation | seen.pictures() for seen in held.values()]
        shape = np.array(observations[0]["rgb"].shape[1::-1])
        width, height = np.ceil(shape * min(MAX_SIDE_PX / shape.max(), 1)).astype(int).tolist()

        def sheet(rows: list[tuple[np.ndarray, np.ndarray]], method: int) -> Image.Image:
            sized = [
                [cv2.resize(p, (width, height), interpolation=method) for p in r] for r in rows
            ]
            return Image.fromarray(np.vstack([np.hstack(row) for row in sized]).astype(np.uint8))

        seconds, jpeg, png = list(map(second_camera, observations)), io.BytesIO(), io.BytesIO()
        cameras = [(o["rgb"], second) for o, (_, second) in zip(observations, seconds, strict=True)]
        sheet(cameras, cv2.INTER_AREA).save(jpeg, "JPEG", quality=65)
        labels = [(seen.observation["mask"], seen.labels()) for seen in held.values()]
        masks = sheet(labels, cv2.INTER_NEAREST_EXACT)
        masks.putpalette(class_colours(self._names)[: len(self._names)].tobytes())
        masks.save(png, "PNG")
        frames = Frames(
            name=f"{episode}-{zlib.crc32(jpeg.getvalue() + png.getvalue()):08x}",
            times_s=[self._times_s[step] for step in held],
            mask_ages_s=[round(o["mask_age_s"].item(), 3) for o in observations],
            size_px=(width, height),
            second_camera=seconds[0][0],
        )
        return frames, dict(zip(frames.files, (jpeg.getvalue(), png.getvalue()), strict=True))
