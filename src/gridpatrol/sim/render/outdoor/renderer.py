"""The light that reaches a lens outdoors, before any sensor has touched it."""

from typing import NamedTuple

import numpy as np

from gridpatrol.compute.kernels import inlined, kernel
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.render.eye import KernelCamera, pixel_eye, sample_eye
from gridpatrol.sim.render.outdoor.backdrop import ROW_TERMS, draw_backdrop
from gridpatrol.sim.render.outdoor.land import prepare_land
from gridpatrol.sim.render.outdoor.light import Light, make_light
from gridpatrol.sim.render.outdoor.materials import Palette, prepare_palette, shade_surface
from gridpatrol.sim.render.outdoor.rods import Rods, draw_rods
from gridpatrol.sim.render.outdoor.shadows import Shadows, cast_shadows
from gridpatrol.sim.render.outdoor.sky import draw_sky
from gridpatrol.sim.render.raster import rasterise
from gridpatrol.sim.render.samples import (
    Canvas,
    Shade,
    clean_canvas,
    facing_normal,
    linear_fields,
    shade_samples,
)
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.weather import Weather


class _Surfaces(NamedTuple):
    light: Light
    shadows: Shadows
    palette: Palette
    normal_fields: np.ndarray
    materials: np.ndarray


@inlined
def _shade(surfaces: _Surfaces, name: int, point: Vec, ray: Vec, distance_m: float) -> Shade:
    light, shadows, palette, normal_fields, materials = surfaces
    normal = facing_normal(normal_fields[name], point, ray)
    return shade_surface(palette, materials[name], light, shadows, point, normal, ray, distance_m)


@kernel
def _draw_triangles(
    eye: KernelCamera, canvas: Canvas, labels: np.ndarray, surfaces: _Surfaces
) -> None:
    shade_samples(eye, canvas, labels, _shade, surfaces)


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
        assert scene.ground is not None
        self._scene = scene
        self._land = prepare_land(scene.ground, weather)
        albedo = np.mean((scene.ground.colours[::8, ::8] / 255) ** 2, axis=(0, 1))
        self.light = make_light(weather, albedo, self._land.mean_heat)
        self._sky = draw_sky(weather, self.light, rng)
        self._surfaces = _Surfaces(
            self.light,
            cast_shadows(scene, weather.to_sun, *focus),
            prepare_palette(scene.materials, weather, current_a, rng),
            linear_fields(scene.corners, scene.normals),
            scene.triangle_materials,
        )
        self._rods = Rods(scene.rod_ends, scene.rod_radii_m, scene.rod_materials)
        self._canvas: Canvas | None = None

    def render(self, view: Camera) -> Canvas:
        """The labels are the caller's to keep; the other arrays last until the next call."""
        self._canvas = canvas = clean_canvas(view.lens, self._canvas)
        scene, surfaces, eye = self._scene, self._surfaces, pixel_eye(view)
        rasterise(sample_eye(eye), scene.corners, scene.chunk_spheres, 0, canvas.names, canvas.near)
        _draw_triangles(sample_eye(eye), canvas, scene.triangle_labels, surfaces)
        lighting = surfaces.light, surfaces.shadows
        picture = canvas.colours, canvas.heats, canvas.depths_m
        terms = np.empty((ROW_TERMS, view.lens.width_px), np.float32)
        draw_backdrop(eye, *lighting, self._sky, self._land, canvas, terms)
        draw_rods(eye, *lighting, surfaces.palette, self._rods, *picture, canvas.labels)
        return canvas
