"""Insulator strings in one frame, as straight segments of the `insulator` class."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from gridpatrol.geometry.transforms import unit
from gridpatrol.interfaces.classes import Outdoor

MIN_PIXELS, MIN_LENGTH_PX = 6, 6
NOTCH_SHARE = 0.13  # a V's notch is at least this deep, for its width
BIN_PX = 2.0  # along a segment
MAX_BLOBS = 12  # the largest are kept, so that a noisy mask cannot stall the search
_TURNS = np.exp(1j * np.radians(np.arange(0, 180, 5)))
_NORMALS = np.array([_TURNS.real, _TURNS.imag])


@dataclass(frozen=True)
class Segment:
    """A straight run of insulator pixels."""

    ends_px: np.ndarray
    width_px: float  # of a solid bar with the same spread
    fill: float  # the share of its length that has pixels

    @classmethod
    def through(cls, pixels: np.ndarray) -> "Segment":
        middle = pixels.mean(axis=0)
        offsets = pixels - middle
        (least, _), axes = np.linalg.eigh(offsets.T @ offsets / len(pixels))
        along = offsets @ axes[:, 1]
        counts = np.bincount(((along - along.min()) / BIN_PX).astype(int))
        # A thin tail is a fitting that was taken for discs.
        thick = np.flatnonzero(counts >= 0.5 * np.sort(counts)[int(0.7 * len(counts))])
        first, last = np.minimum(
            along.min() + BIN_PX * np.array([thick[0], thick[-1] + 1]), along.max()
        )
        counts = counts[thick[0] : thick[-1] + 1]
        ends_px = middle + np.outer([first, last], axes[:, 1])
        return cls(
            ends_px, math.sqrt(12 * max(least, 0) + 1), np.count_nonzero(counts) / len(counts)
        )

    @property
    def length_px(self) -> float:
        return math.dist(*self.ends_px)

    @property
    def centre_px(self) -> np.ndarray:
        return self.ends_px.mean(axis=0)


def _split(pixels: np.ndarray, thickness_px: float) -> list[Segment]:
    """Give one segment for a straight blob, or the fullest lines of a V or a crossing."""
    whole = Segment.through(pixels)
    if whole.width_px < max(1.6 * thickness_px + 1, 0.12 * whole.length_px):
        return [whole]
    found, least = list[Segment](), max(0.2 * len(pixels), MIN_PIXELS)
    while len(pixels) >= least and len(found) < 3:
        offsets = pixels @ _NORMALS
        offsets -= offsets.min()
        bins = (2 * offsets / thickness_px).astype(int)
        size = bins.max() + 2
        counts = np.bincount((bins + size * np.arange(len(_TURNS))).ravel())
        turn, first = divmod(int((counts[:-1] + counts[1:]).argmax()), size)
        is_on = np.abs(offsets[:, turn] - (first + 1) * thickness_px / 2) < thickness_px
        if is_on.sum() < least:
            break
        found.append(Segment.through(pixels[is_on]))
        pixels = pixels[~is_on]
    return found


def _legs(pixels: np.ndarray, gap_px: int) -> list[np.ndarray]:
    """Cut a blob in two at its notch, if it is a V whose legs are too thick to tell as lines."""
    corner = pixels.min(axis=0) - gap_px
    x, y = (pixels - corner).T
    if min(x.max(), y.max()) < gap_px + MIN_LENGTH_PX:
        return [pixels]
    blob = np.zeros((y.max() + gap_px + 1, x.max() + gap_px + 1), np.uint8)
    blob[y, x] = 1
    blob = cv2.dilate(blob, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (gap_px, gap_px)))
    outline = max(cv2.findContours(blob, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)[
        :, 0
    ]
    corners = np.sort(cv2.convexHull(outline, returnPoints=False).ravel().astype(int))
    # Each point of the outline lies under one edge of the convex hull.
    edges = np.searchsorted(corners, np.arange(len(outline)), "right")
    firsts, lasts = outline[corners[edges - 1]], outline[corners[edges % len(corners)]]
    ways, offsets = unit((lasts - firsts).astype(float)), outline - firsts
    depths_px = np.abs(ways[:, 0] * offsets[:, 1] - ways[:, 1] * offsets[:, 0])
    deepest = depths_px.argmax()
    notch, first, last = outline[deepest], firsts[deepest], lasts[deepest]
    if depths_px[deepest] < max(NOTCH_SHARE * math.dist(first, last), 0.45 * gap_px):
        return [pixels]
    across = unit(last - notch.astype(float)) - unit(first - notch.astype(float))
    is_last = (pixels - corner - notch) @ across > 0
    return [pixels[is_last], pixels[~is_last]] if 0.15 < is_last.mean() < 0.85 else [pixels]


def segment_near(mask: np.ndarray, ends_px: np.ndarray, slack_px: float) -> Segment | None:
    """Fit a segment to the insulator pixels about where one is expected, leaving out the rest.

    It finds a string whose blob has run together with those of the strings behind it.
    """
    pixels = np.argwhere(mask == Outdoor.INSULATOR.value)[:, ::-1].astype(float)
    middle_px, along = ends_px.mean(axis=0), unit(ends_px[1] - ends_px[0])
    axes, half_px = np.array([along, along[::-1] * (1, -1)]), math.dist(*ends_px) / 2
    for share in (1.0, 0.8, 0.7):
        offsets_px = np.abs((pixels - middle_px) @ axes.T)
        near = pixels[(offsets_px < (half_px + share * slack_px / 2, share * slack_px)).all(axis=1)]
        if len(near) < MIN_PIXELS:
            return None
        middle_px = near.mean(axis=0)
    return Segment.through(near)


def find_segments(mask: np.ndarray, gap_px: float) -> list[Segment]:
    """Find the straight runs of insulator that the picture's edge does not cut.

    Pieces within `gap_px` of each other are joined.
    """
    discs = (mask == Outdoor.INSULATOR.value).view(np.uint8)
    left, top, width, height = cv2.boundingRect(discs)
    if not width:
        return []
    discs = np.pad(discs[top : top + height, left : left + width], 1)
    gap_px = max(round(gap_px), 3)
    joined = cv2.dilate(discs, np.ones((gap_px, gap_px), np.uint8))
    pixels = cv2.findNonZero(discs).reshape(-1, 2).astype(int)
    blobs = cv2.connectedComponents(joined)[1][pixels[:, 1], pixels[:, 0]]
    closed = cv2.morphologyEx(discs, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8), borderValue=0)
    depths_px = cv2.distanceTransform(closed, cv2.DIST_L2, 3)[pixels[:, 1], pixels[:, 0]]
    sizes, found = np.bincount(blobs), []
    for blob in np.argsort(-sizes, kind="stable")[:MAX_BLOBS]:
        if sizes[blob] >= MIN_PIXELS:
            is_in = blobs == blob
            for leg in _legs(pixels[is_in], max(round(0.7 * gap_px), 3)):
                found += _split(
                    np.add(leg, (left - 1.0, top - 1.0)), 2 * depths_px[is_in].max() + 1
                )
    last_px = np.subtract(mask.shape[::-1], 4)
    return [
        s
        for s in found
        if s.length_px >= MIN_LENGTH_PX and ((s.ends_px > 3) & (s.ends_px < last_px)).all()
    ]
