"""Telling the separate strings in a mesh's `insulator` parts.

Triangles that lie close form a cluster. A cluster of several columns of discs is taken apart,
pieces of one column are joined across missing discs, and columns side by side become twins.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from gridpatrol.errors import InputError
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString

CELL_M = 0.04
JOINING_M = 0.2  # discs nearer than this are of one cluster
MAX_STRINGS = 48
MAX_CLUSTERS = 10 * MAX_STRINGS
MAX_SHELLS = 1000  # in a cluster that is taken apart
MAX_RADIUS_M, MAX_LENGTH_M = 0.8, 15.0
PARALLEL = 0.95  # the cosine between two axes


@dataclass(frozen=True, eq=False)
class _Column:
    """Points, and the cylinder around their axis of symmetry."""

    points_m: np.ndarray
    centre_m: np.ndarray
    axis: np.ndarray
    length_m: float
    radius_m: float

    @classmethod
    def around(cls, points_m: np.ndarray) -> "_Column":
        offsets_m = points_m - points_m.mean(axis=0)
        (least, middle, most), axes = np.linalg.eigh(offsets_m.T @ offsets_m)
        axis = axes[:, -1 if most - middle >= middle - least else 0]  # a rod's, or a disc's
        along_m = offsets_m @ axis
        radius_m = np.linalg.norm(offsets_m - along_m[:, None] * axis, axis=1).max()
        centre_m = points_m.mean(axis=0) + (along_m.min() + along_m.max()) / 2 * axis
        return cls(points_m, centre_m, axis, float(np.ptp(along_m)), float(radius_m))

    @property
    def is_slender(self) -> bool:
        return self.length_m > 4 * self.radius_m

    @property
    def max_gap_m(self) -> float:
        """What two missing discs in a row leave, with room to spare."""
        return max(0.45, 4 * self.radius_m)

    def offsets_m(self, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far along the axis from the centre points lie, and how far from the axis."""
        along_m = (points_m - self.centre_m) @ self.axis
        across_m = points_m - self.centre_m - along_m[..., None] * self.axis
        return along_m, np.linalg.norm(across_m, axis=-1)


class _Steel:
    """The tower's own triangles. An arm between two columns in line makes them two strings."""

    def __init__(self, corners: np.ndarray) -> None:
        self._corners, self._low, self._high = corners, corners.min(axis=1), corners.max(axis=1)

    def crosses(self, column: _Column, at_m: np.ndarray) -> bool:
        """Whether steel lies where a disc would be. Caps, pins and a core keep near the axis."""
        from trimesh.triangles import closest_point

        reach_m = column.radius_m
        near = self._corners[((self._low < at_m + reach_m) & (self._high > at_m - reach_m)).all(1)]
        near = near[column.offsets_m(near)[1].max(axis=1) > reach_m]
        if not len(near):
            return False
        nearest_m = closest_point(near, np.tile(at_m, (len(near), 1)))
        return bool((np.linalg.norm(nearest_m - at_m, axis=1) < reach_m).any())


def _components(count: int, pairs: np.ndarray | list[tuple[int, int]]) -> list[np.ndarray]:
    """The indices in each connected group."""
    ends = np.reshape(pairs, (-1, 2)).astype(int).T
    links = coo_array((np.ones(ends.shape[1], bool), ends), (count, count))
    group_of = connected_components(links, directed=False)[1]
    return np.split(group_of.argsort(kind="stable"), np.bincount(group_of).cumsum()[:-1])


def _clusters(corners: np.ndarray, reach_m: float) -> list[np.ndarray]:
    """Groups of triangles whose corners meet, or come within reach."""
    cells, cell_of = np.unique(
        np.round(corners.reshape(-1, 3) / CELL_M), axis=0, return_inverse=True
    )
    near = KDTree(cells).query_pairs(reach_m / CELL_M, output_type="ndarray")
    touched = np.column_stack([cell_of.ravel(), len(cells) + np.arange(cell_of.size) // 3])
    groups = _components(len(cells) + len(corners), np.vstack([near, touched]))
    return [corners[group[group >= len(cells)] - len(cells)] for group in groups]


def _column_of(corners: np.ndarray) -> _Column:
    return _Column.around(np.unique(corners.reshape(-1, 3).round(6), axis=0))


def _continued(column: _Column, piece: _Column, steel: _Steel) -> _Column | None:
    """The two as one column, if the piece carries it on in line."""
    along_m, across_m = column.offsets_m(piece.centre_m)
    thicker = max(column, piece, key=lambda found: found.radius_m)
    gap_m = abs(along_m) - (column.length_m + piece.length_m) / 2
    if across_m > 1.5 * thicker.radius_m or gap_m > thicker.max_gap_m:
        return None
    whole = _Column.around(np.vstack([column.points_m, piece.points_m]))
    if whole.radius_m > 1.4 * thicker.radius_m or abs(whole.axis @ column.axis) < PARALLEL:
        return None
    middle_m = column.centre_m + np.sign(along_m) * (column.length_m + gap_m) / 2 * column.axis
    return None if gap_m > 2 * CELL_M and steel.crosses(whole, middle_m) else whole


def _joined(pieces: list[_Column], steel: _Steel) -> list[_Column]:
    """The longest piece takes in those in line with it, nearest first; and so on with the rest."""
    rest, columns = sorted(pieces, key=lambda piece: -piece.length_m), []
    while rest:
        column = rest.pop(0)
        for piece in sorted(rest, key=lambda p: np.linalg.norm(p.centre_m - column.centre_m)):
            if whole := _continued(column, piece, steel):
                column = whole
                rest.remove(piece)
        columns.append(column)
    return columns


def _taken_apart(cluster: np.ndarray, steel: _Steel) -> list[_Column]:
    """The columns of a twin or a V, and their fittings. Any other cluster stays whole."""
    if 1 < len(touching := _clusters(cluster, 0)) <= MAX_SHELLS:
        shells = [_column_of(shell) for shell in touching]
        # Discs in a column are nearer than their own width, and discs side by side cannot be.
        centres_m = [shell.centre_m for shell in shells]
        near = KDTree(centres_m).query_ball_point(centres_m, [1.7 * s.radius_m for s in shells])
        runs = _components(len(shells), [(a, b) for a, found in enumerate(near) for b in found])
        pieces = [_Column.around(np.vstack([shells[i].points_m for i in run])) for run in runs]
        pieces = _joined(pieces, steel)
        if sum(piece.is_slender and not _is_fitting(piece, pieces) for piece in pieces) > 1:
            return pieces
    return [_column_of(cluster)]


def _is_fitting(piece: _Column, columns: list[_Column]) -> bool:
    """Whether it is a ring, a horn or the like, beside a column of twice its length."""
    for column in columns:
        along_m, across_m = column.offsets_m(piece.centre_m)
        if (
            column.is_slender
            and column.length_m > 2 * piece.length_m
            and (not piece.is_slender or column.radius_m > 2 * piece.radius_m)
            and max(abs(along_m) - column.length_m / 2, across_m) < column.max_gap_m
        ):
            return True
    return False


def _are_twins(first: _Column, second: _Column) -> bool:
    along_m, across_m = first.offsets_m(second.centre_m)
    return bool(
        abs(first.axis @ second.axis) > PARALLEL
        and abs(along_m) < first.length_m / 4
        and across_m - first.radius_m - second.radius_m < JOINING_M
    )


def _string_of(columns: list[_Column]) -> InsulatorString:
    ends_m = []
    for column in columns:
        length_m, radius_m = column.length_m, column.radius_m
        if radius_m > min(MAX_RADIUS_M, length_m) or length_m > MAX_LENGTH_M:
            raise InputError(
                f"a part of the class insulator at a height of {column.centre_m[2]:.1f} m is "
                f"{length_m:.2g} m long and {2 * radius_m:.2g} m thick, which is no string. Check "
                "the patterns, and give the insulators a part of their own."
            )
        half_m = np.sign(column.axis @ columns[0].axis) * length_m / 2 * column.axis
        ends_m.append([column.centre_m - half_m, column.centre_m + half_m])
    return InsulatorString(np.array(ends_m), max(column.radius_m for column in columns))


def _check_count(count: int, limit: int) -> None:
    if count > limit:
        raise InputError(
            f"the insulator parts make {count} strings, past the limit of {MAX_STRINGS}."
        )


def strings_in(corners: np.ndarray, steel_corners: np.ndarray) -> tuple[InsulatorString, ...]:
    """From the triangles of the insulators and those of the tower, in metres."""
    clusters, steel = _clusters(corners, JOINING_M), _Steel(steel_corners)
    _check_count(len(clusters), MAX_CLUSTERS)
    pieces = [piece for cluster in clusters for piece in _taken_apart(cluster, steel)]
    _check_count(len(pieces), MAX_SHELLS)
    pieces = _joined(pieces, steel)
    columns = [piece for piece in pieces if not _is_fitting(piece, pieces)]
    pairs = combinations(range(len(columns)), 2)
    twins = _components(len(columns), [p for p in pairs if _are_twins(*(columns[i] for i in p))])
    _check_count(len(twins), MAX_STRINGS)
    strings = (_string_of([columns[index] for index in group]) for group in twins)
    return tuple(sorted(strings, key=lambda string: string.centre_m.round(2).tolist()))
