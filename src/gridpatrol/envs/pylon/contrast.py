"""How far a string's discs stand out from the noise in the picture that a camera delivered."""

import cv2
import numpy as np

from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.sensors.rig import BandPicture
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString

STRETCHES = 10  # of a string, each judged against what lies beside it
SHOWN_SHARE = 0.8  # of them, that must have the contrast
SURROUND_PX = 4  # at least, on each side of the discs
MIN_NOISE = 2.0  # grey levels or counts: a few of them show nothing, however clean the picture
MIN_SURROUND_SHARE = 0.25  # from which steel, or else land and sky, is what the discs stand against
MIN_PIXELS = 3
ENOUGH_PX = 12  # samples across a disc's radius
Window = tuple[slice, slice]
_BACKGROUND, _STEEL = 64, 128  # added to a stretch's number, for the pixels beside it


def stretch_map(string: InsulatorString, picture: BandPicture) -> tuple[np.ndarray, Window]:
    """Number the string's pixels by stretch, from 1. Those beside it get an offset.

    The map covers only a window round the string, and of a large one only every few pixels.
    """
    ends_px, depths_m = picture.project(string.ends_m)
    radius_px = string.radius_m * picture.camera.lens.focal_px / depths_m.min()
    reach_px, step = radius_px + max(SURROUND_PX, radius_px), max(int(radius_px / ENOUGH_PX), 1)
    left, top = low = np.maximum(ends_px.min(axis=(0, 1)) - reach_px - 1, 0).astype(int)
    right, bottom = (ends_px.max(axis=(0, 1)) + reach_px + 2).astype(int)
    labels = picture.labels[window := np.s_[top:bottom:step, left:right:step]]
    ends_px, radius_px, reach_px = (ends_px - low) / step, radius_px / step, reach_px / step
    pixels = np.indices(labels.shape)[::-1].reshape(2, -1).T
    numbers, is_disc = np.zeros(labels.shape, np.uint8), labels == Outdoor.INSULATOR
    is_clear = cv2.dilate(is_disc.view(np.uint8), np.ones((3, 3), np.uint8)) == 0
    for first, last in ends_px:
        axis = last - first
        shares = (pixels - first) @ axis / (axis @ axis)
        aside_px = np.linalg.norm(pixels - first - shares[:, None] * axis, axis=1)
        for within_px, fits, offset in (
            (reach_px, is_clear & (labels == Outdoor.BACKGROUND), 1 + _BACKGROUND),
            (reach_px, is_clear & (labels != Outdoor.BACKGROUND), 1 + _STEEL),
            (radius_px + 1, is_disc, 1),
        ):
            chosen = (shares >= 0) & (shares < 1) & (aside_px <= within_px)
            chosen &= fits[pixels[:, 1], pixels[:, 0]]
            numbers[pixels[chosen, 1], pixels[chosen, 0]] = shares[chosen] * STRETCHES + offset
    return numbers, window


def contrast_to_noise(picture: BandPicture, string: InsulatorString) -> float:
    """Return the contrast-to-noise ratio that four fifths of a string reach, or 0 if it is cut.

    A stretch's contrast is the root mean square of its pixels less the median of those beside it,
    with the noise's own share taken out. Where it stands against both steel and background, the
    lower contrast counts. The noise is the standard deviation there of the delivered picture from
    the noiseless one, so a frozen or spoiled picture is a noisy one.
    """
    (ends_px, depths_m), size_px = picture.project(string.ends_m), picture.labels.shape[::-1]
    if depths_m.min() <= 0 or not ((ends_px >= -0.5) & (ends_px + 0.5 <= size_px)).all():
        return 0.0
    (numbers, window), ratios = stretch_map(string, picture), []
    if not numbers.any():
        return 0.0
    delivered, noiseless = (
        plane[window][numbers > 0].reshape(np.count_nonzero(numbers), -1).astype(float)
        for plane in (picture.delivered, picture.noiseless)
    )
    errors, numbers = delivered - noiseless, numbers[numbers > 0]
    for number in range(1, STRETCHES + 1):
        on, sides = numbers == number, [numbers == number + kind for kind in (_BACKGROUND, _STEEL)]
        beside = sides[0] | sides[1]
        if min(on.sum(), beside.sum()) < MIN_PIXELS:
            continue
        power = min(
            np.mean((delivered[on] - np.median(delivered[side], axis=0)) ** 2)
            for side in sides
            if side.sum() >= MIN_SURROUND_SHARE * beside.sum()
        )
        contrast = np.sqrt(max(power - errors[on].var(), 0))
        ratios.append(contrast / max(errors[on | beside].std(), MIN_NOISE))
    return float(np.quantile(ratios, 1 - SHOWN_SHARE)) if ratios else 0.0
