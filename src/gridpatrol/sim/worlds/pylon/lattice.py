"""Braced steelwork: the trusses that towers and cranes are made of."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gridpatrol.geometry.transforms import unit
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import angle_sections

SQUARE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) / 2
REDUNDANTS_FROM_M = 3.0  # panels wider than this get secondary bracing


class Lattice:
    """Members, each with the two flanges of its L."""

    def __init__(self) -> None:
        self._ends: list[tuple[np.ndarray, np.ndarray]] = []
        self._flanges: list[tuple[np.ndarray, np.ndarray]] = []  # roughly; `_sections` squares them
        self._widths: list[float] = []

    def member(
        self, start: np.ndarray, end: np.ndarray, width_m: float, inward: np.ndarray
    ) -> None:
        """A brace with one flange in its face of the truss and the other pointing inward."""
        (a, b, c), (x, y, z) = end - start, inward
        self._add(
            start, end, width_m, inward, np.array([b * z - c * y, c * x - a * z, a * y - b * x])
        )

    def _add(
        self, start: np.ndarray, end: np.ndarray, width_m: float, *flanges: np.ndarray
    ) -> None:
        self._ends.append((start, end))
        self._flanges.append((flanges[0], flanges[1]))
        self._widths.append(width_m)

    def truss(self, rings: np.ndarray, chord_m: float, brace_m: float, crossed: bool) -> None:
        """Four chords through rings of four corners, with each face of each bay braced."""
        for bay, (near, far) in enumerate(pairwise(rings)):
            middle = near.mean(axis=0)
            for i in range(4):
                a, b, c, d = near[i], near[(i + 1) % 4], far[(i + 1) % 4], far[i]
                inward = middle - (a + b) / 2
                self._add(a, d, chord_m, b - a, near[i - 1] - a)
                self.member(d, c, brace_m, inward)
                if crossed or bay % 2:
                    self.member(a, c, brace_m, inward)
                if crossed or not bay % 2:
                    self.member(b, d, brace_m, inward)
                if crossed and np.linalg.norm(b - a) > REDUNDANTS_FROM_M:
                    self._redundants((a, b, c, d), 0.75 * brace_m, inward)

    def _redundants(self, face: Sequence[np.ndarray], width_m: float, inward: np.ndarray) -> None:
        """Short struts from the middle of each leg to the diagonals beside it."""
        a, b, c, d = face
        lower, upper = np.linalg.norm(b - a), np.linalg.norm(c - d)
        crossing = a + (c - a) * lower / (lower + upper)
        for foot, head in ((a, d), (b, c)):
            for corner in (foot, head):
                on_diagonal = (corner + crossing) / 2
                self.member((foot + head) / 2, on_diagonal, width_m, inward)
                self.member((foot + head) / 4 + corner / 2, on_diagonal, width_m, inward)

    def build(self, builder: SceneBuilder, steels: Sequence[Material]) -> None:
        """As angle steel, with the finishes dealt out in turn."""
        ends = np.array(self._ends)
        along = unit(ends[:, 1] - ends[:, 0])[:, None]
        flanges = np.array(self._flanges)
        flanges = unit(flanges - along * (flanges * along).sum(axis=2, keepdims=True))
        flanges *= np.array(self._widths)[:, None, None]
        for turn, steel in enumerate(steels):
            every = slice(turn, None, len(steels))
            builder.add(angle_sections(ends[every], flanges[every]), steel)

    def build_distant(self, builder: SceneBuilder, steel: Material) -> None:
        """As rods, for steel so far off that a member is a fraction of a pixel wide."""
        ends, widths = np.array(self._ends), np.array(self._widths)
        long = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) > 1.5
        builder.add_rods(ends[long], 0.6 * widths[long], steel)
