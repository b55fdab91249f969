"""The judge of a pylon inspection. It reads the physics, and never a controller's claim."""

import numpy as np

from gridpatrol.envs.drone.judge import ENERGY, FlightJudge, Photo
from gridpatrol.envs.pylon.ledger import COVERAGE_METRICS, PhotoLedger
from gridpatrol.envs.pylon.photo_story import with_photo_story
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
    *COVERAGE_METRICS,
    Metric("least_clearance_m", "least"),
    Metric("time_s", "mean"),
    Metric("photos", "mean"),
    ENERGY,
    MARGIN,
)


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
        self._wanted, self._has_pictures, self._rule = wanted, has_pictures, rules.photo
        self._centres_m = np.array([string.centre_m for string in world.strings])
        self._lengths_m = np.array([string.length_m for string in world.strings])
        launch_m = np.append(start_m[:2], world.scene.ground_height_m(start_m))
        self.ledger = PhotoLedger(world, physics, rules, launch_m)
        self.photos = self.ledger.photos

    def note_photo(self, photo: Photo) -> None:
        self.ledger.add(photo)

    @property
    def coverage(self) -> float:
        return min(int((self.ledger.slacks >= 0).sum()) / self._wanted, 1.0)

    def potential(self, view: Camera) -> float:
        """Score coverage and readiness for the next photograph. The reward is its change."""
        offsets_m = self._centres_m - view.position_m
        ranges_m = np.linalg.norm(offsets_m, axis=1)
        best_m = self._lengths_m * view.lens.focal_px / (BEST_HEIGHT_SHARE * view.lens.height_px)
        off_axis_rad = np.arccos((offsets_m @ view.axes[2] / ranges_m).clip(-1, 1))
        readiness = np.exp(-np.abs(np.log(ranges_m / best_m)) - 2 * off_axis_rad)
        readiness[self.ledger.slacks >= 0] = 0
        ahead = READINESS_REWARD * float(readiness.max()) / self._wanted
        return self.coverage + ahead * (self.coverage < 1) - self.is_unsafe

    @property
    def _has_wasted_photos(self) -> bool:
        return len(self.photos) > self._wanted + SPARE_PHOTOS

    @property
    def must_stop(self) -> bool:
        return super().must_stop or self._has_wasted_photos

    def _slacks(self) -> list[float]:
        photos = np.sort(self.ledger.slacks)[-self._wanted :]
        return [
            1 - (len(self.photos) - self._wanted) / (SPARE_PHOTOS + 1),
            float(photos.mean() if self.coverage == 1 else photos.clip(max=0).mean()),
        ]

    def outcome(self, time_s: float, limit_s: float, timed_out: bool) -> Outcome:
        """Rule on the episode. The gravest fault is the cause."""
        faults = {
            "too_many_photos": self._has_wasted_photos,
            "unusable_photo": self.coverage < 1 and self.ledger.has_unusable_photo,
            "timeout": timed_out and self.coverage < 1,
            "missed_string": self.coverage < 1,
        }
        outcome = self.flight_outcome(
            faults,
            self._slacks(),
            time_s,
            limit_s,
            coverage=self.coverage,
            least_clearance_m=self.least_clearance_m,
            photos=len(self.photos),
            **(self.ledger.coverage_by_band(self._wanted) if self._has_pictures else {}),
        )
        max_photos = self._wanted + SPARE_PHOTOS
        return with_photo_story(outcome, self.ledger, self._rule, self._wanted, max_photos)
