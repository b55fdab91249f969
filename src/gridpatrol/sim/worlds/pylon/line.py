"""A line: towers along a route, their strings, the wires between them, and what is wrong."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple, get_args

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.transforms import UP, pose_of, transform_points, unit, yaw_matrix
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Entity, Model, Scene
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.sway import Swing, blown_out, drag_per_weight
from gridpatrol.sim.weather import Weather
from gridpatrol.sim.worlds.pylon import fittings
from gridpatrol.sim.worlds.pylon.defects import Defect, choose, draw_damages, nest
from gridpatrol.sim.worlds.pylon.design import (
    SAG_PER_SPAN_SQUARED,
    InsulatorType,
    Phase,
    TowerDesign,
    VoltageClass,
)
from gridpatrol.sim.worlds.pylon.finishes import Finishes, draw_finishes
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString, draw_string_style
from gridpatrol.sim.worlds.pylon.line_settings import LineSettings
from gridpatrol.sim.worlds.pylon.mesh_site import mesh_model
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower
from gridpatrol.sim.worlds.pylon.route import Station, line_design, tower_design
from gridpatrol.sim.worlds.pylon.spans import SPAN_SHARES, Bundle, jumper_model, span_model
from gridpatrol.sim.worlds.pylon.string_sets import ACROSS, ALONG, SetOrder, string_set
from gridpatrol.sim.worlds.pylon.tower import Heights, lifted, tower_model

EARTH_WIRE_RADIUS_M, EARTH_SAG_SHARE = 0.007, 0.75
CONDUCTOR_KG_M3, EARTH_WIRE_KG_M3 = 2420.0, 4500.0  # over the whole of a stranded wire's circle


@dataclass(frozen=True)
class Tower:
    foot_m: np.ndarray  # the ground at its centre
    yaw_rad: float  # of its arms; the line runs a quarter turn anticlockwise from it
    design: TowerDesign
    is_detailed: bool

    @property
    def pose(self) -> np.ndarray:
        return pose_of(yaw_matrix(self.yaw_rad), self.foot_m)


@dataclass(frozen=True)
class Clamps:
    """Those of one phase: a bundle's at one place, or on a tension tower at two."""

    places_m: np.ndarray
    material: Material


@dataclass(frozen=True)
class Line:
    """The truth about a line, in the world's axes, as it hangs in the mean wind."""

    voltage: VoltageClass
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


class _Hold(NamedTuple):
    """How a tower holds one end of a bundle."""

    wires_m: np.ndarray
    hanger_m: np.ndarray  # what that end swings about; its own centre if it cannot swing


def _stand_towers(
    settings: LineSettings, seed: Seed, route: Sequence[Station], ground_m: Heights
) -> list[Tower]:
    """Turn each tower's arms to halve the angle between its spans."""
    ways = unit(np.diff([station.xy_m for station in route], axis=0))
    ways, towers = np.vstack([ways[:1], ways]) + np.vstack([ways, ways[-1:]]), []
    design_for = cache(partial(tower_design, settings, seed))
    for station, (east, north) in zip(route, ways, strict=True):
        foot_m = np.append(station.xy_m, ground_m(station.xy_m))
        design = lifted(design_for(station.is_tension), station.lift_m)
        towers.append(Tower(foot_m, math.atan2(-east, north), design, station.is_detailed))
    return towers


def _draw_insulator(settings: LineSettings, rng: np.random.Generator) -> InsulatorType:
    """A line that is to lose discs must have some, unless its insulator is given."""
    drawn, with_discs = rng.choice(3, p=(0.38, 0.27, 0.35)), rng.choice(2, p=(0.35, 0.65))
    kinds: tuple[InsulatorType, ...] = get_args(InsulatorType)
    lacks_discs = settings.defects.discs and kinds[drawn] == "composite"
    return settings.insulator or kinds[with_discs if lacks_discs else drawn]


def _string_count(phase: Phase, is_tension: bool) -> int:
    return 2 + phase.has_support if is_tension else 1 + bool(phase.vee_m)


class _LineBuilder:
    def __init__(
        self, settings: LineSettings, seed: Seed, towers: list[Tower], weather: Weather
    ) -> None:
        self.settings, self.seed, self.towers, self.weather = settings, seed, towers, weather
        self.design = design = line_design(settings, seed)
        insulator = _draw_insulator(settings, seed.stream("insulator"))
        self.finishes = draw_finishes(insulator, design.voltage.wire, seed.stream("finishes"))
        style = draw_string_style(
            design, insulator, settings.defects.discs > 0, seed.stream("strings")
        )
        self.set_for = cache(partial(string_set, line=design, style=style, finishes=self.finishes))
        self.drag = drag_per_weight(design.voltage.wire.diameter_m, CONDUCTOR_KG_M3)
        self.entities, self.defects, self.wires_m = (
            list[Entity](),
            list[Defect](),
            list[np.ndarray](),
        )
        self.strings, self.string_towers = list[InsulatorString](), list[int]()
        self.clamps, self.steel = list[Clamps](), dict[int, Entity]()
        self.detailed = [number for number, tower in enumerate(towers) if tower.is_detailed]
        self.phases = [(n, p) for n in self.detailed for p in range(len(towers[n].design.phases))]
        designs = [towers[number].design for number in self.detailed]
        strings = sum(_string_count(phase, d.is_tension) for d in designs for phase in d.phases)
        self.damages = iter(draw_damages(settings.defects, strings, seed))
        self.hot = choose(self.phases, settings.hot_clamps, seed.stream("faults"))

    def add(self, model: Model, pose: np.ndarray, swing: Swing | None = None) -> np.ndarray:
        """Add an entity at its pose in still air. Give the pose that the mean wind leaves it at."""
        self.entities.append(
            blown_out(model, swing, self.weather) if swing else Entity(model, pose)
        )
        return self.entities[-1].pose

    def add_set(
        self, number: int, kind: str, clamp: Material, pose: np.ndarray
    ) -> tuple[_Hold, np.ndarray]:
        """Hang a set on a tower. Give its hold on the wires, and where its clamps are."""
        is_detailed, hanger_m = self.towers[number].is_detailed, pose[:3, 3]
        damages = tuple(
            next(self.damages) if is_detailed else () for _ in range(1 + (kind == "vee"))
        )
        made, swing = self.set_for(SetOrder(kind, clamp, damages)), None  # type: ignore[arg-type]
        if kind == "suspension":
            axle_m = hanger_m + np.outer((-1, 1), pose[:3, 1])
            swing = Swing(pose, axle_m, axle_m, self.drag)
        blown = self.add(made.model if is_detailed else Model(made.model.levels[1:]), pose, swing)
        for string, lost_m in zip(made.strings, made.lost_m, strict=True) if is_detailed else ():
            self.defects += [
                Defect(
                    damage.kind, number, transform_points(points_m, blown), len(self.strings), swing
                )
                for damage, points_m in lost_m.items()
            ]
            self.add_string(number, replace(string, swing=swing), blown)
        wires_m = transform_points(made.wires_m, pose)
        hold = _Hold(wires_m, hanger_m if swing else wires_m.mean(axis=0))
        return hold, transform_points(made.clamps_m, blown)

    def add_string(self, number: int, string: InsulatorString, pose: np.ndarray) -> None:
        self.strings.append(replace(string, ends_m=transform_points(string.ends_m, pose)))
        self.string_towers.append(number)

    def add_tension_sets(
        self, number: int, index: int, clamp: Material
    ) -> tuple[list[_Hold], np.ndarray]:
        """Add a string toward each neighbour, and the jumper between them."""
        tower, holds, lugs_m = self.towers[number], [], []
        phase, tip_m = tower.design.phases[index], _tip_m(tower, index)
        for way in (-1, 1):
            onward_m = _tip_m(self.towers[number + way], index) - tip_m
            sag_m = SAG_PER_SPAN_SQUARED * (onward_m[:2] @ onward_m[:2])
            axis = unit(onward_m - 5 * sag_m * UP)  # the string's weight steepens it
            across = unit(np.cross(axis, UP))
            anchor_m = transform_points(phase.tip_m + way * phase.depth_m / 2 * ALONG, tower.pose)
            pose = pose_of(np.column_stack([across, axis, np.cross(across, axis)]), anchor_m)
            hold, own_lugs_m = self.add_set(number, "tension", clamp, pose)
            order = np.arange(len(own_lugs_m)) ^ (way < 0 and len(own_lugs_m) > 1)  # turned about
            holds.append(hold._replace(wires_m=hold.wires_m[order]))
            lugs_m.append(own_lugs_m[order])
        ends_m, swing = np.mean(lugs_m, axis=1), None
        if phase.has_support:
            pose = pose_of(tower.pose[:3, :3], tip_m)
            lowest_m = self.add_set(number, "support", self.finishes.hardware, pose)[1]
        else:
            lowest_m = np.mean(lugs_m, axis=0) - 0.7 * self.design.drop_m * UP
            swing = Swing(np.eye(4), ends_m, ends_m, self.drag)
        self.add(jumper_model(*lugs_m, lowest_m, self.finishes.conductor), np.eye(4), swing)
        return holds, ends_m

    def add_phase(self, number: int, index: int) -> list[_Hold]:
        """Give a phase's holds on the span behind a tower, and on the one ahead."""
        tower, rise_k = self.towers[number], self.settings.hot_clamp_rise_k
        # A clamp carries the conductor's heat, and a bad one its own as well.
        rise_k *= (number, index) in self.hot
        clamp = replace(self.finishes.hardware, wire=self.design.voltage.wire, fault_rise_k=rise_k)
        if tower.design.is_tension:
            holds, places_m = self.add_tension_sets(number, index, clamp)
        else:
            kind = "vee" if tower.design.phases[index].vee_m else "suspension"
            pose = pose_of(tower.pose[:3, :3], _tip_m(tower, index))
            hold, seats_m = self.add_set(number, kind, clamp, pose)
            holds, places_m = [hold, hold], seats_m.mean(axis=0, keepdims=True)
        if tower.is_detailed:
            self.clamps.append(Clamps(places_m, clamp))
        return holds

    def add_earth_clamps(self, tower: Tower) -> list[list[_Hold]]:
        """An earth wire lies on top of a peak, or hangs under an arm."""
        builder, holds = SceneBuilder(), []
        for tip_m in tower.design.earth_tips_m:
            seat_m = tip_m + (0.2 if tip_m[2] > tower.design.height_m - 0.05 else -0.3) * UP
            if tower.is_detailed:
                builder.add(fittings.links(tip_m, seat_m, ACROSS), self.finishes.hardware)
                builder.add(fittings.suspension_clamp(seat_m), self.finishes.hardware)
            seat_m = transform_points(seat_m, tower.pose)
            holds.append([_Hold(seat_m[None], seat_m)] * 2)
        if holds and tower.is_detailed:
            self.add(builder.model(), tower.pose)
        return holds

    def add_steel(self, number: int, ground_m: Heights) -> None:
        tower, mesh = self.towers[number], self.settings.tower

        def own_ground_m(points_m: np.ndarray) -> np.ndarray:
            return ground_m(transform_points(points_m, tower.pose)) - tower.foot_m[2]

        if not isinstance(mesh, MeshTower):
            model = tower_model(tower.design, self.finishes, own_ground_m, tower.is_detailed)
            self.add(model, tower.pose)
        elif tower.is_detailed or mesh.attachments or mesh.earth_wires:
            lift_m = tower.design.height_m - mesh.stood().height_m
            pose, rng = tower.pose @ pose_of(position_m=lift_m * UP), self.seed.stream("mesh")
            model = mesh_model(
                mesh, self.finishes, rng, lambda p: own_ground_m(p) - lift_m, tower.is_detailed
            )
            self.add(model, pose)
            for string in mesh.stood().strings if tower.is_detailed else ():
                self.add_string(number, string, pose)
        else:
            return
        self.steel[number] = self.entities[-1]

    def add_nests(self) -> None:
        """Birds build on the steel over a string, a little way in from its hanger."""
        perches = [(number, _tip_m(self.towers[number], index)) for number, index in self.phases]
        tops_m = (max(string.ends_m[0], key=lambda end_m: end_m[2]) for string in self.strings)
        perches = perches or list(zip(self.string_towers, tops_m, strict=True))
        rng = self.seed.stream("nest")
        for number, tip_m in choose(perches, self.settings.defects.nest, rng):
            tower, steel = self.towers[number], self.steel[number]
            inward = unit((tower.foot_m - tip_m) * (1, 1, 0))
            wanted_m = tip_m + rng.uniform(0.4, 2) * inward + rng.uniform(0.2, 0.8) * UP
            corners_m = transform_points(steel.model.levels[0].corners.reshape(-1, 3), steel.pose)
            corners_m = corners_m[corners_m[:, 2] >= min(tip_m[2], corners_m[:, 2].max())]
            place_m = corners_m[np.linalg.norm(corners_m - wanted_m, axis=1).argmin()]
            model, points_m = nest(rng)
            self.add(model, pose_of(position_m=place_m))
            self.defects.append(Defect("nest", number, place_m + points_m))

    def add_spans(self, holds: list[list[list[_Hold]]]) -> None:
        """`holds` has, for each tower and each of its phases and earth wires, a pair."""
        style, finishes = fittings.draw_damper_style(self.seed.stream("fittings")), self.finishes
        wire, phases = self.design.voltage.wire, len(self.towers[0].design.phases)
        dampers = [
            (number - end, index, (end, *place))
            for number, index in self.phases
            for end in (0, 1)
            for place in np.ndindex(self.design.voltage.bundle, len(style.distances_m))
        ]
        missing = choose(
            dampers, self.settings.defects.missing_damper, self.seed.stream("missing_damper")
        )
        for number, (near, far) in enumerate(pairwise(self.towers)):
            sag_m = SAG_PER_SPAN_SQUARED * math.dist(near.foot_m[:2], far.foot_m[:2]) ** 2
            damped = [end for end, tower in enumerate((near, far)) if tower.is_detailed]
            for index, ((_, start), (end, _)) in enumerate(
                zip(*holds[number : number + 2], strict=True)
            ):
                ends_m, drag = (start.wires_m, end.wires_m), self.drag
                bundle = Bundle(*ends_m, sag_m, wire.diameter_m / 2, finishes.conductor)
                if index >= phases:
                    bundle = Bundle(
                        *ends_m, EARTH_SAG_SHARE * sag_m, EARTH_WIRE_RADIUS_M, finishes.earth_wire
                    )
                    drag = drag_per_weight(2 * EARTH_WIRE_RADIUS_M, EARTH_WIRE_KG_M3)
                own = [place for *span, place in missing if span == [number, index]]
                model, lost_m = span_model(bundle, damped, own, style, finishes)
                hangers_m = np.array([start.hanger_m, end.hanger_m])
                swing = Swing(np.eye(4), np.mean(ends_m, axis=1), hangers_m, drag)
                blown = self.add(model, np.eye(4), swing)
                self.wires_m.append(bundle.paths_m[-1])
                self.defects += [
                    Defect(
                        "missing_damper",
                        number + place[0],
                        transform_points(points_m, blown),
                        None,
                        swing,
                    )
                    for place, points_m in lost_m.items()
                ]


def _tip_m(tower: Tower, index: int) -> np.ndarray:
    return transform_points(tower.design.phases[index].tip_m, tower.pose)


def raise_line(
    settings: LineSettings,
    seed: Seed,
    route: Sequence[Station],
    ground_m: Heights,
    weather: Weather,
) -> Line:
    """Build a line along a route from `plan_route`, on the ground that it was planned for."""
    towers = _stand_towers(settings, seed, route, ground_m)
    builder, holds = _LineBuilder(settings, seed, towers, weather), []
    for number, tower in enumerate(towers):
        builder.add_steel(number, ground_m)
        phases = [builder.add_phase(number, index) for index in range(len(tower.design.phases))]
        holds.append(phases + builder.add_earth_clamps(tower))
    builder.add_spans(holds)
    builder.add_nests()
    return Line(
        voltage=builder.design.voltage,
        finishes=builder.finishes,
        towers=tuple(towers),
        entities=tuple(builder.entities),
        strings=tuple(builder.strings),
        string_towers=tuple(builder.string_towers),
        clamps=tuple(builder.clamps),
        defects=tuple(builder.defects),
        wires_m=np.reshape(builder.wires_m, (-1, len(SPAN_SHARES), 3)),
    )
