"""The horizontal tower: a body that forks under one beam, with three phases in a row."""

import numpy as np

from gridpatrol.sim.worlds.pylon.shapes.parts import MIN_PEAK_M, Framework, level_ring, upright_ring


def horizontal(frame: Framework, circuits: int, rng: np.random.Generator) -> None:
    """It carries one circuit. The middle phase hangs in the window between the forks."""
    line, sizes = frame.line, frame.line.voltage
    beam_m, depth_m = rng.uniform(*sizes.beam_height_m), 0.8 * rng.uniform(*sizes.top_side_m)
    rise_m, horn_m = depth_m * rng.uniform(0.8, 1.3), depth_m * rng.uniform(0.4, 0.9)
    style, has_support, has_outer_supports = rng.random(), *(rng.random(2) < (0.6, 0.25))
    middle_vee_m, outer_vee_m = line.vee_m * (style < np.array([0.5, 0.2])) * (not frame.is_tension)
    fork_m = max(line.air_gap_m * rng.uniform(1.1, 1.45), line.vee_m + 0.2) + horn_m / 2
    outer_m = fork_m + horn_m / 2 + max(line.air_gap_m * rng.uniform(0.9, 1.2), outer_vee_m + 0.2)
    window_m = line.drop_m + line.air_gap_m * rng.uniform(1.5, 2.6)
    waist_m, waist_side_m = beam_m - window_m, rng.uniform(*sizes.top_side_m) * rng.uniform(1, 1.9)
    base_m = max(rng.uniform(*sizes.base_side_m) * rng.uniform(0.75, 1.1), 1.3 * waist_side_m)
    body = level_ring(0, base_m, base_m), level_ring(waist_m, waist_side_m, waist_side_m)
    frame.truss(body, 1, is_crossed=True, stands=True)

    knee_m, knee_out = beam_m - line.drop_m * rng.uniform(0.9, 1.3), rng.uniform(0.82, 1.0)
    knee_width_m, lean_m = horn_m * rng.uniform(0.5, 1.2), horn_m * rng.uniform(0, 2)
    peak_m = beam_m + max(rise_m + line.air_gap_m * rng.uniform(0.6, 1.3), MIN_PEAK_M)
    for side in (1, -1):
        fork = [
            level_ring(waist_m, waist_side_m / 2, waist_side_m, side * waist_side_m / 4),
            level_ring(
                knee_m, knee_width_m, (waist_side_m + depth_m) / 2, side * knee_out * fork_m
            ),
            level_ring(beam_m, horn_m, depth_m, side * fork_m),
        ]
        frame.truss(fork, 0.75, is_crossed=True)
        root = level_ring(beam_m + rise_m, horn_m, depth_m, side * fork_m)
        frame.peak(root, side * (fork_m + lean_m), peak_m)

    shoulder_m = fork_m + horn_m / 2
    joints_m = {
        way * x_m for x_m in (middle_vee_m, shoulder_m - horn_m, shoulder_m) for way in (1, -1)
    }
    sections = [upright_ring(x_m, beam_m, beam_m + rise_m, depth_m) for x_m in sorted(joints_m)]
    frame.hang(frame.truss(sections), 0.0, middle_vee_m, has_support)
    for side, root in ((-1, sections[0]), (1, sections[-1])):
        tip = np.array([side * (outer_m + outer_vee_m), 0, beam_m])
        arm = frame.arm(root, tip, [side * (outer_m - outer_vee_m)])
        frame.hang(arm, side * outer_m, outer_vee_m, has_outer_supports)
