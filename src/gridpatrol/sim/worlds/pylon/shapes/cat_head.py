"""The cat-head tower: a closed window with two ears, and its three phases in a triangle."""

import numpy as np

from gridpatrol.sim.worlds.pylon.shapes.parts import MIN_PEAK_M, Framework, level_ring, upright_ring


def cat_head(frame: Framework, circuits: int, rng: np.random.Generator) -> None:
    """It carries one circuit: a phase in the window, and one lower down on each cheek."""
    line, sizes = frame.line, frame.line.voltage
    cheek_z_m, depth_m = rng.uniform(*sizes.beam_height_m), 0.8 * rng.uniform(*sizes.top_side_m)
    thick_m, rise_m = depth_m * rng.uniform(0.4, 0.8), depth_m * rng.uniform(0.6, 1.0)
    has_vee, has_support, has_outer_supports = rng.random(3) < (0.5, 0.6, 0.25)
    vee_m = line.vee_m * (has_vee and not frame.is_tension)
    brow_m = max(line.air_gap_m * rng.uniform(0.6, 0.95), vee_m + 0.15) + thick_m / 2
    cheek_m = max(line.air_gap_m * rng.uniform(1.15, 1.45) + thick_m / 2, brow_m + 0.4)
    beam_m = cheek_z_m + line.drop_m * rng.uniform(1.05, 1.5) + 0.3 * rise_m
    waist_m = cheek_z_m - line.air_gap_m * rng.uniform(1.3, 2.2)
    waist_side_m = rng.uniform(*sizes.top_side_m) * rng.uniform(0.9, 1.5)
    base_m = max(rng.uniform(*sizes.base_side_m) * rng.uniform(0.7, 1.05), 1.3 * waist_side_m)
    body = level_ring(0, base_m, base_m), level_ring(waist_m, waist_side_m, waist_side_m)
    frame.truss(body, 1, is_crossed=True, stands=True)

    joints_m = {way * x_m for x_m in (vee_m, brow_m + thick_m / 2) for way in (1, -1)}
    sections = [upright_ring(x_m, beam_m, beam_m + rise_m, depth_m) for x_m in sorted(joints_m)]
    frame.hang(frame.truss(sections), 0.0, vee_m, has_support)
    outer_m = cheek_m + thick_m / 2 + line.air_gap_m * rng.uniform(0.7, 1.1)
    ear_m, ear_z_m = line.air_gap_m * rng.uniform((0.2, 0.3), (0.7, 0.8))
    share = rng.uniform(0.3, 0.55)  # of the upper fork, that the side arm is braced to
    for side in (1, -1):
        chin = level_ring(waist_m, waist_side_m / 2, waist_side_m, side * waist_side_m / 4)
        cheek = level_ring(cheek_z_m, thick_m, depth_m, side * cheek_m)
        brow = level_ring(beam_m, thick_m, depth_m, side * brow_m)
        temple = cheek + share * (brow - cheek)
        frame.truss([chin, cheek, temple, brow], 0.75, is_crossed=share > 0.42)
        outside = [0, 3] if side > 0 else [1, 2]
        root = np.vstack([cheek[outside], temple[outside[::-1]]])
        arm = frame.arm(root, np.array([side * outer_m, 0, cheek_z_m]))
        frame.hang(arm, side * outer_m, has_support=has_outer_supports)
        ear = level_ring(beam_m + rise_m, 1.6 * thick_m, depth_m, side * (brow_m - 0.3 * thick_m))
        frame.peak(ear, side * (brow_m + ear_m), beam_m + max(rise_m + ear_z_m, MIN_PEAK_M))
