"""Everything that a scenario can say about turning one knob."""

from pydantic import Field

from gridpatrol.core.settings import Settings
from gridpatrol.sim.render.indoor.rig import WristCameraSettings
from gridpatrol.sim.worlds.cabinet.world import KnobWorldSettings


class KnobRules(Settings):
    time_limit_s: float = Field(40.0, ge=1, le=600)
    force_limit_n: float = Field(80.0, ge=1, le=1000)


class KnobSettings(Settings):
    world: KnobWorldSettings = KnobWorldSettings()
    cameras: WristCameraSettings = WristCameraSettings()
    rules: KnobRules = KnobRules()
