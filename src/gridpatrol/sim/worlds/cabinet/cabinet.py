"""A KYN28-style 10 kV cabinet. Its origin is on the floor, under the middle of its doors' faces."""

from dataclasses import dataclass, replace

import numpy as np

from gridpatrol.interfaces.classes import Indoor
from gridpatrol.sim.materials import Material
from gridpatrol.sim.shapes import box
from gridpatrol.sim.worlds.cabinet import instruments, printing
from gridpatrol.sim.worlds.cabinet.panel import CHROME, Panel, plastic, printed
from gridpatrol.sim.worlds.cabinet.switches import Switch, add_plates
from gridpatrol.sim.worlds.colours import varied

HEIGHT_M, DEPTH_M = 2.3, 1.5
LOADED_RISE_K = 4.0  # of the sheet steel over the room's air, from the losses inside
DOOR_M = 0.02  # a door's thickness
CABLE_DOOR_M, BREAKER_DOOR_M, INSTRUMENT_DOOR_M = (0.08, 0.72), (0.73, 1.47), (1.485, 2.18)
_PAINTS = [(0.55, 0.57, 0.55)] * 3 + [
    (0.46, 0.45, 0.38),
    (0.62, 0.58, 0.48),
    (0.36, 0.39, 0.41),
    (0.3, 0.4, 0.38),
]
_PAPERS = [(240, 240, 240)] * 4 + [(200, 200, 205), (240, 215, 70), (50, 50, 55)]


@dataclass(frozen=True)
class CabinetDesign:
    """What the cabinets of one room share."""

    width_m: float
    paint: Material
    paper: np.ndarray  # of its labels
    has_screws: bool


def draw_design(rng: np.random.Generator) -> CabinetDesign:
    colour = varied(_PAINTS, rng, 0.08)
    return CabinetDesign(
        width_m=rng.choice([0.8, 0.8, 1.0]),
        paint=Material(
            Indoor.BACKGROUND, colour, 0.045, rng.uniform(50, 300), inner_rise_k=LOADED_RISE_K
        ),
        paper=np.array(_PAPERS[rng.integers(len(_PAPERS))]),
        has_screws=rng.random() < 0.4,
    )


def _add_carcass(panel: Panel, design: CabinetDesign, rng: np.random.Generator) -> None:
    width_m = design.width_m
    panel.add(
        box((0, HEIGHT_M / 2, -DEPTH_M / 2 - DOOR_M), (width_m - 0.002, HEIGHT_M, DEPTH_M - 0.004)),
        design.paint,
    )
    panel.slab(
        (0, 1.13), (width_m - 0.05, 2.12), 0.001 - DOOR_M, instruments.DARK, -DOOR_M
    )  # shows in the gaps
    screw = rng.uniform(0.004, 0.008), rng.uniform(0.03, 0.3)
    worn = panel.varying(
        lambda own: replace(design.paint, texture=printing.worn_paint(own.uniform(0.1, 1), own)),
        rng,
    )
    for low_m, high_m in (CABLE_DOOR_M, BREAKER_DOOR_M, INSTRUMENT_DOOR_M):
        panel.slab((0, (low_m + high_m) / 2), (width_m - 0.07, high_m - low_m), 0.0, worn, -DOOR_M)
        fitting = instruments.lock if high_m > 2 else instruments.door_handle
        fitting(panel, np.array([0.065 - width_m / 2, low_m + rng.uniform(0.1, 0.5)]), rng)
        for y in np.arange(low_m + 0.03, high_m, 0.11) if design.has_screws else ():
            panel.screw((width_m / 2 - 0.05, y), *screw)


def name_plate(
    panel: Panel,
    design: CabinetDesign,
    name: str,
    rng: np.random.Generator,
    front_m: float = 0.002 - DOOR_M,
) -> None:
    panel.slab(
        (0, 2.24), (0.24, 0.08), front_m, printed(printing.label(rng, design.paper, name)), -DOOR_M
    )


def _add_lower_doors(panel: Panel, rng: np.random.Generator) -> None:
    window = plastic((0.015, 0.02, 0.022), 400)
    for y in (0.5, 1.22):
        panel.slab((0, y), (0.22, 0.13), 0.004, CHROME)
        panel.slab((0, y), (0.2, 0.11), 0.005, window, 0.003)
    instruments.mimic(panel, np.array([0, 1.38]), rng)
    panel.round(
        (0, 0.85),
        [(0, 0.022), (0.006, 0.02), (0.006, 0.012), (0.001, 0.012), (0.001, 0)],
        instruments.DARK,
    )
    for y in (0.3, 1.25):
        panel.slab(
            (rng.choice([-0.22, 0.22]), y), (0.1, 0.125), 0.0005, printed(printing.warning(rng))
        )


def _add_instruments(
    panel: Panel, design: CabinetDesign, switches: list[Switch], rng: np.random.Generator
) -> None:
    """Beside the switches, and in strips above and below them."""
    (first_m, row_m), (last_m, _) = switches[0].drawn.place_m, switches[-1].drawn.place_m
    left_m, right_m = 0.09 - design.width_m / 2, design.width_m / 2 - 0.065
    for across_m in ((left_m, first_m - 0.055), (last_m + 0.055, right_m)):
        instruments.fill(panel, across_m, (row_m - 0.067, row_m + 0.055), design.paper, rng)
    for low_m, high_m in (
        (INSTRUMENT_DOOR_M[0] + 0.01, row_m - 0.07),
        (row_m + 0.058, INSTRUMENT_DOOR_M[1] - 0.01),
    ):
        while high_m - low_m > 0.075:
            top_m = min(low_m + rng.choice([0.08, 0.1, 0.125, 0.17]), high_m)
            if rng.random() < 0.85:
                instruments.fill(
                    panel,
                    (left_m + rng.uniform(0, 0.15), right_m),
                    (low_m, top_m),
                    design.paper,
                    rng,
                )
            low_m = top_m


def build_cabinet(design: CabinetDesign, switches: list[Switch], rng: np.random.Generator) -> Panel:
    """All but the switches' handles, which may have to move."""
    panel = Panel()
    add_plates(panel, switches, design.paper, rng)
    _add_instruments(panel, design, switches, rng)
    _add_lower_doors(panel, rng)
    _add_carcass(panel, design, rng)
    name_plate(panel, design, f"AH{rng.integers(1, 25):02d}", rng)
    return panel
