"""The knob world: one cabinet in a row, and its aisle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.arm import door_pose
from gridpatrol.interfaces.door import TO_REMOTE, TicketStep
from gridpatrol.sim.lighting import Lighting, make_lighting
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import box
from gridpatrol.sim.worlds.cabinet.assembly import Cabinet, make_cabinet
from gridpatrol.sim.worlds.cabinet.cabinet import DEPTH_M
from gridpatrol.sim.worlds.cabinet.panel import plastic
from gridpatrol.sim.worlds.cabinet.settings import KnobWorldSettings
from gridpatrol.sim.worlds.cabinet.switches import PLATE_M
from gridpatrol.sim.worlds.colours import varied

# The world's x runs into the cabinet, y to the left and z up.
DOOR = door_pose((0, 0, 0), 0)
CEILING_M = 3.3
AISLE_M = 2.5
SHADOW_RADIUS_M = 0.55


def spot_on(door: np.ndarray, place_m: Sequence[float] | np.ndarray) -> np.ndarray:
    """Give the pose of a place on a door, at the height of a switch's plate."""
    return door @ pose_of(position_m=(*place_m, PLATE_M))


@dataclass(frozen=True)
class KnobWorld:
    """The truth about the cabinet that is worked on."""

    scene: Scene  # all but that cabinet's moving parts
    cabinet: Cabinet
    lighting: Lighting
    door: np.ndarray

    @property
    def spot(self) -> np.ndarray:
        """The pose of the middle of the work: with no ticket, the local/remote knob's seat."""
        return spot_on(self.door, self.cabinet.work_m)

    @property
    def focus(self) -> tuple[np.ndarray, float]:
        return self.spot[:3, 3], SHADOW_RADIUS_M


def _add_neighbours(builder: SceneBuilder, cabinet: Cabinet, rng: np.random.Generator) -> None:
    """Up to two like it on each side, so the cabinet may be the last of its row."""
    whole = cabinet.parts()
    whole.pose(cabinet.shell.individual(rng), np.eye(4))
    model = whole.model()
    for side in (1, -1):
        for place in range(1, 1 + rng.choice([0, 1, 2, 2, 2])):
            aside_m = side * place * cabinet.design.width_m
            builder.add_instance(model, DOOR @ pose_of(position_m=(aside_m, 0, 0)))


def _add_room(builder: SceneBuilder, rng: np.random.Generator) -> np.ndarray:
    """Gives the places of the ceiling's lamps, which run along the aisle."""
    walls = plastic(varied([(0.7, 0.7, 0.66), (0.55, 0.62, 0.58), (0.4, 0.4, 0.4)], rng), 5)
    floor = plastic(varied([(0.08, 0.22, 0.14), (0.25, 0.25, 0.25)], rng))
    depth_m = AISLE_M + DEPTH_M + 0.8
    builder.add(
        box((depth_m / 2 - AISLE_M, 0, CEILING_M / 2 - 0.005), (depth_m, 9, CEILING_M)), walls
    )
    builder.add(box((0, 0, -0.01), (10, 10, 0.02)), floor)
    out_m, along_m, height_m = rng.uniform((0.9, -1, 2.8), (1.4, 1, 3.2))
    return np.array([(-out_m, along_m + step, height_m) for step in (-2, 0, 2)])


def build_world(
    settings: KnobWorldSettings, seed: Seed, ticket: Sequence[TicketStep] = TO_REMOTE
) -> KnobWorld:
    cabinet, builder = make_cabinet(settings, seed, ticket), SceneBuilder()
    builder.pose(cabinet.shell, DOOR)
    _add_neighbours(builder, cabinet, seed.stream("neighbours"))
    ceiling_m = _add_room(builder, seed.stream("room"))
    spot = spot_on(DOOR, cabinet.work_m)
    lighting = make_lighting(settings, ceiling_m, spot, seed.stream("lighting"))
    return KnobWorld(builder.build(), cabinet, lighting, DOOR)
