"""Scoring poses by visual words: does the map hold a frame's words where a pose would put them?"""

import numpy as np
from scipy.spatial import KDTree

from gridpatrol.geometry.planar import se2_apply
from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.perception.localization.keyframe_map import KeyframeMap
from gridpatrol.perception.localization.landmarks import FeatureCloud
from gridpatrol.perception.localization.mapping import drop_cabinet_features
from gridpatrol.perception.places.vocabulary import assign_words, word_affinities

WORDS_PER_FEATURE = 4  # another view of a thing often gives a neighbouring word
# How far from its place a word may be found: at no range, and for each metre of it.
HEIGHT_TOLERANCE_M, PLACE_TOLERANCE_M = (0.015, 0.006), (0.08, 0.03)
CORNER_TOLERANCE_M, _STRETCH = 0.18, np.array([1, 1, 2.0])  # heights are known better
HEIGHTS_M = 0.3, 2.6  # skirtings and lamps are the same everywhere


class PlacedWords:
    """The keyframes' words with their places on the plan. Cabinets are alike, and left out."""

    def __init__(self, keyframes: KeyframeMap, plan: FloorPlan) -> None:
        self._vocabulary, places_m, words = keyframes.words, [], []
        for cloud, pose in zip(keyframes.clouds, keyframes.poses, strict=True):
            own = drop_cabinet_features(cloud, pose, plan)
            own = own.select(
                (own.points_m[:, 2] > HEIGHTS_M[0]) & (own.points_m[:, 2] < HEIGHTS_M[1])
            )
            places_m.append(se2_apply(pose, own.points_m))
            words.append(assign_words(own.descriptors, keyframes.words.centres))
        self._places_m, self._words = np.concatenate(places_m), np.concatenate(words)
        self._corners = KDTree(self._places_m * _STRETCH)

    def scores(self, cloud: FeatureCloud, poses: np.ndarray) -> np.ndarray:
        """Count the features whose word is in its place, at each pose. Rare words count more."""
        centres, rarities = self._vocabulary.centres, self._vocabulary.rarities
        affinities, count = word_affinities(cloud.descriptors, centres), len(centres)
        least = np.partition(affinities, nth := max(count - WORDS_PER_FEATURE, 0))[:, nth, None]
        ours, theirs = np.nonzero((affinities >= least)[:, self._words])
        ranges_m = np.hypot(*cloud.points_m[ours, :2].T)
        rises_m = np.abs(cloud.points_m[ours, 2] - self._places_m[theirs, 2])
        is_level = rises_m < HEIGHT_TOLERANCE_M[0] + HEIGHT_TOLERANCE_M[1] * ranges_m
        ours, theirs, ranges_m = ours[is_level], theirs[is_level], ranges_m[is_level]
        if not len(ours):
            return np.zeros(len(poses))
        gaps_m = se2_apply(poses[:, None], cloud.points_m[ours, :2]) - self._places_m[theirs, :2]
        tolerances_m = PLACE_TOLERANCE_M[0] + PLACE_TOLERANCE_M[1] * ranges_m
        is_placed = np.linalg.norm(gaps_m, axis=2) < tolerances_m
        weights = is_placed * rarities[self._words[theirs]] / rarities.mean()
        features, firsts = np.unique(ours, return_index=True)
        found = np.maximum.reduceat(weights, firsts, axis=1)
        # What stands at two places, such as a door, may have been mapped from another side at one
        # of them, and so under other words. Its corners are there all the same.
        best, points_m = found.max(axis=0), se2_apply(poses[:, None], cloud.points_m[features])
        gaps_m = self._corners.query(points_m * _STRETCH, distance_upper_bound=CORNER_TOLERANCE_M)[
            0
        ]
        return np.where(np.isfinite(gaps_m), best, found).sum(axis=1)
