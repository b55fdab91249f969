"""The materials of one line, from new and bright to painted, rusty and stained."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from gridpatrol.geometry.transforms import Vec
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.materials import Material, Texture, Wire
from gridpatrol.sim.worlds.colours import varied

_BROWNS = [(0.13, 0.045, 0.03), (0.09, 0.04, 0.03), (0.04, 0.03, 0.03)]
_REDS = [(0.3, 0.075, 0.06), (0.2, 0.07, 0.065), (0.27, 0.13, 0.12)]  # silicone, also as a coating
_SHED_COLOURS: dict[str, list[Vec]] = {
    "porcelain": [*_BROWNS, *_REDS[1:], (0.7, 0.7, 0.67), (0.6, 0.57, 0.5), (0.4, 0.43, 0.45)],
    "glass": [(0.16, 0.36, 0.3), (0.25, 0.42, 0.42), (0.36, 0.46, 0.42), (0.12, 0.28, 0.36)],
    "composite": [*_REDS, (0.3, 0.32, 0.35), (0.13, 0.15, 0.19), (0.45, 0.48, 0.52)],
}
_SHED_SURFACES = {  # gloss, shininess, translucency, least emissivity
    "porcelain": (0.05, 120.0, 0.0, 0.85),
    "glass": (0.08, 160.0, 0.45, 0.84),
    "composite": (0.03, 20.0, 0.0, 0.9),
}
_RUSTS = [(0.17, 0.07, 0.035), (0.24, 0.1, 0.04), (0.1, 0.05, 0.035)]
_DIRTS = [(0.12, 0.12, 0.12), (0.22, 0.2, 0.17), (0.2, 0.17, 0.15), (0.07, 0.07, 0.06)]
_PAINTS = [(0.07, 0.13, 0.08), (0.2, 0.26, 0.22), (0.2, 0.25, 0.3), (0.7, 0.7, 0.68)]
_PAINTS += [(0.42, 0.38, 0.3), (0.045, 0.045, 0.05)]
_WARNING_PAINTS = [(0.55, 0.06, 0.035), (0.75, 0.75, 0.72)]
_COATINGS = {"zinc": 0.56, "rusting": 0.12, "paint": 0.19, "weathering": 0.07, "banded": 0.06}


@dataclass(frozen=True)
class Finishes:
    steels: tuple[Material, ...]  # members weather unevenly
    band_m: float  # the height of each band of warning paint; 0 for none
    bolt: Material
    signs: tuple[Material, Material]
    footing: Material
    shed: Material
    cap: Material
    hardware: Material
    damper: Material
    conductor: Material
    earth_wire: Material


def _galvanised(label: Outdoor, age: float, size_m: float, rng: np.random.Generator) -> Material:
    """Zinc starts bright, a mirror in the thermal band, and dulls to an emitter."""
    grey = (0.72 - 0.6 * age) * rng.uniform(0.8, 1.15)
    return Material(
        label=label,
        albedo=varied([(0.97 * grey, grey, 1.04 * grey)], rng, 0.08),
        gloss=0.16 - 0.13 * age,
        shininess=30 - 20 * age,
        stain=varied([_RUSTS[0], *_DIRTS[:2]], rng),
        stain_share=age * rng.uniform(0.2, 0.9),
        stain_size_m=rng.uniform(0.03, 0.12),
        emissivity=0.28 + 0.65 * age**0.6,
        size_m=size_m,
        evenness=0.8,
    )


def _coated(steels: list[Material], coating: str, rng: np.random.Generator) -> list[Material]:
    """Paint steel or let it rust. Either makes it a good emitter."""
    paint, rust = varied(_PAINTS, rng), varied(_RUSTS, rng)
    if coating == "zinc":
        return steels
    if coating == "rusting":
        return [replace(steel, stain=rust, stain_share=rng.uniform(0.6, 1)) for steel in steels]
    colours = {"paint": [paint], "weathering": [rust], "banded": _WARNING_PAINTS}[coating]
    return [
        replace(
            steel,
            albedo=varied([colours[number % len(colours)]], rng, 0.08),
            gloss=0.02 if coating == "weathering" else 0.04,
            stain_share=0.6 * steel.stain_share,
            emissivity=rng.uniform(0.86, 0.95),
        )
        for number, steel in enumerate(steels)
    ]


def _sign(text: str, colour: Vec) -> Material:
    pixels = np.full((32, 40, 3), 255, np.uint8)
    cv2.putText(pixels, text, (20 - 8 * len(text), 24), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (40,) * 3, 2)
    return Material(Outdoor.PYLON, colour, gloss=0.05, texture=Texture(pixels), size_m=0.4)


def draw_shed(insulator: str, rng: np.random.Generator) -> Material:
    """Dirt dulls a shed, and in damp air lets a leakage current warm it."""
    gloss, shininess, translucency, emissivity = _SHED_SURFACES[insulator]
    dirt = rng.uniform(0, 0.8)
    return Material(
        label=Outdoor.INSULATOR,
        albedo=varied(_SHED_COLOURS[insulator], rng),
        gloss=gloss * (1 - 0.5 * dirt),
        shininess=shininess * (1 - 0.7 * dirt),
        translucency=translucency,
        stain=varied(_DIRTS, rng),
        stain_share=dirt,
        stain_size_m=rng.uniform(0.02, 0.1),
        emissivity=rng.uniform(emissivity, 0.97),
        size_m=rng.uniform(0.12, 0.35),
        evenness=rng.uniform(0.2, 0.8),
        storage_w_per_m2k=rng.uniform(0, 6 if insulator == "composite" else 25),
        leakage_k=dirt * rng.uniform(0, 4) * (rng.random() < 0.3),
    )


def draw_finishes(insulator: str, wire: Wire, rng: np.random.Generator) -> Finishes:
    age, storage = rng.uniform(0.02, 0.98), rng.uniform(0, 10)

    def metal(label: Outdoor, size_m: float, spread: float) -> Material:
        own_age = float(np.clip(rng.normal(age, spread), 0, 1))
        return replace(_galvanised(label, own_age, size_m, rng), storage_w_per_m2k=storage)

    coating = str(rng.choice(list(_COATINGS), p=list(_COATINGS.values())))
    steels = _coated([metal(Outdoor.PYLON, 0.1, 0.08) for _ in range(4)], coating, rng)
    conductor = replace(metal(Outdoor.CONDUCTOR, 0.03, 0.25), stain_share=0.0)
    number_plate = varied([(0.75, 0.75, 0.72), (0.75, 0.6, 0.05), (0.6, 0.08, 0.06)], rng)
    concrete = varied([(0.42, 0.41, 0.38)], rng)
    cap = metal(Outdoor.INSULATOR, 0.2, 0.15)
    return Finishes(
        steels=tuple(steels),
        band_m=rng.uniform(4, 8) * (coating == "banded"),
        bolt=metal(Outdoor.PYLON, 0.05, 0.3),
        signs=(_sign("!", (0.75, 0.6, 0.05)), _sign(str(rng.integers(1, 100)), number_plate)),
        footing=Material(
            Outdoor.BACKGROUND, concrete, stain=_DIRTS[1], stain_share=0.6, storage_w_per_m2k=30
        ),
        hardware=metal(Outdoor.HARDWARE, 0.08, 0.2),
        damper=metal(Outdoor.DAMPER, 0.06, 0.25),
        conductor=replace(conductor, wire=wire),
        earth_wire=replace(conductor, size_m=0.014),
        shed=(shed := draw_shed(insulator, rng)),
        cap=replace(
            cap, storage_w_per_m2k=shed.storage_w_per_m2k, leakage_k=2.5 * shed.leakage_k
        ),  # the current crowds there
    )
