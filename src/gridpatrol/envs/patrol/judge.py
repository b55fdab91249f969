"""The judge of a line patrol. It reads the physics, and never a controller's claim."""

import math

import numpy as np

from gridpatrol.envs.drone.airspace import CEILING_M, Airspace
from gridpatrol.envs.drone.judge import FLIGHT_METRICS, FlightJudge, Photo
from gridpatrol.envs.patrol.settings import PatrolRules
from gridpatrol.envs.pylon.ledger import COVERAGE_METRICS, PhotoLedger
from gridpatrol.envs.pylon.photo_story import with_photo_story
from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.drone import SPARE_PHOTOS
from gridpatrol.interfaces.episode import Metric, Outcome
from gridpatrol.interfaces.story import Reason
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.worlds.pylon.world import PylonWorld

PHOTOS_PER_STRING = 2  # since one hides a chip on a disc's far side
ROOMY_CHARGE = 0.2  # over the reserve, that counts as a whole slack
METRICS = (
    *FLIGHT_METRICS,
    *COVERAGE_METRICS,
    Metric("towers_inspected", "mean"),
    Metric("towers_per_battery", "mean"),
    Metric("empty_batteries", "count", is_news=True),
    Metric("battery_left", "least"),
    Metric("landing_error_m", "mean"),
    Metric("photos", "mean"),
)


def _airspace(world: PylonWorld) -> Airspace:
    """Allow the usual radius about the patrolled spans, and the usual height over their towers."""
    towers = [tower for tower in world.line.towers if tower.is_detailed]
    ceiling_m = CEILING_M + max(tower.design.height_m for tower in towers)
    return Airspace(np.array([tower.foot_m[:2] for tower in towers]), ceiling_m=ceiling_m)


class PatrolJudge(FlightJudge):
    may_land = True

    def __init__(
        self, world: PylonWorld, physics: Physics, rules: PatrolRules, has_pictures: bool = True
    ) -> None:
        super().__init__(world.scene, rules.clearance_m, world.start_m, _airspace(world))
        self._rules, self._has_pictures = rules, has_pictures
        self._launch_m = np.append(world.start_m[:2], world.scene.ground_height_m(world.start_m))
        self._towers, self._from_launch_m = np.array(world.line.string_towers), 0.0
        least = len(self._towers) + SPARE_PHOTOS * len(np.unique(self._towers))
        self._max_photos = PHOTOS_PER_STRING * least
        self.ledger = PhotoLedger(world, physics, rules, self._launch_m)
        self._charges.min = rules.reserve

    def note_flight(self, path_m: np.ndarray, has_collided: bool) -> None:
        super().note_flight(path_m, has_collided)
        self._from_launch_m = math.dist(path_m[-1, :2], self._launch_m[:2])

    def note_photo(self, photo: Photo) -> None:
        self.ledger.add(photo)

    @property
    def coverage(self) -> float:
        return float((self.ledger.slacks >= 0).mean())

    @property
    def _photos_left(self) -> int:
        return self._max_photos - len(self.ledger.photos)

    @property
    def must_stop(self) -> bool:
        return super().must_stop or self._photos_left < 0

    def potential(self, view: Camera) -> float:
        return self.coverage - self.is_unsafe

    def _metrics(self, is_home: bool) -> dict[str, float]:
        """Only a flight that came home shows what a battery is good for."""
        towers = len(np.setdiff1d(self._towers, self._towers[self.ledger.slacks < 0]))
        found = {
            "coverage": self.coverage,
            "towers_inspected": towers,
            "empty_batteries": int(not self.charge),
            "battery_left": self.charge,
            "photos": len(self.ledger.photos),
        }
        if self._has_pictures:
            found |= self.ledger.coverage_by_band(len(self._towers))
        if self.has_landed:
            found["landing_error_m"] = self._from_launch_m
        if is_home:
            usable_wh = (1 - self._rules.reserve) * self.robot.battery.capacity_wh
            done = self.coverage * len(np.unique(self._towers))
            found["towers_per_battery"] = done * usable_wh / self.energy_wh
        return found

    def outcome(self, time_s: float, limit_s: float, timed_out: bool) -> Outcome:
        """Rule on the episode. The gravest fault is the cause."""
        rules, photos, is_covered = self._rules, self.ledger.slacks, self.coverage == 1
        is_home = self.has_landed and self._from_launch_m <= rules.landing_m
        faults = {
            "too_many_photos": self._photos_left < 0,
            "timeout": timed_out,
            "not_landed": not self.has_landed,
            "landed_away": not is_home,
            "below_reserve": self.charge < rules.reserve,
            "unusable_photo": self.ledger.has_unusable_photo,
            "missed_string": not is_covered,
        }
        slacks = [
            (self._photos_left + 1) / (SPARE_PHOTOS + 1),
            float(photos.mean() if is_covered else photos.clip(max=0).mean()),
            (self.charge - rules.reserve) / ROOMY_CHARGE,
            1 - self._from_launch_m / rules.landing_m,
        ]
        away = "The drone landed {value} from its launch point, and must be within {limit}."
        low = "The drone landed with {value} of its battery, and must keep {limit}."
        reasons = {
            "not_landed": Reason("The controller finished with the drone still in the air."),
            "landed_away": Reason(away, self._from_launch_m, rules.landing_m, "m"),
            "below_reserve": self._charges.reason(low),
        }
        outcome = self.flight_outcome(faults, slacks, time_s, limit_s, **self._metrics(is_home))
        return with_photo_story(
            outcome.with_story(reasons), self.ledger, rules.photo, len(photos), self._max_photos
        )
