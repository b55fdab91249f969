"""True labels and depth alone, at one sample a pixel: the renderer of the fast mode."""

import math
from collections.abc import Sequence

import numpy as np

from gridpatrol.compute.kernels import kernel, load
from gridpatrol.geometry.camera import Camera
from gridpatrol.sim.render.eye import KernelCamera, on_screen, pixel_eye
from gridpatrol.sim.render.optics import distort, pinhole_for
from gridpatrol.sim.render.raster import EMPTY, fill_triangle, rasterise
from gridpatrol.sim.render.samples import NO_DEPTH_M
from gridpatrol.sim.scene import Scene, chunk_spheres


@kernel
def _rasterise_rods(
    eye: KernelCamera,
    ends: np.ndarray,
    radii_m: np.ndarray,
    first_name: int,
    names: np.ndarray,
    near: np.ndarray,
) -> None:
    """Each as a ribbon that faces the eye."""
    for rod in range(len(ends)):
        visible, a, b = on_screen(eye, load(ends[rod, 0]), load(ends[rod, 1]))
        length_px = math.hypot(b[0] - a[0], b[1] - a[1])
        if not visible or length_px < 1e-6:
            continue
        reach = radii_m[rod] * eye.focal / length_px
        x, y = (a[1] - b[1]) * reach, (b[0] - a[0]) * reach
        a_left = (a[0] + x * a[2], a[1] + y * a[2], a[2])
        a_right = (a[0] - x * a[2], a[1] - y * a[2], a[2])
        b_left = (b[0] + x * b[2], b[1] + y * b[2], b[2])
        b_right = (b[0] - x * b[2], b[1] - y * b[2], b[2])
        fill_triangle(a_left, a_right, b_left, first_name + rod, names, near)
        fill_triangle(a_right, b_right, b_left, first_name + rod, names, near)


class LabelRenderer:
    def __init__(self, fixed: Scene, parts: Sequence[Scene] = ()) -> None:
        """`parts` move, and are each in their own axes."""
        self._fixed, self._parts = fixed, parts
        rods = fixed.material_labels[fixed.rod_materials]
        moving = [part.triangle_labels for part in parts]
        # The last is what EMPTY indexes.
        self._labels = np.concatenate([fixed.triangle_labels, rods, *moving, [0]]).astype(np.uint8)

    def render(
        self, view: Camera, poses: Sequence[np.ndarray] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """Labels, and depths along the optical axis."""
        plain, scene = pinhole_for(view), self._fixed
        eye, shape = pixel_eye(plain), (plain.lens.height_px, plain.lens.width_px)
        names, near = np.full(shape, EMPTY, np.int32), np.full(shape, 1 / NO_DEPTH_M, np.float32)
        rasterise(eye, scene.corners, scene.chunk_spheres, 0, names, near)
        _rasterise_rods(eye, scene.rod_ends, scene.rod_radii_m, len(scene.corners), names, near)
        if self._parts:
            placed = zip(self._parts, np.array(poses, np.float32), strict=True)
            corners = np.concatenate([p.corners @ at[:3, :3].T + at[:3, 3] for p, at in placed])
            first = len(scene.corners) + len(scene.rod_ends)
            rasterise(eye, corners, chunk_spheres(corners), first, names, near)
        return distort(self._labels.take(names), view), distort(np.reciprocal(near, out=near), view)
