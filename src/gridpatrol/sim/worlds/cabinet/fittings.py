"""A door's round controls: push buttons, lamps and position indicators.

Each has a body that is fixed to the door, and a part that moves. Its travel is how far: in metres
for a button's cap, in radians for an indicator's bar, and 0 or 1 for a lamp's light.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gridpatrol.geometry.transforms import Vec, as_vec, pose_of, yaw_matrix
from gridpatrol.interfaces.door import BUTTON_TOP_M, BUTTON_TRAVEL_M, DrawnFitting
from gridpatrol.sim.materials import Material
from gridpatrol.sim.worlds.cabinet.panel import CHROME, DARK, Panel, operable, plastic
from gridpatrol.sim.worlds.colours import varied

Colour = Literal["red", "green", "yellow", "blue", "white", "black"]
COLOURS: dict[Colour, Vec] = {
    "red": (0.5, 0.02, 0.02),
    "green": (0.02, 0.3, 0.1),
    "yellow": (0.7, 0.35, 0.02),
    "blue": (0.03, 0.1, 0.45),
    "white": (0.65, 0.65, 0.6),
    "black": (0.025, 0.025, 0.025),
}
BEZEL_M, BEZEL_WIDTH_M = 0.006, 0.003  # its height, and how much wider it is than what it holds
LENS_M = 0.017
UNLIT_ALBEDO = 0.26  # of a lens, in its brightest channel: it is dark behind
LIT_CD_M2 = 400.0, 800.0
HIDDEN_M = 0.05  # a lamp's light waits this far inside the cabinet
BAR_CD_M2 = 15.0  # an indicator's bar is lit from behind


def lens_materials(colour: Vec, glow_cd_m2: float) -> tuple[Material, Material, Material]:
    """Give a lens when it is dark, and its rim and its paler core when it is lit."""
    hue = np.divide(colour, max(colour))
    dark = operable(plastic(as_vec(UNLIT_ALBEDO * hue), 120))
    rim, core = (
        replace(dark, albedo=as_vec(0.85 * hue.clip(least)), glow_cd_m2=glow_cd_m2)
        for least in (0.03, 0.55)
    )
    return dark, rim, core


def add_lens(
    panel: Panel, at_m: np.ndarray, radius_m: float, rim: Material, core: Material, top_m: float
) -> None:
    shoulder = (top_m - 0.001, 0.62 * radius_m)
    panel.round(at_m, [(0.005, radius_m), (top_m - 0.005, 0.96 * radius_m), shoulder], rim)
    panel.round(at_m, [shoulder, (top_m, 0)], core)


def add_bezel(panel: Panel, at_m: np.ndarray, radius_m: float, material: Material) -> None:
    outer_m = radius_m + BEZEL_WIDTH_M
    panel.round(at_m, [(0, outer_m), (BEZEL_M - 0.001, outer_m), (BEZEL_M, radius_m)], material)


def add_cap(panel: Panel, at_m: np.ndarray, radius_m: float, colour: Vec) -> None:
    profile_m = [
        (0.001, radius_m),
        (BUTTON_TOP_M - 0.001, radius_m),
        (BUTTON_TOP_M, 0.9 * radius_m),
        (BUTTON_TOP_M, 0),
    ]
    panel.round(at_m, profile_m, operable(plastic(colour)))


@dataclass(frozen=True)
class Fitting:
    drawn: DrawnFitting  # as an exact drawing has it
    label: str
    colour: Vec
    bezel: Material
    glow_cd_m2: float

    @property
    def radius_m(self) -> float:
        return self.drawn.size_m / 2

    @property
    def height_m(self) -> float:
        """Its top, above the origin of its moving part."""
        return BUTTON_TOP_M

    def add_body(self, panel: Panel) -> None:
        add_bezel(panel, np.array(self.drawn.place_m), self.radius_m, self.bezel)

    def model(self) -> Panel:
        """The moving part in its own axes, whose origin is on the door."""
        raise NotImplementedError

    def travel_of(self, value: str) -> float:
        raise NotImplementedError

    def pose(self, travel: float) -> np.ndarray:
        """The moving part's, in the door's axes."""
        raise NotImplementedError


@dataclass(frozen=True)
class Button(Fitting):
    force_n: float = 6.0  # at the end of its travel

    def model(self) -> Panel:
        add_cap(model := Panel(), np.zeros(2), self.radius_m, self.colour)
        return model

    def travel_of(self, value: str) -> float:
        return -BUTTON_TRAVEL_M if value == "pressed" else 0.0

    def pose(self, travel: float) -> np.ndarray:
        return pose_of(position_m=(*self.drawn.place_m, travel))


class Lamp(Fitting):
    """Its moving part is a lit skin, which comes out over the dark lens."""

    def add_body(self, panel: Panel) -> None:
        super().add_body(panel)
        dark = lens_materials(self.colour, 0)[0]
        add_lens(panel, np.array(self.drawn.place_m), self.radius_m, dark, dark, LENS_M)

    def model(self) -> Panel:
        model, (_, rim, core) = Panel(), lens_materials(self.colour, self.glow_cd_m2)
        add_lens(model, np.zeros(2), self.radius_m + 0.0003, rim, core, LENS_M + 0.0003)
        return model

    def travel_of(self, value: str) -> float:
        return float(value == "lit")

    def pose(self, travel: float) -> np.ndarray:
        return pose_of(position_m=(*self.drawn.place_m, HIDDEN_M * (travel - 1)))


class Indicator(Fitting):
    """A bar on a black face. In line with the busbar it means closed, and across it open."""

    def add_body(self, panel: Panel) -> None:
        super().add_body(panel)
        panel.round(self.drawn.place_m, [(0.004, self.radius_m), (0.004, 0)], DARK)

    def model(self) -> Panel:
        model, bar = Panel(), replace(plastic(self.colour), glow_cd_m2=BAR_CD_M2)
        model.slab((0, 0), (0.45 * self.radius_m, 1.8 * self.radius_m), 0.005, bar, 0.004)
        return model

    def travel_of(self, value: str) -> float:
        return self.drawn.positions_rad[self.drawn.legends.index(value.upper())]

    def pose(self, travel: float) -> np.ndarray:
        return pose_of(yaw_matrix(travel), (*self.drawn.place_m, 0))


def make_fitting(
    drawn: DrawnFitting, label: str, colour: Colour, rng: np.random.Generator
) -> Fitting:
    kind = {"button": Button, "lamp": Lamp, "indicator": Indicator}[drawn.kind]
    bezel = CHROME if rng.random() < (0.7 if kind is Button else 0.3) else DARK
    return kind(drawn, label, varied([COLOURS[colour]], rng), bezel, rng.uniform(*LIT_CD_M2))
