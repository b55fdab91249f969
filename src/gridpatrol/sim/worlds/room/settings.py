"""What a scenario can say about the room."""

from typing import Literal, Self

from pydantic import Field, model_validator

from gridpatrol.errors import InputError, suggestion
from gridpatrol.sim.lighting import LightingSettings
from gridpatrol.sim.worlds.cabinet.settings import CabinetSettings
from gridpatrol.sim.worlds.room.room_file import Name, RoomCard

# These change the job, and neither the room nor its lap.
JOB_KEYS = {*LightingSettings.model_fields, "cabinet", "start", "unlisted_obstacles", "person"}


class RoomWorldSettings(CabinetSettings):
    room: RoomCard | None = None
    """The path of a room file. By default two facing rows of cabinets are generated."""
    cabinets_in_row: int | None = Field(None, ge=6, le=12)
    """How many cabinets each row of a generated room has. By default it is drawn."""
    cabinet: Name | None = None
    """The name on the work order, which by default is drawn. Generated names run from `AH01`."""
    start: Literal["near", "unknown"] = "near"
    """With `near` the briefing guesses the robot's pose to 1 m and 20°. With `unknown` it does
    not."""
    unlisted_obstacles: int = Field(0, ge=0, le=8)
    """How many things stand in the aisles that are not on the plan."""
    person: bool = False
    """Adds someone who walks about the room."""

    @model_validator(mode="after")
    def _fits_the_room(self) -> Self:
        if self.room and self.cabinets_in_row:
            raise InputError('"cabinets_in_row" is for a generated room, and "room" names a file.')
        names = [f"AH{number + 1:02d}" for number in range(2 * (self.cabinets_in_row or 6))]
        names = list(self.room.names) if self.room else names
        if self.cabinet and self.cabinet not in names:
            rooms = "the room has no" if self.room else "not every generated room has a"
            raise InputError(f'{rooms} cabinet "{self.cabinet}". {suggestion(self.cabinet, names)}')
        return self
