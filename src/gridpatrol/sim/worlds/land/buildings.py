"""Houses, sheds and halls. Each is centred on its origin, with its length along x."""

import numpy as np

from gridpatrol.geometry.transforms import UP
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Model
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh, boxes, split_quads
from gridpatrol.sim.worlds.land.surfaces import GLASS, METALS, PAINTS, WHITE, Surfaces, with_uvs

FOUNDATION_M = 3.0  # of wall below the origin, for sloping ground
STOREY_M = 2.9
SHELL_FROM_M_PER_PX = 0.6  # windows and fittings are then left out
_PANE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
Size = tuple[float, float, float]  # length, width, and height to the eaves


def _walls(size: Size) -> Mesh:
    return boxes((0, 0, (size[2] - FOUNDATION_M) / 2), (*size[:2], size[2] + FOUNDATION_M))


def _panes(
    size: Size, pitch_m: float, heights_m: np.ndarray, pane_m: np.ndarray, proud_m: float
) -> Mesh:
    """Make rows of rectangles on all four walls, standing a little proud of them."""
    quads = []
    for along, across in ((0, 1), (1, 0)):
        count = max(int((size[along] - 1) / pitch_m), 1)
        places = np.meshgrid((np.arange(count) - (count - 1) / 2) * pitch_m, heights_m, (1, -1))
        x, z, side = (grid.reshape(-1, 1) for grid in places)
        corners = np.zeros((len(x), 4, 3))
        corners[..., along], corners[..., 2] = (
            x + _PANE[:, 0] * pane_m[0],
            z + _PANE[:, 1] * pane_m[1],
        )
        corners[..., across] = side * (size[across] / 2 + proud_m)
        quads.append(corners)
    return Mesh.flat(split_quads(np.concatenate(quads)))


def _add_windows(building: SceneBuilder, size: Size, pitch_m: float, surfaces: Surfaces) -> None:
    pane_m = surfaces.rng.uniform((0.3 * pitch_m, 1.0), (0.75 * pitch_m, 1.6))
    heights_m = np.arange(1.6, size[2] - 0.8, STOREY_M)
    building.add(_panes(size, pitch_m, heights_m, pane_m + 0.25, 0.02), surfaces.paint(METALS[:3]))
    building.add(_panes(size, pitch_m, heights_m, pane_m, 0.04), GLASS)


def _add_pitched_block(
    building: SceneBuilder, size: Size, rise_m: float, hip: float, wall: Material, roof: Material
) -> np.ndarray:
    """Add walls under a roof, whose ends lean in by `hip`. Give its two slopes' corners."""
    x, y, eaves = size[0] / 2 + 0.35, size[1] / 2 + 0.35, size[2]
    top, end = eaves + rise_m, max(x - hip * y, 0.1)
    slopes = np.array(
        [[(-x, s * y, eaves), (x, s * y, eaves), (end, 0, top), (-end, 0, top)] for s in (1, -1)]
    )
    gables = np.array([[(s * x, -y, eaves), (s * x, y, eaves), (s * end, 0, top)] for s in (1, -1)])
    building.add(_walls(size), wall)
    building.add(Mesh.flat(split_quads(slopes)), roof)
    building.add(
        Mesh.flat(gables if hip else gables * (size[0] / 2 / x, 1, 1)), roof if hip else wall
    )
    return slopes


def _add_roof_trim(building: SceneBuilder, slopes: np.ndarray, surfaces: Surfaces) -> None:
    """Add gutters, verges and a ridge, and to some roofs, solar panels."""
    edges = np.stack([slopes, np.roll(slopes, -1, axis=1)], axis=2).reshape(-1, 2, 3)
    building.add_rods(edges + 0.03 * UP, surfaces.rng.uniform(0.05, 0.1), surfaces.paint(METALS))
    if surfaces.rng.random() < 0.3:
        eave, top, end = slopes[0, 0, 1:], slopes[0, 2, 1:], slopes[0, 2, 0]
        places = np.meshgrid(np.arange(0.6 - end, end - 0.5, 1.1), (0.3, 0.66))
        x, up = (grid.reshape(-1, 1) for grid in places)
        across = eave + (up + 0.34 * _PANE[:, 1])[..., None] * (top - eave) + (0, 0.1)
        panels = np.dstack([x + 1.02 * _PANE[:, 0], across])
        building.add(Mesh.flat(split_quads(panels)), surfaces.solar_panel())


def _with_details(shell: SceneBuilder, details: SceneBuilder) -> Model:
    coarse = with_uvs(shell.geometry())
    shell.pose(details, np.eye(4))
    return Model((with_uvs(shell.geometry()), coarse), (SHELL_FROM_M_PER_PX,))


def house(surfaces: Surfaces) -> Model:
    """Build a house of up to 16 by 14 m, often with a wing."""
    rng, shell, details, wing = surfaces.rng, SceneBuilder(), SceneBuilder(), SceneBuilder()
    size = rng.uniform(9, 15), rng.uniform(6.5, 9.5), STOREY_M * rng.choice([1, 1, 2, 2, 3])
    wall, roof = surfaces.wall(), surfaces.tiles() if rng.random() < 0.75 else surfaces.sheet()
    pitch, hip = rng.uniform(0.17, 0.48), float(rng.random() < 0.35)
    _add_roof_trim(
        details, _add_pitched_block(shell, size, pitch * size[1], hip, wall, roof), surfaces
    )
    _add_windows(details, size, rng.uniform(2.2, 3.4), surfaces)
    if rng.random() < 0.6:
        _add_pitched_block(wing, (7, 5, STOREY_M), pitch * 5, hip, wall, roof)
        shell.place(wing, np.pi / 2, np.array([size[0] / 2 - 2.7, -3.3, 0]))
    chimney = rng.uniform(-3, 3), 1.0, size[2] + pitch * size[1] - 0.3
    details.add(boxes(chimney, (0.9, 0.6, 2.0)), wall)
    return _with_details(shell, details)


def shed(surfaces: Surfaces, size: Size) -> Model:
    """Build a garden shed, a barn or a works, under ribbed sheet."""
    rng, shell, details = surfaces.rng, SceneBuilder(), SceneBuilder()
    wall = (surfaces.sheet, surfaces.boards, surfaces.wall)[rng.integers(3)]()
    rise_m = rng.uniform(0.07, 0.22) * size[1]
    _add_roof_trim(
        details, _add_pitched_block(shell, size, rise_m, 0, wall, surfaces.sheet()), surfaces
    )
    door_m = np.minimum(0.7 * size[2], (3.5, 4.2))
    details.add(_panes(size, 9, door_m[1:] / 2, door_m, 0.04), surfaces.paint(PAINTS, size_m=3))
    return _with_details(shell, details)


def hall(surfaces: Surfaces, size: Size) -> Model:
    """Build a shop, an office or a warehouse, with a parapet and plant on its flat roof."""
    rng, shell, details = surfaces.rng, SceneBuilder(), SceneBuilder()
    (length, width, height), half = size, np.array(size[:2]) / 2
    shell.add(_walls(size), surfaces.wall() if rng.random() < 0.7 else surfaces.sheet())
    shell.add(boxes((0, 0, height), (length - 0.2, width - 0.2, 0.2)), surfaces.membrane())
    rims = [(0, s * half[1], height) for s in (1, -1)] + [(s * half[0], 0, height) for s in (1, -1)]
    sizes = np.repeat([(length + 0.4, 0.4, 0.9), (0.4, width - 0.4, 0.9)], 2, axis=0)
    details.add(boxes(rims, sizes), surfaces.paint((*METALS[:3], *PAINTS), size_m=1))
    if rng.random() < 0.6:
        _add_windows(details, size, rng.uniform(2.5, 6), surfaces)
    count = int(rng.uniform(2, 4 + length * width / 50))
    places = np.column_stack(
        [rng.uniform(2 - half, half - 2, (count, 2)), np.full(count, height + 0.4)]
    )
    plant = surfaces.paint(METALS[:3], size_m=1, inner_rise_k=rng.uniform(0, 15))
    details.add(boxes(places, rng.uniform((0.5, 0.5, 0.6), (2.8, 2, 2.2), (count, 3))), plant)
    ends = places[: 1 + count // 3] * (1, 0, 1)
    ducts = np.stack([places[: len(ends)], ends, ends, ends * (0, 0, 1)], axis=1).reshape(-1, 2, 3)
    details.add_rods(ducts, rng.uniform(0.04, 0.2), surfaces.paint(METALS, emissivity=0.5))
    if rng.random() < 0.5:
        rows = np.meshgrid(
            *(np.arange(3 - h, h - 2, rng.uniform(4, 9)) for h in half), height + 0.2
        )
        lights = surfaces.paint([WHITE], size_m=1) if rng.random() < 0.5 else surfaces.solar_panel()
        details.add(boxes(np.stack(rows, -1), (rng.uniform(1, 3.5), 1.2, 0.3)), lights)
    return _with_details(shell, details)
