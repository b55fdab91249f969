"""Telling the separate strings in a mesh's `insulator` parts."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from gridpatrol.core.errors import InputError
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString

CELL_M = 0.04
JOINING_M = 0.2  # discs nearer than this are of one string
MOST_STRINGS = 48
MOST_RADIUS_M, MOST_LENGTH_M = 0.8, 15.0


def _string_of(points_m: np.ndarray) -> InsulatorString:
    offsets_m = points_m - points_m.mean(axis=0)
    axis = np.linalg.eigh(offsets_m.T @ offsets_m)[1][:, -1]
    along_m = offsets_m @ axis
    ends_m = points_m.mean(axis=0) + np.array([[along_m.min()], [along_m.max()]]) * axis
    radius_m = float(np.linalg.norm(offsets_m - along_m[:, None] * axis, axis=1).max())
    if radius_m > min(MOST_RADIUS_M, np.ptp(along_m)) or np.ptp(along_m) > MOST_LENGTH_M:
        raise InputError(
            f"a part of the class insulator is {np.ptp(along_m):.2g} m long and "
            f"{2 * radius_m:.2g} m thick, which is no string. Check the patterns, and leave "
            "a gap between strings that meet."
        )
    return InsulatorString(ends_m[None], radius_m)


def strings_in(corners: np.ndarray) -> tuple[InsulatorString, ...]:
    vertices = corners.reshape(-1, 3)
    cells, cell_of = np.unique(np.round(vertices / CELL_M), axis=0, return_inverse=True)
    of_triangle = cell_of.reshape(-1, 3)
    near = KDTree(cells).query_pairs(JOINING_M / CELL_M, output_type="ndarray")
    pairs = np.vstack([near, of_triangle[:, :2], of_triangle[:, 1:]])
    links = coo_array((np.ones(len(pairs), bool), pairs.T), (len(cells),) * 2)
    count, group_of = connected_components(links, directed=False)
    if count > MOST_STRINGS:
        raise InputError(
            f"the insulator parts make {count} strings, past the limit of {MOST_STRINGS}."
        )
    groups = (vertices[group_of[cell_of.ravel()] == group] for group in range(count))
    return tuple(_string_of(np.unique(points.round(6), axis=0)) for points in groups)
