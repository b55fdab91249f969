"""The map: a vocabulary, and for each keyframe its pose and its features."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from gridpatrol.perception.localization.landmarks import FeatureCloud
from gridpatrol.perception.places import vocabulary
from gridpatrol.perception.places.features import DESCRIPTOR_SIZE
from gridpatrol.perception.places.index import InvertedIndex
from gridpatrol.storage.arrays import Shapes, load_arrays, save_arrays

_SHAPES: Shapes = {
    **vocabulary.SHAPES,
    "poses": ("keyframes", 3),
    "vectors": ("keyframes", "words"),
    "owners": ("features",),
    "points_m": ("features", 3),
    "descriptors": ("features", DESCRIPTOR_SIZE),
}


@dataclass(frozen=True)
class KeyframeMap:
    words: vocabulary.Vocabulary
    poses: np.ndarray  # on the floor plan
    vectors: csr_array
    clouds: list[FeatureCloud]

    @cached_property
    def index(self) -> InvertedIndex:
        return InvertedIndex(self.vectors)

    def save(self, path: str | Path) -> None:
        counts = [len(cloud.points_m) for cloud in self.clouds]
        arrays = {
            "owners": np.repeat(np.arange(len(counts)), counts),
            "points_m": np.concatenate([cloud.points_m for cloud in self.clouds]),
            "descriptors": np.concatenate([cloud.descriptors for cloud in self.clouds]),
            "poses": self.poses,
            "vectors": self.vectors.toarray(),
        }
        save_arrays(Path(path), "map", vars(self.words) | arrays)


def load_map(path: str | Path) -> KeyframeMap:
    """Read a map that `KeyframeMap.save` stored."""
    arrays = load_arrays(Path(path), "map", _SHAPES)
    features, poses = FeatureCloud(arrays["points_m"], arrays["descriptors"]), arrays["poses"]
    return KeyframeMap(
        vocabulary.Vocabulary(arrays["centres"], arrays["rarities"]),
        poses,
        csr_array(arrays["vectors"]),
        [features.select(arrays["owners"] == index) for index in range(len(poses))],
    )
