"""Which entities and clusters a camera sees, at what level of detail, and where they lie."""

import math

import numpy as np

from gridpatrol.compute.kernels import add, dot, norm, scale, sub
from gridpatrol.compute.lanes import load4, load12, to_float, to_int, vec
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.render.geometry_tables import (
    CLUSTER_ROW,
    ENTITY,
    ENTITY_ROW,
    IS_ROD,
    LEVEL_CLUSTERS,
    LEVEL_SIZES,
    ROLE,
)
from gridpatrol.sim.render.kernel_camera import KernelCamera
from gridpatrol.sim.scene import MAX_LEVELS

# An entity's placement for one camera is a row of floats: the 3 x 4 matrix from its axes to the
# camera's; the turn from the world's axes to its own, each row followed by one coordinate of the
# camera's position there; its level of detail, or -1 if it is not drawn; and its scale.
TO_CAMERA, TO_LOCAL, CHOSEN_LEVEL, SCALE, PLACEMENT_ROW = 0, 12, 24, 25, 28
MIN_RADIUS_PX = 0.2  # of an entity that is drawn
Matrix = tuple[tuple[float, ...], tuple[float, ...], tuple[float, ...]]  # three rows of four


def rotate(matrix: Matrix, vector: Vec) -> Vec:
    return dot(vec(matrix[0]), vector), dot(vec(matrix[1]), vector), dot(vec(matrix[2]), vector)


def rotate_inverse(matrix: Matrix, vector: Vec) -> Vec:
    """Multiply by the transpose."""
    partial = add(scale(vec(matrix[0]), vector[0]), scale(vec(matrix[1]), vector[1]))
    return add(partial, scale(vec(matrix[2]), vector[2]))


def last_column(matrix: Matrix) -> Vec:
    return matrix[0][3], matrix[1][3], matrix[2][3]


def transform(matrix: Matrix, point: Vec) -> Vec:
    return add(rotate(matrix, point), last_column(matrix))


def _store(row: np.ndarray, first: int, vector: Vec, last: float) -> None:
    row[first], row[first + 1], row[first + 2], row[first + 3] = (
        vector[0],
        vector[1],
        vector[2],
        last,
    )


def _is_between(
    aside_m: float, ahead_m: float, radius_m: float, centre_px: float, side_px: float, focal: float
) -> bool:
    """Test a sphere against two opposite edges of the picture, and a pixel beyond each."""
    low, high = (-2.0 - centre_px) / focal, (side_px + 1.0 - centre_px) / focal
    is_past_low = ahead_m * low - aside_m < radius_m * math.sqrt(1.0 + low * low)
    return is_past_low and aside_m - ahead_m * high < radius_m * math.sqrt(1.0 + high * high)


def _is_in_view(camera: KernelCamera, centre: Vec, radius_m: float) -> bool:
    """Test a sphere that is given in the camera's axes. A tile's principal point is off centre."""
    x, y, z = centre
    return (
        z > -radius_m
        and _is_between(x, z, radius_m, camera["centre_x"], camera["width"], camera["focal"])
        and _is_between(y, z, radius_m, camera["centre_y"], camera["height"], camera["focal"])
    )


def place_entity(
    view: int,
    entity: int,
    cameras: np.ndarray,
    entities: np.ndarray,
    poses: np.ndarray,
    roles: int,
    placements: np.ndarray,
) -> None:
    """Write an entity's placement. It is drawn only if its role is among `roles`."""
    camera, table, first = cameras[view], entities[view], entity * ENTITY_ROW
    row, start = placements[view], entity * PLACEMENT_ROW
    row[start + CHOSEN_LEVEL] = -1.0
    if not to_int(table[first + ROLE]) & roles or camera["width"] == 0.0:
        return
    pose = load12(poses[view], entity * 12, 0)
    offset, size = sub(last_column(pose), vec(camera["position"])), norm(vec(pose[0]))
    axes = vec(camera["right"]), vec(camera["down"]), vec(camera["forward"])
    for index in range(3):
        _store(row, start + 4 * index, rotate_inverse(pose, axes[index]), dot(axes[index], offset))
        column = scale((pose[0][index], pose[1][index], pose[2][index]), 1.0 / (size * size))
        _store(row, start + TO_LOCAL + 4 * index, column, -dot(column, offset))
    sphere = load4(table, first, 0)
    centre, radius_m = transform(load12(row, start, TO_CAMERA), vec(sphere)), sphere[3] * size
    m_per_px = (norm(centre) - radius_m) / camera["focal"]
    if _is_in_view(camera, centre, radius_m) and radius_m > MIN_RADIUS_PX * m_per_px:
        level = 0
        for index in range(MAX_LEVELS - 1):
            level += m_per_px > size * table[first + LEVEL_SIZES + index]
        row[start + CHOSEN_LEVEL], row[start + SCALE] = to_float(level), size


def list_clusters(
    view: int,
    _: int,
    cameras: np.ndarray,
    entities: np.ndarray,
    clusters: np.ndarray,
    placements: np.ndarray,
    lists: np.ndarray,
    counts: np.ndarray,
) -> None:
    """List the clusters that a camera sees, and count them: the triangles', and then the rods'."""
    camera, table, row = cameras[view], clusters[view], placements[view]
    counts[view, 0], counts[view, 1] = 0, 0
    for entity in range(entities.shape[1] // ENTITY_ROW):
        start = entity * PLACEMENT_ROW
        if row[start + CHOSEN_LEVEL] < 0.0:
            continue
        span = entity * ENTITY_ROW + LEVEL_CLUSTERS + to_int(row[start + CHOSEN_LEVEL])
        matrix = load12(row, start, TO_CAMERA)
        for cluster in range(to_int(entities[view, span]), to_int(entities[view, span + 1])):
            sphere = load4(table, cluster * CLUSTER_ROW, 0)
            if _is_in_view(camera, transform(matrix, vec(sphere)), sphere[3] * row[start + SCALE]):
                kind = to_int(table[cluster * CLUSTER_ROW + IS_ROD])
                lists[view, kind, counts[view, kind]] = cluster
                counts[view, kind] += 1


def placement_of(clusters: np.ndarray, cluster: int) -> int:
    """Give where the placement of a cluster's entity starts."""
    return to_int(clusters[cluster * CLUSTER_ROW + ENTITY]) * PLACEMENT_ROW
