"""The frames that a segmenter learns from: a rolling pool, rendered as training goes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from gridpatrol.core.frames import Frame
from gridpatrol.core.seeds import Seed
from gridpatrol.training.recipe import Recipe

WORLDS_PER_SEED = 100_000_000  # each recipe seed has its own run of training worlds
VALIDATION_FRAMES_PER_WORLD = 3


@dataclass(frozen=True)
class Example:
    pictures: np.ndarray  # height x width x 5, uint8: red, green, blue, thermal (or 0), label
    landmarks: tuple[np.ndarray, ...]  # for each class in the picture, a few of its pixels


def _example(frame: Frame) -> Example:
    assert frame.labels is not None
    thermal = np.zeros_like(frame.labels) if frame.thermal is None else frame.thermal
    places = (np.argwhere(frame.labels == label) for label in np.unique(frame.labels)[1:])
    landmarks = tuple(found[:: len(found) // 32 + 1].copy() for found in places)
    return Example(np.dstack([frame.rgb, thermal, frame.labels]), landmarks)


def _seed(recipe: Recipe, world: int) -> Seed:
    return Seed(recipe.training.seed * WORLDS_PER_SEED + world, "train")


def _render(recipe: Recipe, world: int, frames: int) -> list[Example]:
    seed = _seed(recipe, world)
    stills = recipe.task.stills(recipe.worlds.draw(seed), seed, "varied")
    return [_example(frame) for frame in islice(stills, frames)]


def validation_examples(recipe: Recipe) -> list[Example]:
    """From training worlds that the pool never holds. Test worlds stay unseen."""
    worlds = range(recipe.training.data.validation_worlds)
    return [
        found for world in worlds for found in _render(recipe, world, VALIDATION_FRAMES_PER_WORLD)
    ]


def calibration_examples(recipe: Recipe) -> Iterator[Example]:
    """From the far end of the recipe's training worlds, which the pool never reaches."""
    calibration = recipe.training.calibration
    for index in range(calibration.frames):
        seed = _seed(recipe, WORLDS_PER_SEED - 1 - index)
        drawn = recipe.worlds.draw(seed)
        settings = drawn.model_copy(
            update={"cameras": type(drawn.cameras)(size_px=calibration.size_px)}
        )
        yield _example(next(recipe.task.stills(settings, seed, "close")))


class Pool:
    """What it holds depends on the step alone, so a resumed run sees the same frames."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._data = recipe, recipe.training.data
        self._worlds: dict[int, list[Example]] = {}

    def pick(self, step: int, count: int, rng: np.random.Generator) -> list[Example]:
        data = self._data
        first = data.validation_worlds + step // data.steps_per_world
        self._worlds.pop(first - 1, None)
        picked = []
        for world in first + rng.integers(data.pool_worlds, size=count):
            if world not in self._worlds:
                self._worlds[world] = _render(self._recipe, int(world), data.frames_per_world)
            picked.append(self._worlds[world][rng.integers(data.frames_per_world)])
        return picked
