"""The picture of a user's room that `check` draws."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, Polygon
from matplotlib.transforms import Affine2D

from gridpatrol.interfaces.floor_plan import footprints_m
from gridpatrol.sim.worlds.room.layout import Layout
from gridpatrol.sim.worlds.room.ros_map import OccupancyMap
from gridpatrol.storage.figures import save_figure

DRIVABLE, LAP, REACHED, UNREACHED, OBSTACLE = "#d5ecd4", "#1f6fb5", "#dfe6ee", "#f4b6ae", "#e0a030"
MARGIN_M = 0.8


def _draw_map(axes: Axes, occupancy: OccupancyMap) -> None:
    shades = np.where(occupancy.is_occupied, 130, np.where(occupancy.is_free, 255, 228))
    rows, columns = shades.shape
    placing = Affine2D().scale(occupancy.cell_m).rotate(occupancy.origin[2])
    placing.translate(*occupancy.origin[:2])
    axes.imshow(
        shades.astype(np.uint8),
        "gray",
        vmin=0,
        vmax=255,
        origin="lower",
        extent=(0, columns, 0, rows),
        transform=placing + axes.transData,
    )


def _draw_cabinets(axes: Axes, layout: Layout) -> None:
    for index, corners_m in enumerate(footprints_m(np.array(layout.plan.cabinets))):
        colour = REACHED if index in layout.reachable else UNREACHED
        axes.add_patch(Polygon(corners_m, facecolor=colour, edgecolor="#555", linewidth=0.7))
        axes.plot(*corners_m[[0, 3]].T, color="#222", linewidth=3, solid_capstyle="butt")
        turn_deg = (math.degrees(layout.plan.cabinets[index][2]) + 89) % 180 - 89
        x_m, y_m = corners_m.mean(axis=0)
        style = {"ha": "center", "va": "center", "size": 8, "parse_math": False}
        axes.text(x_m, y_m, layout.names[index], style, rotation=turn_deg)


def write_room_sheet(
    path: Path, layout: Layout, lap_m: np.ndarray, occupancy: OccupancyMap | None
) -> None:
    """Draw the walls as they were understood, over the map if there is one, and the lap."""
    plan, grid = layout.plan, layout.roadmap.grid
    low_m, high_m = plan.bounds_m + np.array([[-MARGIN_M], [MARGIN_M]])
    size_m = high_m - low_m
    figure = Figure((10, 1.2 + min(9.3 * size_m[1] / size_m[0], 11)), layout="constrained")
    axes = figure.subplots()
    if occupancy:
        _draw_map(axes, occupancy)
    xs_m, ys_m = grid.centres_m().transpose(2, 0, 1)
    drivable = np.ma.masked_equal(layout.is_drivable.astype(int), 0)
    axes.pcolormesh(xs_m, ys_m, drivable, cmap=ListedColormap([DRIVABLE]))
    for ring_m in plan.walls_m:
        axes.add_patch(Polygon(ring_m, fill=False, edgecolor="black", linewidth=1.2))
    for x_m, y_m, radius_m in plan.obstacles_m:
        axes.add_patch(Circle((x_m, y_m), radius_m, color=OBSTACLE))
    _draw_cabinets(axes, layout)
    axes.plot(*lap_m.T, color=LAP, marker="o", markevery=[0])
    axes.set(xlim=(low_m[0], high_m[0]), ylim=(low_m[1], high_m[1]), aspect="equal")
    axes.set(xlabel="x (m)", ylabel="y (m)")
    key = [
        Line2D([], [], color="black", linewidth=1.2, label="Walls"),
        Line2D([], [], color="#222", linewidth=3, label="Doors"),
        Line2D([], [], color=LAP, marker="o", label="The lap, and its dock"),
        Patch(color=DRIVABLE, label="Where the base can drive"),
        Patch(color=OBSTACLE, label="Obstacle"),
        Patch(color=UNREACHED, label="Out of reach"),
    ]
    figure.legend(
        handles=key, loc="outside lower center", ncols=len(key), frameon=False, fontsize=9
    )
    save_figure(path, figure)
