"""The light that reaches a lens, before any sensor has touched it."""

from dataclasses import dataclass

import numpy as np

from gridpatrol.core.camera import View
from gridpatrol.sim.render.backdrop import draw_backdrop
from gridpatrol.sim.render.eye import pixel_eye, sample_eye
from gridpatrol.sim.render.land import prepare_land
from gridpatrol.sim.render.light import make_light
from gridpatrol.sim.render.materials import prepare_palette
from gridpatrol.sim.render.raster import EMPTY, rasterise
from gridpatrol.sim.render.rods import Rods, draw_rods
from gridpatrol.sim.render.shadows import cast_shadows
from gridpatrol.sim.render.sky import draw_sky
from gridpatrol.sim.render.surfaces import draw_triangles, prepare_triangles
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.weather import Weather

NO_DEPTH_M = 1e9  # the depth of the sky


@dataclass(frozen=True)
class Radiance:
    colours: np.ndarray  # height x width x 3, cd/m2
    heats: np.ndarray  # height x width, band radiance
    depths_m: np.ndarray  # along the optical axis, at each pixel's centre
    labels: np.ndarray  # at each pixel's centre


class Renderer:
    """Holds all that is fixed for an episode: temperatures, sky, textures and shadows."""

    def __init__(
        self,
        scene: Scene,
        weather: Weather,
        current_a: float,
        focus: tuple[np.ndarray, float],
        rng: np.random.Generator,
    ) -> None:
        """`focus` is the centre and radius of the sphere that gets sharp shadows."""
        self._scene = scene
        self._land = prepare_land(scene.ground, weather)
        albedo = np.mean((scene.ground.colours[::8, ::8] / 255) ** 2, axis=(0, 1))
        self.light = make_light(weather, albedo, self._land.mean_heat)
        self._sky = draw_sky(weather, self.light, rng)
        self._shadows = cast_shadows(scene, weather.to_sun, *focus)
        self._palette = prepare_palette(scene.materials, weather, current_a, rng)
        self._triangles = prepare_triangles(scene)
        self._rods = Rods(scene.rod_ends, scene.rod_radii_m, scene.rod_materials)
        self._buffers: dict[tuple[int, int], tuple[np.ndarray, ...]] = {}

    def _cleared(self, height: int, width: int) -> tuple[np.ndarray, ...]:
        if (height, width) not in self._buffers:
            samples, pixels = (2 * height + 2, 2 * width + 2), (height, width)
            shapes = samples, pixels, (*pixels, 3), pixels, pixels
            floats = (np.empty(shape, np.float32) for shape in shapes)
            self._buffers = {pixels: (np.empty(samples, np.int32), *floats)}
        buffers = self._buffers[height, width]
        for buffer, value in zip(buffers, (EMPTY, 0, 0, 0, 0, NO_DEPTH_M), strict=True):
            buffer.fill(value)
        return buffers

    def render(self, view: View) -> Radiance:
        """The labels are the caller's to keep; the other arrays last until the next call."""
        size = view.lens.height_px, view.lens.width_px
        names, near, covered, colours, heats, depths = self._cleared(*size)
        labels = np.zeros(size, np.uint8)
        eye = pixel_eye(view)
        fine_eye = sample_eye(eye)
        lighting, picture = (self.light, self._shadows), (colours, heats, depths)
        rasterise(fine_eye, self._scene.corners, self._scene.chunk_spheres, names, near)
        draw_triangles(
            fine_eye,
            *lighting,
            self._palette,
            self._triangles,
            names,
            near,
            covered,
            *picture,
            labels,
        )
        draw_backdrop(eye, *lighting, self._sky, self._land, covered, *picture)
        draw_rods(eye, *lighting, self._palette, self._rods, *picture, labels)
        return Radiance(colours, heats, depths, labels)
