"""Frames that are rendered as training goes, in a rolling pool. Test worlds stay unseen."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from gridpatrol.config.seeds import Seed
from gridpatrol.training.segmenters.examples import Example, make_example
from gridpatrol.training.segmenters.recipe import Worlds
from gridpatrol.training.segmenters.settings import TrainingSettings

WORLDS_PER_SEED = 100_000_000  # each recipe seed has its own run of training worlds
VALIDATION_FRAMES_PER_WORLD = 3


class RenderedDataset:
    def __init__(self, worlds: Worlds, training: TrainingSettings) -> None:
        self._task, self._template, self._training = worlds.task, worlds.template, training
        self._cache: dict[int, list[Example]] = {}

    def _seed(self, world: int) -> Seed:
        return Seed(self._training.seed * WORLDS_PER_SEED + world, "train")

    def _render(self, world: int, frames: int) -> list[Example]:
        seed = self._seed(world)
        stills = self._task.stills(self._template.draw(seed), seed, "varied")
        return [make_example(frame) for frame in islice(stills, frames)]

    def sample(self, step: int, count: int, rng: np.random.Generator) -> list[Example]:
        data = self._training.data
        retired = 0 if self._training.epochs else step // data.steps_per_world
        first = data.validation_worlds + retired
        self._cache.pop(first - 1, None)
        examples = []
        for world in first + rng.integers(data.pool_worlds, size=count):
            if world not in self._cache:
                self._cache[world] = self._render(int(world), data.frames_per_world)
            examples.append(self._cache[world][rng.integers(data.frames_per_world)])
        return examples

    def validation_set(self) -> list[Example]:
        data = self._training.data
        frames = min(VALIDATION_FRAMES_PER_WORLD, data.frames_per_world)
        return [e for world in range(data.validation_worlds) for e in self._render(world, frames)]

    def calibration_set(self) -> Iterator[Example]:
        """Render from the far end of the recipe's training worlds, which the pool never reaches."""
        calibration = self._training.calibration
        for index in range(calibration.frames):
            seed = self._seed(WORLDS_PER_SEED - 1 - index)
            drawn = self._template.draw(seed)
            cameras = type(drawn.cameras)(size_px=calibration.size_px)
            settings = drawn.model_copy(update={"cameras": cameras})
            yield make_example(next(self._task.stills(settings, seed, "close")))
