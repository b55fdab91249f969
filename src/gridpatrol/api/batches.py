"""`gridpatrol.batches`: frames of many worlds at once, left on a device."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from gridpatrol.compute.devices import Device, find_device
from gridpatrol.config.seeds import Seed
from gridpatrol.errors import InputError
from gridpatrol.interfaces.frames import ViewKind
from gridpatrol.scenarios.assembly import parse_split
from gridpatrol.scenarios.scenario import Cell
from gridpatrol.scenarios.suites import as_overrides, only_cell, read_one_scenario
from gridpatrol.sim.sensors.rig import Capture
from gridpatrol.sim.sensors.stills import StillBatch, Stills

MAX_WORLDS = 1024


def still_world(cell: Cell, seed: Seed) -> Stills:
    """Build one of a cell's worlds, with the views that a dataset of its split has."""
    kind: ViewKind = "close" if seed.split == "test" else "varied"
    return cell.task.still_source(cell.template.draw(seed), seed, kind)


def still_batch(cell: Cell, seeds: Sequence[Seed], device: Device) -> StillBatch:
    return StillBatch([still_world(cell, seed) for seed in seeds], device)


def batches(
    scenario: str | Path,
    worlds: int,
    device: str = "cpu",
    split: str = "train",
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Iterator[Capture]:
    """Give endless batches, each a new view of every world of a scenario.

    The pictures stay on the device, and last until the next batch is drawn.
    """
    if not isinstance(worlds, Integral) or not 1 <= worlds <= MAX_WORLDS:
        raise InputError(f"the number of worlds runs from 1 to {MAX_WORLDS:,}, not {worlds}.")
    found, side = read_one_scenario(scenario, as_overrides(settings, seed=seed)), parse_split(split)
    cell = only_cell(found, scenario, "a batch")
    seeds = [Seed(found.seeds.start + number, side) for number in range(worlds)]
    return still_batch(cell, seeds, find_device(device)).captures()
