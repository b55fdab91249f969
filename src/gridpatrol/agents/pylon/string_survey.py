"""Insulator strings in space, from where the rays of many sightings meet."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from gridpatrol.agents.pylon.string_finder import Segment
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.tuning import USUAL_FOV_DEG, Span
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import unit

KEYFRAME_M = 0.4  # a frame nearer than this to the last adds nothing
# A ray may pass its string by this much, for drift, sway and a twin's width; and if it is the
# nearest in its frame, by the compass's error too.
MISS_M, MISS_RAD = 0.45, 0.045
MIN_SIGHTINGS, MIN_SUPPORT = 4, 1.5
KEPT_SUPPORT = 5.0  # from which a string, and so its wire, outlasts views that do not fit it
MIN_PARALLAX_RAD, FULL_PARALLAX_RAD = 0.05, 0.2  # the standard deviation of the rays
ALONG = 0.85  # the cosine between a sighting and a string that explains it
MIN_SEEN_SHARE = 0.25  # of the frames that should have shown it
MAX_SIGHTINGS, MAX_SEEDS, MAX_REJECTS = 400, 60, 6
CLEAR_RAD = 0.2  # a sighting this long has full weight
MEMORY_FRAMES = 60  # navigation drifts, so older sightings count for less
# A sighting is a row: the camera, the unit ray to the middle, the difference between the rays to
# the two ends, that difference's length, a weight, and the keyframe's number.
ORIGIN, RAY, SPAN, ANGLE, WEIGHT, FRAME = slice(0, 3), slice(3, 6), slice(6, 9), 9, 10, 11


def _misses(points_m: np.ndarray, sightings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each point's squared distance from each sighting's ray, and its range along it."""
    origins, rays = sightings[:, ORIGIN], sightings[:, RAY]
    ranges_m = points_m @ rays.T - (origins * rays).sum(axis=1)
    squares = (
        (points_m**2).sum(axis=1)[:, None] - 2 * points_m @ origins.T + (origins**2).sum(axis=1)
    )
    return np.maximum(squares - ranges_m**2, 0), ranges_m


def _fit(centre_m: np.ndarray, sightings: np.ndarray) -> String | None:
    """Fit a string to sightings, of which some may show only a part of it, or two strings."""
    offsets_m, rays = sightings[:, ORIGIN] - centre_m, sightings[:, RAY]
    ranges_m = np.linalg.norm(offsets_m, axis=1)
    across = np.eye(3) - rays[:, :, None] * rays[:, None]
    ages = (sightings[-1, FRAME] - sightings[:, FRAME]) / MEMORY_FRAMES
    weights = sightings[:, WEIGHT] / ranges_m / (1 + ages**2)
    # Each sighting measures the middle's shift and the string's span, but only across its ray.
    seen_m = np.stack(
        [np.einsum("nij,nj->ni", across, offsets_m), sightings[:, SPAN] * ranges_m[:, None]], 2
    )
    # It starts from the span that most others are like, whichever way round they are.
    products = np.abs(seen_m[..., 1] @ seen_m[..., 1].T)
    squares = products.diagonal()
    likeness = 1 / (1 + (squares + squares[:, None] - 2 * products) / (0.3**2 * squares[:, None]))
    typical = (likeness @ weights).argmax()
    span_m, trust = seen_m[typical, :, 1].copy(), likeness[typical]
    for _ in range(3):
        seen_m[seen_m[..., 1] @ span_m < 0, :, 1] *= -1
        shares = weights * trust / (weights @ trust)
        normal = np.einsum("n,nij->ij", shares, across) + 4e-3 * np.eye(3)
        fitted_m = np.linalg.solve(normal, np.einsum("n,nij->ij", shares, seen_m))
        span_m, squares = fitted_m[:, 1], ((across @ fitted_m - seen_m) ** 2).sum(axis=1)
        trust = 1 / (1 + squares @ (1 / MISS_M**2, 1 / (0.12**2 * (span_m @ span_m) + 1e-6)))
    support = float(sightings[:, WEIGHT] @ trust)
    if (trust > 0.15).sum() < max(MIN_SIGHTINGS, 0.3 * len(trust)) or support < MIN_SUPPORT:
        return None
    return String(centre_m + fitted_m[:, 0] + np.outer([-0.5, 0.5], span_m), support, len(rays))


class StringSurvey:
    """Collects sightings along a flight, and finds the strings that explain them."""

    def __init__(self, string_m: Span) -> None:
        self._shortest_m, self._longest_m = 0.6 * string_m[0], 1.4 * string_m[1]
        self._places_m, self._axes = np.zeros((0, 3)), np.zeros((0, 3, 3))  # of the keyframes
        self._slopes = np.zeros(2)  # of the picture's edges
        self._sightings = np.zeros((0, FRAME + 1))
        self._unexplained = 0  # sightings, after the last search

    @property
    def _narrowness(self) -> float:
        """The picture's height over the usual 40 degrees, if it is less."""
        return min(self._slopes[1] / math.tan(math.radians(USUAL_FOV_DEG / 2)), 1)

    def add(self, view: Camera, segments: Sequence[Segment]) -> None:
        frame = len(self._places_m)
        if frame and math.dist(view.position_m, self._places_m[-1]) < KEYFRAME_M:
            return
        self._places_m = np.vstack([self._places_m, view.position_m])
        self._axes = np.vstack([self._axes, view.axes[None]])
        self._slopes = view.lens.centre_px / view.lens.focal_px
        if segments:
            first, last = unit(view.rays(np.array([s.ends_px for s in segments]))).swapaxes(0, 1)
            rows = np.empty((len(segments), FRAME + 1))
            rows[:, ORIGIN], rows[:, RAY], rows[:, SPAN] = (
                view.position_m,
                unit(first + last),
                last - first,
            )
            rows[:, ANGLE], rows[:, FRAME] = np.linalg.norm(last - first, axis=1), frame
            clear_rad = CLEAR_RAD * self._narrowness
            rows[:, WEIGHT] = np.minimum(rows[:, ANGLE] / clear_rad, 1) * [s.fill for s in segments]
            self._sightings = np.vstack([self._sightings, rows])

    def _frames_showing(self, string: String, within_m: float) -> int:
        local = np.einsum("nij,nj->ni", self._axes, string.centre_m - self._places_m)
        margins_m = (local[:, 2:] * self._slopes - np.abs(local[:, :2])).min(axis=1)
        return int(((margins_m > string.length_m / 2) & (local[:, 2] < within_m)).sum())

    def _claim(
        self, point_m: np.ndarray, sightings: np.ndarray, known: String | None = None
    ) -> tuple[String, np.ndarray] | None:
        """Fit a string to the sightings that pass a point, and say which it explains."""
        squares, ranges_m = _misses(point_m[None], sightings)
        misses_m, ranges_m, frames = (
            np.sqrt(squares[0]),
            ranges_m[0],
            sightings[:, FRAME].astype(int),
        )
        misses_m[ranges_m * sightings[:, ANGLE] < 0.6 * self._shortest_m] = np.inf
        least_m = np.full(len(self._places_m), np.inf)
        np.minimum.at(least_m, frames, misses_m)
        is_voter = misses_m < np.minimum(MISS_M + MISS_RAD * ranges_m, least_m[frames] + MISS_M)
        if (voters := int(is_voter.sum())) < MIN_SIGHTINGS:
            return None
        string = (
            known if known and known.sightings == voters else _fit(point_m, sightings[is_voter])
        )
        within_m = np.partition(ranges_m[is_voter], voters // 2)[voters // 2]
        if (
            not string
            or not self._shortest_m < string.length_m < self._longest_m
            or voters < 2 * MIN_SEEN_SHARE * self._frames_showing(string, within_m)
        ):
            # A ghost loses its sightings to true strings. A true one only gains some poor ones.
            if not (known and known.support > KEPT_SUPPORT and voters >= 0.9 * known.sightings):
                return None
            string = known
        # It explains what lies along it, but not the other leg of a V.
        is_on = is_voter | (_misses(string.points_m(7), sightings)[0] < MISS_M**2).any(axis=0)
        shown = np.sqrt(np.maximum(1 - (sightings[:, RAY] @ string.axis) ** 2, 0))
        is_along = np.abs(sightings[:, SPAN] @ string.axis) > ALONG * shown * sightings[:, ANGLE]
        return string, is_on & is_along

    def _votes(
        self, sightings: np.ndarray, is_plausible: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give points along some of the rays, and each sighting's vote for each of them."""
        seeds = sightings[:: math.ceil(len(sightings) / MAX_SEEDS)]
        ranges_m = np.arange(3, 60, 1.3 * MISS_M)[:, None]
        lengths_m, points_m = (
            ranges_m * seeds[:, ANGLE],
            seeds[:, ORIGIN] + ranges_m[..., None] * seeds[:, RAY],
        )
        points_m = points_m[(lengths_m > self._shortest_m) & (lengths_m < self._longest_m)]
        points_m, brief = points_m[is_plausible(points_m)], sightings.astype(np.float32)
        squares, ranges_m = _misses(points_m.astype(np.float32), brief)
        lengths_m = ranges_m * brief[:, ANGLE]
        fits = (lengths_m > 0.6 * self._shortest_m) & (lengths_m < self._longest_m)
        return points_m, np.maximum(1 - squares / MISS_M**2, 0) * fits

    def strings(
        self, known: Sequence[String], is_plausible: Callable[[np.ndarray], np.ndarray]
    ) -> list[String]:
        """Fit the known strings anew. Then the point that most other rays pass takes those."""
        sightings, found = self._sightings, list[String]()

        def keep(string: String) -> None:
            if not any(other.is_same(string) or string.is_same(other) for other in found):
                found.append(string)

        for old in sorted(known, key=lambda string: -string.support):
            if claim := self._claim(old.centre_m, sightings, old):
                keep(claim[0])
                sightings = sightings[~claim[1]]
        if len(sightings) < max(self._unexplained + 2, MIN_SIGHTINGS):
            self._unexplained = min(self._unexplained, len(sightings))
            return found
        spared, sightings = max(len(sightings) - MAX_SIGHTINGS, 0), sightings[-MAX_SIGHTINGS:]
        points_m, votes = self._votes(sightings, is_plausible)
        tallies = np.column_stack([sightings[:, RAY], np.ones(len(sightings))]).astype(np.float32)
        is_free, is_open, rejects = np.ones(len(sightings), bool), np.ones(len(points_m), bool), 0
        while rejects < MAX_REJECTS and is_open.any():
            sums = votes @ (tallies * is_free[:, None])
            counts = sums[:, 3] + 1e-6
            parallax = np.sqrt(np.maximum(1 - (sums[:, :3] ** 2).sum(axis=1) / counts**2, 0))
            scores = counts * np.minimum(parallax / FULL_PARALLAX_RAD, 1) ** 0.5
            scores *= (
                is_open
                & (parallax > MIN_PARALLAX_RAD * self._narrowness)
                & (counts > 0.7 * MIN_SIGHTINGS)
            )
            if not scores[best := scores.argmax()]:
                break
            if claim := self._claim(points_m[best], sightings[is_free]):
                keep(claim[0])
                is_free[is_free] = ~claim[1]
            rejects += not claim
            is_open &= np.linalg.norm(points_m - points_m[best], axis=1) > 2 * MISS_M
        self._unexplained = spared + int(is_free.sum())
        return found
