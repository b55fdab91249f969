"""Real sizes for each voltage, and one tower's dimensions drawn from them.

A tower's own axes: x along the cross-arms, y along the line, z up.
"""

import math
from dataclasses import dataclass
from typing import Literal, get_args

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
InsulatorType = Literal["porcelain", "glass", "composite"]
Span = tuple[float, float]

DISC_PITCH_M = 0.146
MIN_SAG_M = 0.8
SAG_PER_SPAN_SQUARED = 8e-5  # w / 8H, at a fifth of the breaking load


@dataclass(frozen=True)
class VoltageClass:
    height_m: Span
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


# fmt: off
VOLTAGES = {
    110: VoltageClass((27, 35), (4.6, 6), (1.1, 1.6), (2.8, 4), (3.5, 4.5), (0.08, 0.14),
                      (0.045, 0.07), (200, 350), (7, 9), 1, Wire(0.0216, 1.18e-4), 7.0),
    220: VoltageClass((40, 50), (6.5, 9), (1.5, 2.1), (4.5, 7), (6, 7), (0.11, 0.18),
                      (0.055, 0.09), (300, 450), (13, 15), 2, Wire(0.0268, 7.39e-5), 9.0),
    500: VoltageClass((60, 72), (10, 15), (2.1, 3.0), (8, 13), (10, 12), (0.16, 0.25),
                      (0.07, 0.125), (350, 500), (25, 30), 4, Wire(0.0338, 4.63e-5), 14.0),
}
# fmt: on


@dataclass(frozen=True)
class TowerDesign:
    voltage_kv: int
    is_tension: bool
    height_m: float
    base_side_m: float
    waist_side_m: float  # at the lowest arm
    top_side_m: float
    reach_m: float  # of the longest arm
    arm_tips_m: np.ndarray  # where each phase hangs
    arm_depth_m: float  # at the body
    earth_tips_m: np.ndarray
    leg_flange_m: float
    brace_flange_m: float
    panel_aspect: float  # a braced panel's height over its width
    span_m: float
    deviation_rad: float  # how far each span turns off the tower's y axis
    insulator: InsulatorType
    discs: int
    has_twin_strings: bool
    link_m: float  # fittings between the arm and the first disc
    bundle: int
    wire: Wire

    @property
    def sag_m(self) -> float:
        return SAG_PER_SPAN_SQUARED * self.span_m**2

    def side_m(self, height_m: float) -> float:
        """The body's width at a height."""
        levels = 0, self.arm_tips_m[:, 2].min(), self.height_m
        sides = self.base_side_m, self.waist_side_m, self.top_side_m
        return float(np.interp(height_m, levels, sides))


def longest_span_m(voltage_kv: int, lowest_arm_m: float, discs: int) -> float:
    """That keeps the lowest wire clear of the ground, if any span can."""
    sag_m = lowest_arm_m - discs * DISC_PITCH_M - 1 - VOLTAGES[voltage_kv].ground_clearance_m
    return math.sqrt(max(sag_m, MIN_SAG_M) / SAG_PER_SPAN_SQUARED)


def draw_design(
    kind: str, insulator: InsulatorType | None, rng: np.random.Generator
) -> TowerDesign:
    """Three levels of arms: a pair on each for two circuits, and staggered for one."""
    voltage, circuits, duty = kind.split("-")
    voltage_kv, is_tension = int(voltage.removesuffix("kv")), duty == "tension"
    sizes = VOLTAGES[voltage_kv]
    height_m, spacing_m = rng.uniform(*sizes.height_m), rng.uniform(*sizes.arm_spacing_m)
    levels = height_m - spacing_m * (rng.uniform(0.5, 0.8) + np.array([2, 1, 0]))
    short, middle, long = np.sort(rng.uniform(*sizes.arm_m, 3))
    arms = (middle, long, short) if rng.random() < 0.6 else (long, middle, short)
    tips = np.array([(s * x, 0, z) for x, z in zip(arms, levels, strict=True) for s in (1, -1)])
    if circuits == "single":
        tips = tips[[0, 3, 4]] * (rng.choice([1, -1]), 1, 1)
    earth_arm_m = short * rng.uniform(0.6, 1.0)
    two_earth_wires = rng.random() < (0.3 if voltage_kv == 110 else 0.8)
    earth_xs = (earth_arm_m, -earth_arm_m) if two_earth_wires else (0.0,)
    discs = int(rng.integers(*sizes.discs, endpoint=True)) + is_tension
    drawn_insulator = get_args(InsulatorType)[rng.choice(3, p=(0.3, 0.27, 0.43))]
    top_side_m = rng.uniform(*sizes.top_side_m)
    return TowerDesign(
        voltage_kv=voltage_kv,
        is_tension=is_tension,
        height_m=height_m,
        base_side_m=rng.uniform(*sizes.base_side_m),
        waist_side_m=top_side_m * rng.uniform(1.35, 1.8),
        top_side_m=top_side_m,
        reach_m=tips[:, 0].max(),
        arm_tips_m=tips,
        arm_depth_m=spacing_m * rng.uniform(0.24, 0.34),
        earth_tips_m=np.array([(x, 0, height_m) for x in earth_xs]),
        leg_flange_m=rng.uniform(*sizes.leg_flange_m),
        brace_flange_m=rng.uniform(*sizes.brace_flange_m),
        panel_aspect=rng.uniform(0.7, 1.15),
        span_m=min(rng.uniform(*sizes.span_m), longest_span_m(voltage_kv, levels[0], discs)),
        deviation_rad=math.radians(rng.uniform(-8, 8)) * is_tension,
        insulator=insulator or drawn_insulator,
        discs=discs,
        has_twin_strings=rng.random() < 0.1 + (0.1 + voltage_kv / 700) * is_tension,
        link_m=rng.uniform(0.25, 0.45) * (2 if is_tension else 1),
        bundle=sizes.bundle,
        wire=sizes.wire,
    )
