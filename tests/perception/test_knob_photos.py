"""The shipped `knob` on real photographs, where a folder beside the project has them."""

import numpy as np

from gridpatrol.interfaces.classes import INDOOR
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.segmenters import load_segmenter, locate
from gridpatrol.storage.images import read_rgb

# Each knob's pivot and its plate's half side, in pixels; model-labelled.
KNOBS = {
    "panel": ([(478, 353), (634, 354), (790, 356), (952, 356)], 52),
    "single": ([(336, 187)], 25),
    "close-1": ([(63, 66)], 60),
    "close-2": ([(44, 54)], 28),
    "close-3": ([(68, 62)], 60),
}


def test_it_marks_every_real_knob_and_nothing_off_their_plates(real_data):
    segmenter = load_segmenter(locate("knob"), INDOOR)
    for name, (pivots, half) in KNOBS.items():
        mask = segmenter(Frame(read_rgb(real_data / f"knob-photos/{name}.jpg"))).copy()
        for x, y in pivots:
            assert mask[y, x], name
            mask[max(y - half, 0) : y + half, max(x - half, 0) : x + half] = 0
        assert not np.any(mask), name
