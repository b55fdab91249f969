"""Real sizes for each voltage, a line's equipment drawn from them, and what a tower is made of.

A tower's own axes: x along the cross-arms, y along the line, z up, from the ground at its centre.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gridpatrol.sim.materials import Wire

TowerType = Literal[
    "110kv-single-suspension",
    "110kv-single-tension",
    "110kv-double-suspension",
    "110kv-double-tension",
    "220kv-single-suspension",
    "220kv-single-tension",
    "220kv-double-suspension",
    "220kv-double-tension",
    "500kv-single-suspension",
    "500kv-single-tension",
    "500kv-double-suspension",
    "500kv-double-tension",
]
Shape = Literal["barrel", "danube", "horizontal", "cat-head", "portal", "monopole"]
InsulatorType = Literal["porcelain", "glass", "composite"]
Span = tuple[float, float]

DISC_PITCH_M = 0.146  # of the standard disc; heavier ones are a little longer
LIVE_LINK_M = 0.3  # fittings between the last disc and the yoke or clamp
CATENARY_M = 1000.0, 2300.0  # a conductor's tension over its weight, at 13-30% of its breaking load
TENSION_TIP_M = 0.9  # a tension arm ends square, with a string on each corner


@dataclass(frozen=True)
class VoltageClass:
    height_m: Span  # of a tower with three levels of arms
    base_side_m: Span
    top_side_m: Span
    arm_m: Span  # centre to tip
    arm_spacing_m: Span
    leg_flange_m: Span
    brace_flange_m: Span
    span_m: Span
    discs: tuple[int, int]
    bundle: int
    wire: Wire
    ground_clearance_m: float
    air_gap_m: Span  # from a conductor to the steel beside it
    beam_height_m: Span  # of a tower with its phases side by side


# fmt: off
VOLTAGES = {
    110: VoltageClass((27, 35), (4.6, 6), (1.1, 1.6), (2.8, 4), (3.5, 4.5), (0.08, 0.14),
                      (0.045, 0.07), (200, 350), (7, 9), 1, Wire(0.0216, 1.18e-4), 7.0,
                      (1.6, 2.1), (16, 26)),
    220: VoltageClass((40, 50), (6.5, 9), (1.5, 2.1), (4.5, 7), (6, 7), (0.11, 0.18),
                      (0.055, 0.09), (300, 450), (13, 15), 2, Wire(0.0268, 7.39e-5), 9.0,
                      (2.5, 3.4), (23, 36)),
    500: VoltageClass((60, 72), (10, 15), (2.1, 3.0), (8, 13), (10, 12), (0.16, 0.25),
                      (0.07, 0.125), (350, 500), (25, 30), 4, Wire(0.0338, 4.63e-5), 14.0,
                      (4.2, 5.4), (33, 48)),
}
# fmt: on


@dataclass(frozen=True)
class LineDesign:
    """What all the towers of one line share."""

    voltage_kv: int
    leg_flange_m: float
    brace_flange_m: float
    panel_aspect: float  # a braced panel's height over its width
    air_gap_m: float
    span_m: float  # where the land allows it
    discs: int  # in a suspension string; a tension string has one more
    disc_pitch_m: float
    link_m: float  # fittings between the arm and the first disc
    vee_sine: float  # of the angle between a V's leg and the vertical
    has_twin_suspension: bool
    has_twin_tension: bool
    catenary_m: float

    def sag_m(self, span_m: float) -> float:
        return span_m**2 / (8 * self.catenary_m)

    @property
    def voltage(self) -> VoltageClass:
        return VOLTAGES[self.voltage_kv]

    @property
    def drop_m(self) -> float:
        """The length of a suspension string with its fittings."""
        return self.link_m + self.discs * self.disc_pitch_m + LIVE_LINK_M

    @property
    def vee_m(self) -> float:
        """Half the distance between the two hangers of a V string."""
        return self.vee_sine * self.drop_m


def draw_line_design(voltage_kv: int, rng: np.random.Generator) -> LineDesign:
    sizes = VOLTAGES[voltage_kv]
    return LineDesign(
        voltage_kv=voltage_kv,
        leg_flange_m=rng.uniform(*sizes.leg_flange_m),
        brace_flange_m=rng.uniform(*sizes.brace_flange_m),
        panel_aspect=rng.uniform(0.65, 1.3),
        air_gap_m=rng.uniform(*sizes.air_gap_m),
        span_m=rng.uniform(*sizes.span_m),
        discs=int(rng.integers(*sizes.discs, endpoint=True)),
        disc_pitch_m=DISC_PITCH_M * rng.uniform(1, 1.09),
        link_m=rng.uniform(0.25, 0.45),
        vee_sine=rng.uniform(0.6, 0.76),
        has_twin_suspension=rng.random() < 0.18,
        has_twin_tension=rng.random() < 0.25 + voltage_kv / 800,
        catenary_m=np.exp(rng.uniform(*np.log(CATENARY_M))),
    )


class Truss(NamedTuple):
    """Four chords through rings of four corners."""

    rings: np.ndarray
    chord_m: float
    brace_m: float
    is_crossed: bool = False  # or else braced in a zigzag
    stands: bool = False  # its first ring is on the ground


class Tube(NamedTuple):
    """A tapered steel tube."""

    start_m: np.ndarray
    end_m: np.ndarray
    radii_m: Span
    stands: bool = False  # it starts on the ground


class Phase(NamedTuple):
    """Where one phase is carried."""

    tip_m: np.ndarray  # on the steel, over the conductor
    depth_m: float = TENSION_TIP_M  # of the steel along the line, with a tension string each side
    vee_m: float = 0.0  # half the distance between a V's hangers; 0 for a vertical string
    has_support: bool = False  # on a tension tower, a vertical string that holds the jumper


@dataclass(frozen=True)
class TowerDesign:
    """One tower, in its own axes. A user's mesh has neither trusses nor tubes."""

    voltage_kv: int
    is_tension: bool
    height_m: float
    base_side_m: float
    reach_m: float  # of the longest arm
    phases: tuple[Phase, ...]
    earth_tips_m: np.ndarray
    trusses: tuple[Truss, ...] = ()
    tubes: tuple[Tube, ...] = ()

    @property
    def arm_tips_m(self) -> np.ndarray:
        """Where each phase hangs."""
        return np.reshape([phase.tip_m for phase in self.phases], (-1, 3))
