"""The portal: two legs under one beam, of lattice or of tubes, with three phases in a row."""

import numpy as np

from gridpatrol.sim.worlds.pylon.design import Phase, Tube
from gridpatrol.sim.worlds.pylon.shapes.parts import MIN_PEAK_M, Framework, level_ring, upright_ring


def portal(frame: Framework, circuits: int, rng: np.random.Generator) -> None:
    """It carries one circuit: a phase between the legs, and one outside each."""
    line, sizes = frame.line, frame.line.voltage
    beam_m = rng.uniform(*sizes.beam_height_m) * rng.uniform(0.88, 1)
    is_tubular, has_vee, has_supports, has_cross = rng.random(4) < (0.45, 0.3, 0.35, 0.7)
    vee_m = line.vee_m * (has_vee and not frame.is_tension)
    side_m = rng.uniform(*sizes.top_side_m) * (0.22 if is_tubular else rng.uniform(0.5, 0.75))
    leg_m = max(line.air_gap_m * rng.uniform(1, 1.35), line.vee_m + 0.2) + side_m / 2
    outer_m = 2 * leg_m * rng.uniform(0.92, 1.05)
    top_m = beam_m + max(side_m + line.air_gap_m * rng.uniform(0.7, 1.4), MIN_PEAK_M)
    splay_m, taper = beam_m * rng.choice((0, 0, 0.06, 0.12)), rng.uniform(1.3, 2.2)
    if is_tubular:
        cross_m = beam_m - line.drop_m - line.air_gap_m * rng.uniform(0.8, 1.1)
        cross_foot_m, radius_m = max(cross_m - 2 * leg_m, 3), side_m / 2
        for side in (1, -1):
            foot, top, stay, high, low, tip = np.insert(
                [
                    (side * leg_m, 0),
                    (side * leg_m, top_m),
                    (side * leg_m, (beam_m + 2 * top_m) / 3),
                    (side * leg_m, cross_m),
                    (-side * leg_m, cross_foot_m),
                    (side * (outer_m + 0.2), beam_m + 0.6 * radius_m),
                ],
                1,
                0,
                axis=1,
            )
            frame.tubes += [
                Tube(foot, top, (taper * radius_m, 0.8 * radius_m), stands=True),
                Tube(tip * (0, 1, 1), tip, (0.75 * radius_m, 0.6 * radius_m)),
                Tube(stay, tip, (0.15 * radius_m,) * 2),
            ]
            if has_cross:
                frame.tubes.append(Tube(high, low, (0.4 * radius_m,) * 2))
            frame.earth_tips_m.append((side * leg_m, 0.0, top_m))
        frame.phases += [
            Phase(np.array([x_m, 0, beam_m]), radius_m, vee_m * (not x_m), has_supports)
            for x_m in (-outer_m, 0.0, outer_m)
        ]
        return
    joints_m = {way * x for x in (vee_m, leg_m - side_m / 2, leg_m + side_m / 2) for way in (1, -1)}
    sections = [upright_ring(x_m, beam_m, beam_m + side_m, side_m) for x_m in sorted(joints_m)]
    frame.hang(frame.truss(sections), 0.0, vee_m, has_supports)
    for side, root in ((-1, sections[0]), (1, sections[-1])):
        foot = level_ring(0, taper * side_m, 1.3 * taper * side_m, side * (leg_m + splay_m))
        leg = foot, level_ring(beam_m, side_m, side_m, side * leg_m)
        frame.truss(leg, 0.85, is_crossed=has_cross, stands=True)
        frame.peak(level_ring(beam_m + side_m, side_m, side_m, side * leg_m), side * leg_m, top_m)
        arm = frame.arm(root, np.array([side * outer_m, 0, beam_m]))
        frame.hang(arm, side * outer_m, has_support=has_supports)
