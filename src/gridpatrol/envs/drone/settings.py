"""What a scenario can say about any drone task. A task's own settings extend these."""

from pydantic import Field

from gridpatrol.config.settings import Settings
from gridpatrol.envs.views import ViewSettings
from gridpatrol.sim.robots.cards import DroneCard, read_drone
from gridpatrol.sim.robots.drone import DroneSettings
from gridpatrol.sim.sensors.payload import GimbalCameraSettings
from gridpatrol.sim.weather import WeatherSettings

DEFAULT_TIME_LIMIT_S = 60.0


class FlightRules(Settings):
    time_limit_s: float | None = Field(None, ge=1, le=1800)  # by default the task's own
    clearance_m: float = Field(2.5, ge=0, le=20)


class FlightSettings(Settings):
    world: WeatherSettings = WeatherSettings()
    cameras: GimbalCameraSettings = GimbalCameraSettings()
    robot: DroneCard = Field(default_factory=lambda: read_drone("x500"))
    drone: DroneSettings = DroneSettings()
    rules: FlightRules = FlightRules()
    views: ViewSettings = ViewSettings()

    @property
    def time_limit_s(self) -> float:
        return self.rules.time_limit_s or DEFAULT_TIME_LIMIT_S
