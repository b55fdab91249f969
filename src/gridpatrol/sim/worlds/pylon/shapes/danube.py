"""The Danube tower: on each side, two phases on a long lower arm and one on an arm above."""

import numpy as np

from gridpatrol.sim.worlds.pylon.shapes.parts import Framework, Mast


def danube(frame: Framework, circuits: int, rng: np.random.Generator) -> None:
    """With one circuit, the arms of one side are bare."""
    line, sizes = frame.line, frame.line.voltage
    lower_m = rng.uniform(*sizes.beam_height_m)
    spacing_m = rng.uniform(*sizes.arm_spacing_m) * rng.uniform(1.0, 1.35)
    upper_m, depth_m = lower_m + spacing_m, spacing_m * rng.uniform(0.22, 0.36)
    height_m = upper_m + spacing_m * rng.uniform(0.65, 1.25)
    mast = Mast.draw(line, lower_m, height_m, rng)
    has_vees, has_supports = rng.random(2) < (0.25, 0.3)
    vee_m = line.vee_m * (has_vees and not frame.is_tension)
    inner_m = mast.side_m(lower_m) / 2 + max(line.air_gap_m * rng.uniform(1, 1.3), vee_m + 0.3)
    outer_m = inner_m + max(line.air_gap_m * rng.uniform(1.65, 2.2), 2 * vee_m + 0.4)
    top_m = inner_m + (outer_m - inner_m) * rng.uniform(0.3, 0.65)
    earth_arm_m = top_m * rng.uniform(0.6, 1.0) * (rng.random() < 0.3)
    mast.stand(frame, (lower_m, lower_m + depth_m, upper_m, upper_m + depth_m), earth_arm_m)
    strung_side = rng.choice([1, -1])
    for z_m, places_m in ((lower_m, (inner_m, outer_m)), (upper_m, (top_m,))):
        for side in (1, -1):
            hangers_m = {side * (x_m + way * vee_m) for x_m in places_m for way in (1, -1)}
            tip = np.array([side * (places_m[-1] + vee_m), 0, z_m])
            arm = frame.arm(mast.root(side, z_m, z_m + depth_m), tip, hangers_m)
            for x_m in places_m if circuits == 2 or side == strung_side else ():
                frame.hang(arm, side * x_m, vee_m, has_supports and x_m != inner_m)
