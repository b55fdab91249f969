"""The other things on a cabinet's doors. Each kind takes a panel, a centre and a generator."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gridpatrol.sim.materials import Material
from gridpatrol.sim.worlds.cabinet import fittings, hardware, printing
from gridpatrol.sim.worlds.cabinet.legends import Language, legend
from gridpatrol.sim.worlds.cabinet.panel import CHROME, DARK, Panel, operable, plastic, printed
from gridpatrol.sim.worlds.colours import varied

_SIGNALS = list(fittings.COLOURS.values())
_CASES = [(0.02, 0.02, 0.025), (0.08, 0.09, 0.1), (0.5, 0.5, 0.48), (0.55, 0.5, 0.38)]
Rng = np.random.Generator


def lamp(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    """It counts as a control, since a lit push button looks just the same."""
    dark, rim, core = fittings.lens_materials(
        varied(_SIGNALS[:-1], rng), rng.uniform(30, fittings.LIT_CD_M2[0])
    )
    lit = rim
    if rng.random() < 0.7:
        rim = core = panel.varying(lambda own: replace(lit if own.random() < 0.3 else dark), rng)
    fittings.add_bezel(panel, at_m, 0.012, operable(DARK if rng.random() < 0.7 else CHROME))
    fittings.add_lens(panel, at_m, 0.0125, rim, core, fittings.LENS_M)


def button(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    fittings.add_bezel(panel, at_m, 0.012, operable(CHROME if rng.random() < 0.7 else DARK))
    fittings.add_cap(panel, at_m, 0.012, varied(_SIGNALS, rng))


def link(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    """A protection link: a strap between two thumb nuts, on a base that is screwed down."""
    body = operable(plastic(varied([(0.6, 0.42, 0.25), (0.5, 0.04, 0.03), (0.7, 0.55, 0.05)], rng)))
    panel.slab(at_m, (0.02, 0.055), 0.003, body)
    nuts_m = [(0, -0.019), (0, 0.019), *([(0.014, 0)] if rng.random() < 0.5 else [])]
    panel.rounds(at_m + nuts_m, [(0.003, 0.008), (0.022, 0.007), (0.022, 0)], body, 10)
    hardware.screws(panel, at_m + np.array([(-0.002, 0)]), rng.uniform(0.004, 0.006), rng)


def meter(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    panel.slab(at_m, (0.08, 0.08), 0.01, plastic(varied(_CASES, rng)))
    is_digital = rng.random() < 0.4

    def face(own: Rng) -> Material:
        reading = printed(printing.screen(own), 50) if is_digital else printed(printing.dial(own))
        return replace(reading, shininess=250)

    panel.slab(
        at_m, (0.068, 0.045 if is_digital else 0.068), 0.0105, panel.varying(face, rng), 0.009
    )


def relay(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    panel.slab(at_m, (0.18, 0.15), 0.014, plastic(varied(_CASES, rng)))
    panel.slab(at_m, (0.168, 0.138), 0.0145, operable(printed(printing.keypad(rng))), 0.013)
    display = replace(printed(printing.screen(rng), rng.uniform(20, 120)), shininess=250)
    panel.slab(at_m + np.array([0.018, 0.028]), (0.1, 0.06), 0.015, display, 0.014)


def breakers(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    """Miniature circuit breakers, showing through a slot."""
    panel.slab(at_m, (0.118, 0.052), 0.001, DARK)
    toggle = operable(
        plastic(varied([(0.02, 0.02, 0.02), (0.03, 0.1, 0.4), (0.6, 0.2, 0.02)], rng))
    )
    for x in np.arange(-2.5, 3) * 0.018:
        panel.slab(at_m + np.array([x, 0]), (0.017, 0.045), 0.008, plastic((0.7, 0.7, 0.66)))
        panel.slab(at_m + np.array([x, rng.choice([-0.005, 0.005])]), (0.012, 0.008), 0.016, toggle)


def controller(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    """A small black-faced box, such as a heater's thermostat."""
    size_m = rng.uniform(0.04, 0.07), rng.uniform(0.035, 0.07)
    face = replace(
        printed(printing.keypad(rng)), albedo=varied([(0.12, 0.12, 0.12), (0.5, 0.5, 0.5)], rng)
    )
    panel.slab(at_m, size_m, 0.012, DARK)
    panel.slab(at_m, (size_m[0] - 0.01, size_m[1] - 0.01), 0.0125, operable(face), 0.011)


def mimic(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    """The single-line diagram: a busbar, a feeder and its breaker."""
    strip = plastic(
        varied([(0.55, 0.04, 0.03), (0.7, 0.55, 0.03), (0.02, 0.12, 0.1), (0.02, 0.02, 0.02)], rng)
    )
    for offset_m, size_m in (
        ((0, 0.03), (0.2, 0.006)),
        ((0, -0.005), (0.005, 0.07)),
        ((0, -0.01), (0.022, 0.022)),
    ):
        panel.slab(at_m + offset_m, size_m, 0.001 + size_m[1] / 100, strip)
    panel.round(at_m - np.array([0, 0.04]), [(0.002, 0.008), (0.002, 0.005)], strip)


@dataclass(frozen=True)
class Instrument:
    add: Callable[[Panel, np.ndarray, Rng], None]
    width_m: float  # with the room that it needs around it
    height_m: float
    names: tuple[str, ...] = ()  # that its label may give


SMALL = (
    Instrument(lamp, 0.07, 0.075, ("run", "power", "test", "earth", "service")),
    Instrument(button, 0.07, 0.075, ("start", "stop", "test")),
    Instrument(link, 0.06, 0.095, ("link", "trip")),
)
LARGE = (
    Instrument(hardware.slot, 0.3, 0.07),
    Instrument(hardware.bolts, 0.06, 0.04),
    Instrument(hardware.bolts, 0.06, 0.04),
    Instrument(hardware.lock, 0.06, 0.05),
    Instrument(hardware.cables, 0.23, 0.075),
    Instrument(hardware.terminals, 0.19, 0.075),
    Instrument(controller, 0.09, 0.075),
    Instrument(meter, 0.11, 0.12, ("power",)),
    Instrument(relay, 0.22, 0.165),
    Instrument(breakers, 0.15, 0.07),
    Instrument(mimic, 0.22, 0.11),
)


def add_label(panel: Panel, at_m: np.ndarray, text: str, paper: np.ndarray, rng: Rng) -> None:
    panel.slab(at_m, (0.048, 0.016), 0.0015, printed(printing.label(rng, paper, text)))


def fill(
    panel: Panel,
    across_m: tuple[float, float],
    up_m: tuple[float, float],
    paper: np.ndarray,
    language: Language,
    rng: Rng,
) -> None:
    """Set runs of like instruments side by side in a strip of the door, with gaps between."""
    kinds = [kind for kind in (*SMALL, *LARGE) if kind.height_m <= up_m[1] - up_m[0]]
    left_m, middle_m = across_m[0], sum(up_m) / 2
    while kinds and left_m < across_m[1]:
        kind = kinds[rng.integers(len(kinds))]
        for _ in range(rng.integers(1, 4) if kind.names else 1):
            at_m, left_m = np.array([left_m + kind.width_m / 2, middle_m]), left_m + kind.width_m
            if left_m <= across_m[1]:
                kind.add(panel, at_m + np.array([0, 0.012 if kind.names else 0]), rng)
                if kind.names:
                    below_m = at_m - np.array([0, kind.height_m / 2 - 0.014])
                    add_label(panel, below_m, legend(rng.choice(kind.names), language), paper, rng)
        left_m += rng.exponential(0.04)
