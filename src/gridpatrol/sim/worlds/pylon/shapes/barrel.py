"""The barrel tower: three levels of arms, with one phase at each tip."""

import numpy as np

from gridpatrol.sim.worlds.pylon.shapes.parts import Framework, Mast


def barrel(frame: Framework, circuits: int, rng: np.random.Generator) -> None:
    """A pair of arms on each level for two circuits, and staggered arms for one."""
    line, sizes = frame.line, frame.line.voltage
    height_m, spacing_m = rng.uniform(*sizes.height_m), rng.uniform(*sizes.arm_spacing_m)
    levels_m = height_m - spacing_m * (rng.uniform(0.55, 0.9) + np.array([2, 1, 0]))
    short, middle, long = np.sort(rng.uniform(*sizes.arm_m, 3))
    arms_m = (middle, long, short) if rng.random() < 0.6 else (long, middle, short)
    depth_m, first_side = spacing_m * rng.uniform(0.2, 0.36), rng.choice([1, -1])
    has_two_earth_wires = rng.random() < (0.3 if line.voltage_kv == 110 else 0.7)
    earth_arm_m = short * rng.uniform(0.6, 1.0) * has_two_earth_wires
    mast = Mast.draw(line, levels_m[0], height_m, rng)
    mast.stand(frame, [*levels_m, *(levels_m + depth_m)], earth_arm_m)
    for level, (arm_m, z_m) in enumerate(zip(arms_m, levels_m, strict=True)):
        for side in (1, -1) if circuits == 2 else (first_side * (-1) ** level,):
            arm = frame.arm(mast.root(side, z_m, z_m + depth_m), np.array([side * arm_m, 0, z_m]))
            frame.hang(arm, side * arm_m)
