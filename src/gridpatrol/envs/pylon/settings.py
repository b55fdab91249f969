"""Everything that a scenario can say about one pylon inspection."""

from gridpatrol.core.settings import Settings
from gridpatrol.sim.render.rig import CameraSettings
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings


class PylonSettings(Settings):
    world: PylonWorldSettings = PylonWorldSettings()
    cameras: CameraSettings = CameraSettings()
