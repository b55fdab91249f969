"""Drawing the pattern of a line's insulators: discs or a rod, their profile, rings and horns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridpatrol.sim.worlds.pylon.design import LineDesign

_SKIRTS = [  # each point is metres along the string, and a share of the disc's radius
    [(0.092, 0.92), (0.125, 1), (0.112, 0.22)],  # standard
    [(0.082, 0.8), (0.142, 1), (0.115, 0.22)],  # the deep bell of an anti-fog disc
    [(0.09, 1), (0.1, 0.97), (0.104, 0.22)],  # flat, for the wind to clean
    [(0.085, 1), (0.1, 0.5), (0.132, 0.92), (0.125, 0.22)],  # two skirts
]


@dataclass(frozen=True)
class StringStyle:
    """One maker's pattern, shared by all the strings of a line."""

    pitch_m: float  # of a disc
    radius_m: float
    skirt: Sequence[tuple[float, float]]  # of a disc
    core_m: float  # a rod's radius; 0 for discs
    sheds: int  # on a rod, in the length of two discs
    small_shed_share: float
    ring_radius_m: float  # 0 for none
    has_racetracks: bool  # in place of the ring of a tension string
    has_horns: bool


def draw_string_style(
    line: LineDesign, insulator: str, needs_discs: bool, rng: np.random.Generator
) -> StringStyle:
    """Porcelain may also be a long rod, slim or as stout as a post, unless it `needs_discs`."""
    heavy, pattern = (line.voltage_kv - 110) / 390, rng.choice(4, p=(0.42, 0.2, 0.13, 0.25))
    size, stoutness, rod, ring, racetracks, horns, density = rng.random(7)
    radius_m, core_m, sheds = 0.125 + 0.025 * size + 0.025 * (pattern == 2), 0.0, 0
    if insulator == "composite":
        radius_m, core_m, sheds = (
            0.06 + 0.045 * size,
            0.016 + 0.016 * stoutness,
            4 + 2 * (density > 0.4),
        )
    elif insulator == "porcelain" and rod < 0.35 and not needs_discs:
        radius_m, sheds = 0.085 + 0.075 * size, 6 + 2 * (density > 0.5)
        core_m = radius_m * min(0.45 + 0.55 * stoutness, 0.85)
    has_ring = ring < 0.1 + 0.9 * heavy + 0.6 * (insulator == "composite" and heavy > 0)
    return StringStyle(
        pitch_m=line.disc_pitch_m,
        radius_m=radius_m + 0.012 * heavy,
        skirt=_SKIRTS[pattern],
        core_m=core_m,
        sheds=sheds,
        small_shed_share=rng.uniform(0.45, 1),
        ring_radius_m=max(rng.uniform(0.13, 0.19) * (1 + 0.5 * heavy), radius_m + 0.04) * has_ring,
        has_racetracks=racetracks < 0.5,
        has_horns=horns < 0.35,
    )
