"""A tower's steel as a model, with its legs down to the ground, its footings, plates and bolts."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gridpatrol.geometry.transforms import UP, unit
from gridpatrol.sim.scene import Model
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh, box, lathe, split_quads
from gridpatrol.sim.worlds.pylon.design import TowerDesign, Truss, Tube
from gridpatrol.sim.worlds.pylon.finishes import Finishes
from gridpatrol.sim.worlds.pylon.lattice import SQUARE, Lattice
from gridpatrol.sim.worlds.pylon.shapes.parts import panelled

Heights = Callable[[np.ndarray], np.ndarray]  # the ground's height under each of some points
BOLTS_TO_M_PER_PX = 0.02
RODS_FROM_M_PER_PX = 0.3  # a leg is then about half a pixel wide
STEP_M, FIRST_STEP_M = 0.4, 2.5  # between step bolts, and up to the first
TUBE_SECTION_M = 9.0  # between a pole's flanges


def _along_legs(rings: np.ndarray, z_m: np.ndarray | float) -> np.ndarray:
    """Slide the corners of the first ring along their legs, to these heights."""
    legs = rings[1] - rings[0]
    return rings[0] + legs * ((z_m - rings[0, :, 2]) / legs[:, 2])[:, None]


def lifted(design: TowerDesign, lift_m: float) -> TowerDesign:
    """Give a tower a body extension, which makes it this much taller."""
    up, trusses, base_m = lift_m * UP, [], design.base_side_m
    for truss in design.trusses:
        rings = truss.rings + up
        if truss.stands and lift_m:
            base_m = max(base_m, 2 * np.abs((feet := _along_legs(rings, 0.0))[:, :2]).max())
            rings = np.concatenate([panelled([feet, rings[1]], 1.0, 0.5), rings[2:]])
        trusses.append(truss._replace(rings=rings))
    return replace(
        design,
        height_m=design.height_m + lift_m,
        base_side_m=float(base_m),
        phases=tuple(phase._replace(tip_m=phase.tip_m + up) for phase in design.phases),
        earth_tips_m=design.earth_tips_m + up,
        trusses=tuple(trusses),
        tubes=tuple(
            tube._replace(start_m=tube.start_m + up * (not tube.stands), end_m=tube.end_m + up)
            for tube in design.tubes
        ),
    )


def _on_ground(truss: Truss, ground_m: Heights) -> Truss:
    """Give each leg the length that the slope asks for."""
    if not truss.stands:
        return truss
    rings = truss.rings
    while len(rings) > 2 and ground_m(rings[0]).max() > rings[1, 0, 2] - 0.5:
        rings = rings[1:]
    feet = _along_legs(rings, ground_m(_along_legs(rings, ground_m(rings[0]))))
    return truss._replace(rings=np.concatenate([feet[None], rings[1:]]))


def _gussets(truss: Truss) -> tuple[Mesh, Mesh]:
    """Give a plate on both faces of each leg at each joint, and the heads of their bolts."""
    rings, size_m = truss.rings[1:-1], truss.chord_m
    joints = np.concatenate([rings, rings]).reshape(-1, 3)
    beside = np.concatenate([np.roll(rings, way, axis=1) for way in (1, -1)]).reshape(-1, 3)
    along = size_m * unit(beside - joints)
    rise = size_m * unit(np.tile((truss.rings[2:] - truss.rings[:-2]).reshape(-1, 3), (2, 1)))
    axes = np.stack([along, rise], axis=1)
    plates = joints[:, None] + np.array([(0, -1.5), (2.3, -0.75), (2.3, 0.75), (0, 1.5)]) @ axes
    normals = unit(np.cross(along, rise))
    outward = joints - np.tile(np.repeat(rings.mean(axis=1), 4, axis=0), (2, 1))
    normals *= np.sign((normals * outward).sum(axis=1, keepdims=True))
    bolts = joints[:, None] + np.array([(0.5, -0.9), (0.5, 0.9), (1.7, 0)]) @ axes
    rims = bolts[:, :, None] + (np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]) @ axes / 7)[:, None]
    heads = bolts[:, :, None] + size_m / 5 * normals[:, None, None]
    faces = np.stack(np.broadcast_arrays(rims, np.roll(rims, 1, axis=2), heads), axis=3)
    plates = split_quads(plates + 0.004 * normals[:, None])
    return Mesh.flat(plates), Mesh.flat(faces.reshape(-1, 3, 3))


def _step_bolts(leg: np.ndarray) -> np.ndarray:
    """Give the ends of the pegs that a climber uses, on alternate sides of a leg."""
    heights_m = np.arange(leg[0, 2] + FIRST_STEP_M, leg[-1, 2], STEP_M)
    roots = np.column_stack([np.interp(heights_m, leg[:, 2], column) for column in leg.T])
    return np.stack([roots, roots + np.resize([(0.17, 0, 0), (0, 0.17, 0)], roots.shape)], axis=1)


def _add_tube(builder: SceneBuilder, tube: Tube, finishes: Finishes) -> None:
    """A pole comes in sections, with a flange at each joint."""
    length_m = float(np.linalg.norm(tube.end_m - tube.start_m))
    section_m = (finishes.band_m or TUBE_SECTION_M) if tube.stands else length_m
    axis, joints_m = unit(tube.end_m - tube.start_m), [*np.arange(0, length_m, section_m), length_m]
    for number, along_m in enumerate(pairwise(joints_m)):
        (low, high), (wide, narrow) = along_m, np.interp(along_m, (0, length_m), tube.radii_m)
        flange = [(low, 0), (low, 1.2 * wide), (low + 0.1, 1.2 * wide), (low + 0.1, wide)]
        profile = [*(flange if tube.stands else [(low, wide)]), (high, narrow), (high, 0)]
        mesh = lathe(tube.start_m, axis, profile, 12 if tube.stands else 8)
        builder.add(mesh, finishes.steels[number % len(finishes.steels)])


def _add_signs(builder: SceneBuilder, leg: np.ndarray, finishes: Finishes) -> None:
    """Add a danger plate at eye level, and a number plate that is read from the air."""
    heights_m = leg[0, 2] + 2.8, 0.25 * leg[0, 2] + 0.75 * leg[-1, 2]
    for height_m, sign, size_m in zip(heights_m, finishes.signs, (0.35, 0.55), strict=True):
        centre = np.array([np.interp(height_m, leg[:, 2], column) for column in leg.T])
        upright = np.eye(3)[[0, 2, 1]] * [[-1], [1], [1]]
        plate = box(np.zeros(3), (size_m, 0.8 * size_m, 0.01)).textured()
        corners = plate.corners @ upright + centre + (-size_m / 2, 0.08, 0)
        builder.add(Mesh(corners, plate.normals @ upright, plate.uvs), sign)


def tower_model(
    design: TowerDesign, finishes: Finishes, ground_m: Heights, is_detailed: bool
) -> Model:
    """`ground_m` works in the tower's axes. From far off, a lattice is drawn as rods."""
    lattice, near, far = Lattice(), SceneBuilder(), SceneBuilder()
    trusses = [_on_ground(truss, ground_m) for truss in design.trusses]
    tubes = [
        tube._replace(start_m=tube.start_m + ground_m(tube.start_m) * UP) if tube.stands else tube
        for tube in design.tubes
    ]
    for truss in trusses:
        lattice.truss(truss.rings, truss.chord_m, truss.brace_m, truss.is_crossed)
        if truss.stands and truss.is_crossed and len(truss.rings) > 2:  # a diamond braces the plan
            middles = (truss.rings[2::2] + np.roll(truss.rings[2::2], 1, axis=1)) / 2
            ends = np.stack([middles, np.roll(middles, 1, axis=1)], axis=2)
            lattice.members(ends.reshape(-1, 2, 3), truss.brace_m, UP)
    with far.one_part():
        for tube in tubes:
            ends = np.array([[tube.start_m, tube.end_m]])
            far.add_rods(ends, float(np.mean(tube.radii_m)), finishes.steels[0])
        if trusses:
            lattice.build_distant(far, finishes.steels[0])
    if not is_detailed:
        return far.model()

    feet = [(foot, 3 * t.chord_m) for t in trusses if t.stands for foot in t.rings[0]]
    feet += [(tube.start_m, 1.7 * tube.radii_m[0]) for tube in tubes if tube.stands]
    legs = [truss.rings[:, 0] for truss in trusses if truss.stands]
    legs += [
        np.array([t.start_m, t.end_m]) + np.outer(t.radii_m, (0.6, 0.8, 0))
        for t in tubes
        if t.stands
    ]
    gussets = [_gussets(truss) for truss in trusses if truss.is_crossed and len(truss.rings) > 2]
    with near.one_part():
        if trusses:
            lattice.build(near, finishes.steels, finishes.band_m)
        for tube in tubes:
            _add_tube(near, tube, finishes)
        for plates, _ in gussets:
            near.add(plates, finishes.steels[0])
        for foot, radius_m in feet:
            low_m = ground_m(foot + 2 * radius_m * np.pad(SQUARE, ((0, 0), (0, 1)))).min() - foot[2]
            block = [(low_m, radius_m), (0.35, radius_m), (0.35, 0)]
            near.add(lathe(foot, UP, block, 8), finishes.footing)
        _add_signs(near, legs[0], finishes)
        middle = near.geometry()
        for _, bolts in gussets:
            near.add(bolts, finishes.bolt)
        near.add_rods(_step_bolts(legs[0]), 0.009, finishes.bolt)
    return Model((near.geometry(), middle, far.geometry()), (BOLTS_TO_M_PER_PX, RODS_FROM_M_PER_PX))
