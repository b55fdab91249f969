"""Everything that a scenario can say about one pylon inspection."""

from typing import Annotated, Literal

from pydantic import Field

from gridpatrol.envs.drone.settings import FlightRules, FlightSettings
from gridpatrol.interfaces.drone import PhotoRule
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings

TIME_LIMITS_S = {"inspect": 300.0, "approach": 30.0}


class PylonRules(FlightRules):
    photo: PhotoRule = PhotoRule()
    least_fault_k: float = Field(15.0, ge=0.1, le=150)
    """A clamp that is hotter than a sound one by less than this need not be found."""
    severity_k: dict[str, Annotated[float, Field(ge=0, le=1000)]] = Field(
        {"investigate": 1.0, "schedule": 4.0, "urgent": 15.0}, min_length=1
    )
    """Each grade of hot clamp, with its least rise over a sound clamp. The defaults follow NETA's
    table 100.18. A mapping replaces them all."""


class PylonSettings(FlightSettings):
    goal: Literal["inspect", "approach"] = "inspect"
    """`inspect` asks for a photograph of every string, and `approach` of one that is in view."""
    world: PylonWorldSettings = PylonWorldSettings()
    rules: PylonRules = PylonRules()

    @property
    def time_limit_s(self) -> float:
        return self.rules.time_limit_s or TIME_LIMITS_S[self.goal]
