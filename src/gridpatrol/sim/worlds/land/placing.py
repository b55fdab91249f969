"""Standing things on the relief, near enough to be seen, and out of the space kept clear."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from gridpatrol.geometry.transforms import pose_of, transform_points
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.ground import Ground
from gridpatrol.sim.scene import Geometry, Model, Role
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.worlds.land.covers import Kind

FINEST_WITHIN_M = 125.0  # of the flight; farther things lose their finest level of detail
SEEN_SIZES = 55  # a thing is left out beyond this many times its own size from the flight
COVER_HEIGHT_M = 1.2  # a lower plant is ground cover, from which no clearance is kept
MIN_PRUNED_SHARE = 0.15
WORKS_MARGIN_M = 2.5  # half of the longest piece of a fence or a wire


def keep_clear(points_m: ArrayLike, radius_m: float, below_m: float = np.inf) -> np.ndarray:
    """Describe the space within `radius_m` of some points, from `below_m` under them upward.

    It is an upright cylinder for each point: x, y, the height of its floor, and its radius.
    """
    points_m = np.reshape(points_m, (-1, 3))
    return np.column_stack([points_m - (0, 0, below_m), np.full(len(points_m), radius_m)])


class Placer:
    def __init__(
        self, builder: SceneBuilder, ground: Ground, clear: np.ndarray, flown_m: np.ndarray
    ) -> None:
        """`clear` has rows from `keep_clear`. `flown_m` has x and y, at least every 50 m."""
        self._builder, self.ground, self._clear = builder, ground, clear
        self._clear_tree, self._flown = KDTree(clear[:, :2]), KDTree(flown_m)

    def from_flight_m(self, places_m: np.ndarray) -> np.ndarray:
        return self._flown.query(places_m)[0]

    def ceiling_m(self, places_m: np.ndarray, radii_m: np.ndarray) -> np.ndarray:
        """Give the height that things of these radii may reach, at these places of the plan."""
        reach_m = radii_m.max(initial=0) + self._clear[:, 3].max(initial=0)
        pairs = KDTree(places_m).sparse_distance_matrix(
            self._clear_tree, reach_m, output_type="ndarray"
        )
        pairs = pairs[pairs["v"] < radii_m[pairs["i"]] + self._clear[pairs["j"], 3]]
        ceilings_m = np.full(len(places_m), np.inf)
        np.minimum.at(ceilings_m, pairs["i"], self._clear[pairs["j"], 2])
        return ceilings_m

    def stand(
        self, model: Model, rows: np.ndarray, is_plant: bool = False, leans: bool = False
    ) -> None:
        """Stand a model at each row's x, y, yaw and scale, where there is room.

        A plant that is too tall is pruned. A thing that `leans` is square to the slope.
        """
        finest = model.levels[0]
        points = np.concatenate([p.reshape(-1, 3) for p in (finest.corners, finest.rod_ends)])
        radius, top = np.hypot(*points[:, :2].T).max(), points[:, 2].max()
        gaps_m = self.from_flight_m(rows[:, :2])
        is_seen = gaps_m < SEEN_SIZES * max(radius, top) * rows[:, 3]
        is_kept = is_seen & (self.ground.cover_at(rows) != Kind.WATER)
        rows, gaps_m = rows[is_kept], gaps_m[is_kept]
        feet_m, scales = self.ground.height_m(rows), rows[:, 3]
        turns = self._turns(rows, radius if leans else 0.0)
        tops = top + radius * np.hypot(*turns[:, :2, 2].T)
        allowed = (self.ceiling_m(rows[:, :2], radius * scales) - feet_m) / tops
        is_kept = allowed >= scales * (MIN_PRUNED_SHARE if is_plant else 1)
        # Pruned crowns are not all of one height.
        scales = np.where(allowed < scales, allowed * (0.8 + 0.2 * np.cos(9 * rows[:, 2])), scales)
        poses = np.tile(np.eye(4), (is_kept.sum(), 1, 1))
        poses[:, :3, :3] = turns[is_kept] * scales[is_kept, None, None]
        poses[:, :2, 3], poses[:, 2, 3] = rows[is_kept, :2], feet_m[is_kept]
        distant = Model(model.levels[1:], model.from_m_per_px[1:]) if model.from_m_per_px else model
        roles = Role.FIXED | Role.SCENERY, Role.GROUND_COVER | Role.SCENERY
        are_low = (is_plant & (top * scales[is_kept] < COVER_HEIGHT_M)).tolist()
        is_large = leans or not is_plant
        are_far = (
            gaps_m[is_kept] > FINEST_WITHIN_M + 8 * radius * scales[is_kept] * is_large
        ).tolist()
        for pose, is_far, is_low in zip(poses, are_far, are_low, strict=True):
            self._builder.add_instance(distant if is_far else model, pose, roles[is_low])

    def _turns(self, rows: np.ndarray, reach: float) -> np.ndarray:
        """Give each row's rotation. With a `reach`, it is square to the slope over that radius."""
        ups = np.tile([0.0, 0, 1], (len(rows), 1))
        for axis, step in enumerate(np.eye(2) if reach else ()):
            steps_m = reach * rows[:, 3:] * step
            behind_m, ahead_m = (
                self.ground.height_m(rows[:, :2] + way * steps_m) for way in (-1, 1)
            )
            ups[:, axis] = (behind_m - ahead_m) / (2 * steps_m[:, axis])
        ups /= np.linalg.norm(ups, axis=1, keepdims=True)
        lefts = np.cross(
            ups, np.column_stack([np.cos(rows[:, 2]), np.sin(rows[:, 2]), 0 * rows[:, 2]])
        )
        lefts /= np.linalg.norm(lefts, axis=1, keepdims=True)
        return np.stack([np.cross(lefts, ups), lefts, ups], axis=2)

    def _draped(self, flat: Geometry, pose: np.ndarray) -> Geometry:
        corners, ends = (
            transform_points(p, pose.astype(np.float32)) for p in (flat.corners, flat.rod_ends)
        )
        for points in (corners, ends):
            points[..., 2] += self.ground.height_m(points)
        normals = flat.normals @ pose[:3, :3].T.astype(np.float32)
        return replace(flat, corners=corners, normals=normals, rod_ends=ends)

    def pave(self, flat: Geometry, pose: np.ndarray) -> None:
        """Lay paving that was drawn on level land over the relief."""
        if len(flat.corners):
            self._builder.add_instance(Model((self._draped(flat, pose),)), pose_of(), Role.PAVING)

    def erect(self, flat: Geometry, pose: np.ndarray) -> None:
        """Stand fences and pole lines on the relief. A fence may have gaps, but a line may not."""
        own = self._draped(flat, pose)
        triangles, rods = (self._intrudes(points) for points in (own.corners, own.rod_ends))
        lines = own.rod_parts[own.material_labels[own.rod_materials] == Outdoor.CONDUCTOR]
        cut = np.intersect1d(lines, np.append(own.triangle_parts[triangles], own.rod_parts[rods]))
        triangles |= np.isin(own.triangle_parts, cut)
        if not (rods := rods | np.isin(own.rod_parts, cut)).all():
            model = Model((own.only(~triangles, ~rods),))
            self._builder.add_instance(model, pose_of(), Role.FIXED | Role.SCENERY)

    def _intrudes(self, primitives: np.ndarray) -> np.ndarray:
        margins_m = np.full(len(primitives), WORKS_MARGIN_M)
        return primitives[..., 2].max(axis=1) > self.ceiling_m(
            primitives[..., :2].mean(axis=1), margins_m
        )
