"""The judge of a pylon inspection. It reads the physics, and never a controller's claim."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gridpatrol.envs.pylon.framing import view_slack
from gridpatrol.envs.pylon.photos import BANDS, Photo, PhotoQuality, measure_photo
from gridpatrol.envs.pylon.settings import PylonRules
from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.drone import SPARE_PHOTOS
from gridpatrol.interfaces.episode import MARGIN, Metric, Outcome
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots.quadrotor import HULL_RADIUS_M
from gridpatrol.sim.worlds.pylon.world import PylonWorld

CLEARANCE_SCALE_M = 2.5  # that counts as a whole slack
SITE_RADIUS_M = 100.0
CEILING_M = 120.0
BEST_HEIGHT_SHARE = 0.36  # of the picture, for a string
READINESS_WORTH = 0.45  # as a share of the photograph itself
METRICS = (
    Metric("collisions", "count"),
    Metric("safety_violations", "count"),
    Metric("coverage", "mean", is_share=True),
    *(Metric(f"coverage.{band}", "mean", is_share=True) for band in BANDS),
    Metric("least_clearance_m", "least"),
    Metric("time_s", "mean"),
    Metric("photos", "mean"),
    MARGIN,
)


class JudgedPhoto(NamedTuple):
    photo: Photo
    qualities: dict[int, PhotoQuality]  # of each string that it frames well, by its index


class PylonJudge:
    def __init__(
        self,
        world: PylonWorld,
        physics: Physics,
        rules: PylonRules,
        wanted: int,
        start_m: np.ndarray,
        has_pictures: bool = True,
    ) -> None:
        """Any `wanted` of the strings will do."""
        self._world, self._physics, self._rules, self._wanted = world, physics, rules, wanted
        self._has_pictures = has_pictures
        self._centres_m = np.array([string.centre_m for string in world.strings])
        self._lengths_m = np.array([string.length_m for string in world.strings])
        self._photo_slacks = np.full(len(world.strings), -1.0)  # of each one's best
        self._nearest_m = math.inf  # from the drone's centre
        self._has_collided = self._has_strayed = False
        self.photos: list[JudgedPhoto] = []
        self.note_flight(start_m[None], has_collided=False)

    def note_photo(self, photo: Photo) -> None:
        qualities = {}
        for index, string in enumerate(self._world.strings):
            if (slack := view_slack(string, photo.view, self._physics)) >= 0:
                qualities[index] = measure_photo(photo, string)
                slack = min(slack, qualities[index].slack(self._rules.photo))
            self._photo_slacks[index] = max(self._photo_slacks[index], slack)
        self.photos.append(JudgedPhoto(replace(photo, bands={}), qualities))

    def note_flight(self, path_m: np.ndarray, has_collided: bool) -> None:
        # Every fifth physics step is at most 0.3 m on, which at 2.5 m misreads by under 5 mm.
        scene, middle_m = self._world.scene, path_m[len(path_m) // 2, None]
        within_m = self._nearest_m + float(np.linalg.norm(path_m - middle_m, axis=1).max())
        if clearance_m(scene, middle_m, within_m) < within_m:
            self._nearest_m = clearance_m(scene, path_m[::-5].copy(), self._nearest_m)
        self._has_collided |= has_collided
        east, north, up = path_m[-1].tolist()
        self._has_strayed |= math.hypot(east, north) > SITE_RADIUS_M or up > CEILING_M

    @property
    def coverage(self) -> float:
        return min(int((self._photo_slacks >= 0).sum()) / self._wanted, 1.0)

    def _coverage_by_band(self) -> dict[str, float]:
        """The share of strings whose discs each band showed. The fast mode has no bands."""
        shown = {
            (band, index)
            for _, qualities in self.photos
            for index, quality in qualities.items()
            for band, slack in quality.band_slacks(self._rules.photo).items()
            if slack >= 0
        }
        return {
            f"coverage.{band}": min(sum(b == band for b, _ in shown) / self._wanted, 1.0)
            for band in (BANDS if self._has_pictures else ())
        }

    @property
    def _has_unusable_photo(self) -> bool:
        """Whether a string was framed well, but no photograph shows its discs."""
        return any(self._photo_slacks[i] < 0 for _, qualities in self.photos for i in qualities)

    def potential(self, view: Camera) -> float:
        """What the reward is the change in: coverage, and how near the next photograph is."""
        offsets_m = self._centres_m - view.position_m
        ranges_m = np.linalg.norm(offsets_m, axis=1)
        best_m = self._lengths_m * view.lens.focal_px / (BEST_HEIGHT_SHARE * view.lens.height_px)
        off_axis_rad = np.arccos((offsets_m @ view.axes[2] / ranges_m).clip(-1, 1))
        readiness = np.exp(-np.abs(np.log(ranges_m / best_m)) - 2 * off_axis_rad)
        readiness[self._photo_slacks >= 0] = 0
        ahead = READINESS_WORTH * float(readiness.max()) / self._wanted
        return self.coverage + ahead * (self.coverage < 1) - self.is_unsafe

    @property
    def least_clearance_m(self) -> float:
        return max(self._nearest_m - HULL_RADIUS_M, 0.0)

    @property
    def is_unsafe(self) -> bool:
        return self._has_collided or self.least_clearance_m < self._rules.clearance_m

    @property
    def _has_wasted_photos(self) -> bool:
        return len(self.photos) > self._wanted + SPARE_PHOTOS

    @property
    def must_stop(self) -> bool:
        """Flying too close does not stop an episode, so that a later collision is still counted."""
        return self._has_collided or self._has_strayed or self._has_wasted_photos

    def _slacks(self) -> list[float]:
        photos = np.sort(self._photo_slacks)[-self._wanted :]
        return [
            (self.least_clearance_m - self._rules.clearance_m) / CLEARANCE_SCALE_M,
            1 - (len(self.photos) - self._wanted) / (SPARE_PHOTOS + 1),
            float(photos.mean() if self.coverage == 1 else photos.clip(max=0).mean()),
        ]

    def outcome(self, time_s: float, limit_s: float, timed_out: bool) -> Outcome:
        """The gravest fault is the cause."""
        faults = {
            "collision": self._has_collided,
            "too_close": self.is_unsafe,
            "out_of_bounds": self._has_strayed,
            "too_many_photos": self._has_wasted_photos,
            "unusable_photo": self.coverage < 1 and self._has_unusable_photo,
            "timeout": timed_out and self.coverage < 1,
            "missed_string": self.coverage < 1,
        }
        return Outcome.of(
            faults,
            self._slacks(),
            time_s,
            limit_s,
            collisions=int(self._has_collided),
            safety_violations=int(self.is_unsafe),
            coverage=self.coverage,
            least_clearance_m=self.least_clearance_m,
            photos=len(self.photos),
            **self._coverage_by_band(),
        )
