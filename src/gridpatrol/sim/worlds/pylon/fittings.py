"""The metalwork between arm, string and conductor: links, yokes, clamps and dampers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gridpatrol.geometry.transforms import UP, unit
from gridpatrol.sim.shapes import Mesh, box, join, lathe


@dataclass(frozen=True)
class DamperStyle:
    length_m: float
    weight_length_m: float
    weight_radius_m: float
    distances_m: tuple[float, ...]  # from the clamp


def draw_damper_style(rng: np.random.Generator) -> DamperStyle:
    size = rng.random()
    first, step = rng.uniform(0.8, 1.5), rng.uniform(0.8, 1.2)
    return DamperStyle(
        length_m=0.37 + 0.2 * size,
        weight_length_m=0.13 + 0.07 * size,
        weight_radius_m=0.025 + 0.01 * size,
        distances_m=tuple(first + step * i for i in range(rng.choice(3, p=(0.4, 0.45, 0.15)) + 1)),
    )


def links(start: np.ndarray, end: np.ndarray, sideways: np.ndarray) -> Mesh:
    """A chain of shackles and plates, each turned square to the one before."""
    length_m = float(np.linalg.norm(end - start))
    axis = (end - start) / length_m
    third = unit(np.cross(axis, sideways))
    axes = np.array([axis, np.cross(third, axis), third])
    count = max(round(length_m / 0.12), 1)
    sizes = (1.15 * length_m / count, 0.075, 0.035), (1.15 * length_m / count, 0.035, 0.075)
    centres = np.linspace(start, end, 2 * count + 1)[1::2]
    return join([box(centre, sizes[i % 2], axes) for i, centre in enumerate(centres)])


def yoke(apex: np.ndarray, first: np.ndarray, second: np.ndarray) -> Mesh:
    """A triangular plate that shares one pull between two, with a rim to give it thickness."""
    along = unit(second - first)
    normal = unit(np.cross(along, apex - first))
    size = np.linalg.norm(second - first) + 0.08, 0.07, 0.04
    rim = box((first + second) / 2, size, np.array([along, np.cross(normal, along), normal]))
    return join([Mesh.flat(np.array([[apex, first, second]])), rim])


def suspension_clamp(seat: np.ndarray) -> Mesh:
    """A boat along the y axis that the conductor lies in, with its keeper on top."""
    boat = [(-0.16, 0), (-0.15, 0.028), (-0.05, 0.045), (0.05, 0.045), (0.15, 0.028), (0.16, 0)]
    keeper = box(seat + 0.06 * UP, (0.06, 0.09, 0.1))
    return join([lathe(seat, np.array([0.0, 1.0, 0.0]), boat, 8), keeper])


def tension_clamp(start: np.ndarray, axis: np.ndarray) -> Mesh:
    """A compression sleeve, with the lug that the jumper leaves from."""
    sleeve = [(0, 0), (0.01, 0.034), (0.42, 0.034), (0.5, 0.018)]
    lug = [(0, 0.028), (0.24, 0.028), (0.26, 0.015)]
    return join([lathe(start, axis, sleeve, 8), lathe(start + 0.1 * axis, -UP, lug, 6)])


class Damper(NamedTuple):
    """A Stockbridge damper about its grip: two bell weights on a messenger cable."""

    whole: Mesh
    grip: Mesh  # all that stays on the wire when the rest has dropped off
    cable: np.ndarray


def damper(axis: np.ndarray, style: DamperStyle) -> Damper:
    """Give a damper for a wire that runs along the unit `axis`."""
    middle, tip, radius = -0.09 * UP, style.length_m / 2, style.weight_radius_m
    bell = [(tip - style.weight_length_m, 0), (tip - style.weight_length_m, radius)]
    bell += [(tip - 0.03, radius), (tip, 0.5 * radius), (tip, 0)]
    grip = box(-0.04 * UP, (0.05, 0.04, 0.13), np.array([axis, unit(np.cross(UP, axis)), UP]))
    weight = lathe(middle, axis, bell, 8)
    other = Mesh(2 * middle - weight.corners, -weight.normals)
    return Damper(join([weight, other, grip]), grip, middle + np.outer((-tip, tip), axis))
