"""Independent random streams, so that changing one part of an episode leaves the others alone."""

from dataclasses import dataclass
from typing import Literal, get_args
from zlib import crc32

import numpy as np

Split = Literal["train", "test"]


@dataclass(frozen=True)
class Seed:
    """Names one world. The split is part of the key, so no seed is in both splits."""

    number: int
    split: Split = "test"
    visit: int = 0  # training may fly one world several times, with everything else drawn anew

    def stream(self, purpose: str) -> np.random.Generator:
        """Make a fresh generator that depends on this seed and the purpose alone."""
        key: tuple[int, ...] = get_args(Split).index(self.split), crc32(purpose.encode())
        if self.visit > 0:
            key += (self.visit,)
        return np.random.default_rng(np.random.SeedSequence(self.number, spawn_key=key))

    def own(self, module: str) -> int:
        """Derive a seed for a module under test, which must not be able to rebuild the world."""
        return int(self.stream(module).integers(2**31))
