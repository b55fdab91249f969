"""Fixing things to a door: slabs, round parts and pictures, by their place on it."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.geometry.transforms import UP, Vec
from gridpatrol.interfaces.classes import Indoor
from gridpatrol.sim.materials import Material, Texture
from gridpatrol.sim.scene import Geometry
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh, lathe, prism, rounded_rectangle

WHITE = Material(Indoor.BACKGROUND, (0.9, 0.9, 0.9), gloss=0.04, shininess=60)
CHROME = Material(Indoor.BACKGROUND, (0.3, 0.3, 0.3), gloss=0.5, shininess=50, emissivity=0.15)


def plastic(albedo: Vec, shininess: float = 40.0) -> Material:
    return Material(Indoor.BACKGROUND, albedo, gloss=0.04, shininess=shininess)


DARK = plastic((0.02, 0.02, 0.022))


def printed(picture: Texture, glow_cd_m2: float = 0.0) -> Material:
    return replace(WHITE, texture=picture, glow_cd_m2=glow_cd_m2)


class ControlMaterial(Material):
    """The surface of something that a touch could operate, such as a push button."""


def operable(material: Material) -> ControlMaterial:
    return ControlMaterial(**vars(material))


def control_triangles(solid: Geometry) -> np.ndarray:
    """Say of each triangle whether it belongs to a control. Every knob is one."""
    is_control = np.array([isinstance(material, ControlMaterial) for material in solid.materials])
    return is_control[solid.triangle_materials] | (solid.triangle_labels == Indoor.KNOB)


@lru_cache(256)  # most parts of a door come in a few sizes
def _slab(width_m: float, height_m: float, back_m: float, front_m: float) -> Mesh:
    radius_m = min(0.08 * min(width_m, height_m), 0.006)
    bevel_m = min(radius_m, front_m - back_m) / 2 if front_m - back_m > 0.0025 else 0.0
    return prism(
        rounded_rectangle(width_m, height_m, radius_m), back_m, front_m, bevel_m
    ).textured()


@lru_cache(256)
def _round(profile_m: tuple[tuple[float, ...], ...], sides: int) -> Mesh:
    return lathe(np.zeros(3), UP, profile_m, sides)


class Panel(SceneBuilder):
    def __init__(self) -> None:
        super().__init__()
        self._varying: dict[Material, Callable[[np.random.Generator], Material]] = {}

    def varying(
        self, draw: Callable[[np.random.Generator], Material], rng: np.random.Generator
    ) -> Material:
        """A material that differs from one such cabinet to the next, as a meter's reading does."""
        material = draw(rng)
        self._varying[material] = draw
        return material

    def individual(self, rng: np.random.Generator) -> "Panel":
        """A copy with its own draw of all that varies."""
        own, copy = {material: draw(rng) for material, draw in self._varying.items()}, Panel()
        copy._parts = self._parts
        copy._pieces = [p._replace(material=own.get(p.material, p.material)) for p in self._pieces]
        return copy

    def slab(
        self,
        centre_m: ArrayLike,
        size_m: tuple[float, float],
        front_m: float,
        material: Material,
        back_m: float = 0.0,
    ) -> None:
        """A plate with eased corners, and its material's picture over its face."""
        mesh = _slab(*size_m, back_m, front_m)
        self.add(replace(mesh, corners=mesh.corners + np.append(centre_m, 0)), material)

    def round(
        self, centre_m: ArrayLike, profile_m: ArrayLike, material: Material, sides: int = 16
    ) -> None:
        """The profile's points are (height above the door, radius)."""
        self.rounds(np.reshape(centre_m, (1, 2)), profile_m, material, sides)

    def rounds(
        self, centres_m: np.ndarray, profile_m: ArrayLike, material: Material, sides: int
    ) -> None:
        """Like round parts, as one mesh."""
        mesh = _round(tuple(map(tuple, np.asarray(profile_m).tolist())), sides)
        self.add(mesh.repeated(np.column_stack([centres_m, np.zeros(len(centres_m))])), material)
