"""Braced steelwork: the trusses that towers and cranes are made of."""

from collections.abc import Sequence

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
        self._ends: list[np.ndarray] = []
        self._flanges: list[np.ndarray] = []  # roughly; `build` squares them
        self._widths: list[np.ndarray] = []

    def members(self, ends: np.ndarray, width_m: float | np.ndarray, inward: np.ndarray) -> None:
        """Braces with one flange in their face of the truss, and the other pointing inward."""
        inward = np.broadcast_to(inward, ends[:, 0].shape)
        self._ends.append(ends)
        self._flanges.append(np.stack([inward, np.cross(ends[:, 1] - ends[:, 0], inward)], axis=1))
        self._widths.append(np.broadcast_to(width_m, len(ends)))

    def truss(self, rings: np.ndarray, chord_m: float, brace_m: float, crossed: bool) -> None:
        """Four chords through rings of four corners, with each face of each bay braced."""
        a, d = rings[:-1], rings[1:]
        b, c = a[:, [1, 2, 3, 0]], d[:, [1, 2, 3, 0]]
        self._ends.append(np.stack([a, d], axis=2).reshape(-1, 2, 3))
        self._flanges.append(np.stack([b - a, a[:, [3, 0, 1, 2]] - a], axis=2).reshape(-1, 2, 3))
        self._widths.append(np.full(4 * len(a), chord_m))

        lower, upper = np.linalg.norm(b - a, axis=2), np.linalg.norm(c - d, axis=2)
        crossing = a + (c - a) * (lower / (lower + upper))[..., None]
        braces = [(d, c), (a, c), (b, d)]
        for foot, head in ((a, d), (b, c)):  # short struts from each leg to the diagonals beside it
            for corner in (foot, head):
                on_diagonal = (corner + crossing) / 2
                braces += [((foot + head) / 2, on_diagonal)]
                braces += [((foot + head) / 4 + corner / 2, on_diagonal)]
        is_there = np.ones((*lower.shape, len(braces)), bool)
        is_there[1::2, :, 2] = is_there[::2, :, 1] = crossed
        is_there[..., 3:] = (crossed & (lower > REDUNDANTS_FROM_M))[..., None]
        bay, face, kind = np.nonzero(is_there)
        inward = a.mean(axis=1, keepdims=True) - (a + b) / 2
        widths_m = np.where(kind < 3, brace_m, 0.75 * brace_m)
        self.members(np.array(braces)[kind, :, bay, face], widths_m, inward[bay, face])

    def build(self, builder: SceneBuilder, steels: Sequence[Material], band_m: float = 0.0) -> None:
        """As angle steel. The finishes are dealt out in turn, or else in level bands this high."""
        ends, flanges = np.concatenate(self._ends), np.concatenate(self._flanges)
        along = unit(ends[:, 1] - ends[:, 0])[:, None]
        flanges = unit(flanges - along * (flanges * along).sum(axis=2, keepdims=True))
        flanges *= np.concatenate(self._widths)[:, None, None]
        turns = ends[..., 2].mean(axis=1) // band_m if band_m else np.arange(len(ends))
        for turn, steel in enumerate(steels):
            chosen = turns % len(steels) == turn
            builder.add(angle_sections(ends[chosen], flanges[chosen]), steel)

    def build_distant(self, builder: SceneBuilder, steel: Material) -> None:
        """As rods, for steel so far off that a member is a fraction of a pixel wide."""
        ends, widths = np.concatenate(self._ends), np.concatenate(self._widths)
        long = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) > 14 * widths.min()
        builder.add_rods(ends[long], 0.6 * widths[long], steel)
