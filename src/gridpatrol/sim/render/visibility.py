"""Which triangle is nearest at each sample: the renderer's first stage.

A picture has 2 x 2 samples a pixel. Sample (2x + 1, 2y + 1) is the centre of pixel (x, y), and the
eight around it lie on the pixel's edges and corners. So labels come from the exact centre, and
colour is filtered evenly about that same point. Labels alone, and shadows, have one sample a pixel.
"""

import numpy as np

from gridpatrol.compute.kernels import clamp, mix
from gridpatrol.compute.lanes import (
    LANES,
    ROW_THREADS,
    ceil_to_int,
    floor,
    in_lane,
    in_lane3,
    keep_nearest,
    lane_bits,
    lanes_from,
    load12,
    lowest_bit,
    to_float,
    to_int,
    vec,
    where,
    where3,
)
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.render.culling import TO_CAMERA, placement_of, transform
from gridpatrol.sim.render.geometry_tables import (
    CLUSTER_ROW,
    CORNERS,
    FIRST_PRIMITIVE,
    PRIMITIVE_ROW,
)
from gridpatrol.sim.render.kernel_camera import NEAR_M, KernelCamera
from gridpatrol.sim.scene import CLUSTER

EMPTY = -1  # the id where there is nothing
NO_DEPTH_M = 1e9  # the depth of the sky
EMPTY_SAMPLE = int(np.float32(1 / NO_DEPTH_M).view(np.int32)) << 32 | 0xFFFFFFFF
ROW_PADDING = 8  # spare samples after each row, so that a span may be written in whole lanes
# The focal length, the centre's column and row, and the width and height, all in samples.
Grid = tuple[float, float, float, float, float]
# Its top corner and first row; its middle corner and end row; its long, upper and lower edges'
# slopes; its farthest corner; and the gradient of its inverse depth.
Triangle = tuple[Vec, Vec, Vec, Vec, Vec]


def sample_grid(camera: KernelCamera, per_px: int) -> Grid:
    zoom, shift = to_float(per_px), to_float(per_px - 1)
    return (
        zoom * camera["focal"],
        zoom * camera["centre_x"] + shift,
        zoom * camera["centre_y"] + shift,
        zoom * camera["width"] + shift,
        zoom * camera["height"] + shift,
    )


def project(grid: Grid, point: Vec) -> Vec:
    """Give a point's column, row and inverse depth, which is linear across the screen."""
    inverse_depth = 1.0 / max(point[2], NEAR_M)
    zoom = grid[0] * inverse_depth
    return grid[1] + point[0] * zoom, grid[2] + point[1] * zoom, inverse_depth


def cut_at_near_plane(front: Vec, behind: Vec) -> Vec:
    return mix(front, behind, (front[2] - NEAR_M) / (front[2] - behind[2]))


def load_corners(primitives: np.ndarray, first: int) -> tuple[Vec, Vec, Vec]:
    a, b, c = load12(primitives, first, CORNERS)
    return vec(a), (a[3], b[0], b[1]), (b[2], b[3], c[0])


def _ordered(upper: Vec, lower: Vec) -> tuple[Vec, Vec]:
    return where3(upper[1] > lower[1], lower, upper), where3(upper[1] > lower[1], upper, lower)


def _set_up(grid: Grid, a: Vec, b: Vec, c: Vec) -> tuple[Triangle, bool]:
    """Ready a projected triangle for its rows, and say whether it touches any sample."""
    a, b = _ordered(a, b)
    b, c = _ordered(b, c)
    a, b = _ordered(a, b)
    area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
    per_area = 1.0 / where(abs(area) < 1e-9, 1.0, area)
    per_x = ((b[2] - a[2]) * (c[1] - a[1]) - (c[2] - a[2]) * (b[1] - a[1])) * per_area
    per_y = ((c[2] - a[2]) * (b[0] - a[0]) - (b[2] - a[2]) * (c[0] - a[0])) * per_area
    slopes = (
        (c[0] - a[0]) / max(c[1] - a[1], 1e-12),
        (b[0] - a[0]) / max(b[1] - a[1], 1e-12),
        (c[0] - b[0]) / max(c[1] - b[1], 1e-12),
    )
    # A corner that was cut at the near plane is far off the screen, and would round the depth away.
    origin = where3(a[2] < b[2], a, b)
    origin = where3(origin[2] < c[2], origin, c)
    top, bottom = -floor(-clamp(a[1], 0.0, grid[4])), -floor(-clamp(c[1], 0.0, grid[4]))
    left, right = min(min(a[0], b[0]), c[0]), max(max(a[0], b[0]), c[0])
    # Far away, most triangles lie between two rows or two columns of samples.
    is_seen = (
        (top < bottom)
        & (abs(area) >= 1e-9)
        & (right >= 0.0)
        & (left < grid[3])
        & (floor(right) >= left)
    )
    return ((a[0], a[1], top), (b[0], b[1], bottom), slopes, origin, (per_x, per_y, 0.0)), is_seen


def _fill(
    triangle: Triangle, width: float, primitive: int, thread: int, samples: np.ndarray
) -> None:
    """Draw this thread's rows of one triangle."""
    a, b, slopes, origin, gradient = triangle
    for row in range(to_int(a[2]) + thread, to_int(b[2]), ROW_THREADS):
        y = to_float(row)
        long_x = a[0] + (y - a[1]) * slopes[0]
        short_x = where(y < b[1], a[0] + (y - a[1]) * slopes[1], b[0] + (y - b[1]) * slopes[2])
        first = ceil_to_int(clamp(min(long_x, short_x), 0.0, width))
        end = min(max(long_x, short_x), width)
        at_origin, line = origin[2] + (y - origin[1]) * gradient[1], samples[np.uint64(row)]
        while True:
            columns = lanes_from(first)
            x = to_float(columns)
            inverse_depth = where(x < end, at_origin + (x - origin[0]) * gradient[0], 0.0)
            keep_nearest(line, columns, inverse_depth, primitive)
            first += LANES
            if to_float(first) >= end:
                break


def _fill_clipped(
    grid: Grid, a: Vec, b: Vec, c: Vec, primitive: int, thread: int, samples: np.ndarray
) -> None:
    """Draw the part of a triangle, in the camera's axes, that lies beyond the near plane."""
    while not (a[2] >= NEAR_M > c[2]):
        a, b, c = b, c, a
    is_quadrilateral = b[2] >= NEAR_M
    first, last = project(grid, a), project(grid, cut_at_near_plane(a, c))
    second = project(grid, b if is_quadrilateral else cut_at_near_plane(a, b))
    for _ in range(1 + is_quadrilateral):
        triangle, is_seen = _set_up(grid, first, second, last)
        if is_seen:
            _fill(triangle, grid[3], primitive, thread, samples)
        first = project(grid, cut_at_near_plane(b, c))


def draw_triangles(
    view: int,
    work: int,
    place: int,
    cameras: np.ndarray,
    primitives: np.ndarray,
    clusters: np.ndarray,
    placements: np.ndarray,
    lists: np.ndarray,
    counts: np.ndarray,
    per_px: int,
    samples: np.ndarray,
) -> None:
    """Draw the triangle at one place of a cluster. `work` counts through the clusters' threads.

    `samples` is a visibility buffer, or for a shadow map, float32 inverse depths alone.
    """
    if work // ROW_THREADS >= counts[view, 0]:
        return
    cluster, thread = lists[view, 0, work // ROW_THREADS], work % ROW_THREADS
    start = placement_of(clusters[view], cluster)
    grid, matrix = sample_grid(cameras[view], per_px), load12(placements[view], start, TO_CAMERA)
    stored = to_int(clusters[view, cluster * CLUSTER_ROW + FIRST_PRIMITIVE]) * CLUSTER + place
    a, b, c = load_corners(primitives[view], stored * PRIMITIVE_ROW)
    a, b, c = transform(matrix, a), transform(matrix, b), transform(matrix, c)
    t, is_seen = _set_up(grid, project(grid, a), project(grid, b), project(grid, c))
    nearest, farthest = min(min(a[2], b[2]), c[2]), max(max(a[2], b[2]), c[2])
    first_id = cluster * CLUSTER + in_lane(place, 0)
    waiting = lane_bits(is_seen & (nearest >= NEAR_M))
    while waiting:
        lane, waiting = lowest_bit(waiting), waiting & (waiting - 1)
        own = (
            in_lane3(t[0], lane),
            in_lane3(t[1], lane),
            in_lane3(t[2], lane),
            in_lane3(t[3], lane),
            in_lane3(t[4], lane),
        )
        _fill(own, grid[3], first_id + lane, thread, samples[view])
    waiting = lane_bits((nearest < NEAR_M) & (farthest >= NEAR_M))
    while waiting:
        lane, waiting = lowest_bit(waiting), waiting & (waiting - 1)
        p, q, r = in_lane3(a, lane), in_lane3(b, lane), in_lane3(c, lane)
        _fill_clipped(grid, p, q, r, first_id + lane, thread, samples[view])
