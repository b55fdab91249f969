"""Visual words, and a frame as a TF-IDF vector of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from gridpatrol.perception.places.features import DESCRIPTOR_SIZE
from gridpatrol.storage.arrays import Shapes, load_arrays, save_arrays

WORDS = 1024
SAMPLES_PER_WORD = 20
KMEANS_ITERATIONS = 6
SHAPES: Shapes = {"centres": ("words", DESCRIPTOR_SIZE), "rarities": ("words",)}


class Described(Protocol):
    """A frame's features, of whatever kind."""

    @property
    def descriptors(self) -> np.ndarray: ...


def word_affinities(descriptors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Score each descriptor against each word. The nearest word scores highest."""
    affinities = descriptors @ centres.T
    affinities -= (centres**2).sum(axis=1) / 2
    return affinities


def assign_words(descriptors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return word_affinities(descriptors, centres).argmax(axis=1)


def kmeans(descriptors: np.ndarray, count: int) -> np.ndarray:
    """k-means on a sample. One matrix product a round is several times quicker than SciPy's."""
    order = np.random.default_rng(0).permutation(len(descriptors))
    sample = descriptors[order[: max(SAMPLES_PER_WORD * count, 10_000)]]
    centres = sample[:count].copy()
    shape, ones = (len(centres), len(sample)), np.ones(len(sample), np.float32)
    for _ in range(KMEANS_ITERATIONS):
        members = csr_array((ones, (assign_words(sample, centres), np.arange(len(sample)))), shape)
        sizes = members.sum(axis=1)
        centres[sizes > 0] = (members @ sample)[sizes > 0] / sizes[sizes > 0, None]
    return centres


@dataclass(frozen=True)
class Vocabulary:
    centres: np.ndarray
    rarities: np.ndarray  # each word's inverse document frequency

    def vectors(self, frames: Sequence[Described]) -> csr_array:
        """Give each frame's TF-IDF vector (formula 6) as a row that sums to one."""
        rows = _histograms(frames, self.centres) * self.rarities
        return csr_array(rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-12))

    def save(self, path: Path) -> None:
        save_arrays(path, "vocabulary", vars(self))


def load_vocabulary(path: Path) -> Vocabulary:
    return Vocabulary(**load_arrays(path, "vocabulary", SHAPES))


def _histograms(frames: Sequence[Described], centres: np.ndarray) -> np.ndarray:
    words = (assign_words(frame.descriptors, centres) for frame in frames)
    return np.array([np.bincount(indices, minlength=len(centres)) for indices in words])


def learn_vocabulary(frames: Sequence[Described], words: int = WORDS) -> Vocabulary:
    """Cluster the frames' descriptors into `words` words, or fewer if features are scarce."""
    descriptors = np.concatenate([frame.descriptors for frame in frames])
    if len(descriptors):
        centres = kmeans(descriptors, min(words, len(descriptors) // 4 + 1))
    else:
        centres = np.zeros((1, DESCRIPTOR_SIZE), np.float32)
    # The + 1 keeps a word that every frame holds from counting for nothing, even with two frames.
    document_frequencies = np.maximum((_histograms(frames, centres) > 0).sum(axis=0), 1)
    return Vocabulary(centres, np.log((len(frames) + 1) / document_frequencies))
