"""What a scenario can say about any drone task. A task's own settings extend these."""

from pydantic import Field, ValidationInfo, field_validator

from gridpatrol.config.settings import Settings
from gridpatrol.envs.views import ViewSettings
from gridpatrol.interfaces.robots import DroneSpec
from gridpatrol.sim.robots.cards import DroneCard, read_drone
from gridpatrol.sim.robots.drone import DroneSettings
from gridpatrol.sim.sensors.payload import GimbalCameraSettings
from gridpatrol.sim.weather import WeatherSettings

DEFAULT_TIME_LIMIT_S = 60.0


class FlightRules(Settings):
    time_limit_s: float | None = Field(None, ge=1, le=1800)
    """The simulated time allowed. By default it is 300 for an inspection, 30 for an approach, 400
    for each tower of a patrol, and 60 in a task of your own."""
    clearance_m: float = Field(2.5, ge=0, le=20)
    """How far the propellers' tips must stay from every obstacle."""


class FlightSettings(Settings):
    world: WeatherSettings = WeatherSettings()
    cameras: GimbalCameraSettings = GimbalCameraSettings()
    robot: DroneCard = Field(default_factory=lambda: read_drone("x500"), validate_default=True)
    """The aircraft: `x500`, `m30`, or the path of a drone card."""
    drone: DroneSettings = DroneSettings()
    rules: FlightRules = FlightRules()
    views: ViewSettings = ViewSettings()

    @field_validator("robot")
    @classmethod
    def _mount_still_camera(cls, robot: DroneSpec, info: ValidationInfo) -> DroneSpec:
        """The spec says whether there is a still camera, since that decides the action's size."""
        still = getattr(info.data.get("cameras"), "still", None)
        return robot.carrying(still and still.camera)

    @property
    def time_limit_s(self) -> float:
        return self.rules.time_limit_s or DEFAULT_TIME_LIMIT_S
