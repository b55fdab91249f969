"""A line: towers along a route, their strings, the wires between them, and what is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.transforms import UP, pose_of, transform_points, unit
from gridpatrol.sim.scene import Entity, Scene
from gridpatrol.sim.weather import Weather
from gridpatrol.sim.worlds.pylon.defects import Defect, choose, nest
from gridpatrol.sim.worlds.pylon.finishes import Finishes
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString
from gridpatrol.sim.worlds.pylon.line_builder import Clamps, LineBuilder
from gridpatrol.sim.worlds.pylon.line_settings import LineSettings
from gridpatrol.sim.worlds.pylon.mesh_site import mesh_model
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower
from gridpatrol.sim.worlds.pylon.phases import add_phase
from gridpatrol.sim.worlds.pylon.route import Station, Tower, stand_towers
from gridpatrol.sim.worlds.pylon.spans import SPAN_SHARES
from gridpatrol.sim.worlds.pylon.tower import Heights, tower_model
from gridpatrol.sim.worlds.pylon.wires import add_earth_clamps, add_spans


@dataclass(frozen=True)
class Line:
    """The truth about a line, in the world's axes, as it hangs in the mean wind."""

    finishes: Finishes
    towers: tuple[Tower, ...]
    entities: tuple[Entity, ...]
    strings: tuple[InsulatorString, ...]  # of the detailed towers, like the clamps and defects
    string_towers: tuple[int, ...]  # each string's tower
    clamps: tuple[Clamps, ...]
    defects: tuple[Defect, ...]
    wires_m: np.ndarray  # wires x points x 3: the lowest wire of each bundle, in still air

    def added_to(self, scene: Scene) -> Scene:
        return replace(scene, entities=(*scene.entities, *self.entities))


def _add_steel(line: LineBuilder, number: int, ground_m: Heights) -> None:
    tower, mesh = line.towers[number], line.settings.tower

    def own_ground_m(points_m: np.ndarray) -> np.ndarray:
        return ground_m(transform_points(points_m, tower.pose)) - tower.foot_m[2]

    if not isinstance(mesh, MeshTower):
        model = tower_model(tower.design, line.finishes, own_ground_m, tower.is_detailed)
        line.add(model, tower.pose)
    elif tower.is_detailed or mesh.attachments or mesh.earth_wires:
        lift_m = tower.design.height_m - mesh.stood().height_m
        pose, rng = tower.pose @ pose_of(position_m=lift_m * UP), line.seed.stream("mesh")
        model = mesh_model(
            mesh, line.finishes, rng, lambda p: own_ground_m(p) - lift_m, tower.is_detailed
        )
        line.add(model, pose)
        for string in mesh.stood().strings if tower.is_detailed else ():
            line.add_string(number, string, pose)
    else:
        return
    line.steel[number] = line.entities[-1]


def _add_nests(line: LineBuilder) -> None:
    """Birds build on the steel over a string, a little way in from its hanger."""
    perches = [(number, line.towers[number].tip_m(index)) for number, index in line.phases]
    tops_m = (max(string.ends_m[0], key=lambda end_m: end_m[2]) for string in line.strings)
    perches = perches or list(zip(line.string_towers, tops_m, strict=True))
    rng = line.seed.stream("nest")
    for number, tip_m in choose(perches, line.settings.defects.nest, rng):
        tower, steel = line.towers[number], line.steel[number]
        inward = unit((tower.foot_m - tip_m) * (1, 1, 0))
        wanted_m = tip_m + rng.uniform(0.4, 2) * inward + rng.uniform(0.2, 0.8) * UP
        corners_m = transform_points(steel.model.levels[0].corners.reshape(-1, 3), steel.pose)
        corners_m = corners_m[corners_m[:, 2] >= min(tip_m[2], corners_m[:, 2].max())]
        place_m = corners_m[np.linalg.norm(corners_m - wanted_m, axis=1).argmin()]
        model, points_m = nest(rng)
        line.add(model, pose_of(position_m=place_m))
        line.defects.append(Defect("nest", number, place_m + points_m))


def raise_line(
    settings: LineSettings,
    seed: Seed,
    route: Sequence[Station],
    ground_m: Heights,
    weather: Weather,
) -> Line:
    """Build a line along a route from `plan_route`, on the ground that it was planned for."""
    towers = stand_towers(settings, seed, route, ground_m)
    builder, holds = LineBuilder(settings, seed, towers, weather), []
    for number, tower in enumerate(towers):
        _add_steel(builder, number, ground_m)
        phases = [add_phase(builder, number, index) for index in range(len(tower.design.phases))]
        holds.append(phases + add_earth_clamps(builder, tower))
    add_spans(builder, holds)
    _add_nests(builder)
    return Line(
        finishes=builder.finishes,
        towers=tuple(towers),
        entities=tuple(builder.entities),
        strings=tuple(builder.strings),
        string_towers=tuple(builder.string_towers),
        clamps=tuple(builder.clamps),
        defects=tuple(builder.defects),
        wires_m=np.reshape(builder.wires_m, (-1, len(SPAN_SHARES), 3)),
    )
