"""Standing a user's mesh up in a tower's axes, in metres, with its parts sorted by class."""

import math
from dataclasses import dataclass
from fnmatch import fnmatchcase

import cv2
import numpy as np
from scipy.spatial import KDTree

from gridpatrol.errors import InputError
from gridpatrol.geometry.transforms import yaw_matrix
from gridpatrol.sim.mesh_files import MeshFile
from gridpatrol.sim.mesh_formats.scene_graph import Part
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString
from gridpatrol.sim.worlds.pylon.mesh_settings import HEIGHT_M, MeshSettings, PartRule
from gridpatrol.sim.worlds.pylon.mesh_strings import strings_in

MAX_ATTACHMENT_GAP_M = 1.0
UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_TO_Z_UP = {"z": np.eye(3), "y": np.eye(3)[[2, 0, 1]], "x": np.eye(3)[[1, 2, 0]]}


@dataclass(frozen=True)
class StoodTower:
    """In metres, on the ground at the origin, with its arms along x."""

    pieces: tuple[tuple[PartRule, np.ndarray], ...]
    strings: tuple[InsulatorString, ...]  # the mesh's own
    attachments_m: np.ndarray
    earth_wires_m: np.ndarray
    ground_m: np.ndarray  # triangles, if the mesh brings its ground
    up: str  # the mesh's own axis
    height_m: float
    base_side_m: float
    reach_m: float  # of the longest arm


def _fits(part: Part, pattern: str) -> bool:
    names, wanted = (name.casefold() for name in part.names), pattern.casefold()
    return any(name == wanted or fnmatchcase(name, wanted) for name in names)


def _rule_for(part: Part, rules: dict[str, PartRule], used: set[str]) -> PartRule:
    fitting = [pattern for pattern in rules if _fits(part, pattern)]
    used.update(fitting[:1])
    return rules[fitting[0]] if fitting else PartRule.model_validate({})


def _pieces(tower: MeshSettings, file: MeshFile) -> dict[PartRule, np.ndarray]:
    groups, used = dict[PartRule, list[np.ndarray]](), set[str]()
    for part in file.parts:
        groups.setdefault(_rule_for(part, tower.parts, used), []).append(part.corners)
    if unused := [pattern for pattern in tower.parts if pattern not in used]:
        if any(_fits(part, unused[0]) for part in file.parts):
            raise InputError(
                f'earlier patterns take every part that "{unused[0]}" fits. Put it first.'
            )
        listed = "; ".join(", ".join(part.names[:4]) for part in file.parts[:12])
        raise InputError(
            f'the pattern "{unused[0]}" fits no part of {tower.mesh.name}. Its parts go by: '
            f"{listed}{'; and more' * (len(file.parts) > 12)}."
        )
    kept = {rule: np.concatenate(found) for rule, found in groups.items() if rule.label != "ignore"}
    if all(rule.label != "pylon" for rule in kept):
        raise InputError(f'"parts" leaves nothing of {tower.mesh.name} in the class pylon.')
    return kept


def _up_axis(tower: MeshSettings, file: MeshFile, sizes: np.ndarray) -> str:
    up = tower.up or file.up or "xyz"[sizes.argmax()]
    if not tower.up and sizes["xyz".index(up)] < 0.8 * sizes.max():
        raise InputError(
            f"{tower.mesh.name} says that {up} is up, and would then lie on its side. "
            f'Set "up: {"xyz"[sizes.argmax()]}", or "up: {up}" if it is that wide.'
        )
    return up


def _trimmed(rule: PartRule, corners: np.ndarray, up: str) -> np.ndarray:
    if rule.ignore_above is None:
        return corners
    heights = corners[..., "xyz".index(up)].mean(axis=1)
    if not (is_kept := heights <= rule.ignore_above).any():
        raise InputError(
            f'"ignore_above: {rule.ignore_above:g}" leaves nothing of its parts, which lie from '
            f"{heights.min():.4g} to {heights.max():.4g} along {up}."
        )
    return corners[is_kept]


def _scale_m(tower: MeshSettings, file: MeshFile, height: float) -> float:
    if tower.height_m and height:
        return tower.height_m / height
    unit_m = UNITS_M[tower.units] if tower.units else file.unit_m
    if not HEIGHT_M[0] <= height * unit_m <= HEIGHT_M[1]:
        likely = [
            f'"units: {name}" ({height * size_m:.0f} m)'
            for name, size_m in UNITS_M.items()
            if HEIGHT_M[0] <= height * size_m <= HEIGHT_M[1]
        ]
        raise InputError(
            f"{tower.mesh.name} would be {height * unit_m:.4g} m high, and a tower is "
            f"{HEIGHT_M[0]} to {HEIGHT_M[1]} m: that is likely a mistake in its units. "
            f"Set {' or '.join([*likely, 'a true height_m'])}."
        )
    return unit_m


def _arms_yaw_rad(tower: MeshSettings, upright: np.ndarray, points: np.ndarray) -> float:
    """The way that its upper part is widest, unless the line's way is given."""
    if tower.line_along:
        east, north, up = upright[:, "xyz".index(tower.line_along)]
        if up:
            raise InputError(f'"line_along" cannot be {tower.line_along}, which is up.')
        return math.atan2(north, east) + math.pi / 2
    heights = points[:, 2] - points[:, 2].min()
    upper = points[heights >= 0.4 * heights.max(), :2]
    hull = cv2.convexHull((upper - upper.mean(axis=0)).astype(np.float32))[:, 0].astype(float)
    # The mean over all bearings, since the single widest runs between two corners.
    yaws = np.radians(np.arange(0, 180, 0.5))
    widths = np.ptp(hull @ np.array([np.cos(yaws), np.sin(yaws)]), axis=0)
    return float(np.angle(np.sum(widths**2 * np.exp(2j * yaws))) / 2)


def _near_each_other(corners: np.ndarray) -> np.ndarray:
    """In an order in which runs of triangles are compact, so that whole runs can be culled."""
    return corners[KDTree(corners.mean(axis=1), compact_nodes=False).indices]


def _check_attached(tower: MeshSettings, points_m: np.ndarray, corners_m: np.ndarray) -> None:
    from trimesh.triangles import closest_point  # which is slow to import

    given = (*tower.attachments, *tower.earth_wires)
    lows_m, highs_m = corners_m.min(axis=1), corners_m.max(axis=1)
    for point, point_m in zip(given, points_m, strict=True):
        gap_m = np.linalg.norm(corners_m - point_m, axis=2).min()
        near_m = corners_m[((lows_m - gap_m <= point_m) & (point_m <= highs_m + gap_m)).all(axis=1)]
        with np.errstate(all="ignore"):  # of triangles that have no area
            nearest_m = closest_point(near_m, np.broadcast_to(point_m, (len(near_m), 3)))
        gap_m = np.nanmin(np.linalg.norm(nearest_m - point_m, axis=1), initial=gap_m)
        if gap_m > MAX_ATTACHMENT_GAP_M:
            raise InputError(
                f"the point {list(point)} is {gap_m:.1f} m from the nearest part of "
                f"{tower.mesh.name}. Give it in the mesh's own axes and units."
            )


def stand_up(tower: MeshSettings, file: MeshFile) -> StoodTower:
    pieces = _pieces(tower, file)
    own = np.concatenate([c for rule, c in pieces.items() if rule.label == "pylon"])
    up = _up_axis(tower, file, np.ptp(own, axis=(0, 1)))
    pieces = {rule: _trimmed(rule, corners, up) for rule, corners in pieces.items()}
    own = np.concatenate([c for rule, c in pieces.items() if rule.label == "pylon"])
    land = [pieces.pop(rule) for rule in list(pieces) if rule.label == "ground"]
    vertices, upright = own.reshape(-1, 3), _TO_Z_UP[up]
    scale_m = _scale_m(tower, file, float(np.ptp(vertices @ upright[2])))
    turn = scale_m * (yaw_matrix(-_arms_yaw_rad(tower, upright, vertices @ upright.T)) @ upright).T
    vertices = vertices @ turn
    ground_m, height_m = vertices[:, 2].min(), float(np.ptp(vertices[:, 2]))
    feet = vertices[vertices[:, 2] < ground_m + 0.1 * height_m, :2]
    origin_m = np.append((feet.min(axis=0) + feet.max(axis=0)) / 2, ground_m)
    points_m = np.reshape([*tower.attachments, *tower.earth_wires], (-1, 3)) @ turn
    _check_attached(tower, points_m, np.concatenate(list(pieces.values())) @ turn)
    placed = [(rule, _near_each_other(c @ turn - origin_m)) for rule, c in pieces.items()]
    discs = [corners for rule, corners in placed if rule.label == "insulator"]
    return StoodTower(
        pieces=tuple(placed),
        strings=strings_in(np.concatenate(discs), own @ turn - origin_m) if discs else (),
        attachments_m=points_m[: len(tower.attachments)] - origin_m,
        earth_wires_m=points_m[len(tower.attachments) :] - origin_m,
        ground_m=_near_each_other(np.concatenate(land) @ turn - origin_m) if land else own[:0],
        up=up,
        height_m=height_m,
        base_side_m=float(np.ptp(feet, axis=0).max()),
        reach_m=float(np.abs(vertices[:, 0] - origin_m[0]).max()),
    )
