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
    view: Camera, mask: np.ndarray, range_m: float, least_m: float, joining_m: float
) -> list[Blob]:
    """Blobs that would be at least `least_m` long at this range."""
    metre_px = view.lens.focal_px / range_m
    grown = max(round(joining_m * metre_px / 2), 1)
    discs = (mask == Outdoor.INSULATOR.value).view(np.uint8)
    left, top, width, height = cv2.boundingRect(discs)
    if not width:
        return []
    padded = np.zeros((height + 2 * grown, width + 2 * grown), np.uint8)
    padded[grown:-grown, grown:-grown] = discs[top : top + height, left : left + width]
    joined = cv2.dilate(padded, np.ones((2 * grown + 1,) * 2, np.uint8))
    outlines, family = cv2.findContours(joined, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    size_px, blobs = np.array(mask.shape[::-1]), []
    for outline, parent in zip(outlines[::-1], family[0, ::-1, 3], strict=True):
        box = cv2.boundingRect(outline)
        if parent < 0 and max(box[2:]) - 2 * grown >= least_m * metre_px:  # it is no hole's
            corner, extent = np.add(box[:2], (left, top)), np.subtract(box[2:], 2 * grown)
            sides, ends = ((corner < 2) | (corner + extent > size_px - 2)).tolist()
            blobs.append(
                Blob(
                    corner + (extent - 1) / 2,
                    float(extent.max()),
                    (sides, ends),
                    bool(extent[1] > extent[0]),
                )
            )
    return blobs


def _meeting_point(origins_m: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """The point nearest to all the rays, by least squares."""
    across = np.eye(3) - rays[:, :, None] * rays[:, None, :]
    return np.linalg.lstsq(across.sum(axis=0), np.einsum("nij,nj->i", across, origins_m))[0]


class StringSurvey:
    """Collects sightings along a flight, and then finds the strings that explain them."""

    def __init__(self, string_m: Span, joining_m: float, standoff: float = 1.0) -> None:
        self._least_parallax = MIN_PARALLAX / standoff
        self._string_m, self._joining_m = string_m, joining_m
        self._miss_m = 0.25 + 0.1 * string_m[0]
        self._views: list[Camera] = []
        self._sightings: list[tuple[float, ...]] = []  # origin, unit ray, length in radians

    def watch(self, view: Camera, mask: np.ndarray, range_m: float) -> None:
        self._views.append(view)
        for blob in find_blobs(view, mask, range_m, 0.35 * self._string_m[0], self._joining_m):
            if not blob.is_cut[1]:
                ray = unit(view.rays(blob.centre_px))
                self._sightings.append(
                    (*view.position_m, *ray, blob.length_px / view.lens.focal_px)
                )

    def _misses_m(self, points_m: np.ndarray, sightings: np.ndarray) -> np.ndarray:
        """From each point to each ray; infinite where the blob is the wrong size for the range."""
        origins, rays, angles = sightings[:, :3], sightings[:, 3:6], sightings[:, 6]
        along = points_m @ rays.T - (origins * rays).sum(axis=1)
        squared = (
            (points_m**2).sum(axis=1)[:, None] - 2 * points_m @ origins.T + (origins**2).sum(axis=1)
        )
        lengths_m = along * angles
        fits = (lengths_m > 0.45 * self._string_m[0]) & (lengths_m < 1.4 * self._string_m[1])
        return np.where(fits, np.sqrt(np.maximum(squared - along**2, 0)), np.inf)

    def _frames_showing(self, point_m: np.ndarray) -> int:
        count = 0
        for view in self._views:
            pixel, depth_m = view.project(point_m)
            margin_px = np.array(
                [0, self._string_m[1] / 2 * view.lens.focal_px / max(float(depth_m), 1)]
            )
            count += bool(
                (np.abs(pixel - view.lens.centre_px) < view.lens.centre_px - margin_px).all()
            )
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
        votes = np.maximum(1 - (self._misses_m(points, sightings) / self._miss_m) ** 2, 0)
        is_free, found = np.ones(len(sightings), bool), []
        while len(points) and (support := votes @ is_free).max() > MIN_RAYS - 1:
            best = support.argmax()
            voters = is_free & (votes[best] > 0)
            rays = sightings[voters, 3:6]
            point = _meeting_point(sightings[voters, :3], rays)
            is_free &= ~voters
            if (
                np.linalg.norm(np.ptp(rays, axis=0)) > self._least_parallax
                and voters.sum() >= MIN_SEEN_SHARE * self._frames_showing(point)
                and is_plausible(point[None])[0]
            ):
                found.append(point)
                is_free &= self._misses_m(point[None], sightings)[0] > 0.5 * self._string_m[0]
        return found
