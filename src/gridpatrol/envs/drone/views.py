"""Still views of an outdoor site: those that MIoU is published on, and a wide mix for training."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.drone.settings import FlightSettings
from gridpatrol.envs.drone.site import Site
from gridpatrol.envs.views import Span
from gridpatrol.errors import InputError
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import UP, direction, yaw_and_pitch
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.frames import ViewKind
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.sensors.stills import Stills, View

MIN_CLEARANCE_M = 1.5  # of the camera; a very near view keeps `NEAR_CLEARANCE_SHARE` of its range
NEAR_CLEARANCE_SHARE = 0.4
MIN_HEIGHT_M = 1.5  # as a camera in somebody's hands
FINEST_M_PER_PX = 0.0038  # of the training views
MAX_TRIES = 2000
SURROUNDINGS_M = 170.0  # from the subjects: where views of wires and land are taken


@dataclass(frozen=True)
class Framing:
    """The ranges from which a camera's place is drawn, as seen from what it looks at."""

    distance_m: Span
    elevation_deg: Span
    roll_deg: Span = (0, 0)
    bearing_rad: Span = (0, math.tau)


CLOSE = Framing((4, 12), (-15, 35))


@dataclass(frozen=True)
class ViewSampler:
    site: Site
    lens: Intrinsics
    rng: np.random.Generator

    def _is_clear(self, position_m: np.ndarray, margin_m: float) -> bool:
        return (
            position_m[2] > self.site.ground_m(position_m) + MIN_HEIGHT_M
            and clearance_m(self.site.scene, position_m[None], 2 * margin_m) > margin_m
        )

    def draw(self, framing: Framing, target: Callable[[], np.ndarray] | None = None) -> View:
        """Look from a clear place, with a target or any subject in the picture's middle half."""
        rng = self.rng
        for _ in range(MAX_TRIES):
            target_m = target() if target else rng.choice(self.site.subjects_m)
            bearing_rad, elevation_deg, distance_m = (
                rng.uniform(*span)
                for span in (framing.bearing_rad, framing.elevation_deg, framing.distance_m)
            )
            away = direction(bearing_rad, math.radians(elevation_deg))
            position_m = target_m + distance_m * away
            if self._is_clear(position_m, min(MIN_CLEARANCE_M, NEAR_CLEARANCE_SHARE * distance_m)):
                stray_rad = rng.uniform(-1, 1, 2) * math.radians(self.lens.vertical_fov_deg) / 4
                yaw, pitch = yaw_and_pitch(-away) + stray_rad
                roll_deg = rng.uniform(*framing.roll_deg)
                camera = Camera.aimed(self.lens, position_m, yaw, pitch, math.radians(roll_deg))
                conditions = {"distance_m": distance_m, "elevation_deg": elevation_deg}
                if any(framing.roll_deg):
                    conditions["roll_deg"] = roll_deg
                return View(camera, (), conditions)
        raise InputError(
            "no camera can stand {:g} to {:g} m from a subject at an elevation of {:g} to {:g} "
            'degrees: it would be in the ground or in an obstacle. Change "views".'.format(
                *framing.distance_m, *framing.elevation_deg
            )
        )

    @cached_property
    def _wires_m(self) -> np.ndarray:
        """The ends of the pieces of wire in the subjects' surroundings."""
        ends_m = self.site.scene.rod_ends_m(lambda material: material.label == Outdoor.CONDUCTOR)
        gaps_m = np.linalg.norm(ends_m[:, :1] - self.site.subjects_m, axis=2).min(axis=1)
        return ends_m[(gaps_m > 12) & (gaps_m < SURROUNDINGS_M)]

    def _on_the_ground(self) -> np.ndarray:
        away_m = self.rng.uniform(15, SURROUNDINGS_M) * direction(self.rng.uniform(0, math.tau))
        point_m = (self.rng.choice(self.site.subjects_m) + away_m) * (1, 1, 0)
        return point_m + (self.site.ground_m(point_m) + self.rng.uniform(0, 5)) * UP

    def _on_a_wire(self) -> np.ndarray:
        if not len(self._wires_m):
            return self._on_the_ground()
        first_m, last_m = self.rng.choice(self._wires_m)
        return first_m + self.rng.random() * (last_m - first_m)

    def _on_the_way_up(self) -> np.ndarray:
        subject_m = self.rng.choice(self.site.subjects_m)
        return subject_m - self.rng.random() * (subject_m[2] - self.site.ground_m(subject_m)) * UP

    def draw_varied(self) -> View:
        """Draw a view for training. Over a quarter are of wires or land, not of a tower."""
        # Nearer than this, a crop would show only the inside of a disc, which is like any blob.
        near_m = max(FINEST_M_PER_PX * self.lens.focal_px, 1.0)
        mix = (
            (0.42, Framing((3.5, 12), (-20, 40)), None),
            (0.03, Framing((near_m, 2 * near_m), (-45, 45)), None),
            (0.06, Framing((5, 40), (20, 88)), None),
            (0.04, Framing((3, 22), (-75, -20)), None),
            (0.10, Framing((10, 45), (-30, 30)), None),
            (0.05, Framing((18, 90), (-10, 45)), self._on_the_way_up),
            (0.05, Framing((near_m, 3 * near_m), (-10, 88)), self._on_a_wire),
            (0.13, Framing((8, 32), (-10, 65)), self._on_a_wire),
            (0.06, Framing((12, 50), (5, 88)), self._on_the_ground),
            (0.06, Framing((50, 160), (8, 60)), self._on_the_ground),
        )
        _, framing, target = mix[self.rng.choice(len(mix), p=[share for share, *_ in mix])]
        roll_deg = self.rng.choice([0, 25, 180], p=(0.7, 0.24, 0.06))
        return View(self.draw(replace(framing, roll_deg=(-roll_deg, roll_deg)), target).camera)


def site_stills(
    site: Site,
    settings: FlightSettings,
    seed: Seed,
    kind: ViewKind,
    framing: Framing = CLOSE,
    typical: Camera | None = None,
) -> Stills:
    """Give endless frames of a site. What the scenario's `views` gives wins over the rest."""
    cameras, spans = settings.cameras, settings.views.spans
    sampler = ViewSampler(site, cameras.lens, seed.stream("views"))
    draw: Callable[[], View] = partial(sampler.draw, replace(framing, **spans))
    if kind == "varied" and not spans:
        draw = sampler.draw_varied
    elif kind == "typical" and typical and not spans:
        draw = partial(View, typical)
    views = (draw() for _ in count())
    rolled = (view._replace(camera=view.camera.rolled(cameras.roll_rad)) for view in views)
    return Stills(site.stage(cameras, seed), rolled)
