"""The baseline: PyBullet's own software renderer, on the same scene."""

import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from gridpatrol.envs.base import Shot
from gridpatrol.geometry.camera import Camera
from gridpatrol.sim.bullet import bullet, mesh_parts
from gridpatrol.sim.scene import Entity, Geometry, Model, Role, Scene, merge
from gridpatrol.sim.shapes import Mesh, box, tubes

NEAR_M, FAR_M = 0.05, 3000.0


def _at_their_detail(scene: Scene, camera: Camera) -> Iterator[Entity]:
    """Give each fixed entity at the level of detail that our renderer would draw."""
    gaps_m = scene.gaps_m(camera.position_m, scene.poses)
    for entity, gap_m in zip(scene.entities, gaps_m, strict=True):
        m_per_px = gap_m / camera.lens.focal_px / math.hypot(*entity.pose[0, :3])
        level = entity.model.levels[bisect(entity.model.from_m_per_px, m_per_px)]
        if entity.role != Role.MOVING:
            yield replace(entity, model=Model((level,)))


class TinyRenderer:
    """Draws the cheapest stand-in for a scene: one colour, three-sided wires, nothing moving."""

    def __init__(self) -> None:
        self._id = bullet().connect(bullet().DIRECT)
        self._scene: Scene | None = None

    def _add(self, mesh: Mesh | Geometry) -> None:
        normals = iter(mesh.normals.reshape(-1, 3).tolist())
        for vertices, indices in mesh_parts(mesh.corners):
            shape = bullet().createVisualShape(
                bullet().GEOM_MESH,
                vertices=vertices,
                normals=list(islice(normals, len(vertices))),
                indices=indices,
                physicsClientId=self._id,
            )
            bullet().createMultiBody(0, -1, shape, physicsClientId=self._id)

    def load(self, shot: Shot) -> None:
        if (scene := shot.scene) is not self._scene:
            self._scene = scene
            bullet().resetSimulation(physicsClientId=self._id)
            self._add(geometry := merge(_at_their_detail(scene, shot.view)))
            if scene.ground:
                self._add(tubes(geometry.rod_ends, geometry.rod_radii_m, 3))
                self._add(box((0, 0, -1), (4000, 4000, 2)))

    def picture(self, shot: Shot) -> object:
        """One `getCameraImage`, with shadows."""
        lens, eye_m, (_, down, forward) = shot.view.lens, shot.view.position_m, shot.view.axes
        aspect = lens.width_px / lens.height_px
        return bullet().getCameraImage(
            lens.width_px,
            lens.height_px,
            bullet().computeViewMatrix(eye_m, eye_m + forward, -down),
            bullet().computeProjectionMatrixFOV(lens.vertical_fov_deg, aspect, NEAR_M, FAR_M),
            shot.to_light,
            shadow=1,
            renderer=bullet().ER_TINY_RENDERER,
            physicsClientId=self._id,
        )

    def close(self) -> None:
        bullet().disconnect(self._id)
