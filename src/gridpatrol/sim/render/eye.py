"""A view in the form that kernels take."""

from typing import NamedTuple

from gridpatrol.compute.kernels import add, dot, inlined, mix, scale, sub
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import Vec, as_vec

NEAR_M = 0.01


class KernelCamera(NamedTuple):
    position: Vec
    right: Vec
    down: Vec
    forward: Vec
    focal: float
    centre_x: float
    centre_y: float


def pixel_eye(view: Camera) -> KernelCamera:
    """The view, in pixel coordinates."""
    right, down, forward = map(as_vec, view.axes)
    centre_x, centre_y = map(float, view.lens.centre_px)
    return KernelCamera(
        as_vec(view.position_m), right, down, forward, view.lens.focal_px, centre_x, centre_y
    )


def sample_eye(eye: KernelCamera) -> KernelCamera:
    """The same view on the grid of 2 x 2 samples a pixel.

    Sample (2x + 1, 2y + 1) is the centre of pixel (x, y), and the eight around it lie on the
    pixel's edges and corners. So labels come from the exact centre, and colour is filtered
    evenly about that same point.
    """
    return eye._replace(
        focal=2 * eye.focal, centre_x=2 * eye.centre_x + 1, centre_y=2 * eye.centre_y + 1
    )


@inlined
def to_camera(eye: KernelCamera, point: Vec) -> Vec:
    offset = sub(point, eye.position)
    return dot(offset, eye.right), dot(offset, eye.down), dot(offset, eye.forward)


@inlined
def to_screen(eye: KernelCamera, local: Vec) -> Vec:
    """Column, row and nearness (one over depth), which is linear across the screen."""
    nearness = 1.0 / local[2]
    zoom = eye.focal * nearness
    return eye.centre_x + local[0] * zoom, eye.centre_y + local[1] * zoom, nearness


@inlined
def on_screen(eye: KernelCamera, start: Vec, end: Vec) -> tuple[bool, Vec, Vec]:
    """Whether any of a segment is beyond the near plane, and that part's ends on the screen."""
    a, b = to_camera(eye, start), to_camera(eye, end)
    if a[2] < b[2]:
        a, b = b, a
    if a[2] <= NEAR_M:
        return False, a, b
    if b[2] < NEAR_M:
        b = mix(a, b, (a[2] - NEAR_M) / (a[2] - b[2]))
    return True, to_screen(eye, a), to_screen(eye, b)


@inlined
def ray_through(eye: KernelCamera, x: float, y: float) -> Vec:
    """The world direction through a screen point, one metre of depth long."""
    across = add(scale(eye.right, x - eye.centre_x), scale(eye.down, y - eye.centre_y))
    return add(eye.forward, scale(across, 1.0 / eye.focal))
