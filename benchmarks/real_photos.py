"""How well a model marks the insulators in real photographs that have boxes round them.

python benchmarks/real_photos.py MODEL PHOTOS BOXES.csv

After its header, each row of the table is a photograph's name and a box: left, top, right, bottom.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from gridpatrol.interfaces.classes import OUTDOOR, Outdoor
from gridpatrol.perception.frame_folder import FrameFolder
from gridpatrol.perception.segmenters import load_segmenter, locate

MIN_SHARE = 0.05  # of a box's pixels


def main(model: str, photos: str, table: str) -> None:
    boxes = defaultdict(list)
    for name, *edges in list(csv.reader(Path(table).read_text().splitlines()))[1:]:
        left, top, right, bottom = (int(float(edge)) for edge in edges[-4:])
        boxes[Path(name).stem].append(np.s_[top:bottom, left:right])
    segmenter, folder = load_segmenter(locate(model), OUTDOOR), FrameFolder(Path(photos))
    found, marked, stray = [], 0, 0
    for name in folder.names:
        is_marked = segmenter(folder.read_pictures(name)) == Outdoor.INSULATOR
        found += [is_marked[box].mean() >= MIN_SHARE for box in boxes[name]]
        marked += is_marked.sum()
        for box in boxes[name]:
            is_marked[box] = False
        stray += is_marked.sum()
    print(f"{sum(found)} of {len(found)} boxes; {1 - stray / marked:.0%} of the marks inside boxes")


if __name__ == "__main__":
    main(*sys.argv[1:])
