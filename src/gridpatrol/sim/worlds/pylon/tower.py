"""A tower's steel: body, cross-arms, earth-wire peak and gusset plates."""

from itertools import pairwise

import numpy as np

from gridpatrol.geometry.transforms import UP
from gridpatrol.sim.shapes import Mesh, split_quads
from gridpatrol.sim.worlds.pylon.design import TowerDesign
from gridpatrol.sim.worlds.pylon.lattice import SQUARE, Lattice

TENSION_TIP_M = 0.9  # a tension arm ends square, with a string on each corner


def body_rings(design: TowerDesign) -> np.ndarray:
    """The body's corners at each panel joint. Every arm meets the body at two joints."""
    arms = np.unique(design.arm_tips_m[:, 2])
    peak = design.height_m - 0.7 * design.arm_depth_m
    joints = sorted([0, *arms, *(arms + design.arm_depth_m), peak, design.height_m])
    levels = [0.0]
    for low, high in pairwise(joints):
        wide, narrow = design.side_m(low), design.side_m(high)
        panels = max(round((high - low) / (design.panel_aspect * (wide + narrow) / 2)), 1)
        shares = (np.geomspace(wide, narrow, panels + 1)[1:] - wide) / (narrow - wide)
        levels.extend(low + (high - low) * shares)
    return np.array([[(*xy, z) for xy in SQUARE * design.side_m(z)] for z in levels])


def _arm_rings(
    design: TowerDesign, tip: np.ndarray, low_m: float, high_m: float, end_m: float
) -> np.ndarray:
    side = np.sign(tip[0])
    corners = ((low_m, 1), (low_m, -1), (high_m, -1), (high_m, 1))
    root = np.array(
        [(side * design.side_m(z) / 2, y * design.side_m(z) / 2, z) for z, y in corners]
    )
    end = tip + np.array([(0, y * end_m / 2, 0.1 * (z == high_m)) for z, y in corners])
    bays = max(
        round(abs(tip[0] - root[0, 0]) / (0.75 * design.panel_aspect * design.top_side_m)), 2
    )
    return np.linspace(root, end, bays + 1)


def tower_lattice(design: TowerDesign) -> Lattice:
    lattice, brace_m = Lattice(), design.brace_flange_m
    rings = body_rings(design)
    lattice.truss(rings, design.leg_flange_m, brace_m, crossed=True)
    for ring in rings[2::2]:
        for i in range(4):
            lattice.member(
                (ring[i] + ring[i - 1]) / 2, (ring[i - 1] + ring[i - 2]) / 2, brace_m, UP
            )
    end_m = TENSION_TIP_M if design.is_tension else 0.15
    for tip in design.arm_tips_m:
        arm = _arm_rings(design, tip, tip[2], tip[2] + design.arm_depth_m, end_m)
        lattice.truss(arm, 0.75 * design.leg_flange_m, 0.8 * brace_m, crossed=False)
    for tip in design.earth_tips_m[design.earth_tips_m[:, 0] != 0]:
        arm = _arm_rings(design, tip, tip[2] - 0.7 * design.arm_depth_m, tip[2], 0.12)
        lattice.truss(arm, 1.1 * brace_m, 0.75 * brace_m, crossed=False)
    return lattice


def gusset_plates(design: TowerDesign) -> Mesh:
    """A plate on both faces of each leg, at each joint."""
    rings = body_rings(design)[1:-1]
    plates = []
    for shift in (1, -1):
        along = np.roll(rings, shift, axis=1) - rings
        along *= 2.3 * design.leg_flange_m / np.linalg.norm(along, axis=2, keepdims=True)
        rise = 1.5 * design.leg_flange_m * UP
        corners = rings - rise, rings + along - rise / 2, rings + along + rise / 2, rings + rise
        plates.append(np.stack(corners, axis=2))
    return Mesh.flat(split_quads(np.array(plates)))
