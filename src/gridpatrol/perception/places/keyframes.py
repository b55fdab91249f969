"""Keyframes: cluster the frames' vectors, and keep the most typical frame of each cluster."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

KEYFRAME_SHARE = 0.18


def choose_keyframes(similarities: np.ndarray, share: float = KEYFRAME_SHARE) -> list[int]:
    """At most this share of the frames, but at least one. Featureless frames stand for nothing."""
    usable = np.flatnonzero(similarities.diagonal() > 0)
    if len(usable) < 2:
        return usable.tolist() or [0]
    among = similarities[np.ix_(usable, usable)]
    # Frames with no word in common tie, and then those that are near in time join first.
    distances = (1 - among).clip(0) + 1e-4 * np.abs(usable[:, None] - usable) / len(similarities)
    tree = linkage(squareform(distances, checks=False), "complete")
    clusters = fcluster(tree, max(int(share * len(similarities)), 1), "maxclust")
    groups = (np.flatnonzero(clusters == cluster) for cluster in np.unique(clusters))
    return sorted(
        int(usable[group[among[np.ix_(group, group)].sum(axis=1).argmax()]]) for group in groups
    )
