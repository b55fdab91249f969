"""Reading an episode's `photos.json` and `findings.json` for the page."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gridpatrol.interfaces.inspection import Box

FileName = Annotated[str, Field(pattern=r"^[^/\\.][^/\\]*$")]
Place = tuple[float, float, float]


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Mark(_Entry):
    """A finding, or a true defect that was missed."""

    kind: str = "hot_clamp"
    place_m: Place
    tower: int | None = None
    string: int | None = None
    photo: int | None = None
    file: FileName | None = None
    box_px: Box | None = None
    confidence: float | None = None
    rise_k: float | None = None
    ruling: str = "reported"
    found: bool = False

    @property
    def facts(self) -> list[str]:
        named = {"tower": self.tower, "string": self.string, "photograph": self.photo}
        facts = [f"{name} {value}" for name, value in named.items() if value is not None]
        if self.ruling == "missed" and self.photo is None:
            facts.append("in no accepted photograph")
        if self.confidence is not None:
            facts.append(f"confidence {self.confidence:.2f}")
        if self.rise_k is not None:
            facts.append(f"{self.rise_k:.0f} K over a sound clamp")
        return facts

    @property
    def place(self) -> str:
        return place_text(self.place_m)


class PhotoEntry(_Entry):
    files: list[FileName] = Field(min_length=1)
    time_s: float
    position_m: Place
    yaw_rad: float
    pitch_rad: float


class _Photos(_Entry):
    photos: list[PhotoEntry]
    defects: list[Mark] = []


class _Findings(_Entry):
    findings: list[Mark]


def place_text(place_m: Place) -> str:
    return "{:.1f} m east, {:.1f} north, {:.1f} up".format(*place_m)


def read_photo_records(folder: Path) -> tuple[list[PhotoEntry], list[Mark]] | None:
    """Read an episode's photographs and marks, unless it kept none or they are of another form."""
    try:
        listed = _Photos.model_validate_json((folder / "photos.json").read_bytes())
        findings = _Findings.model_validate_json((folder / "findings.json").read_bytes()).findings
    except (OSError, ValidationError):
        return None
    missed = [d.model_copy(update={"ruling": "missed"}) for d in listed.defects if not d.found]
    marks = sorted([*findings, *missed], key=lambda mark: mark.ruling in ("repeat", "false"))
    return listed.photos, marks
