"""A user's tower in the scene, in this seed's finishes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Model
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh, box
from gridpatrol.sim.worlds.pylon.design import Phase, TowerDesign
from gridpatrol.sim.worlds.pylon.finishes import Finishes, draw_shed
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString
from gridpatrol.sim.worlds.pylon.mesh_settings import PartRule
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower
from gridpatrol.sim.worlds.pylon.shapes.parts import level_ring
from gridpatrol.sim.worlds.pylon.tower import Heights

DISTANT_TRIANGLES = 3000
CONCRETE = Material(
    Outdoor.BACKGROUND, (0.42, 0.41, 0.38), stain=(0.2, 0.2, 0.18), stain_share=0.6, size_m=0.5
)


def design_around(tower: MeshTower, is_tension: bool) -> TowerDesign:
    """Give the mesh's sizes, and where our strings and wires hang from it."""
    stood = tower.stood()
    return TowerDesign(
        voltage_kv=tower.voltage,
        is_tension=is_tension,
        height_m=stood.height_m,
        base_side_m=stood.base_side_m,
        reach_m=stood.reach_m,
        phases=tuple(map(Phase, stood.attachments_m)),
        earth_tips_m=stood.earth_wires_m,
    )


def _material(rule: PartRule, finishes: Finishes, rng: np.random.Generator) -> Material:
    if rule.material in ("porcelain", "glass", "composite"):
        surface = draw_shed(rule.material, rng)
    else:
        surface = {
            "steel": finishes.steels[0],
            "aluminium": finishes.earth_wire,
            "concrete": CONCRETE,
            "pylon": finishes.steels[0],
            "insulator": finishes.shed,
            "damper": finishes.damper,
            "hardware": finishes.hardware,
            "conductor": finishes.conductor,
            "background": CONCRETE,
        }[rule.material or rule.label]
    return replace(surface, label=Outdoor[rule.label.upper()])


def _nearest_strings(corners: np.ndarray, strings: Sequence[InsulatorString]) -> np.ndarray:
    """Give each triangle the index of the string that it lies on, or 0 if there are none."""
    if not strings:
        return np.zeros(len(corners), int)
    axes = [np.linspace(s.ends_m[:, 0], s.ends_m[:, 1], 64).reshape(-1, 3) for s in strings]
    owners = np.repeat(np.arange(len(strings)), [len(points) for points in axes])
    return owners[KDTree(np.concatenate(axes)).query(corners.mean(axis=1))[1]]


def mesh_model(
    tower: MeshTower,
    finishes: Finishes,
    rng: np.random.Generator,
    ground_m: Heights,
    is_detailed: bool,
) -> Model:
    """Give the mesh, or a rough copy of its steel. Where the ground falls away, it has a plinth."""
    stood, builder = tower.stood(), SceneBuilder()
    for rule, corners in stood.pieces:
        material = _material(rule, finishes, rng)
        if is_detailed:
            owners = _nearest_strings(corners, stood.strings if rule.label == "insulator" else ())
            for owner in np.unique(owners):
                builder.add(Mesh.flat(corners[owners == owner]), material)
        elif rule.label == "pylon":
            longest = np.ptp(corners, axis=1).max(axis=1).argsort()[-DISTANT_TRIANGLES:]
            builder.add(Mesh.flat(corners[np.sort(longest)]), material)
    side_m = stood.base_side_m + 0.5
    if (depth_m := -float(ground_m(level_ring(0, side_m, side_m)).min())) > 0.05:
        builder.add(box((0, 0, -depth_m / 2), (side_m, side_m, depth_m)), finishes.footing)
    return builder.model()
