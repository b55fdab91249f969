"""The baseline: PyBullet's own software renderer, on the same scene."""

from itertools import islice

from gridpatrol.envs.base import Shot
from gridpatrol.sim.bullet import bullet, mesh_parts
from gridpatrol.sim.scene import Mesh, Scene
from gridpatrol.sim.shapes import box, tubes

NEAR_M, FAR_M = 0.05, 3000.0


class TinyRenderer:
    """Draws the cheapest stand-in for a scene: one colour, three-sided wires, nothing moving."""

    def __init__(self) -> None:
        self._id = bullet().connect(bullet().DIRECT)
        self._scene: Scene | None = None

    def _add(self, mesh: Mesh | Scene) -> None:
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

    def load(self, scene: Scene) -> None:
        if scene is not self._scene:
            self._scene = scene
            bullet().resetSimulation(physicsClientId=self._id)
            self._add(scene)
            if scene.ground:
                self._add(tubes(scene.rod_ends, scene.rod_radii_m, 3))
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
