"""A KYN28-style 10 kV cabinet. Its origin is on the floor, under the middle of its doors' faces."""

from dataclasses import dataclass, replace

import numpy as np

from gridpatrol.interfaces.classes import Indoor
from gridpatrol.sim.materials import Material
from gridpatrol.sim.shapes import box
from gridpatrol.sim.worlds.cabinet import hardware, instruments, printing
from gridpatrol.sim.worlds.cabinet.door_file import Photo
from gridpatrol.sim.worlds.cabinet.fittings import Fitting
from gridpatrol.sim.worlds.cabinet.legends import Language
from gridpatrol.sim.worlds.cabinet.panel import CHROME, DARK, Panel, plastic, printed
from gridpatrol.sim.worlds.cabinet.switches import Switch, add_plates
from gridpatrol.sim.worlds.colours import varied

HEIGHT_M, DEPTH_M = 2.3, 1.5
LOADED_RISE_K = 4.0  # of the sheet steel over the room's air, from the losses inside
DOOR_M = 0.02  # a door's thickness
CABLE_DOOR_M, BREAKER_DOOR_M, INSTRUMENT_DOOR_M = (0.08, 0.72), (0.73, 1.47), (1.485, 2.18)
UNDER_ROW_M = 0.115  # of the instrument door, at least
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
    language: Language
    depth_m: float = DEPTH_M  # behind its doors


def draw_design(rng: np.random.Generator) -> CabinetDesign:
    colour = varied(_PAINTS, rng, 0.08)
    return CabinetDesign(
        width_m=rng.choice([0.8, 0.8, 1.0]),
        paint=Material(
            Indoor.BACKGROUND, colour, 0.045, rng.uniform(50, 300), inner_rise_k=LOADED_RISE_K
        ),
        paper=np.array(_PAPERS[rng.integers(len(_PAPERS))]),
        has_screws=rng.random() < 0.4,
        language="english" if rng.random() < 0.4 else "chinese",
    )


def _add_carcass(
    panel: Panel,
    design: CabinetDesign,
    doors_m: list[tuple[float, float]],
    rng: np.random.Generator,
) -> None:
    """`doors_m` holds the bottom and the top of each door."""
    width_m, depth_m = design.width_m, design.depth_m
    panel.add(
        box((0, HEIGHT_M / 2, -depth_m / 2 - DOOR_M), (width_m - 0.002, HEIGHT_M, depth_m - 0.004)),
        design.paint,
    )
    panel.slab((0, 1.13), (width_m - 0.05, 2.12), 0.001 - DOOR_M, DARK, -DOOR_M)  # in the gaps
    worn = panel.varying(
        lambda own: replace(design.paint, texture=printing.worn_paint(own.uniform(0.1, 1), own)),
        rng,
    )
    for low_m, high_m in doors_m:
        panel.slab((0, (low_m + high_m) / 2), (width_m - 0.07, high_m - low_m), 0.0, worn, -DOOR_M)
    name_plate(panel, design, f"AH{rng.integers(1, 25):02d}", rng)


def _add_fastenings(
    panel: Panel,
    design: CabinetDesign,
    doors_m: list[tuple[float, float]],
    rng: np.random.Generator,
) -> None:
    """A lock or a handle at each door's left edge, and perhaps screws down its right."""
    for low_m, high_m in doors_m:
        fitting = hardware.lock if high_m > 2 else hardware.door_handle
        fitting(panel, np.array([0.065 - design.width_m / 2, low_m + rng.uniform(0.1, 0.5)]), rng)
    if design.has_screws:
        pitch_m, right_m = rng.uniform(0.06, 0.15), design.width_m / 2 - 0.05
        places_m = [
            (right_m, y) for low, high in doors_m for y in np.arange(low + 0.03, high, pitch_m)
        ]
        hardware.screws(panel, np.array(places_m), rng.uniform(0.004, 0.008), rng)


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


def _add_window_and_warning(
    panel: Panel, window_m: float, warning_m: float, design: CabinetDesign, rng: np.random.Generator
) -> None:
    panel.slab((0, window_m), (0.22, 0.13), 0.004, CHROME)
    panel.slab((0, window_m), (0.2, 0.11), 0.005, plastic((0.015, 0.02, 0.022), 400), 0.003)
    sign = printed(printing.warning(rng, design.language))
    panel.slab((rng.choice([-0.22, 0.22]), warning_m), (0.1, 0.125), 0.0005, sign)


def _add_breaker_door(panel: Panel, design: CabinetDesign, rng: np.random.Generator) -> None:
    _add_window_and_warning(panel, 1.22, 1.25, design, rng)
    instruments.mimic(panel, np.array([0, 1.38]), rng)
    socket = [(0, 0.022), (0.006, 0.02), (0.006, 0.012), (0.001, 0.012), (0.001, 0)]
    panel.round((0, 0.85), socket, DARK)


def _add_instruments(
    panel: Panel,
    design: CabinetDesign,
    switches: list[Switch],
    fittings: list[Fitting],
    bottom_m: float,
    rng: np.random.Generator,
) -> None:
    """Beside the row of switches and the row of fittings, and in strips above and below them."""
    left_m, right_m = 0.09 - design.width_m / 2, design.width_m / 2 - 0.065
    row_m, printing_style = switches[0].drawn.place_m[1], (design.paper, design.language)
    for row, up_m, room_m in (
        (switches, (row_m - 0.067, row_m + 0.055), 0.055),
        (fittings, (row_m + 0.06, row_m + 0.14), 0.03),
    ):
        first_m, last_m = row[0].drawn.place_m[0] - room_m, row[-1].drawn.place_m[0] + room_m
        for across_m in ((left_m, first_m), (last_m, right_m)):
            instruments.fill(panel, across_m, up_m, *printing_style, rng)
    top_m = min(row_m + 0.6, INSTRUMENT_DOOR_M[1] - 0.01)
    for low_m, high_m in ((bottom_m + 0.01, row_m - 0.07), (row_m + 0.14, top_m)):
        while high_m - low_m > 0.075:
            up_m = low_m, min(low_m + rng.choice([0.08, 0.1, 0.125, 0.17]), high_m)
            if rng.random() < 0.85:
                across_m = left_m + rng.uniform(0, 0.15), right_m
                instruments.fill(panel, across_m, up_m, *printing_style, rng)
            low_m = up_m[1]


def _add_controls(
    panel: Panel,
    design: CabinetDesign,
    switches: list[Switch],
    fittings: list[Fitting],
    rng: np.random.Generator,
) -> None:
    add_plates(panel, switches, design.paper, rng)
    for fitting in fittings:
        fitting.add_body(panel)
        if fitting.label:
            below_m = np.subtract(fitting.drawn.place_m, (0, fitting.radius_m + 0.02))
            instruments.add_label(panel, below_m, fitting.label, design.paper, rng)


def build_cabinet(
    design: CabinetDesign, switches: list[Switch], fittings: list[Fitting], rng: np.random.Generator
) -> Panel:
    """All but the controls' moving parts. A low row makes one tall door of the upper two."""
    panel, doors_m = Panel(), [CABLE_DOOR_M, BREAKER_DOOR_M, INSTRUMENT_DOOR_M]
    under_m = switches[0].drawn.place_m[1] - UNDER_ROW_M
    if under_m < INSTRUMENT_DOOR_M[0] - 1e-9:
        split_m = min(under_m, BREAKER_DOOR_M[0])
        doors_m = [(CABLE_DOOR_M[0], split_m - 0.01), (split_m, INSTRUMENT_DOOR_M[1])]
    else:
        _add_breaker_door(panel, design, rng)
    _add_window_and_warning(panel, 0.5, 0.3, design, rng)
    _add_controls(panel, design, switches, fittings, rng)
    _add_instruments(panel, design, switches, fittings, max(doors_m[-1][0], under_m - 0.4), rng)
    _add_carcass(panel, design, doors_m, rng)
    _add_fastenings(panel, design, doors_m, rng)
    return panel


def build_own_cabinet(
    design: CabinetDesign,
    switches: list[Switch],
    fittings: list[Fitting],
    photo: Photo | None,
    rng: np.random.Generator,
) -> Panel:
    """One tall door, with nothing on it but the photograph and the controls."""
    panel = Panel()
    _add_controls(panel, design, switches, fittings, rng)
    _add_carcass(panel, design, [(CABLE_DOOR_M[0], INSTRUMENT_DOOR_M[1])], rng)
    if photo:
        paint = replace(design.paint, albedo=(0.9, 0.9, 0.9), texture=photo.texture)
        panel.slab(photo.place_m, photo.size_m, 0.0003, paint)
    return panel
