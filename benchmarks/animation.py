"""The README's animation, from two replays: python benchmarks/animation.py docs/replay.webp"""

import sys
import tempfile
from collections.abc import Iterator

import cv2
from PIL import Image

import gridpatrol

CLIPS = (("pylon-inspection", range(100, 200, 2)), ("knob-turn", range(0, 84, 2)))
SIZE_PX = 720, 384


def frames(task: str, steps: range) -> Iterator[Image.Image]:
    with tempfile.TemporaryDirectory() as folder:
        gridpatrol.run(task, out=folder, episodes=1)
        video = cv2.VideoCapture(str(gridpatrol.replay(folder, f"{task}_c1_s0").video))
        for step in range(steps.stop):
            is_there, frame = video.read()
            if is_there and step in steps:
                yield Image.fromarray(frame[..., ::-1]).resize(SIZE_PX, Image.Resampling.LANCZOS)


if __name__ == "__main__":
    first, *others = (frame for clip in CLIPS for frame in frames(*clip))
    first.save(sys.argv[1], save_all=True, append_images=others, duration=140, loop=0, quality=55)
