"""A replay's WebM: the outside view, the cameras, the mask, the truth and the telemetry."""

import tempfile
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.interfaces.classes import ClassSet
from gridpatrol.runs.episode import Timestep
from gridpatrol.runs.panels import draw_captioned, panel_size_px, panels
from gridpatrol.sim.bullet import silence_output
from gridpatrol.storage.files import reporting_os_errors, write_atomically
from gridpatrol.storage.videos import Video

PANEL_WIDTH_PX = 320
FRAMES_PER_S = 10  # a frame for each step, so slower tasks play faster than life
LINE_HEIGHT_PX = 19


def _telemetry_panel(moment: Timestep, step: int, size_px: tuple[int, int]) -> np.ndarray:
    lines = [f"step {step}"]
    if outcome := moment.info.get("outcome"):
        lines[0] += f": {outcome.cause or 'success'}"
    for name, values in moment.observation.items():
        if values.ndim == 1 and len(values) <= 3 and name != "mask_age_s":
            lines.append(f"{name}  " + "  ".join(f"{value:.2f}" for value in values))
    panel = np.full((size_px[1], size_px[0], 3), 24, np.uint8)
    font = cv2.FONT_HERSHEY_SIMPLEX, 0.45
    for row, line in enumerate(lines, 1):
        cv2.putText(panel, line, (8, row * LINE_HEIGHT_PX), *font, (230, 230, 230), 1, cv2.LINE_AA)
    return panel


class VideoWriter:
    """Writes a replay to a scratch file, and moves it to `path` only once it is complete."""

    def __init__(self, path: Path, classes: ClassSet) -> None:
        self._path, self._written = path, 0
        with reporting_os_errors(path):
            self._scratch = tempfile.TemporaryDirectory(prefix="gridpatrol-")
        self._partial = Path(self._scratch.name, "partial.webm")
        self._names, self._writer, self.steps = classes.names, cv2.VideoWriter(), 0

    def _open(self, size_px: tuple[int, int]) -> None:
        codec = cv2.VideoWriter.fourcc(*"VP80")
        with silence_output():  # FFmpeg remarks on the codec's tag, and carries on
            self._writer.open(str(self._partial), codec, FRAMES_PER_S, size_px)
        if not self._writer.isOpened():
            raise InputError(f"{self._partial}: OpenCV cannot write a WebM video there.")

    def add(self, moment: Timestep) -> None:
        size_px = panel_size_px(moment.observation, PANEL_WIDTH_PX)
        observation, labels = moment.observation | moment.env.last_pictures(), moment.info["labels"]
        rgb, second, mask, truth = panels(observation, labels, self._names, PANEL_WIDTH_PX)
        outside = draw_captioned(moment.env.outside_view(), "from outside", size_px)
        telemetry = _telemetry_panel(moment, self.steps, size_px)
        frame = np.vstack([np.hstack([outside, rgb, second]), np.hstack([telemetry, mask, truth])])
        if not self.steps:
            self._open((frame.shape[1], frame.shape[0]))
        for _ in range(FRAMES_PER_S if "outcome" in moment.info else 1):  # it lingers on the end
            self._writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
            self._written += 1
        self.steps += 1

    def _is_complete(self) -> bool:
        """Read the file back and count its frames, since OpenCV hides a failed write."""
        with suppress(InputError):
            return Video(self._partial).stored_frames(self._written) == self._written
        return False

    def close(self, keep: bool) -> None:
        with self._scratch as scratch:
            self._writer.release()
            if keep and self.steps:
                if not self._is_complete():
                    raise InputError(
                        f"{self._path}: the video could not be written whole. "
                        f"Is the disk of {Path(scratch).parent} full?"
                    )
                write_atomically(self._path, self._partial.read_bytes())
