"""Frames that are rendered as training goes, in a rolling pool. Test worlds stay unseen."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from gridpatrol.compute.pool import Later, Workers
from gridpatrol.config.seeds import Seed
from gridpatrol.interfaces.frames import ViewKind
from gridpatrol.training.segmenters.examples import Example, make_example
from gridpatrol.training.segmenters.recipe import Worlds
from gridpatrol.training.segmenters.settings import TrainingSettings

WORLDS_PER_SEED = 100_000_000  # each recipe seed has its own run of training worlds
VALIDATION_FRAMES_PER_WORLD = 3
WORLDS_AHEAD_PER_WORKER = 2


def _render(worlds: Worlds, settings: Any, seed: Seed, kind: ViewKind, count: int) -> list[Example]:
    return list(map(make_example, islice(worlds.task.stills(settings, seed, kind), count)))


class RenderedDataset:
    def __init__(self, worlds: Worlds, training: TrainingSettings, workers: Workers) -> None:
        self._worlds, self._training, self._workers = worlds, training, workers
        self._pool: dict[int, Later[list[Example]]] = {}

    def _seed(self, world: int) -> Seed:
        return Seed(self._training.seed * WORLDS_PER_SEED + world, "train")

    def _order(self, world: int, frames: int) -> Later[list[Example]]:
        seed, worlds = self._seed(world), self._worlds
        settings = worlds.template.draw(seed)
        return self._workers.submit(partial(_render, worlds, settings, seed, "varied", frames))

    def sample(self, step: int, count: int, rng: np.random.Generator) -> list[Example]:
        data, rolls = self._training.data, not self._training.epochs
        first = data.validation_worlds + rolls * step // data.steps_per_world
        ahead = rolls * WORLDS_AHEAD_PER_WORKER * self._workers.count
        self._pool = {
            world: self._pool.get(world) or self._order(world, data.frames_per_world)
            for world in range(first, first + data.pool_worlds + ahead)
        }
        worlds = first + rng.integers(data.pool_worlds, size=count)
        frames = rng.integers(data.frames_per_world, size=count)
        return [self._pool[world]()[frame] for world, frame in zip(worlds, frames, strict=True)]

    def validation_set(self) -> list[Example]:
        data = self._training.data
        frames = min(VALIDATION_FRAMES_PER_WORLD, data.frames_per_world)
        orders = [self._order(world, frames) for world in range(data.validation_worlds)]
        return [example for order in orders for example in order()]

    def calibration_set(self) -> Iterator[Example]:
        """Render from the far end of the recipe's training worlds, which the pool never reaches."""
        calibration, orders = self._training.calibration, []
        for index in range(calibration.frames):
            seed = self._seed(WORLDS_PER_SEED - 1 - index)
            drawn = self._worlds.template.draw(seed)
            cameras = type(drawn.cameras)(size_px=calibration.size_px)
            settings = drawn.model_copy(update={"cameras": cameras})
            job = partial(_render, self._worlds, settings, seed, "close", 1)
            orders.append(self._workers.submit(job))
        while orders:
            yield from orders.pop(0)()
