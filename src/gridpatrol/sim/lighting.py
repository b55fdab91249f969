"""Indoor light: the settings, the presets that stand for them, and the lamps that follow."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from gridpatrol.config.settings import Settings
from gridpatrol.geometry.transforms import UP, unit

BOUNCED_SHARE = 0.4  # of the ceiling lamps' light on a door, which comes by way of walls and floor
ROOM_K = 295.15
_PRESETS = {  # illuminance_lux, glare_lux, lamps
    "normal": (120.0, 0.0, 3),
    "dim": (15.0, 0.0, 2),
    "emergency": (3.0, 0.0, 1),
    "glare": (120.0, 400.0, 2),
}
_TINTS = np.array([(1.08, 1.0, 0.85), (1.0, 1.0, 1.0), (0.93, 1.0, 1.1), (0.96, 1.04, 0.97)])


class LightingSettings(Settings):
    """A preset, and the physical settings that override it one by one."""

    lighting: Literal["normal", "dim", "emergency", "glare"] = "normal"
    """A preset for `illuminance_lux`, `glare_lux` and `lamps`."""
    illuminance_lux: float | None = Field(None, ge=0.01, le=2000)
    """The light on the door from the ceiling. By default it is the preset's."""
    glare_lux: float | None = Field(None, ge=0, le=20_000)
    """The light on the door from a work light behind the robot. By default it is the preset's."""
    lamps: int | None = Field(None, ge=1, le=3)
    """How many of the nearest ceiling lamps are lit. By default it is the preset's."""


@dataclass(frozen=True)
class Lamp:
    """A small flat source, brightest the way it faces."""

    position_m: np.ndarray
    facing: np.ndarray
    intensity_cd: np.ndarray  # red, green and blue
    # A strip along x shines from its nearest point, and so softly that it casts no shadow.
    half_length_m: float = 0.0


@dataclass(frozen=True)
class Lighting:
    lamps: tuple[Lamp, ...]
    ambient_cd_m2: np.ndarray  # of a white wall that no lamp reaches
    air_k: float = ROOM_K


def _lux_per_cd(position_m: np.ndarray, facing: np.ndarray, spot: np.ndarray) -> float:
    offset = position_m - spot[:3, 3]
    return float(-(unit(offset) @ facing) * (unit(offset) @ spot[:3, 2]) / (offset @ offset))


def _levels(settings: LightingSettings) -> list[float]:
    given = settings.illuminance_lux, settings.glare_lux, settings.lamps
    presets = _PRESETS[settings.lighting]
    return [
        preset if value is None else value for value, preset in zip(given, presets, strict=True)
    ]


def make_strip_lighting(
    settings: LightingSettings,
    strips_m: np.ndarray,
    half_length_m: float,
    spot: np.ndarray,
    rng: np.random.Generator,
) -> Lighting:
    """Light a whole room with strips of lamps. The first lights the spot, which lies at x = 0."""
    lux, tint = _levels(settings)[0], _TINTS[rng.integers(len(_TINTS))]
    each_cd = (1 - BOUNCED_SHARE) * lux / _lux_per_cd(strips_m[0], -UP, spot)
    lamps = tuple(Lamp(middle_m, -UP, each_cd * tint, half_length_m) for middle_m in strips_m)
    return Lighting(lamps, tint * BOUNCED_SHARE * lux / math.pi)


def make_lighting(
    settings: LightingSettings, ceiling_m: np.ndarray, spot: np.ndarray, rng: np.random.Generator
) -> Lighting:
    """Light a spot on a door, given as a pose whose z points out, to the stated illuminance."""
    lux, glare_lux, count = _levels(settings)
    tint = _TINTS[rng.integers(len(_TINTS))]
    lit_m = ceiling_m[np.argsort(np.linalg.norm(ceiling_m - spot[:3, 3], axis=1))[: int(count)]]
    each_cd = (1 - BOUNCED_SHARE) * lux / sum(_lux_per_cd(m, -UP, spot) for m in lit_m)
    lamps = [Lamp(position_m, -UP, each_cd * tint) for position_m in lit_m]
    # Near enough to head-on that the paint mirrors it into the camera, beside the knob.
    behind = spot[:3, :3] @ rng.uniform((-0.6, -0.2, 1.5), (0.6, 0.5, 1.9))
    if glare_lux:
        position_m, facing = spot[:3, 3] + behind, unit(-behind)
        lamps.append(
            Lamp(position_m, facing, np.full(3, glare_lux / _lux_per_cd(position_m, facing, spot)))
        )
    return Lighting(tuple(lamps), tint * (BOUNCED_SHARE * lux + 0.05 * glare_lux) / math.pi)
