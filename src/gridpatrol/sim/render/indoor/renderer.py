"""The light that reaches a lens indoors, before any sensor has touched it."""

from collections.abc import Sequence

import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.sim.lighting import Lighting
from gridpatrol.sim.render.eye import pixel_eye, sample_eye
from gridpatrol.sim.render.indoor.lamps import ShadowCaster
from gridpatrol.sim.render.indoor.shading import draw_surfaces, prepare_surfaces
from gridpatrol.sim.render.raster import rasterise
from gridpatrol.sim.render.samples import Canvas, clean_canvas
from gridpatrol.sim.scene import Scene, SceneBuilder, chunk_spheres


class IndoorRenderer:
    def __init__(
        self,
        fixed: Scene,
        parts: Sequence[Scene],
        lighting: Lighting,
        focus: tuple[np.ndarray, float],
    ) -> None:
        """`parts` move, and are each in their own axes. Shadows fall inside the sphere `focus`."""
        parts = parts or [SceneBuilder().build()]
        self._fixed, self._first = fixed, len(fixed.corners)
        self._surfaces = prepare_surfaces([fixed, *parts])
        self._labels = np.concatenate([scene.triangle_labels for scene in (fixed, *parts)])
        self._caster = ShadowCaster(lighting, focus, fixed.corners, fixed.chunk_spheres)
        self._part_of = np.repeat(np.arange(len(parts)), [len(part.corners) for part in parts])
        self._own_corners = np.concatenate([part.corners for part in parts])
        self._own_fields = self._surfaces.normal_fields[self._first :].copy()
        self._canvas: Canvas | None = None

    def _move_parts(self, poses: Sequence[np.ndarray]) -> np.ndarray:
        """Turns their normals in place, and gives their corners."""
        each = np.array(poses, np.float32).reshape(-1, 4, 4)[self._part_of]
        turns, shifts = each[:, :3, :3], each[:, None, :3, 3]
        fields = self._surfaces.normal_fields[self._first :]
        fields[:] = self._own_fields @ turns.mT
        fields[:, :1] += shifts
        fields[:, 2:] = turns @ fields[:, 2:]
        return self._own_corners @ turns.mT + shifts

    def render(self, view: Camera, poses: Sequence[np.ndarray]) -> Canvas:
        """The labels are the caller's to keep; the other arrays last until the next call."""
        self._canvas = canvas = clean_canvas(view.lens, self._canvas)
        eye, corners = sample_eye(pixel_eye(view)), self._move_parts(poses)
        spheres = chunk_spheres(corners)
        rasterise(eye, corners, spheres, self._first, canvas.names, canvas.near)
        rasterise(eye, self._fixed.corners, self._fixed.chunk_spheres, 0, canvas.names, canvas.near)
        lamps = self._caster.with_shadows_of(corners, spheres)
        draw_surfaces(eye, canvas, self._labels, self._surfaces, lamps)
        return canvas
