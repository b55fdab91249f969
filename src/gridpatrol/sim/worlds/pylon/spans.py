"""The wires of one phase between two towers, with their spacers and dampers; and jumpers."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from gridpatrol.geometry.transforms import UP, unit
from gridpatrol.interfaces.instances import defect_mark
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Model
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.worlds.pylon import fittings
from gridpatrol.sim.worlds.pylon.finishes import Finishes

SPAN_SHARES = (1 - np.cos(np.linspace(0, np.pi, 25))) / 2  # shorter pieces near the towers
FIRST_SPACER_M, SPACER_STEP_M = 18.0, 55.0
_JUMPER_SHARES = (1 - np.cos(np.linspace(0, np.pi, 17))) / 2
DamperPlace = tuple[int, int, int]  # the span's end, the sub-conductor, its rank from the clamp


def sagging(
    start: np.ndarray, end: np.ndarray, sag_m: float, shares: np.ndarray = SPAN_SHARES
) -> np.ndarray:
    """Points of a hanging wire. A parabola is within centimetres of the catenary."""
    share = shares[:, None]
    return start + share * (end - start) - 4 * sag_m * share * (1 - share) * UP


class Bundle(NamedTuple):
    """The wires of one phase, or an earth wire, across one span."""

    starts_m: np.ndarray
    ends_m: np.ndarray
    sag_m: float
    radius_m: float
    material: Material

    @property
    def paths_m(self) -> np.ndarray:
        return sagging(self.starts_m[:, None], self.ends_m[:, None], self.sag_m)


def _points_at(paths_m: np.ndarray, distances_m: np.ndarray) -> np.ndarray:
    """Give the points of each wire at these distances from its start."""
    reach_m = np.linalg.norm(paths_m[0] - paths_m[0, 0], axis=1)
    steps, shares = np.divmod(np.interp(distances_m, reach_m, np.arange(len(reach_m))), 1)
    near, far = paths_m[:, steps.astype(int)], paths_m[:, steps.astype(int) + 1]
    return near + shares[:, None] * (far - near)


def span_model(
    bundle: Bundle,
    damped_ends: Collection[int],
    missing: Collection[DamperPlace],
    style: fittings.DamperStyle,
    finishes: Finishes,
) -> tuple[Model, dict[DamperPlace, np.ndarray]]:
    """Also give, for each damper that is `missing`, points where its weights should be."""
    builder, paths_m, lost_m = SceneBuilder(), bundle.paths_m, {}
    for path_m in paths_m:
        builder.add_path(path_m, bundle.radius_m, bundle.material)
    if len(paths_m) > 1:
        length_m = np.linalg.norm(paths_m[0, -1] - paths_m[0, 0])
        count = round((length_m - 2 * FIRST_SPACER_M) / SPACER_STEP_M) + 1
        places_m = np.linspace(FIRST_SPACER_M, length_m - FIRST_SPACER_M, max(count, 0))
        for spacer in _points_at(paths_m, places_m).swapaxes(0, 1):
            builder.add_path(spacer[[*range(len(spacer)), 0]], 0.02, finishes.hardware)
    for end in damped_ends:
        outward_m = paths_m[:, ::-1] if end else paths_m
        damper = fittings.damper(unit(outward_m[0, 1] - outward_m[0, 0]), style)
        grips_m = _points_at(outward_m, np.array(style.distances_m))
        for wire, count in np.ndindex(grips_m.shape[:2]):
            grip_m = grips_m[wire, count]
            if (end, wire, count) in missing:
                with builder.marked(defect_mark("missing_damper")):
                    builder.add(damper.grip.repeated(grip_m[None]), finishes.damper)
                lost_m[end, wire, count] = grip_m + np.linspace(damper.cable[0], damper.cable[1], 8)
                continue
            with builder.one_part():
                builder.add(damper.whole.repeated(grip_m[None]), finishes.damper)
                builder.add_rods(grip_m + damper.cable[None], 0.007, finishes.damper)
    return builder.model(), lost_m


def jumper_model(
    starts_m: np.ndarray, ends_m: np.ndarray, lowest_m: np.ndarray, material: Material
) -> Model:
    """Loop each sub-conductor from one tension clamp to the other, through its lowest point."""
    builder, droop = SceneBuilder(), (4 * _JUMPER_SHARES * (1 - _JUMPER_SHARES))[:, None] ** 0.65
    assert material.wire is not None
    for start, end, lowest in zip(starts_m, ends_m, lowest_m, strict=True):
        path_m = sagging(start, end, 0.0, _JUMPER_SHARES) + droop * (lowest - (start + end) / 2)
        builder.add_path(path_m, material.wire.diameter_m / 2, material)
    return builder.model()
