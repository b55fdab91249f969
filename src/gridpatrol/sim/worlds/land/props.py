"""The small things of a land: cars, lorries, containers, piles, tanks, lamp posts and masts."""

from dataclasses import replace

import numpy as np

from gridpatrol.geometry.transforms import UP, direction
from gridpatrol.sim.scene import Model
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh, boxes, grid_quads, lathe, split_quads, tubes
from gridpatrol.sim.worlds.land.surfaces import (
    GLASS,
    METALS,
    PAINTS,
    RUBBER,
    WHITE,
    WOODS,
    Surfaces,
    with_uvs,
)

_ORIGIN = np.zeros(3)


def _model(builder: SceneBuilder) -> Model:
    return Model((with_uvs(builder.geometry()),))


def _axles(places_m: list[float], half_m: float, radius_m: float) -> Mesh:
    sizes = 1.8 * radius_m, 2 * half_m, 2 * radius_m
    return boxes([(x, 0, radius_m) for x in places_m], sizes)


def car(surfaces: Surfaces) -> Model:
    """Make a saloon, a hatchback or a van. Some have just been driven, and are warm."""
    rng, builder = surfaces.rng, SceneBuilder()
    back, top = rng.uniform(-2.1, -1.0), rng.uniform(1.4, 1.85)
    # Each section has its x, and the half-width and height of the waist and of the roof.
    sections = np.array([
        (-2.25, 0.7, 0.55, 0.6, 0.6), (max(back - 0.6, -2.2), 0.9, 0.95, 0.75, 1.03),
        (back + 0.1, 0.9, 0.95, 0.62, top), (0.35, 0.9, 0.95, 0.62, top),
        (1.1, 0.9, 0.92, 0.75, 1.0), (2.05, 0.85, 0.72, 0.62, 0.82), (2.25, 0.65, 0.35, 0.6, 0.4),
    ])  # fmt: skip
    x, waist, low, roof, high = sections.T
    half = np.array([(x, waist, 0 * x + 0.25), (x, waist, low), (x, roof, high)]).transpose(2, 0, 1)
    rings = np.concatenate([half, half[:, ::-1] * (1, -1, 1)], axis=1)
    quads = grid_quads(rings)
    is_glass = np.zeros(quads.shape[:2], bool)
    is_glass[[1, 3], 2] = is_glass[2, [1, 3]] = True
    warmth_k = rng.choice([0, 0, rng.uniform(4, 14)])
    paint = surfaces.paint(
        PAINTS, gloss=0.06, shininess=150, size_m=2, sky_view=0.8, inner_rise_k=warmth_k
    )
    builder.add(Mesh.flat(split_quads(quads[~is_glass])), paint)
    builder.add(Mesh.flat(split_quads(quads[is_glass])), replace(GLASS, inner_rise_k=warmth_k / 2))
    builder.add(_axles([-1.35, 1.4], 0.92, 0.36), replace(RUBBER, inner_rise_k=2 * warmth_k))
    return builder.model()


def container(surfaces: Surfaces) -> Model:
    """Make a stack of freight containers, or a lorry that carries one."""
    rng, builder = surfaces.rng, SceneBuilder()
    length_m, is_lorry = rng.choice([6.0, 9.0]), rng.random() < 0.4
    for height_m in [2.5] if is_lorry else 1.3 + 2.6 * np.arange(rng.integers(1, 4)):
        builder.add(boxes((0, 0, height_m), (length_m, 2.4, 2.58)), surfaces.sheet(PAINTS))
    if is_lorry:
        cab_m = length_m / 2 + 1.1
        builder.add(boxes((cab_m, 0, 1.7), (1.9, 2.3, 2.3)), surfaces.paint(PAINTS, inner_rise_k=6))
        builder.add(boxes((cab_m + 0.4, 0, 2.2), (1.15, 2.34, 0.7)), GLASS)
        builder.add(_axles([1 - length_m / 2, 2.2 - length_m / 2, cab_m], 1.2, 0.55), RUBBER)
    return _model(builder)


def log_pile(surfaces: Surfaces) -> Model:
    """Stack logs or pipes, each row in the hollows of the one below."""
    rng, builder = surfaces.rng, SceneBuilder()
    radius_m, count, half_m = rng.uniform(0.08, 0.3), int(rng.integers(6, 13)), rng.uniform(2, 4.5)
    rows = [
        (0, 2.1 * n + row - count, 1 + 1.75 * row) for row in range(3) for n in range(count - row)
    ]
    ends = radius_m * np.array(rows)[:, None] + [(-half_m, 0, 0), (half_m, 0, 0)]
    ends += rng.normal(0, (0.25, rng.uniform(0.01, 0.15), 0.01), ends.shape)
    colours = WOODS if rng.random() < 0.5 else (*METALS, *PAINTS)
    builder.add(
        tubes(ends, np.full(len(ends), radius_m), 5), surfaces.paint(colours, storage_w_per_m2k=8)
    )
    return builder.model()


def pallets(surfaces: Surfaces) -> Model:
    """Set out stacks of pallets, crates or bales."""
    rng, builder = surfaces.rng, SceneBuilder()
    places = np.stack(np.meshgrid([-2.2, -0.7, 0.8, 2.3], [-1.3, 0, 1.3], 0.0), -1).reshape(-1, 3)
    for group in np.split(rng.permutation(places)[:9], 3):
        sizes = rng.uniform((1, 0.8, 0.6), (1.35, 1.2, 4.5), group.shape)
        material = surfaces.boards() if rng.random() < 0.6 else surfaces.paint(PAINTS, size_m=1)
        builder.add(boxes(group + rng.normal(0, 0.08, group.shape), sizes), material)
    return _model(builder)


def scrap(surfaces: Surfaces) -> Model:
    """Throw planks, boughs or offcuts into a heap."""
    rng, builder = surfaces.rng, SceneBuilder()
    for _ in range(2):
        ends = rng.normal(0, (1.1, 1.1, 0.3), (24, 1, 3)) + rng.normal(
            0, (0.9, 0.9, 0.25), (24, 2, 3)
        )
        builder.add_rods(
            ends + 0.4 * UP, rng.uniform(0.02, 0.09, 24), surfaces.paint((*WOODS, *METALS))
        )
    return builder.model()


def heap(surfaces: Surfaces) -> Model:
    """Tip gravel, sand or coal."""
    builder, radius_m = SceneBuilder(), surfaces.rng.uniform(2.5, 4.5)
    cone = lathe(_ORIGIN, UP, radius_m * np.array([(-0.15, 1.15), (0.3, 0.55), (0.6, 0.02)]), 9)
    lumpy = cone.corners + 0.25 * np.sin(3 * cone.corners[..., [1, 2, 0]])
    builder.add(Mesh.flat(lumpy), surfaces.loose())
    return _model(builder)


def tank(surfaces: Surfaces) -> Model:
    """Make a tank or a silo, with a pipe up its side."""
    rng, builder = surfaces.rng, SceneBuilder()
    radius_m, height_m = rng.uniform((1.5, 4), (4, 18))
    profile = [(-2, radius_m), (height_m, radius_m), (height_m + 0.25 * radius_m, 0.1)]
    paint = surfaces.paint(
        METALS[:3], size_m=5, storage_w_per_m2k=40, inner_rise_k=rng.uniform(0, 8)
    )
    builder.add(lathe(_ORIGIN, UP, profile, 14), paint)
    pipe = [(radius_m + 0.3, 0, 0), (radius_m + 0.3, 0, height_m + 1), (0, 0, height_m + 1.2)]
    builder.add_path(np.array(pipe), 0.1, surfaces.paint(METALS))
    return builder.model()


def lamp_post(surfaces: Surfaces) -> Model:
    """Make a lamp on an arm that reaches along y."""
    rng, builder, metal = surfaces.rng, SceneBuilder(), surfaces.paint(METALS, evenness=0.8)
    height_m, reach_m = rng.uniform((5, 0.3), (11, 2.2))
    builder.add(lathe(_ORIGIN, UP, [(-0.5, 0.12), (height_m, 0.06)], 5), metal)
    builder.add_path(np.array([(0, 0, height_m - 0.2), (0, reach_m, height_m + 0.3)]), 0.04, metal)
    head = surfaces.paint(METALS, inner_rise_k=8)
    builder.add(boxes((0, reach_m + 0.3, height_m + 0.3), (0.35, 0.8, 0.16)), head)
    return builder.model()


def sign(surfaces: Surfaces) -> Model:
    """Make a road sign or a hoarding."""
    builder, (width_m, height_m) = SceneBuilder(), surfaces.rng.uniform((0.6, 2), (3, 5))
    builder.add(boxes((0, 0, height_m / 2), (0.1, 0.1, height_m)), surfaces.paint(METALS))
    builder.add(
        boxes((0.08, 0, height_m), (0.05, width_m, 0.4 + 0.4 * width_m)), surfaces.paint(PAINTS)
    )
    return builder.model()


def mast(surfaces: Surfaces) -> Model:
    """Raise a tubular mast of 16-42 m with aerials or floodlights, or a chimney."""
    rng, builder = surfaces.rng, SceneBuilder()
    height_m, is_chimney = rng.uniform(16, 42), rng.random() < 0.25
    radius_m = rng.uniform(0.7, 1.3) if is_chimney else rng.uniform(0.2, 0.4)
    paint = surfaces.paint(METALS, size_m=0.6, inner_rise_k=25.0 * is_chimney)
    builder.add(lathe(_ORIGIN, UP, [(-2, radius_m), (height_m, 0.55 * radius_m)], 8), paint)
    if not is_chimney:
        hubs = (height_m - 1 - np.repeat([0, rng.uniform(1, 4)], 3))[:, None] * UP
        heads = hubs + np.array([direction(yaw) for yaw in np.arange(6) * 2.1])
        builder.add_rods(np.stack([hubs, heads], axis=1), 0.05, paint)
        size_m = (0.3, 0.3, 2.0) if rng.random() < 0.6 else (0.7, 0.7, 0.5)
        builder.add(boxes(heads, size_m), surfaces.paint([WHITE], inner_rise_k=6))
    return builder.model()
