"""The materials of one line, from new and bright to old and stained."""

from dataclasses import dataclass, replace

import numpy as np

from gridpatrol.geometry.transforms import Vec
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.materials import Material
from gridpatrol.sim.worlds.colours import varied
from gridpatrol.sim.worlds.pylon.design import TowerDesign

_SHED_COLOURS: dict[str, list[Vec]] = {
    "porcelain": [(0.13, 0.045, 0.03), (0.09, 0.04, 0.03), (0.7, 0.7, 0.67), (0.4, 0.43, 0.45)],
    "glass": [(0.16, 0.36, 0.3), (0.25, 0.42, 0.42), (0.36, 0.46, 0.42)],
    "composite": [(0.3, 0.075, 0.06), (0.2, 0.07, 0.065), (0.27, 0.13, 0.12), (0.3, 0.32, 0.35)],
}
_SHED_SURFACES = {  # gloss, shininess, translucency, emissivity
    "porcelain": (0.05, 120.0, 0.0, 0.93),
    "glass": (0.08, 160.0, 0.45, 0.93),
    "composite": (0.03, 20.0, 0.0, 0.95),
}


@dataclass(frozen=True)
class Finishes:
    steels: tuple[Material, ...]  # members weather unevenly
    shed: Material
    cap: Material
    hardware: Material
    damper: Material
    conductor: Material
    earth_wire: Material


def _galvanised(label: Outdoor, age: float, size_m: float, rng: np.random.Generator) -> Material:
    """Zinc starts bright, a mirror in the thermal band, and dulls to an emitter."""
    grey = (0.52 - 0.38 * age) * rng.uniform(0.8, 1.15)
    return Material(
        label=label,
        albedo=varied([(0.97 * grey, grey, 1.04 * grey)], rng, 0.08),
        gloss=0.16 - 0.13 * age,
        shininess=30 - 20 * age,
        stain=varied([(0.17, 0.09, 0.05), (0.12, 0.12, 0.12), (0.22, 0.2, 0.17)], rng),
        stain_share=age * rng.uniform(0.2, 0.9),
        stain_size_m=rng.uniform(0.03, 0.12),
        emissivity=0.28 + 0.57 * age**0.6,
        size_m=size_m,
        evenness=0.8,
    )


def draw_shed(insulator: str, rng: np.random.Generator) -> Material:
    gloss, shininess, translucency, emissivity = _SHED_SURFACES[insulator]
    return Material(
        label=Outdoor.INSULATOR,
        albedo=varied(_SHED_COLOURS[insulator], rng),
        gloss=gloss,
        shininess=shininess,
        translucency=translucency,
        stain=(0.2, 0.17, 0.15),
        stain_share=rng.uniform(0, 0.6),
        emissivity=emissivity,
        size_m=0.2,
    )


def draw_finishes(design: TowerDesign, rng: np.random.Generator) -> Finishes:
    age = rng.uniform(0.05, 0.95)

    def metal(label: Outdoor, size_m: float, spread: float) -> Material:
        return _galvanised(label, float(np.clip(rng.normal(age, spread), 0, 1)), size_m, rng)

    shed = draw_shed(design.insulator, rng)
    conductor = replace(metal(Outdoor.CONDUCTOR, 0.03, 0.25), stain_share=0.0)
    return Finishes(
        steels=tuple(metal(Outdoor.PYLON, 0.1, 0.08) for _ in range(4)),
        shed=shed,
        cap=metal(Outdoor.INSULATOR, 0.2, 0.15),
        hardware=metal(Outdoor.HARDWARE, 0.08, 0.2),
        damper=metal(Outdoor.DAMPER, 0.06, 0.25),
        conductor=replace(conductor, wire=design.wire),
        earth_wire=replace(conductor, size_m=0.014),
    )
