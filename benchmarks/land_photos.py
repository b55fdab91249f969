"""How often a model invents tower parts in real photographs of land, and finds real steel.

python benchmarks/land_photos.py MODEL FOLDER

FOLDER has `bare`, with photographs of no tower, and `lattice`, with photographs of towers. After
its header, each row of its `lattice-shares.csv` is the name of one of those, and the percentage of
it that the towers' filled outlines cover.
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gridpatrol.interfaces.classes import OUTDOOR, Outdoor
from gridpatrol.perception.frame_folder import FrameFolder
from gridpatrol.perception.segmenters import load_segmenter, locate

MAX_INVENTED_SHARE = 0.005  # of a picture with no tower
MIN_STEEL_SHARE = 0.15  # of the outline's area
PARTS = [Outdoor.PYLON, Outdoor.INSULATOR, Outdoor.DAMPER, Outdoor.HARDWARE]


def masks(model: str, path: Path) -> Iterator[tuple[str, np.ndarray]]:
    segmenter, folder = load_segmenter(locate(model), OUTDOOR), FrameFolder(path)
    return ((name, segmenter(folder.read_pictures(name))) for name in folder.names)


def main(model: str, folder: str) -> None:
    rows = csv.reader(Path(folder, "lattice-shares.csv").read_text().splitlines()[1:])
    outlines = {Path(name).stem: float(percent) / 100 for name, percent in rows}
    invented = [
        np.isin(mask, PARTS).mean() > MAX_INVENTED_SHARE
        for _, mask in masks(model, Path(folder, "bare"))
    ]
    found = [
        np.mean(mask == Outdoor.PYLON) > MIN_STEEL_SHARE * outlines[name]
        for name, mask in masks(model, Path(folder, "lattice"))
    ]
    print(f"It invents tower parts in {sum(invented)} of {len(invented)} photographs.")
    print(f"It finds the steel in {sum(found)} of {len(found)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
