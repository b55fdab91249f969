"""The README's animation, from two replays: python benchmarks/animation.py docs/replay.webp"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
from PIL import Image

import gridpatrol

# Each task, and the shares of its episode at which the clip starts and ends.
CLIPS = (("pylon-inspection", 0.2, 0.45), ("knob-turn", 0, 1))
FRAMES_PER_CLIP, SIZE_PX = 45, (720, 384)


def excerpt(path: Path, start: float, end: float) -> Iterator[Image.Image]:
    video = cv2.VideoCapture(str(path))
    first, last = (round(share * video.get(cv2.CAP_PROP_FRAME_COUNT)) for share in (start, end))
    shown = range(first, last, max(round((last - first) / FRAMES_PER_CLIP), 1))
    for step in range(last):
        is_there, frame = video.read()
        if is_there and step in shown:
            yield Image.fromarray(frame[..., ::-1]).resize(SIZE_PX, Image.Resampling.LANCZOS)


def clip(task: str, start: float, end: float) -> Iterator[Image.Image]:
    with tempfile.TemporaryDirectory() as folder:
        (record,) = gridpatrol.run(task, out=folder, episodes=1, workers=1).cells[0].records
        yield from excerpt(gridpatrol.replay(folder, record.episode).video, start, end)


if __name__ == "__main__":
    first, *others = (frame for arguments in CLIPS for frame in clip(*arguments))
    first.save(sys.argv[1], save_all=True, append_images=others, duration=140, loop=0, quality=55)
