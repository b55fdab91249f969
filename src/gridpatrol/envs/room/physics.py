"""The physics of a room, which becomes solid as the robot comes near it."""

import numpy as np

from gridpatrol.sim.physics import Physics
from gridpatrol.sim.scene import CLUSTER, Scene, merge
from gridpatrol.sim.worlds.cabinet.panel import control_triangles
from gridpatrol.sim.worlds.room.room import Room

SLACK_M = 0.3  # added with what is in reach, so that there are few bodies
FLOOR_M = 0.01  # what is lower is left to the physics' own plane


class RoomPhysics(Physics):
    """A room has 100,000 triangles, most of them on doors that the robot passes at a distance.

    So they are given to PyBullet a cluster at a time, and a cabinet's handles all together.
    """

    def __init__(self, rate_hz: float, room: Room) -> None:
        super().__init__(rate_hz)
        self._bare, self._parts = room.bare.levels[0], room.parts
        self._is_control = control_triangles(self._bare)
        handles = Scene(tuple(room.parts)).placed_spheres
        self._spheres = np.vstack([handles, self._bare.triangle_spheres]).T
        self._is_waiting = np.ones(self._spheres.shape[1], bool)
        self._handles: dict[int, list[int]] = {}
        self._fixed_controls: list[int] = []

    @property
    def controls(self) -> list[int]:
        """The bodies, so far, of all that a touch could operate."""
        return self._fixed_controls + [body for own in self._handles.values() for body in own]

    def _add(self, is_wanted: np.ndarray) -> None:
        handles, clusters = np.split(is_wanted & self._is_waiting, [len(self._parts)])
        self._is_waiting &= ~is_wanted
        for cabinet in np.flatnonzero(handles).tolist():
            self._handles[cabinet] = self.add_static_mesh(merge([self._parts[cabinet]]).corners)
        chosen = np.flatnonzero(clusters.repeat(CLUSTER)[: len(self._is_control)])
        corners, is_control = self._bare.corners[chosen], self._is_control[chosen]
        self.add_static_mesh(corners[~is_control & (corners[..., 2].max(axis=1) > FLOOR_M)])
        self._fixed_controls += self.add_static_mesh(corners[is_control])

    def add_near(self, place_m: np.ndarray, reach_m: float) -> None:
        """Make solid all that is within reach of a place on the floor, at any height."""
        x, y, _, radii_m = self._spheres
        gaps_m = np.hypot(x - place_m[0], y - place_m[1]) - radii_m
        if (self._is_waiting & (gaps_m < reach_m)).any():
            self._add(gaps_m < reach_m + SLACK_M)

    def take_out_handles(self, cabinet: int) -> None:
        """Leave a cabinet without its handles for good, so that hinges can take their place."""
        self._is_waiting[cabinet] = False
        for body in self._handles.pop(cabinet, ()):
            self.remove(body)

    def cast_rays(self, origin_m: np.ndarray, ends_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.add_near(origin_m, np.linalg.norm(ends_m - origin_m, axis=1).max())
        return super().cast_rays(origin_m, ends_m)
