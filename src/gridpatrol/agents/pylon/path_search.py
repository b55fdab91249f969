"""Clearance fields and A* on a grid of 1 m, whose nodes are every second voxel of the map."""

import math

import numpy as np

from gridpatrol.agents.pylon.carving import VOXEL_M
from gridpatrol.compute.kernels import inlined, kernel

STRIDE = 2  # voxels from one node to the next
NODE_M = STRIDE * VOXEL_M
GREED = 1.6  # the heuristic's weight: paths are a little longer, and are found much sooner
BLIND_CLIMB = 1.3  # the factor on climbing straight up into unseen space


def clearances_m(is_occupied: np.ndarray, at_most_m: float) -> np.ndarray:
    """Give each node's distance from the nearest occupied voxel, up to a limit."""
    reach = math.ceil(at_most_m / VOXEL_M)
    kind = np.uint8 if 2 * reach**2 < 256 else np.uint16
    squares = np.multiply(~is_occupied, reach**2, dtype=kind, casting="unsafe")
    for _ in range(3):  # the distance transform is separable; each pass brings a new axis first
        padded = np.pad(squares, ((reach, reach), (0, 0), (0, 0)), constant_values=reach**2)
        least = squares[::STRIDE].copy()
        for shift in range(1, reach):
            before, after = padded[reach - shift : -reach - shift], padded[reach + shift :]
            nearer = np.minimum(before[::STRIDE], after[: len(squares) : STRIDE])
            np.minimum(least, nearer + kind(shift**2), out=least)
        squares = np.ascontiguousarray(least.transpose(1, 2, 0))
    return VOXEL_M * np.sqrt(squares, dtype=np.float32)


@inlined
def _push(keys: np.ndarray, nodes: np.ndarray, size: int, key: float, node: int) -> None:
    while size and keys[(size - 1) // 2] > key:
        parent = (size - 1) // 2
        keys[size], nodes[size], size = keys[parent], nodes[parent], parent
    keys[size], nodes[size] = key, node


@inlined
def _pop(keys: np.ndarray, nodes: np.ndarray, size: int) -> None:
    """Remove the root of a binary heap, which leaves `size` entries."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and keys[child + 1] < keys[child]:
            child += 1
        if keys[child] >= keys[size]:
            break
        keys[at], nodes[at], at = keys[child], nodes[child], child
    keys[at], nodes[at] = keys[size], nodes[size]


@kernel
def _search(
    costs: np.ndarray,
    is_seen: np.ndarray,
    ends: np.ndarray,
    totals: np.ndarray,
    parents: np.ndarray,
    keys: np.ndarray,
    nodes: np.ndarray,
) -> None:
    size_x, size_y, size_z = costs.shape
    nodes[0], size = (ends[0, 0] * size_y + ends[0, 1]) * size_z + ends[0, 2], 1
    totals[nodes[0]], goal = 0, (ends[1, 0] * size_y + ends[1, 1]) * size_z + ends[1, 2]
    while size and nodes[0] != goal and size < len(keys) - 27:
        node, size = nodes[0], size - 1
        _pop(keys, nodes, size)
        total = totals[node]
        if total < 0:  # it is closed
            continue
        totals[node] = -1
        x0, y0, z0 = node // (size_y * size_z), node // size_z % size_y, node % size_z
        for x in range(max(x0 - 1, 0), min(x0 + 2, size_x)):
            for y in range(max(y0 - 1, 0), min(y0 + 2, size_y)):
                for z in range(max(z0 - 1, 0), min(z0 + 2, size_z)):
                    step = costs[x, y, z] * math.sqrt((x - x0) ** 2 + (y - y0) ** 2 + (z - z0) ** 2)
                    if x == x0 and y == y0 and z > z0 and not is_seen[x, y, z]:
                        step *= BLIND_CLIMB
                    other = (x * size_y + y) * size_z + z
                    if total + step < totals[other]:
                        totals[other], parents[other] = total + step, node
                        left = (x - ends[1, 0]) ** 2 + (y - ends[1, 1]) ** 2 + (z - ends[1, 2]) ** 2
                        _push(keys, nodes, size, total + step + GREED * math.sqrt(left), other)
                        size += 1


def _straightened(path: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Cut each corner where a straight line costs no more, and give a point for every step."""
    lengths = np.linalg.norm(np.diff(path, axis=0), axis=1)
    totals = np.append(0, np.cumsum(lengths * costs[tuple(path[1:].T)]))
    points, at = [path[:1].astype(float)], 0
    while at < len(path) - 1:
        ways, shares = path[at + 1 :] - path[at], np.linspace(0, 1, len(path) - at + 1)[1:, None]
        cells = np.rint(path[at] + shares * ways[:, None]).astype(int)
        spans = np.linalg.norm(ways, axis=1)
        direct = costs[tuple(np.moveaxis(cells, -1, 0))].mean(axis=1) * spans
        best = np.flatnonzero(direct <= 1.02 * (totals[at + 1 :] - totals[at])).max(initial=0)
        points.append(np.linspace(path[at], path[at + 1 + best], round(spans[best]) + 1)[1:])
        at += 1 + best
    return np.concatenate(points)


def cheapest_path(
    costs: np.ndarray, is_seen: np.ndarray, start: np.ndarray, goal: np.ndarray
) -> np.ndarray | None:
    """Give points about a node apart, from one node to another. An infinite cost is a wall."""
    totals, parents = np.full(costs.size, np.inf, np.float32), np.full(costs.size, -1, np.int32)
    keys, nodes = np.empty(4 * costs.size + 99, np.float32), np.empty(4 * costs.size + 99, np.int32)
    _search(costs, is_seen, np.array([start, goal]), totals, parents, keys, nodes)
    path = [int(np.ravel_multi_index(tuple(goal), costs.shape))]
    if np.isinf(totals[path[0]]):
        return None
    while parents[path[-1]] >= 0:
        path.append(parents[path[-1]])
    return _straightened(np.column_stack(np.unravel_index(path[::-1], costs.shape)), costs)
