"""The one place that talks to PyBullet."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gridpatrol.core.camera import View
from gridpatrol.core.kernels import Vec
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.shapes import tubes

GRAVITY_MPS2 = 9.81
ROD_SIDES = 6
# Past these PyBullet refuses, or silently drops the rest. They are its limits on macOS, the lowest.
MOST_TRIANGLES = 2700
MOST_RAYS = 4000


class Motion(NamedTuple):
    position_m: Vec
    quaternion: tuple[float, float, float, float]  # x, y, z, w
    velocity_mps: Vec
    spin_rad_s: Vec  # about the world's axes


@contextmanager
def _muted() -> Iterator[None]:
    """PyBullet prints from C, past Python's streams."""
    sys.stdout.flush()
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        try:
            for stream in saved:
                os.dup2(nowhere.fileno(), stream)
            yield
        finally:
            for stream, copy in saved.items():
                os.dup2(copy, stream)
                os.close(copy)


@cache
def _pybullet() -> Any:
    """Imported on first use, so that rendering and training work where it is not installed."""
    with _muted():
        import pybullet
    return pybullet


def scene_triangles(scene: Scene, rod_sides: int = ROD_SIDES) -> tuple[np.ndarray, np.ndarray]:
    """The whole scene as triangles, and the material of each."""
    rods = tubes(scene.rod_ends, scene.rod_radii_m, rod_sides).corners
    rod_materials = np.repeat(scene.rod_materials, 2 * rod_sides)
    return np.concatenate([scene.corners, rods]), np.concatenate(
        [scene.triangle_materials, rod_materials]
    )


class Physics:
    """One private simulation, with a ground plane at z = 0."""

    def __init__(self, rate_hz: float) -> None:
        self._bullet = _pybullet()
        self._id = self._bullet.connect(self._bullet.DIRECT)
        self._call(
            "setPhysicsEngineParameter", fixedTimeStep=1 / rate_hz, deterministicOverlappingPairs=1
        )
        self._call("setGravity", 0, 0, -GRAVITY_MPS2)
        self._call(
            "createMultiBody", 0, self._call("createCollisionShape", self._bullet.GEOM_PLANE)
        )

    def _call(self, name: str, *args: Any, **options: Any) -> Any:
        return getattr(self._bullet, name)(*args, **options, physicsClientId=self._id)

    def close(self) -> None:
        if self._id >= 0:
            self._call("disconnect")
            self._id = -1

    def _mesh_shapes(self, creator: str, corners: np.ndarray, **options: Any) -> Iterator[int]:
        for first in range(0, len(corners), MOST_TRIANGLES):
            vertices = corners[first : first + MOST_TRIANGLES].reshape(-1, 3).tolist()
            indices = list(range(len(vertices)))  # without them the mesh would be a solid hull
            yield self._call(
                creator, self._bullet.GEOM_MESH, vertices=vertices, indices=indices, **options
            )

    def add_fixed(self, corners: np.ndarray) -> list[int]:
        """Triangles that never move, and stay open between. Gives their bodies."""
        shapes = self._mesh_shapes("createCollisionShape", corners)
        return [
            self._call("createMultiBody", 0, shape, useMaximalCoordinates=True) for shape in shapes
        ]

    def add_ball(
        self,
        radius_m: float,
        mass_kg: float,
        inertia_kg_m2: Vec,
        position_m: np.ndarray,
        yaw_rad: float,
    ) -> int:
        """A free body with none of PyBullet's built-in damping."""
        shape = self._call("createCollisionShape", self._bullet.GEOM_SPHERE, radius_m)
        turn = self._bullet.getQuaternionFromEuler((0, 0, yaw_rad))
        body = self._call("createMultiBody", mass_kg, shape, -1, position_m.tolist(), turn)
        self._call(
            "changeDynamics",
            body,
            -1,
            linearDamping=0,
            angularDamping=0,
            localInertiaDiagonal=inertia_kg_m2,
        )
        return body

    def motion(self, body: int) -> Motion:
        pose = self._bullet.getBasePositionAndOrientation(body, self._id)
        return Motion(*pose, *self._bullet.getBaseVelocity(body, self._id))

    def push(self, body: int, at_m: Vec, force_n: Vec, torque_nm: Vec) -> None:
        """In the world's axes, for the next step."""
        frame = self._bullet.WORLD_FRAME
        self._bullet.applyExternalForce(body, -1, force_n, at_m, frame, self._id)
        self._bullet.applyExternalTorque(body, -1, torque_nm, frame, self._id)

    def step(self) -> None:
        self._bullet.stepSimulation(self._id)

    def is_touching(self, body: int) -> bool:
        contacts = self._bullet.getContactPoints(body, physicsClientId=self._id)
        return any(contact[8] <= 0 or contact[9] > 0 for contact in contacts)  # distance, force

    def cast_rays(self, origin_m: np.ndarray, ends_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first body on each ray (-1 for none), and the share of the ray that lies before it.

        A ray that starts inside a ball passes out of it freely.
        """
        hits = []
        for first in range(0, len(ends_m), MOST_RAYS):
            ends = ends_m[first : first + MOST_RAYS].tolist()
            hits += self._call("rayTestBatch", [origin_m.tolist()] * len(ends), ends)
        return np.array([hit[0] for hit in hits]), np.array([hit[2] for hit in hits])

    def add_visible(
        self, corners: np.ndarray, normals: np.ndarray, colour: Sequence[float]
    ) -> None:
        """Triangles for `photograph` alone."""
        for first in range(0, len(corners), MOST_TRIANGLES):
            part = slice(first, first + MOST_TRIANGLES)
            options = {"rgbaColor": [*colour, 1], "normals": normals[part].reshape(-1, 3).tolist()}
            (shape,) = self._mesh_shapes("createVisualShape", corners[part], **options)
            self._call("createMultiBody", 0, -1, shape)

    def photograph(self, view: View, to_sun: np.ndarray) -> np.ndarray:
        """PyBullet's own software render, with shadows: the baseline for the renderer's speed."""
        lens, eye = view.lens, view.position_m
        pose = self._bullet.computeViewMatrix(eye, eye + view.axes[2], -view.axes[1])
        aspect = lens.width_px / lens.height_px
        projection = self._bullet.computeProjectionMatrixFOV(
            lens.vertical_fov_deg, aspect, 0.1, 3000
        )
        picture = self._call(
            "getCameraImage",
            lens.width_px,
            lens.height_px,
            pose,
            projection,
            lightDirection=to_sun.tolist(),
            shadow=1,
            renderer=self._bullet.ER_TINY_RENDERER,
        )[2]
        return np.asarray(picture, np.uint8).reshape(lens.height_px, lens.width_px, 4)[..., :3]
