"""The README's animation, from two replays: python benchmarks/animation.py docs/replay.webp"""

import sys
import tempfile
from collections.abc import Iterator
from itertools import islice

import cv2
from PIL import Image

import gridpatrol

# Each task, and the shares of its episode at which the clip starts and ends.
CLIPS = (("pylon-inspection", 0.2, 0.45), ("knob-turn", 0, 1))
FRAMES_PER_CLIP, SIZE_PX = 45, (720, 384)


def video_frames(path: str) -> Iterator[Image.Image]:
    video = cv2.VideoCapture(path)
    while (frame := video.read()[1]) is not None:
        yield Image.fromarray(cv2.resize(frame, SIZE_PX, interpolation=cv2.INTER_AREA)[..., ::-1])


def clip(task: str, start: float, end: float) -> Iterator[Image.Image]:
    with tempfile.TemporaryDirectory() as folder:
        (record,) = gridpatrol.run(task, out=folder, episodes=1, workers=1).cells[0].records
        frames = list(video_frames(str(gridpatrol.replay(folder, record.episode).video)))
    first, last = round(start * len(frames)), round(end * len(frames))
    return islice(frames, first, last, max(round((last - first) / FRAMES_PER_CLIP), 1))


if __name__ == "__main__":
    first, *others = (frame for arguments in CLIPS for frame in clip(*arguments))
    first.save(sys.argv[1], save_all=True, append_images=others, duration=140, loop=0, quality=55)
