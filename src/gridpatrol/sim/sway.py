"""Wires and strings in the wind: each swings rigidly about an axle, as far as drag outweighs it.

The angle is a smooth function of place and time, so a span and the strings that hold it agree.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from gridpatrol.geometry.transforms import direction, unit
from gridpatrol.interfaces.airframe import AIR_KG_M3, GRAVITY_MPS2
from gridpatrol.sim.scene import Entity, Model, Role, Scene
from gridpatrol.sim.weather import Weather

DRAG_COEFFICIENT = 1.0  # of a stranded wire
GUST_SHARE = 0.12  # of the mean wind: the standard deviation of gusts, averaged along a span
PERIODS_S = (3.5, 5), (5, 7), (10, 16), (20, 40)  # two of a sag's own swing, and two of gusts
GUST_LENGTH_M = 150.0  # for a radian of phase
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)


def drag_per_weight(diameter_m: float, density_kg_m3: float) -> float:
    """Give a wire's drag over its weight in a crosswind of 1 m/s. It grows as the speed squared."""
    weight_n_per_m = density_kg_m3 * math.pi * diameter_m**2 / 4 * GRAVITY_MPS2
    return 0.5 * AIR_KG_M3 * DRAG_COEFFICIENT * diameter_m / weight_n_per_m


@dataclass(frozen=True, eq=False)
class Swing:
    """How one entity hangs in still air, in the world's axes."""

    pose: np.ndarray
    axle_m: np.ndarray  # its two ends: a span's chord, or a line through a string's hanger
    hangers_m: np.ndarray  # what each end of the axle swings about; the end itself if it is fixed
    drag_per_weight: float


@dataclass(frozen=True, eq=False)
class SwayingEntity(Entity):
    """Its pose is that in the mean wind."""

    swing: Swing | None = None


def _cross_matrices(vectors: np.ndarray) -> np.ndarray:
    return (vectors @ _CROSS).reshape(-1, 3, 3)


def _rotations(sine_axes: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """Rodrigues' formula, from each unit axis times its angle's sine."""
    cross = _cross_matrices(sine_axes)
    return np.eye(3) + cross + cross @ cross / (1 + cosines)[:, None, None]


class _Swings:
    """Some swings as arrays. Each has three places: its two hangers, and its middle."""

    def __init__(self, swings: Sequence[Swing], weather: Weather) -> None:
        axles_m, hangers_m = (
            np.array([getattr(s, name) for s in swings]) for name in ("axle_m", "hangers_m")
        )
        self._poses, self._middles_m = np.array([s.pose for s in swings]), axles_m.mean(axis=1)
        self._chords_m = axles_m[:, 1] - axles_m[:, 0]
        self._axes, level = unit(self._chords_m), unit(self._chords_m * (1, 1, 0))
        self._cross = _cross_matrices(self._axes)
        self.places_m = np.concatenate([hangers_m, self._middles_m[:, None]], axis=1)
        self._strings_m = axles_m - hangers_m
        self._aside_m = self._strings_m @ -_cross_matrices(level)
        # A turn about the axle carries what hangs under it to the left, as seen along the axle.
        left_mps = weather.wind_mps * level @ direction(weather.wind_yaw_rad - math.pi / 2)
        drags = np.array([swing.drag_per_weight for swing in swings])
        self._tangents = (drags * left_mps * np.abs(left_mps))[:, None]

    def poses(self, gusts: np.ndarray) -> np.ndarray:
        """`gusts` has the wind at each place, over the mean wind."""
        tangents = self._tangents * gusts**2
        cosines = 1 / np.sqrt(1 + tangents**2)
        sines = tangents * cosines
        moves_m = sines[:, :2, None] * self._aside_m + (cosines[:, :2, None] - 1) * self._strings_m
        axes = unit(self._chords_m + moves_m[:, 1] - moves_m[:, 0])
        aiming = _rotations(
            (self._cross @ axes[..., None])[..., 0], (self._axes * axes).sum(axis=1)
        )
        turns = aiming @ _rotations(self._axes * sines[:, 2:], cosines[:, 2])
        shifts = np.zeros_like(self._poses)
        shifts[:, :3, :3], shifts[:, 3, 3] = turns, 1
        shifts[:, :3, 3] = self._middles_m + moves_m.mean(axis=1)
        shifts[:, :3, 3] -= np.einsum("nij,nj->ni", turns, self._middles_m)
        return shifts @ self._poses


def blown_out(model: Model, swing: Swing, weather: Weather) -> SwayingEntity:
    """Hang a model in the mean wind."""
    pose = _Swings([swing], weather).poses(np.ones((1, 3)))[0]
    return SwayingEntity(model, pose, Role.FIXED | Role.SWAYING, swing)


class _Waves(NamedTuple):
    rates_rad_s: np.ndarray
    phases_rad: np.ndarray  # at each place of each swing


class Sway:
    """The poses of a scene's swaying entities through one flight."""

    def __init__(self, scene: Scene, weather: Weather, rng: np.random.Generator) -> None:
        self._mean = scene.poses[scene.moving]
        entities = [scene.entities[index] for index in scene.moving]
        swings = {
            n: e.swing for n, e in enumerate(entities) if isinstance(e, SwayingEntity) and e.swing
        }
        self._indices, self._keys = list(swings), list(swings.values())
        self._swings = _Swings(self._keys, weather) if swings else None
        if self._swings:
            count = len(PERIODS_S)
            phases_rad = self._swings.places_m @ rng.normal(0, 1 / GUST_LENGTH_M, (3, count))
            rates_rad_s = math.tau / rng.uniform(*np.transpose(PERIODS_S))
            self._waves = _Waves(rates_rad_s, phases_rad + rng.uniform(0, math.tau, count))

    def poses(self, time_s: float) -> Sequence[np.ndarray]:
        """Give the pose of each of the scene's moving entities."""
        poses = self._mean.copy()
        if self._swings:
            waves = np.sin(self._waves.rates_rad_s * time_s + self._waves.phases_rad).sum(axis=2)
            gusts = 1 + GUST_SHARE * math.sqrt(2 / len(PERIODS_S)) * waves
            poses[self._indices] = self._swings.poses(gusts)
        return cast(Sequence[np.ndarray], poses)

    def shifts(self, time_s: float) -> dict[Swing, np.ndarray]:
        """Give what takes each swing's points from the mean wind to where they are now."""
        shifts = (self.poses(time_s) @ np.linalg.inv(self._mean))[self._indices]
        return dict(zip(self._keys, shifts, strict=True))
