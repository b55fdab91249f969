"""Insulator strings: cap-and-pin discs, or a composite rod with its sheds and corona ring."""

from dataclasses import dataclass

import numpy as np

from gridpatrol.geometry.transforms import perpendiculars
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import join, lathe
from gridpatrol.sim.worlds.pylon.design import DISC_PITCH_M, TowerDesign
from gridpatrol.sim.worlds.pylon.finishes import Finishes

SIDES = 10
TWIN_SPACING_M = 0.42


@dataclass(frozen=True)
class InsulatorString:
    """What has to be photographed: the discs of one string, or of a twin pair."""

    ends_m: np.ndarray  # columns of discs x (first, last) x 3
    radius_m: float

    @property
    def length_m(self) -> float:
        return float(np.linalg.norm(self.ends_m[0, 1] - self.ends_m[0, 0]))

    @property
    def centre_m(self) -> np.ndarray:
        return self.ends_m.mean(axis=(0, 1))


@dataclass(frozen=True)
class StringStyle:
    """One maker's pattern, shared by all the strings of a line."""

    length_m: float
    radius_m: float
    shed_pitch_m: float
    small_shed_share: float
    ring_radius_m: float  # 0 for none
    has_horns: bool


def draw_string_style(design: TowerDesign, rng: np.random.Generator) -> StringStyle:
    composite = design.insulator == "composite"
    heavy = (design.voltage_kv - 110) / 390
    has_ring = design.voltage_kv >= (220 if composite else 500)
    shed_radius_m, disc_radius_m = rng.uniform(0.065, 0.09), rng.uniform(0.127, 0.14)
    return StringStyle(
        length_m=design.discs * DISC_PITCH_M * (1.08 if composite else 1),
        radius_m=(shed_radius_m if composite else disc_radius_m) + 0.012 * heavy,
        shed_pitch_m=rng.uniform(0.08, 0.13),
        small_shed_share=rng.uniform(0.55, 0.85),
        ring_radius_m=rng.uniform(0.13, 0.19) * (1 + 0.5 * heavy) * has_ring,
        has_horns=rng.random() < 0.3,
    )


def _add_discs(
    builder: SceneBuilder,
    start: np.ndarray,
    axis: np.ndarray,
    style: StringStyle,
    finishes: Finishes,
) -> None:
    radius = style.radius_m
    cap = [(0, 0.018), (0.012, 0.04), (0.07, 0.047)]
    shed = [(0.07, 0.047), (0.092, 0.92 * radius), (0.125, radius), (0.112, 0.03), (0.146, 0.012)]
    starts = start + np.arange(0, style.length_m - 0.01, DISC_PITCH_M)[:, None] * axis
    for profile, material in ((cap, finishes.cap), (shed, finishes.shed)):
        builder.add(lathe(np.zeros(3), axis, profile, SIDES).repeated(starts), material)


def _add_composite(
    builder: SceneBuilder,
    start: np.ndarray,
    axis: np.ndarray,
    style: StringStyle,
    finishes: Finishes,
) -> None:
    count = round(style.length_m / style.shed_pitch_m)
    pitch, core = style.length_m / count, 0.02
    large, small = style.radius_m, style.radius_m * style.small_shed_share
    profile = [
        (0, core),
        (0.3, large),
        (0.36, core),
        (0.6, core),
        (0.82, small),
        (0.86, core),
        (1, core),
    ]
    pair = lathe(np.zeros(3), axis, np.array(profile) * (pitch, 1), SIDES - 2)
    builder.add(pair.repeated(start + np.arange(count)[:, None] * pitch * axis), finishes.shed)
    ferrule = [(-0.09, 0), (-0.08, 0.028), (0, 0.028)]
    ends = lathe(start, axis, ferrule, 6), lathe(start + style.length_m * axis, -axis, ferrule, 6)
    builder.add(join(ends), finishes.hardware)


def _add_ring(
    builder: SceneBuilder, hub: np.ndarray, axis: np.ndarray, radius_m: float, finishes: Finishes
) -> None:
    first, second = perpendiculars(axis)
    angles = np.linspace(0, 2 * np.pi, 13)[:, None]
    ring = hub - 0.16 * axis + radius_m * (np.cos(angles) * first + np.sin(angles) * second)
    builder.add_path(ring, 0.018, finishes.hardware)
    builder.add_path(np.array([ring[0], hub, ring[6]]), 0.01, finishes.hardware)


def add_string(
    builder: SceneBuilder,
    start: np.ndarray,
    axis: np.ndarray,
    sideways: np.ndarray,
    design: TowerDesign,
    style: StringStyle,
    finishes: Finishes,
) -> InsulatorString:
    """Discs from `start` along the unit `axis`. A twin's columns lie apart along `sideways`."""
    offsets = (-TWIN_SPACING_M / 2, TWIN_SPACING_M / 2) if design.has_twin_strings else (0.0,)
    starts = start + np.array(offsets)[:, None] * sideways
    ends = starts + style.length_m * axis
    with builder.one_part():
        for first, last in zip(starts, ends, strict=True):
            add_column = _add_composite if design.insulator == "composite" else _add_discs
            add_column(builder, first, axis, style, finishes)
            if style.ring_radius_m:
                _add_ring(builder, last + 0.08 * axis, axis, style.ring_radius_m, finishes)
        if style.has_horns:
            for root, inward in ((starts[-1], axis), (ends[-1], -axis)):
                horn = np.array([(-0.08, 0), (-0.06, 0.28), (0.12, 0.36)]) @ np.array(
                    [inward, sideways]
                )
                builder.add_path(root + horn, 0.009, finishes.hardware)
    return InsulatorString(np.stack([starts, ends], axis=1), style.radius_m)
