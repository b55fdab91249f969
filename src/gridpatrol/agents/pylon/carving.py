"""The kernels that carve one mask's silhouettes into a voxel map.

They work in voxels. `eye` is the camera's place in the grid, and the rows of `rows` turn an offset
from it into a pixel's column and row, each times the depth, and into the depth.
"""

import math

import numpy as np

from gridpatrol.compute.kernels import inlined, kernel

STEEL, WIRE = 0, 1  # the layers of evidence; strings and fittings count as wire
VOXEL_M = 0.5
LOOK = 16  # the evidence of one near and sharp frame
OCCUPIED, CERTAIN, MOST, LEAST = 40, 88, 120, -64
NEAR_DRAWN, DRAWN = 1, 2  # in the layer of what is known without being seen
# A voxel is hit within this distance of a marked pixel's ray: half its width and the pose's error.
HIT_M, HIT_RAD = 0.34, 0.008
# Beyond these ranges a network begins to miss steel and wires, so their absence says less.
STEEL_SURE_M, WIRE_SURE_M = 22.0, 14.0
MAX_HIT_PX = 40
CELL_PX = 2  # the side of the cells in which pixels are explained


@kernel
def look_up(grid: np.ndarray, low_m: np.ndarray, points_m: np.ndarray, found: np.ndarray) -> None:
    """Read the voxel at each point, and 0 outside the grid."""
    for n in range(len(points_m)):
        x, y = (
            (points_m[n, 0] - low_m[0]) / VOXEL_M + 0.5,
            (points_m[n, 1] - low_m[1]) / VOXEL_M + 0.5,
        )
        z = (points_m[n, 2] - low_m[2]) / VOXEL_M + 0.5
        is_in = 0 <= x < grid.shape[0] and 0 <= y < grid.shape[1] and 0 <= z < grid.shape[2]
        found[n] = grid[int(x), int(y), int(z)] if is_in else 0


@kernel
def explain(
    evidence: np.ndarray,
    drawn: np.ndarray,
    eye: np.ndarray,
    rays: np.ndarray,
    gaps_px: np.ndarray,
    reach: float,
    is_news: np.ndarray,
) -> None:
    """Set `is_news` for each marked cell of the picture whose ray meets nothing certain."""
    _, size_x, size_y, size_z = evidence.shape
    for layer in range(2):
        for row in range(is_news.shape[1]):
            for column in range(is_news.shape[2]):
                is_new = gaps_px[layer, row * CELL_PX, column * CELL_PX] < 1.5
                ray, step = rays[row, column], 4.0
                while is_new and step < reach:
                    x, y = eye[0] + step * ray[0] + 0.5, eye[1] + step * ray[1] + 0.5
                    z = eye[2] + step * ray[2] + 0.5
                    if not (0 <= x < size_x and 0 <= y < size_y and 0 <= z < size_z):
                        break
                    is_new = evidence[layer, int(x), int(y), int(z)] < CERTAIN
                    is_new &= layer == STEEL or drawn[int(x), int(y), int(z)] == 0
                    step += 1.25
                is_news[layer, row, column] = is_new


@inlined
def _clip_span(low: float, high: float, at_0: float, slope: float) -> tuple[float, float]:
    """Narrow a span of z to where `at_0 + slope * z` is positive."""
    if abs(slope) < 1e-9:
        return (low, high) if at_0 > 0 else (1.0, 0.0)
    return (max(low, -at_0 / slope), high) if slope > 0 else (low, min(high, -at_0 / slope))


@inlined
def _hit(old: int, gain: float, is_cause: bool, may_appear: bool) -> int:
    """Add a hit to a voxel that may be its cause. One that something else explains fades."""
    if not is_cause and old < CERTAIN:
        return max(old - int(gain / 2 + 1), min(old, 0))
    return min(old + int(gain + 1), MOST) if may_appear or old >= OCCUPIED else old


@inlined
def _miss(old: int, loss: float) -> int:
    return max(old - int(loss + 1), LEAST)


@kernel
def carve(
    evidence: np.ndarray,
    looks: np.ndarray,
    drawn: np.ndarray,
    eye: np.ndarray,
    rows: np.ndarray,
    gaps_px: np.ndarray,
    news_gaps: np.ndarray,
    depths_m: np.ndarray,
    surprises: np.ndarray,
    focal_px: float,
    span_m: tuple[float, float],
    weights: tuple[float, float, float],
) -> None:
    """Update every voxel in view.

    `gaps_px` is each pixel's distance from a marked one, and `news_gaps` each cell's from an
    unexplained one. Nothing is seen beyond `depths_m`. Nothing new appears nearer than `span_m`
    begins. A hit says the less the more of the picture would give one: `surprises` has that
    factor for each tolerance in pixels. `weights` are those of a hit, a miss and a look.
    """
    _, height, width = gaps_px.shape
    reach = span_m[1] / VOXEL_M
    for x in range(max(int(eye[0] - reach), 0), min(int(eye[0] + reach) + 1, looks.shape[0])):
        for y in range(max(int(eye[1] - reach), 0), min(int(eye[1] + reach) + 1, looks.shape[1])):
            dx, dy = x - eye[0], y - eye[1]
            spare = reach * reach - dx * dx - dy * dy
            if spare <= 0:
                continue
            u, v = rows[0, 0] * dx + rows[0, 1] * dy, rows[1, 0] * dx + rows[1, 1] * dy
            w = rows[2, 0] * dx + rows[2, 1] * dy
            du, dv, dw = rows[0, 2], rows[1, 2], rows[2, 2]
            low, high = _clip_span(-math.sqrt(spare), math.sqrt(spare), w - 2, dw)
            low, high = _clip_span(low, high, u, du)
            low, high = _clip_span(low, high, v, dv)
            low, high = _clip_span(low, high, (width - 1) * w - u, (width - 1) * dw - du)
            low, high = _clip_span(low, high, (height - 1) * w - v, (height - 1) * dw - dv)
            if low > high:
                continue
            last = min(math.floor(high + eye[2]) + 1, looks.shape[2])
            for z in range(max(math.ceil(low + eye[2]), 0), last):
                dz = z - eye[2]
                scale = 1 / (w + dw * dz)
                column, row = int((u + du * dz) * scale + 0.5), int((v + dv * dz) * scale + 0.5)
                per_m = scale / VOXEL_M
                if depths_m[row, column] * per_m < 1:
                    continue
                hit_px, may_appear = focal_px * (HIT_M * per_m + HIT_RAD), span_m[0] * per_m < 1
                sure_steel, sure_wire = min(STEEL_SURE_M * per_m, 1), min(WIRE_SURE_M * per_m, 1)
                steel, wire = evidence[STEEL, x, y, z], evidence[WIRE, x, y, z]
                down, across, width_px = (
                    row // CELL_PX,
                    column // CELL_PX,
                    min(int(hit_px), MAX_HIT_PX),
                )
                if gaps_px[STEEL, row, column] < hit_px:
                    is_cause = CELL_PX * news_gaps[STEEL, down, across] < hit_px
                    gain = weights[0] * surprises[STEEL, width_px]
                    steel = _hit(steel, gain, is_cause, may_appear)
                else:
                    steel = _miss(steel, 3 * weights[1] * sure_steel**2)
                if gaps_px[WIRE, row, column] < hit_px:
                    is_cause = (
                        CELL_PX * news_gaps[WIRE, down, across] < hit_px or drawn[x, y, z] > 0
                    )
                    gain = weights[0] * surprises[WIRE, width_px]
                    wire = _hit(wire, gain, is_cause, may_appear)
                elif gaps_px[STEEL, row, column] > 2:  # against steel, a wire is lost
                    wire = _miss(wire, 2.2 * weights[1] * sure_wire)
                evidence[STEEL, x, y, z], evidence[WIRE, x, y, z] = steel, wire
                looks[x, y, z] = min(looks[x, y, z] + int(weights[2] * sure_wire**2 + 0.5), 255)
