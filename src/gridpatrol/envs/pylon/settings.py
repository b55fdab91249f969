"""Everything that a scenario can say about one pylon inspection."""

from pydantic import Field

from gridpatrol.core.settings import Settings
from gridpatrol.sim.render.outdoor.rig import CameraSettings
from gridpatrol.sim.robots.drone import DroneSettings
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings


class PylonRules(Settings):
    time_limit_s: float = Field(300.0, ge=1, le=1800)
    clearance_m: float = Field(2.5, ge=0, le=20)


class PylonSettings(Settings):
    world: PylonWorldSettings = PylonWorldSettings()
    cameras: CameraSettings = CameraSettings()
    drone: DroneSettings = DroneSettings()
    rules: PylonRules = PylonRules()
