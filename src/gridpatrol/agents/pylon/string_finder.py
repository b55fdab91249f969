"""Insulator strings from the `insulator` class: blobs in one frame, and points where rays meet."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from gridpatrol.agents.pylon.tuning import Span
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import unit
from gridpatrol.interfaces.classes import Outdoor

MIN_RAYS = 3
MIN_PARALLAX = 0.12  # radians
MIN_SEEN_SHARE = 0.4  # of the frames that should have shown it
MAX_SIGHTINGS = 500  # the longest are kept, so that a noisy mask cannot stall the search


@dataclass(frozen=True)
class Blob:
    centre_px: np.ndarray
    length_px: float
    is_cut: tuple[bool, bool]  # by the picture's sides; by its top or bottom
    is_upright: bool


def find_blobs(
    view: Camera, mask: np.ndarray, range_m: float, min_m: float, merge_gap_m: float
) -> list[Blob]:
    """Find the insulator blobs that would be at least `min_m` long at this range."""
    metre_px = view.lens.focal_px / range_m
    pad_px = max(round(merge_gap_m * metre_px / 2), 1)
    discs = (mask == Outdoor.INSULATOR.value).view(np.uint8)
    left, top, width, height = cv2.boundingRect(discs)
    if not width:
        return []
    padded = np.zeros((height + 2 * pad_px, width + 2 * pad_px), np.uint8)
    padded[pad_px:-pad_px, pad_px:-pad_px] = discs[top : top + height, left : left + width]
    joined = cv2.dilate(padded, np.ones((2 * pad_px + 1,) * 2, np.uint8))
    outlines, family = cv2.findContours(joined, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    size_px, blobs = np.array(mask.shape[::-1]), []
    for outline, parent in zip(outlines[::-1], family[0, ::-1, 3], strict=True):
        box = cv2.boundingRect(outline)
        if parent < 0 and max(box[2:]) - 2 * pad_px >= min_m * metre_px:  # it is no hole's
            corner, extent = np.add(box[:2], (left, top)), np.subtract(box[2:], 2 * pad_px)
            sides, ends = ((corner < 2) | (corner + extent > size_px - 2)).tolist()
            centre_px, is_upright = corner + (extent - 1) / 2, bool(extent[1] > extent[0])
            blobs.append(Blob(centre_px, float(extent.max()), (sides, ends), is_upright))
    return blobs


def _triangulate(origins_m: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """Triangulate the point nearest to all the rays, by least squares."""
    across = np.eye(3) - rays[:, :, None] * rays[:, None, :]
    return np.linalg.lstsq(across.sum(axis=0), np.einsum("nij,nj->i", across, origins_m))[0]


class StringSurvey:
    """Collects sightings along a flight, and then finds the strings that explain them."""

    def __init__(self, string_m: Span, merge_gap_m: float, standoff: float = 1.0) -> None:
        self._min_parallax = MIN_PARALLAX / standoff
        self._string_m, self._merge_gap_m = string_m, merge_gap_m
        self._miss_m = 0.25 + 0.1 * string_m[0]
        self._views: list[Camera] = []
        self._sightings: list[tuple[float, ...]] = []  # origin, unit ray, length in radians

    def update(self, view: Camera, mask: np.ndarray, range_m: float) -> None:
        self._views.append(view)
        for blob in find_blobs(view, mask, range_m, 0.35 * self._string_m[0], self._merge_gap_m):
            if not blob.is_cut[1]:
                ray, angle_rad = (
                    unit(view.rays(blob.centre_px)),
                    blob.length_px / view.lens.focal_px,
                )
                self._sightings.append((*view.position_m, *ray, angle_rad))

    def _ray_distances_m(self, points_m: np.ndarray, sightings: np.ndarray) -> np.ndarray:
        """Return each point's distance from each ray; infinite if the blob's size is wrong."""
        origins, rays, angles = sightings[:, :3], sightings[:, 3:6], sightings[:, 6]
        along = points_m @ rays.T - (origins * rays).sum(axis=1)
        fitted = (
            (points_m**2).sum(axis=1)[:, None] - 2 * points_m @ origins.T + (origins**2).sum(axis=1)
        )
        lengths_m = along * angles
        fits = (lengths_m > 0.45 * self._string_m[0]) & (lengths_m < 1.4 * self._string_m[1])
        return np.where(fits, np.sqrt(np.maximum(fitted - along**2, 0)), np.inf)

    def _frames_showing(self, point_m: np.ndarray) -> int:
        count = 0
        for view in self._views:
            pixel, depth_m = view.project(point_m)
            half_px = self._string_m[1] / 2 * view.lens.focal_px / max(float(depth_m), 1)
            centre_px = view.lens.centre_px
            count += bool((np.abs(pixel - centre_px) < centre_px - (0, half_px)).all())
        return count

    def strings_m(
        self, farthest_m: float, is_plausible: Callable[[np.ndarray], np.ndarray]
    ) -> list[np.ndarray]:
        """Greedy consensus: the point that most rays pass takes them, and the rest try again."""
        sightings = np.array(self._sightings).reshape(-1, 7)
        sightings = sightings[np.argsort(-sightings[:, 6], kind="stable")[:MAX_SIGHTINGS]]
        ranges_m = np.arange(3, farthest_m, 1.5 * self._miss_m)[:, None, None]
        points = (sightings[:, :3] + ranges_m * sightings[:, 3:6]).reshape(-1, 3)
        points = points[is_plausible(points)]
        votes = np.maximum(1 - (self._ray_distances_m(points, sightings) / self._miss_m) ** 2, 0)
        is_free, found = np.ones(len(sightings), bool), []
        while len(points) and (support := votes @ is_free).max() > MIN_RAYS - 1:
            best = support.argmax()
            voters = is_free & (votes[best] > 0)
            rays = sightings[voters, 3:6]
            point = _triangulate(sightings[voters, :3], rays)
            is_free &= ~voters
            if (
                np.linalg.norm(np.ptp(rays, axis=0)) > self._min_parallax
                and voters.sum() >= MIN_SEEN_SHARE * self._frames_showing(point)
                and is_plausible(point[None])[0]
            ):
                found.append(point)
                is_free &= (
                    self._ray_distances_m(point[None], sightings)[0] > 0.5 * self._string_m[0]
                )
        return found
