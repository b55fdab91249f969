"""Finished frames a second on a GPU, and how well its labels agree with the CPU's.

python benchmarks/gpu_frames.py [SCENARIO] [WORLDS]

Each batch is a new close view of every test world. The views are chosen before the clock starts.
"""

import sys
import time
from itertools import islice

import numpy as np
from numba import cuda

from gridpatrol.api.batches import still_batch
from gridpatrol.compute.devices import CPU, find_device
from gridpatrol.config.seeds import Seed
from gridpatrol.scenarios.suites import read_one_scenario

BATCHES, COMPARED_WORLDS = 20, 32


def main(scenario: str = "pylon-inspection", worlds: str = "256") -> None:
    cell, device = read_one_scenario(scenario, {}).cells[0], find_device("cuda")
    seeds = [Seed(number) for number in range(int(worlds))]
    batch = still_batch(cell, seeds, device)
    first, *others = islice(batch.views, BATCHES + 1)
    labels = device.get(batch.capture(first).labels)[:COMPARED_WORLDS]
    started = time.perf_counter()
    for views in others:
        batch.capture(views)
    cuda.synchronize()
    print(f"{BATCHES * len(seeds) / (time.perf_counter() - started):,.0f} frames/s")
    started = time.perf_counter()
    for _ in islice(batch.captures(), BATCHES):
        cuda.synchronize()
    rate = BATCHES * len(seeds) / (time.perf_counter() - started)
    print(f"{rate:,.0f} frames/s with the choosing of views, as `gridpatrol.batches` gives them")
    expected = next(still_batch(cell, seeds[:COMPARED_WORLDS], CPU).captures()).labels
    print(f"{np.mean(labels == expected):.4%} of the labels are the CPU's")


if __name__ == "__main__":
    main(*sys.argv[1:])
