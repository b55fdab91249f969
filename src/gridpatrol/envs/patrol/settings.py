"""Everything that a scenario can say about a line patrol."""

from typing import Literal

from pydantic import Field

from gridpatrol.envs.pylon.settings import PylonRules, PylonSettings
from gridpatrol.interfaces.drone import PhotoRule
from gridpatrol.sim.robots.cards import DroneCard, read_drone
from gridpatrol.sim.sensors.payload import GimbalCameraSettings, StillSettings
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings

MAX_TIME_S, TIME_PER_TOWER_S = 7200.0, 400.0
MAX_VIEW_ANGLE_DEG = 45.0


class PatrolWorldSettings(PylonWorldSettings):
    towers: int = Field(3, ge=2, le=10)
    """How many towers to inspect."""
    # The launch point is beside the line, since the drone must come down on it from above.
    view_angle_deg: float | None = Field(None, ge=-MAX_VIEW_ANGLE_DEG, le=MAX_VIEW_ANGLE_DEG)
    start_distance_m: float | None = Field(None, ge=25, le=45)

    @property
    def inspected_towers(self) -> int:
        return self.towers


class PatrolPhotoRule(PhotoRule):
    band: Literal["either", "visible", "thermal", "both"] = "visible"
    mm_per_px: float = Field(5.0, ge=1, le=1000)


class PatrolRules(PylonRules):
    time_limit_s: float | None = Field(None, ge=1, le=MAX_TIME_S)
    photo: PatrolPhotoRule = PatrolPhotoRule()
    reserve: float = Field(0.2, ge=0, le=0.9)
    """The share of the battery's capacity that must be left on landing."""
    landing_m: float = Field(5.0, ge=0.1, le=100)
    """How far from the launch point the drone may land."""


class PatrolCameraSettings(GimbalCameraSettings):
    still: StillSettings = StillSettings()


class PatrolSettings(PylonSettings):
    world: PatrolWorldSettings = PatrolWorldSettings()
    cameras: PatrolCameraSettings = PatrolCameraSettings()
    robot: DroneCard = Field(default_factory=lambda: read_drone("m30"), validate_default=True)
    rules: PatrolRules = PatrolRules()

    @property
    def time_limit_s(self) -> float:
        return self.rules.time_limit_s or TIME_PER_TOWER_S * self.world.towers
