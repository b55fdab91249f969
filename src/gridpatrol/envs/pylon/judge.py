"""The judge of a pylon inspection. It reads the physics, and never a controller's claim."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gridpatrol.envs.drone.judge import ENERGY, FlightJudge, Photo
from gridpatrol.envs.pylon.framing import BEHIND, view_slacks
from gridpatrol.envs.pylon.photos import BANDS, PhotoQuality, measure_photo
from gridpatrol.envs.pylon.settings import PylonRules
from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.drone import SPARE_PHOTOS
from gridpatrol.interfaces.episode import MARGIN, Metric, Outcome
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.worlds.pylon.world import PylonWorld

BEST_HEIGHT_SHARE = 0.36  # of the picture, for a string
READINESS_REWARD = 0.45  # as a share of the photograph itself
METRICS = (
    Metric("collisions", "count"),
    Metric("safety_violations", "count"),
    Metric("coverage", "mean", is_share=True),
    *(Metric(f"coverage.{band}", "mean", is_share=True) for band in BANDS),
    Metric("least_clearance_m", "least"),
    Metric("time_s", "mean"),
    Metric("photos", "mean"),
    ENERGY,
    MARGIN,
)


class JudgedPhoto(NamedTuple):
    photo: Photo
    qualities: dict[int, PhotoQuality]  # of each string that it frames well, by its index
    framings: list[dict[str, float]]  # each string's `view_slacks`

    @property
    def best_framed(self) -> int:
        """The string that came nearest to being well framed."""
        ranks = [(BEHIND not in slacks, min(slacks.values())) for slacks in self.framings]
        return ranks.index(max(ranks))


class PylonJudge(FlightJudge):
    def __init__(
        self,
        world: PylonWorld,
        physics: Physics,
        rules: PylonRules,
        wanted: int,
        start_m: np.ndarray,
        has_pictures: bool = True,
    ) -> None:
        """Full coverage is a good photograph of any `wanted` of the strings."""
        super().__init__(world.scene, rules.clearance_m, start_m)
        self._world, self._physics, self._rules, self._wanted = world, physics, rules, wanted
        self._has_pictures = has_pictures
        self._centres_m = np.array([string.centre_m for string in world.strings])
        self._lengths_m = np.array([string.length_m for string in world.strings])
        self._photo_slacks = np.full(len(world.strings), -1.0)  # of each one's best
        self.photos: list[JudgedPhoto] = []

    def note_photo(self, photo: Photo) -> None:
        qualities = {}
        strings = [string.swayed(photo.sway) for string in self._world.strings]
        framings = [view_slacks(string, photo.view, self._physics) for string in strings]
        for index, string in enumerate(strings):
            if (slack := min(framings[index].values())) >= 0:
                qualities[index] = measure_photo(photo, string)
                slack = min(slack, qualities[index].slack(self._rules.photo))
            self._photo_slacks[index] = max(self._photo_slacks[index], slack)
        self.photos.append(JudgedPhoto(replace(photo, bands={}), qualities, framings))

    @property
    def coverage(self) -> float:
        return min(int((self._photo_slacks >= 0).sum()) / self._wanted, 1.0)

    def _coverage_by_band(self) -> dict[str, float]:
        """The share of strings whose discs each band showed. The fast mode has no bands."""
        shown = {
            (band, index)
            for photo in self.photos
            for index, quality in photo.qualities.items()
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
        return any(self._photo_slacks[i] < 0 for photo in self.photos for i in photo.qualities)

    def potential(self, view: Camera) -> float:
        """Score coverage and readiness for the next photograph. The reward is its change."""
        offsets_m = self._centres_m - view.position_m
        ranges_m = np.linalg.norm(offsets_m, axis=1)
        best_m = self._lengths_m * view.lens.focal_px / (BEST_HEIGHT_SHARE * view.lens.height_px)
        off_axis_rad = np.arccos((offsets_m @ view.axes[2] / ranges_m).clip(-1, 1))
        readiness = np.exp(-np.abs(np.log(ranges_m / best_m)) - 2 * off_axis_rad)
        readiness[self._photo_slacks >= 0] = 0
        ahead = READINESS_REWARD * float(readiness.max()) / self._wanted
        return self.coverage + ahead * (self.coverage < 1) - self.is_unsafe

    @property
    def _has_wasted_photos(self) -> bool:
        return len(self.photos) > self._wanted + SPARE_PHOTOS

    @property
    def must_stop(self) -> bool:
        return super().must_stop or self._has_wasted_photos

    def _slacks(self) -> list[float]:
        photos = np.sort(self._photo_slacks)[-self._wanted :]
        return [
            1 - (len(self.photos) - self._wanted) / (SPARE_PHOTOS + 1),
            float(photos.mean() if self.coverage == 1 else photos.clip(max=0).mean()),
        ]

    def outcome(self, time_s: float, limit_s: float, timed_out: bool) -> Outcome:
        """Rule on the episode. The gravest fault is the cause."""
        faults = {
            "too_many_photos": self._has_wasted_photos,
            "unusable_photo": self.coverage < 1 and self._has_unusable_photo,
            "timeout": timed_out and self.coverage < 1,
            "missed_string": self.coverage < 1,
        }
        return self.flight_outcome(
            faults,
            self._slacks(),
            time_s,
            limit_s,
            coverage=self.coverage,
            least_clearance_m=self.least_clearance_m,
            photos=len(self.photos),
            **self._coverage_by_band(),
        )
