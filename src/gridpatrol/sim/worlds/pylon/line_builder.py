"""A line while it is built: its equipment, which parts are faulty, and the truth so far."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple, get_args

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.transforms import transform_points
from gridpatrol.sim.materials import Material
from gridpatrol.sim.scene import Entity, Model
from gridpatrol.sim.sway import Swing, blown_out, drag_per_weight
from gridpatrol.sim.weather import Weather
from gridpatrol.sim.worlds.pylon.defects import Defect, choose, draw_damages
from gridpatrol.sim.worlds.pylon.design import InsulatorType, Phase
from gridpatrol.sim.worlds.pylon.finishes import draw_finishes
from gridpatrol.sim.worlds.pylon.insulators import InsulatorString
from gridpatrol.sim.worlds.pylon.line_settings import LineSettings
from gridpatrol.sim.worlds.pylon.route import Tower, line_design
from gridpatrol.sim.worlds.pylon.string_sets import string_set
from gridpatrol.sim.worlds.pylon.string_style import draw_string_style

CONDUCTOR_KG_M3 = 2420.0  # over the whole of a stranded wire's circle


@dataclass(frozen=True)
class Clamps:
    """Those of one phase: a bundle's at one place, or on a tension tower at two."""

    places_m: np.ndarray
    material: Material


class Hold(NamedTuple):
    """How a tower holds one end of a bundle."""

    wires_m: np.ndarray
    hanger_m: np.ndarray  # what that end swings about; its own centre if it cannot swing


def _draw_insulator(settings: LineSettings, rng: np.random.Generator) -> InsulatorType:
    """A line that is to lose discs must have some, unless its insulator is given."""
    drawn, with_discs = rng.choice(3, p=(0.38, 0.27, 0.35)), rng.choice(2, p=(0.35, 0.65))
    kinds: tuple[InsulatorType, ...] = get_args(InsulatorType)
    lacks_discs = settings.defects.discs and kinds[drawn] == "composite"
    return settings.insulator or kinds[with_discs if lacks_discs else drawn]


def _string_count(phase: Phase, is_tension: bool) -> int:
    return 2 + phase.has_support if is_tension else 1 + bool(phase.vee_m)


class LineBuilder:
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
        self.entities, self.defects = list[Entity](), list[Defect]()
        self.wires_m = list[np.ndarray]()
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

    def add_string(self, number: int, string: InsulatorString, pose: np.ndarray) -> None:
        self.strings.append(replace(string, ends_m=transform_points(string.ends_m, pose)))
        self.string_towers.append(number)
