"""What the air does to light that crosses it, in both bands."""

from typing import Any

from gridpatrol.compute.kernels import mix
from gridpatrol.compute.lanes import lerp, vec
from gridpatrol.geometry.transforms import Vec

Ambient = Any  # one record of `world_tables.AMBIENT`
Radiance = tuple[Vec, float]  # visible, and infrared


def transmission(optical_depth: float) -> float:
    """Give exp(-optical_depth) to within 0.2% of full scale, without calling exp."""
    x = 0.25 * optical_depth
    quarter = 1.0 / (1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0))))
    return (quarter * quarter) * (quarter * quarter)


def apply_haze(ambient: Ambient, radiance: Radiance, distance_m: float) -> Radiance:
    """Give what the air leaves of a surface's light, plus the air's own."""
    if ambient["haze_per_m"] == 0.0:
        return radiance
    colour = mix(
        vec(ambient["haze"]), radiance[0], transmission(ambient["haze_per_m"] * distance_m)
    )
    clear = transmission(ambient["ir_haze_per_m"] * distance_m)
    return colour, lerp(ambient["air_ir"], radiance[1], clear)
