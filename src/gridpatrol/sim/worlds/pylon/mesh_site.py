"""A user's tower in the scene, in this seed's finishes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh
from gridpatrol.sim.worlds.pylon.design import (
    InsulatorType,
    TowerDesign,
    draw_design,
    longest_span_m,
)
from gridpatrol.sim.worlds.pylon.finishes import Finishes, draw_shed
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString
from gridpatrol.sim.worlds.pylon.line import neighbour_m
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower, PartRule
from gridpatrol.sim.worlds.pylon.obstacles import CONCRETE

DISTANT_TRIANGLES = 3000


def design_around(
    tower: MeshTower, insulator: InsulatorType | None, rng: np.random.Generator
) -> TowerDesign:
    """The mesh's sizes, with strings and wires that suit its voltage, or else its height."""
    stood = tower.stood()
    voltage_kv = tower.voltage
    design = draw_design(f"{voltage_kv}kv-double-{tower.duty}", insulator, rng)
    lowest_m = stood.attachments_m[:, 2].min(initial=math.inf)
    return replace(
        design,
        height_m=stood.height_m,
        base_side_m=stood.base_side_m,
        reach_m=stood.reach_m,
        arm_tips_m=stood.attachments_m,
        earth_tips_m=stood.earth_wires_m,
        span_m=min(design.span_m, longest_span_m(voltage_kv, lowest_m, design.discs)),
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


def add_mesh_towers(
    site: SceneBuilder,
    tower: MeshTower,
    design: TowerDesign,
    finishes: Finishes,
    rng: np.random.Generator,
) -> None:
    """With a rough copy at the far end of each span, if it has wires."""
    stood, distant = tower.stood(), SceneBuilder()
    for rule, corners in stood.pieces:
        material = _material(rule, finishes, rng)
        owners = _nearest_strings(corners, stood.strings if rule.label == "insulator" else ())
        for owner in np.unique(owners):
            site.add(Mesh.flat(corners[owners == owner]), material)
        if rule.label == "pylon":
            lengths_m = np.ptp(corners, axis=1).max(axis=1)
            distant.add(
                Mesh.flat(corners[np.sort(lengths_m.argsort()[-DISTANT_TRIANGLES:])]), material
            )
    for way in (1, -1) if tower.attachments or tower.earth_wires else ():
        site.place(distant, 0.0, neighbour_m(design, way))
