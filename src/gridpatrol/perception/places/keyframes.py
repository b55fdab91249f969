"""Keyframe selection: cluster the frames' vectors, and keep each cluster's medoid."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

KEYFRAME_SHARE = 0.18


def choose_keyframes(similarities: np.ndarray, share: float = KEYFRAME_SHARE) -> list[int]:
    """Choose at most `share` of the frames, and at least one. Featureless frames are skipped."""
    usable = np.flatnonzero(similarities.diagonal() > 0)
    if len(usable) < 2:
        return usable.tolist() or [0]
    among = similarities[np.ix_(usable, usable)]
    # Frames with no word in common tie, and then those that are near in time join first.
    distances = (1 - among).clip(0) + 1e-4 * np.abs(usable[:, None] - usable) / len(similarities)
    tree = linkage(squareform(distances, checks=False), "complete")
    clusters = fcluster(tree, max(int(share * len(similarities)), 1), "maxclust")
    groups = (np.flatnonzero(clusters == cluster) for cluster in np.unique(clusters))
    return sorted(int(usable[g[among[np.ix_(g, g)].sum(axis=1).argmax()]]) for g in groups)
