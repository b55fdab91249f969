"""What surfaces are made of: how they look in both bands, and how they warm."""

from dataclasses import dataclass

import numpy as np

from gridpatrol.geometry.transforms import Vec


@dataclass(frozen=True)
class Wire:
    """What a conductor's heat balance needs to know of it."""

    diameter_m: float
    resistance_ohm_per_m: float  # at 20 C


@dataclass(frozen=True, eq=False)
class Texture:
    """What is printed or painted on a face."""

    pixels: np.ndarray  # uint8 RGB: 255 times the square root of the albedo
    repeats: bool = False


@dataclass(frozen=True)
class Material:
    """How a surface looks in both bands, how it warms, and what class it is."""

    label: int
    albedo: Vec  # linear RGB
    gloss: float = 0.03  # mirror reflectance head-on
    shininess: float = 10.0  # the highlight's Blinn-Phong exponent
    translucency: float = 0.0
    stain: Vec = (0.0, 0.0, 0.0)  # the albedo of rust, dirt or shaded leaves
    stain_share: float = 0.0
    stain_size_m: float = 0.05
    emissivity: float = 0.92  # 8-14 um
    size_m: float = 0.1  # across the wind: small things are cooled harder
    evenness: float = 0.3  # 1 if conduction spreads the sun's heat to the shaded side
    fault_rise_k: float = 0.0  # of a bad joint, at the reference load and wind
    inner_rise_k: float = 0.0  # from a source of heat behind it
    leakage_k: float = 0.0  # from the current that creeps over a dirty insulator, in saturated air
    evaporation: float = 0.0  # the share of absorbed sunlight that does not become heat
    storage_w_per_m2k: float = 0.0  # how tightly its mass ties it to the last hours' temperature
    sky_view: float = 0.5  # the share of its surroundings that is sky: 1 for a flat roof
    wire: Wire | None = None  # set if the part is at the temperature of a loaded conductor
    texture: Texture | None = None  # multiplies the albedo
    glow_cd_m2: float = 0.0  # of a white part of a lamp or a display


@dataclass(frozen=True)
class Cover:
    """One kind of land: its fine pattern and how it warms."""

    pattern: np.ndarray  # square, uint8 RGB; 128 leaves the map's colour as it is
    emissivity: float
    evaporation: float  # the share of absorbed sunlight that does not become heat
    storage_w_per_m2k: float  # how tightly it is tied to the temperature below it
    is_water: bool = False
