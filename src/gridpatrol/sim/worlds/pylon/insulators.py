"""Insulator strings: cap-and-pin discs or a rod with sheds, their rings, horns and damage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gridpatrol.geometry.transforms import perpendiculars, transform_points
from gridpatrol.interfaces.instances import defect_mark
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh, join, lathe
from gridpatrol.sim.sway import Swing
from gridpatrol.sim.worlds.pylon.design import DISC_PITCH_M
from gridpatrol.sim.worlds.pylon.finishes import Finishes
from gridpatrol.sim.worlds.pylon.string_style import StringStyle

SIDES = 12
TWIN_SPACING_M = 0.42
_CAP = [(0, 0.018), (0.012, 0.04), (0.07, 0.047)]
_STUB = [*_CAP, (0.085, 0.045), (0.09, 0.011), (DISC_PITCH_M, 0.011)]  # a cap and its bare pin


@dataclass(frozen=True)
class InsulatorString:
    """What has to be photographed: the discs of one string, a twin pair, or one leg of a V."""

    ends_m: np.ndarray  # columns of discs x (first, last) x 3
    radius_m: float
    swing: Swing | None = None  # how it moves in the wind, if it does

    @property
    def length_m(self) -> float:
        return float(np.linalg.norm(self.ends_m[0, 1] - self.ends_m[0, 0]))

    @property
    def centre_m(self) -> np.ndarray:
        return self.ends_m.mean(axis=(0, 1))

    def swayed(self, shifts: Mapping[Swing, np.ndarray]) -> "InsulatorString":
        """Give the string as it hangs at one moment, from `Sway.shifts`."""
        if self.swing is None or self.swing not in shifts:
            return self
        return replace(self, ends_m=transform_points(self.ends_m, shifts[self.swing]))


class Damage(NamedTuple):
    """A missing or broken disc. On a composite rod, the sheds are torn off over a disc's length."""

    kind: str
    number: int  # among the string's damage
    along: float  # from 0 to 1
    column: int  # of a twin
    bearing_rad: float  # of the sector that a broken disc lacks
    width_rad: float


def _unit_profile(style: StringStyle) -> tuple[np.ndarray, float]:
    """Give the outline of what repeats, a disc's skirt or a pair of sheds, and its pitch."""
    if not style.core_m:
        skirt = [(along_m, share * style.radius_m) for along_m, share in style.skirt]
        profile = np.array([_CAP[-1], *skirt, (DISC_PITCH_M, 0.012)])
        return profile * (style.pitch_m / DISC_PITCH_M, 1), style.pitch_m
    core, large, pitch_m = style.core_m, style.radius_m, 4 * style.pitch_m / style.sheds
    small = core + (large - core) * style.small_shed_share
    pair = [
        (0, core),
        (0.3, large),
        (0.38, core),
        (0.55, core),
        (0.82, small),
        (0.88, core),
        (1, core),
    ]
    return np.array(pair) * (pitch_m, 1), pitch_m


def _damaged(style: StringStyle, axis: np.ndarray, damage: Damage) -> tuple[Mesh, np.ndarray]:
    """Give what is left of one unit, and points where its lost material was."""
    profile, hub_m = _unit_profile(style)[0], style.core_m or _CAP[-1][1] + 0.008
    mesh, (first, second) = lathe(np.zeros(3), axis, profile, 2 * SIDES), perpendiculars(axis)
    width_rad = damage.width_rad if damage.kind == "broken_disc" else 2.1 * np.pi
    toward = np.cos(damage.bearing_rad) * first + np.sin(damage.bearing_rad) * second
    outward = mesh.corners - (mesh.corners @ axis)[..., None] * axis
    radii_m = np.linalg.norm(outward, axis=2)
    is_lost = (outward @ toward >= np.cos(min(width_rad / 2, np.pi)) * radii_m - 1e-9) & (
        radii_m > hub_m
    )
    left = mesh.corners - outward * (is_lost * (1 - hub_m / radii_m))[..., None]
    angles = damage.bearing_rad + width_rad * np.linspace(-0.45, 0.45, 12)[:, None]
    rim = np.cos(angles) * first + np.sin(angles) * second
    widest_m = profile[profile[:, 1].argmax(), 0] * axis
    return Mesh(left, mesh.normals), widest_m + 0.9 * style.radius_m * rim


def add_column(
    builder: SceneBuilder,
    ends: np.ndarray,
    style: StringStyle,
    finishes: Finishes,
    damages: Sequence[Damage] = (),
) -> dict[Damage, np.ndarray]:
    """Add one column of discs or sheds. Give points where each damage took material from."""
    length_m = float(np.linalg.norm(ends[1] - ends[0]))
    axis, (profile, pitch_m) = (ends[1] - ends[0]) / length_m, _unit_profile(style)
    count, lost = int(length_m / pitch_m + 1e-6), {}
    starts = (
        ends[0] + (np.arange(count) * pitch_m + (length_m - count * pitch_m) / 2)[:, None] * axis
    )
    is_whole, stretch = np.ones(count, bool), (style.pitch_m / DISC_PITCH_M, 1)
    cap = lathe(np.zeros(3), axis, np.multiply(_CAP, stretch), 8)
    for damage in damages:
        first = int(damage.along * count)
        units = slice(first, first + int(np.ceil(style.pitch_m / pitch_m - 1e-6)))
        left, points = _damaged(style, axis, damage)
        is_whole[units], lost[damage] = False, starts[units].mean(axis=0) + points
        with builder.marked(defect_mark(damage.kind, damage.number)):
            if style.core_m or damage.kind == "broken_disc":
                builder.add(left.repeated(starts[units]), finishes.shed)
            if not style.core_m:
                metal = _CAP if damage.kind == "broken_disc" else _STUB
                stub = lathe(starts[first], axis, np.multiply(metal, stretch), 8)
                builder.add(stub, finishes.cap)
    unit = lathe(np.zeros(3), axis, profile, SIDES - 4 * (style.radius_m < 0.11))
    builder.add(unit.repeated(starts[is_whole]), finishes.shed)
    if style.core_m:
        socket_m, bare_m = style.core_m + 0.008, (length_m - count * pitch_m) / 2
        ferrule = [(-0.09, 0), (-0.08, socket_m), (bare_m, socket_m), (bare_m, 0)]
        ferrules = lathe(ends[0], axis, ferrule, 8), lathe(ends[1], -axis, ferrule, 8)
        builder.add(join(ferrules), finishes.hardware)
    else:
        builder.add(cap.repeated(starts[is_whole]), finishes.cap)
    return lost


def add_arc_fittings(
    builder: SceneBuilder,
    string: InsulatorString,
    sideways: np.ndarray,
    style: StringStyle,
    finishes: Finishes,
    is_tension: bool,
) -> None:
    """Add the grading rings at a string's live end, and its arcing horns."""
    axis = (string.ends_m[0, 1] - string.ends_m[0, 0]) / string.length_m
    third, angles = np.cross(axis, sideways), np.linspace(0, 2 * np.pi, 13)[:, None]
    radius_m, hubs = style.ring_radius_m, string.ends_m[:, 1] + 0.08 * axis
    if radius_m and is_tension and style.has_racetracks:
        loop = (1.1 * np.cos(angles) + 0.9 * np.sign(np.cos(angles) + 1e-6)) * axis
        loop = radius_m * (loop + 1.1 * np.sin(angles) * third)
        out = (style.radius_m + 0.1) * sideways
        rings = [(hubs[0], hubs[0] - out + loop), (hubs[-1], hubs[-1] + out + loop)]
    else:
        circle = radius_m * (np.cos(angles) * sideways + np.sin(angles) * third) - 0.16 * axis
        rings = [(hub, hub + circle) for hub in hubs if radius_m]
    for hub, ring in rings:
        builder.add_path(ring, 0.018, finishes.hardware)
        builder.add_path(np.array([ring[3], hub, ring[9]]), 0.01, finishes.hardware)
    for root, inward in (
        zip(string.ends_m[-1], (axis, -axis), strict=True) if style.has_horns else ()
    ):
        horn = np.array([(-0.08, 0), (-0.06, 0.28), (0.12, 0.36)]) @ np.array([inward, sideways])
        builder.add_path(root + horn, 0.009, finishes.hardware)
