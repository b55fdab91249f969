"""Localizers: by the bag of words, and the baselines of random scores and of odometry alone."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gridpatrol.geometry.planar import se2_apply, se2_between, se2_compose, wrap_angles
from gridpatrol.geometry.transforms import yaw_matrix
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.mobile_base import SURE_SIGMA_M, RoomBriefing, camera_view
from gridpatrol.perception.localization.mapping import build_map, drop_cabinet_features
from gridpatrol.perception.localization.registration import FeatureCloud, back_project, register
from gridpatrol.perception.places.features import detect_features
from gridpatrol.perception.places.index import InvertedIndex

START_SIGMAS = np.array([0.6, 0.6, math.radians(12)])
MAP_SIGMAS = np.array([0.04, 0.04, math.radians(0.6)])  # of a keyframe's own pose
IN_SIGHT = np.array([1.8, 1.0, math.radians(45)])  # from a keyframe, besides the pose's uncertainty
CANDIDATES = 2
AGREEMENT = np.array([0.2, 0.2, math.radians(4)])
USUAL_SIMILARITY = 0.3  # of two frames that show one place
ANY_CABINET_M = 10.0  # the deviation along the row, of a fix made on look-alikes


class Fix(NamedTuple):
    pose: np.ndarray
    sigmas: np.ndarray
    keyframe: int = -1  # the one last recognised


def _wrap_yaw(pose: np.ndarray) -> np.ndarray:
    return np.append(pose[:2], wrap_angles(pose[2]))


class OdometryLocalizer:
    """Dead reckoning from the briefing's guess, reported with no uncertainty."""

    def reset(self, briefing: RoomBriefing, seed: int) -> None:
        self._pose = np.array(briefing.start)

    def update(self, observation: Observation) -> Fix:
        self._pose = se2_compose(self._pose, observation["odometry"].astype(float))
        return Fix(self._pose, np.zeros(3))


class WordsLocalizer:
    """A Kalman filter on odometry, corrected by the keyframes that the bag of words recalls."""

    def _similarities(self, index: InvertedIndex, queries: csr_array) -> np.ndarray:
        return index.similarities(queries)

    def reset(self, briefing: RoomBriefing, seed: int) -> None:
        self._plan, self._view = briefing.plan, camera_view(briefing.lens, briefing.robot)
        self.map, self._report = build_map(briefing, self._similarities)
        self._pose, self._covariance = np.array(briefing.start), np.diag(START_SIGMAS**2)
        self._last_measured: np.ndarray | None = None
        self._keyframe = -1

    @property
    def _sigmas(self) -> np.ndarray:
        return np.sqrt(self._covariance.diagonal())

    def _predict(self, step: np.ndarray) -> None:
        east_m, north_m = se2_apply(self._pose * (0, 0, 1), step[:2])
        jacobian = np.array([[1, 0, -north_m], [0, 1, east_m], [0, 0, 1]])
        slip_m = 0.05 * math.hypot(east_m, north_m) + 0.03 * abs(step[2])
        process_noise = np.diag([slip_m, slip_m, 0.004]) ** 2
        self._covariance = jacobian @ self._covariance @ jacobian.T + process_noise
        self._pose = se2_compose(self._pose, step)
        if self._last_measured is not None:
            self._last_measured = se2_compose(self._last_measured, step)

    def _measure(self, cloud: FeatureCloud, keyframe: int) -> tuple[np.ndarray, np.ndarray] | None:
        """Measure a pose and its covariance. While unsure, cabinets fix only the aisle's y."""
        sigmas, origin, known = self._sigmas, self.map.poses[keyframe], self.map.clouds[keyframe]
        guess = se2_between(origin, self._pose)
        search_radius = (0.1 + 2.4 * sigmas[:2].max(), 0.03 + 2 * sigmas[2])
        camera_m, is_sure = self._view.position_m, sigmas[0] < SURE_SIGMA_M
        trusted = known if is_sure else drop_cabinet_features(known, origin, self._plan)
        found, along_m = register(cloud, trusted, guess, search_radius, camera_m), 0.0
        if found is None and not is_sure:
            found, along_m = register(cloud, known, guess, search_radius, camera_m), ANY_CABINET_M
        if found is None:
            return None
        turn, map_noise = yaw_matrix(origin[2]), np.diag(MAP_SIGMAS**2 + (along_m**2, 0, 0))
        covariance = turn @ np.linalg.inv(found.information) @ turn.T + map_noise
        return se2_compose(origin, found.step), covariance

    def _correct(self, pose: np.ndarray, covariance: np.ndarray) -> bool:
        """Apply a Kalman update. While unsure, only if the last measurement agrees."""
        last, self._last_measured = self._last_measured, pose
        if self._sigmas[:2].max() >= SURE_SIGMA_M:
            tolerance = AGREEMENT + np.sqrt(covariance.diagonal())
            if last is None or (np.abs(_wrap_yaw(pose - last)) > tolerance).any():
                return False
        gain = self._covariance @ np.linalg.inv(self._covariance + covariance)
        self._pose = self._pose + gain @ _wrap_yaw(pose - self._pose)
        self._covariance -= gain @ self._covariance
        return True

    def _recognise(self, observation: Observation) -> None:
        limits = IN_SIGHT + 2 * np.array([self._sigmas[:2].max()] * 2 + [self._sigmas[2]])
        near = np.flatnonzero(
            (np.abs(se2_between(self.map.poses, self._pose)) < limits).all(axis=1)
        )
        if not near.size:
            return
        features = detect_features(observation["rgb"])
        similarities = self._similarities(self.map.index, self.map.words.vectors([features]))[0]
        cloud = back_project(features, observation["depth_m"], self._view)
        for keyframe in near[np.argsort(-similarities[near], kind="stable")[:CANDIDATES]].tolist():
            if measured := self._measure(cloud, keyframe):
                self._keyframe = keyframe if self._correct(*measured) else self._keyframe
                return

    def update(self, observation: Observation) -> Fix:
        if not observation.get("is_parked", False):
            self._predict(observation["odometry"].astype(float))
            if not observation["frame_age_s"]:
                self._recognise(observation)
        return Fix(_wrap_yaw(self._pose), self._sigmas, self._keyframe)

    def report(self) -> dict[str, Any]:
        return self._report


class RandomWordsLocalizer(WordsLocalizer):
    """A baseline that shows what the words are worth: every score that they give is a random one.

    The briefing's guess, odometry and the geometric check remain.
    """

    def _similarities(self, index: InvertedIndex, queries: csr_array) -> np.ndarray:
        scores = self._rng.uniform(0, USUAL_SIMILARITY, index.similarities(queries).shape)
        return (scores + scores.T) / 2 if len(scores) > 1 else scores  # the lap against itself

    def reset(self, briefing: RoomBriefing, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        super().reset(briefing, seed)
