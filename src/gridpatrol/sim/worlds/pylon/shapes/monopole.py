"""The monopole: one tapered steel tube, with three levels of tubular arms."""

import numpy as np

from gridpatrol.geometry.transforms import UP
from gridpatrol.sim.worlds.pylon.design import Phase, Tube
from gridpatrol.sim.worlds.pylon.shapes.parts import Framework


def monopole(frame: Framework, circuits: int, rng: np.random.Generator) -> None:
    """One circuit is staggered, or else all on one side."""
    line, sizes = frame.line, frame.line.voltage
    lowest_m = rng.uniform(*sizes.beam_height_m) * rng.uniform(0.88, 1)
    spacing_m = rng.uniform(*sizes.arm_spacing_m) * rng.uniform(0.9, 1.05)
    height_m = lowest_m + spacing_m * rng.uniform(2.45, 2.9)
    top_m = rng.uniform(*sizes.top_side_m) * rng.uniform(0.1, 0.17) * (1 + 0.3 * frame.is_tension)
    base_m = top_m + height_m * rng.uniform(0.009, 0.017)
    frame.tubes.append(Tube(np.zeros(3), height_m * UP, (base_m, top_m), stands=True))
    has_vees, has_supports, is_staggered, has_two_earth_wires = rng.random(4) < (
        0.25,
        0.3,
        0.6,
        0.5,
    )
    vee_m = line.vee_m * (has_vees and not frame.is_tension)
    arm_m = 0.7 * base_m + max(line.air_gap_m * rng.uniform(1.05, 1.45), vee_m + 0.2)
    bulge, upsweep, first_side = rng.uniform(1, 1.25), rng.uniform(0, 0.3), rng.choice([1, -1])
    root_m = top_m * rng.uniform(0.6, 0.9)
    end_m = root_m * rng.uniform(0.35, 0.55)

    def add_arm(x_m: float, z_m: float, rise: float, size: float = 1.0) -> None:
        """Its underside ends at this height."""
        tip = np.array([x_m + np.sign(x_m) * 0.1, 0, z_m + size * end_m])
        knee = tip * (0.55, 1, 1) - 0.3 * rise * abs(x_m) * UP
        knee_m = size * (root_m + end_m) / 2
        root = tip * (0, 1, 1) - rise * abs(x_m) * UP
        frame.tubes += [
            Tube(root, knee, (size * root_m, knee_m)),
            Tube(knee, tip, (knee_m, size * end_m)),
        ]

    for level in range(3):
        x_m, z_m = arm_m * (bulge if level == 1 else 1), lowest_m + level * spacing_m
        for side in (1, -1) if circuits == 2 else (first_side * (-1) ** (level * is_staggered),):
            add_arm(side * (x_m + vee_m), z_m, 0.0 if vee_m else upsweep)
            frame.phases.append(Phase(np.array([side * x_m, 0, z_m]), end_m, vee_m, has_supports))
    for x_m in (0.55 * arm_m, -0.55 * arm_m) if has_two_earth_wires else (0.0,):
        if x_m:
            add_arm(x_m, height_m - 0.2, upsweep, 0.6)
        frame.earth_tips_m.append((x_m, 0.0, height_m - 0.2 * bool(x_m)))
