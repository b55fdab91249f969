"""`views`: how a user wants still pictures to be framed."""

from typing import Annotated, Any

import numpy as np
from pydantic import Discriminator, Field, field_validator

from gridpatrol.config.settings import GROUP, NAME, Settings
from gridpatrol.errors import InputError

Span = tuple[float, float]
_ONE_OR_TWO = Discriminator(lambda v: GROUP.tag if isinstance(v, list | tuple) else NAME.tag)
Distance = Annotated[float, Field(ge=0.05, le=500)]
Elevation = Annotated[float, Field(ge=-90, le=90)]
Roll = Annotated[float, Field(ge=-180, le=180)]
Distances = Annotated[
    Annotated[Distance, NAME] | Annotated[tuple[Distance, Distance], GROUP], _ONE_OR_TWO
]
Elevations = Annotated[
    Annotated[Elevation, NAME] | Annotated[tuple[Elevation, Elevation], GROUP], _ONE_OR_TWO
]
Rolls = Annotated[Annotated[Roll, NAME] | Annotated[tuple[Roll, Roll], GROUP], _ONE_OR_TWO]


class ViewSettings(Settings):
    """Each is a number, or the two ends between which every still draws its own."""

    distance_m: Distances | None = None
    """The camera's distance from the string or the knob."""
    elevation_deg: Elevations | None = None
    """The camera's angle above its subject. At 90 it looks straight down."""
    roll_deg: Rolls | None = None
    """The camera's roll. At 90 a hanging string lies on its side."""

    @field_validator("*")
    @classmethod
    def _runs_upward(cls, value: Any) -> Any:
        if isinstance(value, tuple) and value[0] > value[1]:
            raise InputError("the range runs backwards; write [low, high].")
        return value

    @property
    def spans(self) -> dict[str, Span]:
        """The ends of each range that is given."""
        return {k: v if isinstance(v, tuple) else (v, v) for k, v in self if v is not None}

    def draw(self, rng: np.random.Generator) -> dict[str, float]:
        """Draw a value from each range that is given."""
        return {key: rng.uniform(*span) for key, span in self.spans.items()}
