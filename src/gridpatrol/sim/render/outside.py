"""Pictures of a robot from outside, for people. Nothing here touches an episode's randomness."""

import cv2
import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import transform_points
from gridpatrol.sim.render.renderer import Poses, Renderer

INK = (255, 90, 30)
_BOX_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])


def outside_picture(renderer: Renderer, camera: Camera, poses: Poses = ()) -> np.ndarray:
    """Draw a renderer's only world, as a perfect camera would show it."""
    colours = renderer.device.get(renderer.render([camera], [poses]).colours)[0]
    return tonemap(np.ascontiguousarray(colours.transpose(1, 2, 0)))


def tonemap(colours: np.ndarray) -> np.ndarray:
    """Well exposed and free of noise, however dark the world is."""
    relative = colours / (2.5 * float(np.mean(np.sqrt(colours[::4, ::4].clip(0)))) ** 2 + 1e-12)
    return (255 * np.sqrt(np.tanh(relative.clip(0)))).astype(np.uint8)


def box_lines_m(
    pose: np.ndarray, low_m: tuple[float, ...], high_m: tuple[float, ...]
) -> np.ndarray:
    corners = np.where(np.arange(8)[:, None] & (1, 2, 4), high_m, low_m)
    return transform_points(corners, pose)[_BOX_EDGES]


def with_lines(picture: np.ndarray, view: Camera, lines_m: np.ndarray) -> np.ndarray:
    """Draw line segments over a picture, such as a robot's outline or a camera's frustum."""
    pixels, depths_m = view.project(lines_m)
    shown = pixels[(depths_m > 0.05).all(axis=1)].clip(-1e4, 1e4).round().astype(np.int32)
    return cv2.polylines(picture, list(shown), False, INK, 1, cv2.LINE_AA)
