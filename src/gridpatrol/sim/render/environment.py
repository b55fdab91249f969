"""The light and the air round a scene, in one form for indoors and outdoors.

Visible quantities are luminances in cd/m2 for each of red, green and blue. Those named `ir` are
band radiances, as `infrared` defines them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import Vec
from gridpatrol.sim.heat import indoor_temperature_k, part_temperatures_k
from gridpatrol.sim.lighting import Lamp, Lighting
from gridpatrol.sim.materials import Material
from gridpatrol.sim.render import infrared
from gridpatrol.sim.render.land import LandMaps, land_maps
from gridpatrol.sim.render.sky import sky_for
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.weather import Weather

SUN_DISTANCE_M = 20_000.0  # the sun is a lamp, so far off that its rays are as good as parallel
SUN_MAP_PX, LAMP_MAP_PX = 1536, 448
LAND_SHADOW_RADII_M = 85.0, 400.0
Focus = tuple[np.ndarray, float]  # the centre and radius of the sphere that gets sharp shadows


@dataclass(frozen=True)
class Environment:
    lamps: tuple[Lamp, ...]
    shadow_cameras: tuple[tuple[Camera, ...], ...]  # for each lamp, its finest map's first
    values: dict[str, Any]  # the fields of `world_tables.AMBIENT`
    air_k: float
    temperatures_k: Callable[[Material], tuple[float, float]]  # in shade, and facing the sun
    clouds: np.ndarray | None = None  # a tile of their depth, in uint8
    land: LandMaps | None = None
    rain_mm_h: float = 0.0
    stain_rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    @property
    def sun(self) -> tuple[Vec, Vec]:
        """The way to the sun, and the luminance that it gives white. Indoors both are zero."""
        return self.values.get("to_sun", (0, 0, 0)), self.values.get("sun", (0, 0, 0))


def _shadow_camera(lamp: Lamp, centre_m: np.ndarray, radius_m: float, side_px: int) -> Camera:
    fov_rad = 2 * math.atan(radius_m / math.dist(centre_m, lamp.position_m))
    lens = Intrinsics(side_px, side_px, math.degrees(fov_rad))
    return Camera.looking_at(lens, lamp.position_m, centre_m)


def indoor_environment(lighting: Lighting, focus: Focus) -> Environment:
    """Light a room. A strip of lamps is so soft that it gets no shadow map."""
    ambient, air_ir = lighting.ambient_cd_m2, float(infrared.radiance(lighting.air_k))
    light = {"sky": 1.35 * ambient, "bounce": 0.65 * ambient, "haze": 1.35 * ambient}
    return Environment(
        lamps=lighting.lamps,
        shadow_cameras=tuple(
            () if lamp.half_length_m else (_shadow_camera(lamp, *focus, LAMP_MAP_PX),)
            for lamp in lighting.lamps
        ),
        values=light | dict.fromkeys(("sky_ir", "land_ir", "air_ir"), air_ir),
        air_k=lighting.air_k,
        temperatures_k=lambda material: (indoor_temperature_k(material, lighting.air_k),) * 2,
    )


def outdoor_environment(
    scene: Scene, weather: Weather, current_a: float, focus: Focus, rng: np.random.Generator
) -> Environment:
    """`current_a` is the load in each wire. The sun has shadow maps of three sizes."""
    assert scene.ground is not None
    land, (sky, clouds) = land_maps(scene.ground, weather), sky_for(weather, rng)
    position_m = focus[0] + SUN_DISTANCE_M * weather.to_sun
    sun = Lamp(position_m, -weather.to_sun, math.pi * SUN_DISTANCE_M**2 * sky["sun"])
    radii_m = focus[1], *LAND_SHADOW_RADII_M
    maps = tuple(_shadow_camera(sun, focus[0], radius_m, SUN_MAP_PX) for radius_m in radii_m)
    return Environment(
        lamps=(sun,) if weather.sun_lux else (),
        shadow_cameras=(maps,) if weather.sun_lux else (),
        values=sky | land.values,
        air_k=weather.air_k,
        temperatures_k=lambda material: part_temperatures_k(material, weather, current_a),
        clouds=clouds,
        land=land,
        rain_mm_h=weather.rain_mm_h,
        stain_rng=rng,
    )
