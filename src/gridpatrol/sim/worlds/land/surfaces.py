"""What a land's things are made of: repeating textures, their colours, and how they take heat."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from gridpatrol.geometry.transforms import Vec, as_vec, perpendiculars
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.materials import Material, Texture
from gridpatrol.sim.scene import Geometry
from gridpatrol.sim.worlds.colours import varied
from gridpatrol.sim.worlds.land.covers import PATTERN_SIDE, Noise

TILE_M = 8.0  # the side of every texture
HEADROOM = 1.3  # a texture's brightest, over its mean
# fmt: off
WHITE, GREY, BLACK = (0.7, 0.7, 0.68), (0.33, 0.34, 0.35), (0.025, 0.025, 0.028)
WOODS = (0.3, 0.21, 0.12), (0.22, 0.2, 0.17), (0.1, 0.065, 0.04), (0.45, 0.36, 0.22)
METALS = WHITE, GREY, (0.45, 0.47, 0.5), BLACK, BLACK, (0.05, 0.1, 0.07), (0.16, 0.08, 0.05)
PAINTS = (WHITE, WHITE, GREY, BLACK, (0.5, 0.52, 0.55), (0.4, 0.03, 0.03), (0.04, 0.1, 0.35),
          (0.5, 0.2, 0.04), (0.06, 0.2, 0.13), (0.2, 0.07, 0.05), (0.6, 0.45, 0.05))
_ASPHALTS = (0.06, 0.063, 0.07), (0.15, 0.15, 0.16), (0.25, 0.25, 0.26), (0.3, 0.28, 0.26)
_CONCRETES = (0.45, 0.43, 0.39), (0.42, 0.35, 0.26), (0.3, 0.3, 0.29), (0.55, 0.54, 0.52)
_BRICKS = (0.33, 0.11, 0.07), (0.25, 0.14, 0.1), (0.45, 0.35, 0.25)
_RENDERS = WHITE, (0.5, 0.45, 0.35), (0.35, 0.36, 0.38), (0.3, 0.38, 0.45)
_TILES = (0.33, 0.12, 0.07), (0.08, 0.08, 0.09), (0.2, 0.19, 0.18), (0.3, 0.23, 0.16), GREY
_SHEETS = WHITE, GREY, (0.5, 0.52, 0.54), (0.1, 0.22, 0.5), (0.2, 0.45, 0.35), (0.27, 0.12, 0.08)
# fmt: on
_MASONRY: dict[str, Any] = {"size_m": 8.0, "evenness": 0.0, "storage_w_per_m2k": 18.0}
_PAVING: dict[str, Any] = _MASONRY | {"size_m": 100.0, "sky_view": 1.0, "gloss": 0.005}
_ROOF: dict[str, Any] = {"size_m": 6.0, "evenness": 0.0, "sky_view": 0.95}
GLASS = Material(0, (0.025, 0.035, 0.045), gloss=0.12, shininess=150, size_m=2.0, inner_rise_k=4)
RUBBER = Material(0, BLACK, size_m=0.5)
WIRE_COLOURS = BLACK, GREY, WHITE


def with_uvs(geometry: Geometry) -> Geometry:
    """Lay each texture on its faces at its true size, with its rows level."""
    uvs = np.einsum("tcx,atx->tca", geometry.corners, perpendiculars(geometry.normals[:, 0]))
    return replace(geometry, uvs=(uvs / TILE_M).astype(np.float32))


class Surfaces:
    """One land's textures. Each call for a material gives a new colour of it."""

    def __init__(self, noise: Noise) -> None:
        self._noise, self.rng = noise, noise.rng

    def paint(self, colours: Sequence[Vec], **properties: Any) -> Material:
        """Give a plain background material in about one of these colours."""
        return Material(Outdoor.BACKGROUND, varied(colours, self.rng), **properties)

    def wire(self) -> Material:
        return replace(self.paint(WIRE_COLOURS, size_m=0.02, evenness=1), label=Outdoor.CONDUCTOR)

    def _textured(self, colours: Sequence[Vec], texture: Texture, **properties: Any) -> Material:
        albedo = as_vec(np.minimum(HEADROOM * np.array(varied(colours, self.rng)), 0.9))
        return Material(Outdoor.BACKGROUND, albedo, texture=texture, **properties)

    def _texture(self, pattern: np.ndarray, grain: float, dirt: float) -> Texture:
        """Weather a pattern of changes in brightness."""
        shade = pattern + self._noise.mixed(grain, dirt / 2, dirt * self.rng.uniform(0.3, 1.5))
        root = np.sqrt(((1 + shade) / HEADROOM).clip(0.02, 1), dtype=np.float32)
        return Texture(cv2.convertScaleAbs(root, alpha=255), repeats=True)

    def _courses(self, rows: int, columns: int, joint: float, spread: float) -> np.ndarray:
        """Make a grid of bricks, slabs or panels, with darker joints."""
        tones = self.rng.normal(0, spread, (rows, columns)).astype(np.float32)
        tile = cv2.resize(tones, (PATTERN_SIDE,) * 2, interpolation=cv2.INTER_NEAREST)
        tile[:: PATTERN_SIDE // rows] = tile[:, :: PATTERN_SIDE // columns] = -joint
        return tile

    def _ribs(self) -> np.ndarray:
        period, ribs = int(self.rng.choice([8, 16, 32])), np.zeros(PATTERN_SIDE, np.float32)
        ribs[::period], ribs[1::period], ribs[2::period] = 0.3, -0.3, -self.rng.uniform(0.2, 0.6)
        return ribs

    @cached_property
    def _asphalt(self) -> Texture:
        cracks = self._noise.strokes(int(self.rng.integers(1, 14)), 14, 6.0)
        streaks = self._noise.mixed(0, 0.04, 0.05)[:, :1]
        return self._texture(streaks - self.rng.uniform(0.1, 0.7) * cracks, 0.05, 0.05)

    @cached_property
    def _slabs(self) -> Texture:
        return self._texture(self._courses(4, self.rng.choice([4, 8]), 0.55, 0.07), 0.04, 0.08)

    @cached_property
    def _bricks(self) -> Texture:
        return self._texture(self._courses(32, 16, self.rng.uniform(-0.3, 0.5), 0.12), 0.05, 0.06)

    @cached_property
    def _tiles(self) -> Texture:
        return self._texture(self._courses(32, 32, self.rng.uniform(0.2, 0.6), 0.1), 0.05, 0.1)

    @cached_property
    def _sheet(self) -> Texture:
        return self._texture(self._ribs(), 0.01, 0.06)

    @cached_property
    def _siding(self) -> Texture:
        return self._texture(self._ribs()[:, None], 0.01, 0.04)

    @cached_property
    def _rough(self) -> Texture:
        return self._texture(np.zeros(1), 0.2, 0.16)

    def asphalt(self) -> Material:
        return self._textured(_ASPHALTS, self._asphalt, **_PAVING)

    def concrete(self) -> Material:
        return self._textured(_CONCRETES, self._slabs, **_PAVING)

    def marking(self) -> Material:
        colours = WHITE, WHITE, WHITE, (0.5, 0.5, 0.48), (0.65, 0.42, 0.06)
        return self._textured(colours, self._rough, **_PAVING)

    def loose(self) -> Material:
        """Give gravel, sand, coal, bark or clay."""
        colours = *_CONCRETES, *WOODS, _ASPHALTS[0], (0.4, 0.17, 0.08)
        return self._textured(colours, self._rough, **_PAVING)

    def wall(self) -> Material:
        kinds = (_BRICKS, "_bricks"), (_RENDERS, "_siding"), (_RENDERS, "_slabs")
        colours, texture = kinds[self.rng.integers(len(kinds))]
        return self._textured(colours, getattr(self, texture), inner_rise_k=1.5, **_MASONRY)

    def tiles(self) -> Material:
        return self._textured(_TILES, self._tiles, storage_w_per_m2k=6.0, **_ROOF)

    def sheet(self, colours: Sequence[Vec] = _SHEETS) -> Material:
        """Give ribbed metal. Where it is bare, it mirrors the cold sky."""
        finish = {"emissivity": self.rng.choice([0.35, 0.6, 0.9]), "gloss": 0.05, "shininess": 30}
        return self._textured(colours, self._sheet, **_ROOF | finish)

    def membrane(self) -> Material:
        """Give a flat roof's covering."""
        return self._textured((WHITE, *_ASPHALTS, (0.17, 0.14, 0.11)), self._slabs, **_ROOF)

    def boards(self) -> Material:
        return self._textured((*WOODS, WHITE), self._sheet, size_m=1.0)

    def solar_panel(self) -> Material:
        return self._textured([(0.02, 0.035, 0.09)], self._tiles, gloss=0.1, shininess=120, **_ROOF)
