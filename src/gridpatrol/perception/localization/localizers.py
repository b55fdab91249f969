"""Localizers: by the bag of words, and the baselines of random scores and of odometry alone."""

import copy
import math
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gridpatrol.compute.latest import Latest
from gridpatrol.geometry.planar import se2_between, se2_compose, wrap_angles
from gridpatrol.geometry.transforms import yaw_matrix
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.mobile_base import RoomBriefing, camera_view, is_sure
from gridpatrol.perception.localization.hypotheses import Hypotheses
from gridpatrol.perception.localization.keyframe_map import KeyframeMap
from gridpatrol.perception.localization.landmarks import FeatureCloud, detect_landmarks
from gridpatrol.perception.localization.mapping import Survey, build_map, survey_lap
from gridpatrol.perception.localization.placed_words import PlacedWords
from gridpatrol.perception.localization.registration import register
from gridpatrol.perception.localization.scan_matching import Scan, ScanMatcher, level_scan
from gridpatrol.perception.places.index import InvertedIndex

NEW_SCAN, NEW_VIEW = 0.2, 0.35  # the travel after which each is new evidence, in metres and radians
LOG_ODDS_PER_MISFIT = 40.0
FREE_MISFIT = 0.03  # beyond the least, so that rounding never decides between two that fit alike
LOST_MISFIT, LOST_SCANS = 0.3, 10  # when the best fits this badly for so long, it starts anew
LOG_ODDS_PER_WORD, FREE_WORDS, MAX_VIEW_LOG_ODDS = 1.0, 4.0, 12.0
MAX_SCORED = 500  # hypotheses; depth thins out any more first
MAP_SIGMAS = np.array([0.08, 0.08, math.radians(1.5)])  # of a keyframe's own pose
IN_SIGHT = np.array([1.8, 1.0, math.radians(45)])  # from a keyframe
SEARCH_RADIUS = 0.3, math.radians(4)  # under half a cabinet
USUAL_SIMILARITY, USUAL_WORDS = 0.3, 40.0  # the scores of a place that is recognised
Mapped = tuple[KeyframeMap, dict[str, Any]]
_SURVEYS, _MAPS = Latest[Survey](), Latest[Mapped]()  # the cells of a run share their laps


class Fix(NamedTuple):
    pose: np.ndarray
    sigmas: np.ndarray
    keyframe: int = -1  # the one last recognised


class OdometryLocalizer:
    """Dead reckoning from the briefing's guess, reported with no uncertainty."""

    def reset(self, briefing: RoomBriefing, seed: int) -> None:
        self._pose = briefing.first_guess

    def update(self, observation: Observation) -> Fix:
        self._pose = se2_compose(self._pose, observation["odometry"].astype(float))
        return Fix(self._pose, np.zeros(3))


class WordsLocalizer:
    """Keeps every pose at which depth fits the floor plan, until the words decide between them."""

    def _similarities(self, index: InvertedIndex, queries: csr_array) -> np.ndarray:
        return index.similarities(queries)

    def _word_scores(self, cloud: FeatureCloud) -> np.ndarray:
        return self._placed_words.scores(cloud, self.hypotheses.poses)

    def _build_map(self, briefing: RoomBriefing, survey: Survey) -> Mapped:
        similarities = self._similarities(InvertedIndex(survey.vectors), survey.vectors)
        return build_map(briefing, survey, similarities)

    def _map_of(self, briefing: RoomBriefing, key: object, survey: Survey) -> Mapped:
        return _MAPS.get(key, lambda: self._build_map(briefing, survey))

    def reset(self, briefing: RoomBriefing, seed: int) -> None:
        self._plan, self._view = briefing.plan, camera_view(briefing.lens, briefing.robot)
        key = briefing.lap.digest(), briefing.plan, briefing.lens, briefing.robot.base
        survey = _SURVEYS.get(key, lambda: survey_lap(briefing))
        self.map, self._report = copy.deepcopy(self._map_of(briefing, key, survey))
        self._matcher, self._placed_words = (
            ScanMatcher(self._plan),
            PlacedWords(self.map, self._plan),
        )
        guess = None if briefing.start is None else briefing.first_guess
        self.hypotheses, self._keyframe = Hypotheses.spread(self._plan, guess), -1
        self._since_scan, self._since_view, self._bad_scans = NEW_SCAN, NEW_VIEW, 0.0

    def _fit_scan(self, scan: Scan) -> None:
        """Correct each hypothesis by the scan, and weigh it by how well that fits."""
        if self._bad_scans > LOST_SCANS:
            self.hypotheses, self._bad_scans = Hypotheses.spread(self._plan, None), 0.0
        guesses, novelty = self.hypotheses, min(self._since_scan / NEW_SCAN, 1)
        guesses.poses, guesses.covariances = self._matcher.correct(
            guesses.poses, guesses.covariances, scan
        )
        misfits, self._since_scan = self._matcher.misfits(guesses.poses, scan), 0.0
        excess = (misfits - misfits.min() - FREE_MISFIT).clip(0)
        guesses.log_weights -= novelty * LOG_ODDS_PER_MISFIT * excess
        guesses.prune()
        self._bad_scans = self._bad_scans + novelty if misfits.min() > LOST_MISFIT else 0.0

    def _weigh_words(self, cloud: FeatureCloud) -> None:
        """Mark down the hypotheses that find clearly fewer words in their places than another."""
        scores = self._word_scores(cloud)
        shortfalls = LOG_ODDS_PER_WORD * (scores.max() - scores - FREE_WORDS)
        self.hypotheses.log_weights -= shortfalls.clip(0, MAX_VIEW_LOG_ODDS)
        self.hypotheses.prune()

    def _recall_keyframe(self, cloud: FeatureCloud) -> None:
        """Verify the most similar of the keyframes in sight, and correct the pose by it."""
        guesses = se2_between(self.map.poses, self.hypotheses.poses[0])
        near = np.flatnonzero((np.abs(guesses) < IN_SIGHT).all(axis=1))
        if not near.size:
            return
        similarities = self._similarities(self.map.index, self.map.words.vectors([cloud]))[0]
        best = int(near[similarities[near].argmax()])
        origin, known = self.map.poses[best], self.map.clouds[best]
        if found := register(cloud, known, guesses[best], SEARCH_RADIUS, self._view.position_m):
            turn, self._keyframe = yaw_matrix(origin[2]), best
            covariance = turn @ np.linalg.inv(found.information) @ turn.T + np.diag(MAP_SIGMAS**2)
            self.hypotheses.correct_best(se2_compose(origin, found.step), covariance)

    def _look(self, observation: Observation) -> None:
        if scan := level_scan(observation["depth_m"], self._view):
            self._fit_scan(scan)
        is_new = self._since_view >= NEW_VIEW and "rgb" in observation
        if is_new and len(self.hypotheses) <= MAX_SCORED:
            cloud = detect_landmarks(observation["rgb"], observation["depth_m"], self._view)
            self._since_view = 0.0
            if len(self.hypotheses) > 1:
                self._weigh_words(cloud)
            if is_sure(self.hypotheses.sigmas):
                self._recall_keyframe(cloud)

    def update(self, observation: Observation) -> Fix:
        if not observation.get("is_parked", False):
            self.hypotheses.predict(step := observation["odometry"].astype(float))
            travel = math.hypot(*step[:2]) + abs(step[2])
            self._since_scan, self._since_view = (
                self._since_scan + travel,
                self._since_view + travel,
            )
            if not observation["frame_age_s"]:
                self._look(observation)
        x_m, y_m, yaw_rad = self.hypotheses.poses[0]
        pose = np.array([x_m, y_m, wrap_angles(yaw_rad)])
        return Fix(pose, self.hypotheses.sigmas, self._keyframe)

    def report(self) -> dict[str, Any]:
        return self._report


class RandomWordsLocalizer(WordsLocalizer):
    """A baseline that shows what the words are worth: every score that they give is a random one.

    The briefing's guess, odometry, the fit of depth to the plan and the geometric check remain.
    """

    def _similarities(self, index: InvertedIndex, queries: csr_array) -> np.ndarray:
        scores = self._rng.uniform(0, USUAL_SIMILARITY, index.similarities(queries).shape)
        return (scores + scores.T) / 2 if len(scores) > 1 else scores  # the lap against itself

    def _word_scores(self, cloud: FeatureCloud) -> np.ndarray:
        return self._rng.uniform(0, USUAL_WORDS, len(self.hypotheses))

    def _map_of(self, briefing: RoomBriefing, key: object, survey: Survey) -> Mapped:
        return self._build_map(briefing, survey)

    def reset(self, briefing: RoomBriefing, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        super().reset(briefing, seed)
