"""The setting `world.land`: one of our kinds of land, or a user's own site."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from gridpatrol.config.settings import GROUP, NAME, NAME_OR_GROUP, File, Settings, refuse_bare_file
from gridpatrol.errors import InputError
from gridpatrol.sim.ground import HeightField
from gridpatrol.sim.worlds.land.orthophoto import orthophoto_summary, read_orthophoto
from gridpatrol.sim.worlds.land.survey import read_survey
from gridpatrol.storage.files import escape_surrogates
from gridpatrol.storage.images import SUFFIXES

LandName = Literal["plain", "hills", "forest", "suburb", "industrial"]


class OwnLand(Settings):
    """Pictures of a site from above, with north up and the tower at their centre."""

    heightmap: File | None = None
    """A grey picture in which white is high, or a TIFF of one band. By default the land is
    level."""
    orthophoto: File | None = None
    """A picture of the site from above. By default the land has our fields."""
    side_m: float = Field(ge=10, le=20_000)
    """The length on the ground of each picture's longer side."""
    relief_m: float | None = Field(None, ge=0, le=3000)
    """The height from the map's lowest point to its highest. PNG, JPEG and 8-bit files need it. A
    deep TIFF's values are otherwise taken as metres."""

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if not (self.heightmap or self.orthophoto):
            raise InputError('give a "heightmap", an "orthophoto" or both.')
        if self.relief_m and not self.heightmap:
            raise InputError('without a "heightmap", "relief_m" would do nothing. Remove it.')
        if self.orthophoto:
            read_orthophoto(self.orthophoto)
        self.relief()
        return self

    def relief(self) -> HeightField | None:
        if not self.heightmap:
            return None
        return read_survey(self.heightmap, self.side_m, self.relief_m).relief

    def notes(self) -> Iterator[str]:
        if path := self.heightmap:
            yield f"{path.name}: {read_survey(path, self.side_m, self.relief_m).summary}."
        if path := self.orthophoto:
            yield f"{path.name}: {orthophoto_summary(path, self.side_m)}."


Land = LandName | OwnLand


class LandSettings(Settings):
    land: Annotated[Annotated[LandName, NAME] | Annotated[OwnLand, GROUP], NAME_OR_GROUP] = "plain"
    """What surrounds the site: one of our lands, or your own with the keys below."""

    @field_validator("land", mode="before")
    @classmethod
    def _is_no_bare_picture(cls, land: object) -> object:
        advice = "for a file, write {heightmap: FILE, orthophoto: FILE, side_m: N}."
        return refuse_bare_file(land, SUFFIXES, advice)

    def land_notes(self) -> list[str]:
        """Say what was made of a user's height map and orthophoto."""
        return [] if isinstance(self.land, str) else list(map(escape_surrogates, self.land.notes()))
