"""Defects: which parts of a line have them, the truth about each, and a bird's nest."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.transforms import UP, transform_points, unit
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.instances import defect_mark
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Model
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import lathe
from gridpatrol.sim.sway import Swing
from gridpatrol.sim.worlds.colours import varied
from gridpatrol.sim.worlds.pylon.insulators import Damage
from gridpatrol.sim.worlds.pylon.line_settings import DefectCounts

SECTOR_DEG = 90, 170  # that a broken disc lacks
_HALVES = (0.15, 0.4), (0.6, 0.85)  # of a string: each may have one damaged disc
TWIGS = 150
_STRAWS = [(0.2, 0.14, 0.07), (0.09, 0.065, 0.045), (0.33, 0.26, 0.15), (0.15, 0.13, 0.11)]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Defect:
    """The truth about one defect, in the world's axes."""

    kind: str
    tower: int  # its index among the line's towers
    points_m: np.ndarray  # where the lost material should be, or on a nest's surface
    string: int | None = None  # a disc's string, by its index among the line's
    swing: Swing | None = None  # how it moves in the wind, if it does

    @property
    def place_m(self) -> np.ndarray:
        return self.points_m.mean(axis=0)

    @property
    def radius_m(self) -> float:
        return float(np.linalg.norm(self.points_m - self.place_m, axis=1).max())

    def swayed(self, shifts: Mapping[Swing, np.ndarray]) -> "Defect":
        """Give the defect where it is at one moment, from `Sway.shifts`."""
        if self.swing is None or self.swing not in shifts:
            return self
        return replace(self, points_m=transform_points(self.points_m, shifts[self.swing]))


def choose(items: Sequence[Item], count: int, rng: np.random.Generator) -> list[Item]:
    """Draw some items. A greater count draws the same ones and more."""
    return [items[index] for index in rng.permutation(len(items))[:count]]


def draw_damages(counts: DefectCounts, strings: int, seed: Seed) -> list[tuple[Damage, ...]]:
    """Give the damage to each string. Every string has one of a kind before any has two."""
    found: dict[tuple[int, int], Damage] = {}
    for kind in ("missing_disc", "broken_disc"):
        rng = seed.stream(kind)
        order, halves = rng.permutation(strings).tolist(), rng.integers(2, size=strings).tolist()
        slots = [(string, halves[string] ^ second) for second in (0, 1) for string in order]
        for string, half in [slot for slot in slots if slot not in found][: getattr(counts, kind)]:
            along, column = rng.uniform(*_HALVES[half]), int(rng.integers(2))
            sector = rng.uniform(0, math.tau), math.radians(rng.uniform(*SECTOR_DEG))
            found[string, half] = Damage(kind, half, along, column, *sector)
    return [tuple(found[n, h] for h in (0, 1) if (n, h) in found) for n in range(strings)]


def nest(rng: np.random.Generator) -> tuple[Model, np.ndarray]:
    """Give a heap of twigs that rests on the origin, and points on its surface."""
    radius_m, builder = rng.uniform(0.22, 0.5), SceneBuilder()
    size_m = radius_m * np.array([1, 1, rng.uniform(0.45, 0.9)])
    straws = [
        Material(
            Outdoor.BACKGROUND,
            colour,
            gloss=0.0,
            stain=(0.02, 0.015, 0.01),
            stain_share=0.9,
            stain_size_m=0.012,
            size_m=0.3,
        )
        for colour in (varied(_STRAWS, rng), varied(_STRAWS, rng))
    ]
    outward = unit(rng.normal(size=(TWIGS, 3)))
    surface_m = 0.85 * outward * size_m + 0.6 * size_m[2] * UP
    along = unit(np.cross(outward, UP) + rng.normal(0, 0.45, (TWIGS, 3)))
    halves_m = along * radius_m * rng.uniform(0.35, 0.9, (TWIGS, 1))
    heap = np.array([(-0.25, 0), (-0.1, 0.45), (0.6, 0.85), (1.2, 0.7), (1.1, 0)]) * size_m[:0:-1]
    with builder.one_part(), builder.marked(defect_mark("nest")):
        builder.add(lathe(np.zeros(3), UP, heap, 8), straws[0])
        twigs = np.stack([surface_m - halves_m, surface_m + halves_m], axis=1)
        builder.add_rods(twigs, rng.uniform(0.003, 0.008, TWIGS), straws[1])
    return builder.model(), surface_m[:24]
