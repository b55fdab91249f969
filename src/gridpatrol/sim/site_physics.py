"""The physics of an outdoor site, which becomes solid as the robot comes near it."""

from collections.abc import Sequence

import numpy as np

from gridpatrol.geometry.transforms import from_segments
from gridpatrol.sim.physics import Physics, solid_triangles
from gridpatrol.sim.scene import Role, Scene, merge

SLACK_M = 2.0  # of travel, between searches for what has come within reach


class SitePhysics(Physics):
    """A wood has millions of triangles, and a flight comes near few of them.

    So entities are given to PyBullet only when a robot or a ray could touch them.
    """

    def __init__(self, rate_hz: float, scene: Scene) -> None:
        super().__init__(rate_hz)
        floor_m = scene.ground.floor_m if scene.ground else 0.0
        self._call("resetBasePositionAndOrientation", self._floor, (0, 0, floor_m), (0, 0, 0, 1))
        self._scene, self._searched_m = scene, np.full(3, np.inf)
        self._is_waiting = scene.roles & (Role.MOVING | Role.PAVING) == 0
        self._poses = scene.poses
        self._swaying: list[tuple[int, int, np.ndarray]] = []  # body, entity, its inverse pose
        self._is_near = np.zeros(len(scene.entities), bool)

    def _add(self, is_wanted: np.ndarray) -> None:
        """Make these entities solid, and bring those that sway to their present poses."""
        for index in np.flatnonzero(is_wanted & self._is_waiting).tolist():
            entity = self._scene.entities[index]
            bodies = self.add_static_mesh(solid_triangles(merge([entity]))[0])
            if entity.role & Role.SWAYING:
                self._swaying += [(body, index, np.linalg.inv(entity.pose)) for body in bodies]
        self._is_waiting &= ~is_wanted
        if swaying := [found for found in self._swaying if is_wanted[found[1]]]:
            bodies, indices, unposed = map(list, zip(*swaying, strict=True))
            self.shift(bodies, self._poses[indices] @ unposed)

    def sway(self, poses: Sequence[np.ndarray] = ()) -> None:
        """Take the moving entities' poses for the next `add_near` and rays, or else the mean."""
        self._poses = self._scene.poses_with(poses)

    def add_near(self, point_m: np.ndarray, reach_m: float) -> None:
        """Make solid all that a robot at this point could reach. Keep to one `reach_m`."""
        if np.linalg.norm(point_m - self._searched_m) > SLACK_M:
            self._searched_m = np.array(point_m)
            self._is_near = self._scene.gaps_m(point_m, self._poses) < reach_m + SLACK_M
        self._add(self._is_near)

    def cast_rays(self, origin_m: np.ndarray, ends_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Cast rays as `Physics` does, after making solid all that they could meet."""
        spheres, end_m = self._scene.placed_spheres, ends_m.mean(axis=0)
        offsets_m = from_segments(spheres[:, :3], origin_m, end_m - origin_m)
        gaps_m = np.linalg.norm(offsets_m, axis=1) - spheres[:, 3]
        self._add(gaps_m < np.linalg.norm(ends_m - end_m, axis=1).max())
        return super().cast_rays(origin_m, ends_m)
