"""Locks, screws, cables and terminal rows: dark or bright things that are not knobs."""

from dataclasses import replace

import numpy as np

from gridpatrol.sim.materials import Material
from gridpatrol.sim.shapes import boxes, tubes
from gridpatrol.sim.worlds.cabinet import printing
from gridpatrol.sim.worlds.cabinet.panel import CHROME, DARK, Panel, operable, plastic, printed
from gridpatrol.sim.worlds.colours import varied

Rng = np.random.Generator
_METALS = [(0.3, 0.3, 0.3), (0.12, 0.11, 0.09), (0.05, 0.04, 0.03), (0.3, 0.22, 0.08)]
_SHEATHS = [(0.015, 0.015, 0.017)] * 4 + [(0.35, 0.03, 0.02), (0.6, 0.45, 0.03), (0.2, 0.2, 0.2)]
_BLOCKS = [(0.45, 0.45, 0.43), (0.55, 0.48, 0.3), (0.04, 0.04, 0.04), (0.65, 0.65, 0.62)]


def metal(rng: Rng) -> Material:
    """Bright, tarnished, blackened or brass."""
    albedo = varied(_METALS, rng, 0.3)
    return replace(
        CHROME, albedo=albedo, gloss=rng.uniform(0.08, 0.5), shininess=rng.uniform(10, 90)
    )


def screws(panel: Panel, places_m: np.ndarray, radius_m: float, rng: Rng) -> None:
    """Like screws with a slot or a cross, and perhaps a washer."""
    finish, top_m = metal(rng), radius_m * rng.uniform(0.5, 1)
    head = [(0, radius_m), (0.6 * top_m, 0.9 * radius_m), (top_m, 0.5 * radius_m), (top_m, 0)]
    washer = [(0, 1.4 * radius_m), (0.001, 1.4 * radius_m)] if rng.random() < 0.4 else []
    panel.rounds(places_m, [*washer, *head], finish, 10)
    slots_m = radius_m * np.array([(1.1, 0.28, 0.1), (0.28, 1.1, 0.1)])[: rng.integers(1, 3)]
    tops_m = np.column_stack([places_m, np.full(len(places_m), top_m)])
    panel.add(boxes(np.zeros((len(slots_m), 3)), slots_m).repeated(tops_m), DARK)


def bolts(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    """One or two screws, or plugs in holes that were left spare."""
    offsets_m = rng.uniform((-0.018, -0.008), (0.018, 0.008), (1, 2)) * [[1], [-1]]
    screws(panel, at_m + offsets_m[: rng.integers(1, 3)], rng.uniform(0.003, 0.009), rng)


def lock(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    """A quarter-turn lock: a collar, a dark well, and a bit or a keyway in it."""
    radius_m, top_m = rng.uniform((0.011, 0.003), (0.017, 0.008))
    finish, well_m = metal(rng) if rng.random() < 0.5 else CHROME, radius_m * rng.uniform(0.5, 0.75)
    collar = [(0, radius_m), (0.6 * top_m, radius_m), (top_m, 0.8 * radius_m), (top_m, well_m)]
    panel.round(at_m, [*collar, (0.001, well_m)], finish)
    panel.round(at_m, [(0.001, well_m), (0.001, 0)], DARK if rng.random() < 0.7 else finish)
    bit_m = well_m * rng.uniform(0.3, 0.75)
    panel.round(at_m, [(0, bit_m), (top_m, bit_m), (top_m, 0)], finish, int(rng.choice([3, 4, 10])))
    across_m, up_m = (0.002, 1.5 * well_m)[:: rng.choice([1, -1])]
    panel.slab(at_m, (across_m, up_m), top_m + 0.0003, DARK)


def door_handle(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    finish = CHROME if rng.random() < 0.6 else DARK
    panel.slab(at_m, (0.03, 0.13), 0.006, finish)
    panel.slab(at_m - np.array([0, 0.015]), (0.018, 0.085), 0.018, operable(finish), 0.008)


def _add_cables(panel: Panel, paths_m: np.ndarray, radius_m: float, rng: Rng) -> None:
    """Each path is a row of points. Every other cable has the same colour."""
    for own in (paths_m[::2], paths_m[1::2]):
        ends = np.stack([own[:, :-1], own[:, 1:]], axis=2).reshape(-1, 2, 3)
        panel.add(tubes(ends, np.full(len(ends), radius_m), 5), plastic(varied(_SHEATHS, rng), 60))


def cables(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    """A loom that sags between two glands."""
    count, radius_m = rng.integers(2, 5), rng.uniform(0.002, 0.006)
    along = np.linspace(-1, 1, 7)
    half_m, sags_m = rng.uniform(0.04, 0.1), rng.uniform(0.005, 0.05, (count, 1))
    rises = 1 - along**2
    paths_m = np.broadcast_arrays(half_m * along, 0.022 - sags_m * rises, 0.002 + 0.007 * rises)
    _add_cables(panel, np.stack(paths_m, axis=-1) + np.append(at_m, 0), radius_m, rng)
    glands_m = at_m + np.array([(-half_m, 0.022), (half_m, 0.022)])
    panel.rounds(glands_m, [(0, radius_m + 0.004), (0.006, radius_m + 0.003), (0.006, 0)], DARK, 8)


def terminals(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    """A row of terminal blocks on a rail, with wires that run down from some of them."""
    count = int(rng.integers(8, 20))
    width_m, block = count * 0.0082, varied(_BLOCKS, rng)
    middle_m = at_m + np.array([0, 0.012])
    panel.slab(middle_m, (width_m + 0.02, 0.02), 0.003, metal(rng))
    face = replace(plastic(block), texture=printing.terminal_face(count))
    panel.slab(middle_m, (width_m, 0.04), 0.012, face)
    xs_m = 0.0082 * (rng.choice(count, count // 2, replace=False) - (count - 1) / 2)
    drifts_m = rng.normal(0, 0.004, (len(xs_m), 3)).cumsum(axis=1) * (0, 1, 1)
    paths_m = np.broadcast_arrays(xs_m[:, None] + drifts_m, [-0.008, -0.022, -0.035], 0.004)
    _add_cables(panel, np.stack(paths_m, axis=-1) + np.append(at_m, 0), 0.0016, rng)


def slot(panel: Panel, at_m: np.ndarray, rng: Rng) -> None:
    """An open slot, dark but for the wires inside."""
    size_m = rng.uniform(0.12, 0.28), rng.uniform(0.02, 0.06)
    panel.slab(at_m, size_m, 0.001, printed(printing.wires(rng)))
