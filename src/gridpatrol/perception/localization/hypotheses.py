"""Several guesses at the robot's pose at once: a Kalman filter for each, and its weight."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from gridpatrol.geometry.grid import Grid
from gridpatrol.geometry.planar import se2_apply, se2_compose, wrap_angles
from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.interfaces.mobile_base import START_ERROR

SPACING = np.array([0.4, 0.4, math.radians(15)])  # of the first guesses
SAME = np.array([0.25, 0.25, math.radians(8)])  # two that are this near have become one
MIN_CLEARANCE_M = 0.2
GATE = 11.3  # chi-squared with three degrees of freedom, at 99%
MAX_COMPARED = 300  # pair by pair
# In log odds below the best: a hypothesis is no longer a rival, and later it is dropped.
RIVAL_LOG_ODDS, DROPPED_LOG_ODDS = 20.0, 40.0


def _offsets(poses: np.ndarray, origin: np.ndarray) -> np.ndarray:
    offsets = poses - origin
    offsets[..., 2] = wrap_angles(offsets[..., 2])
    return offsets


@dataclass
class Hypotheses:
    """After `prune`, the best comes first."""

    poses: np.ndarray
    covariances: np.ndarray
    log_weights: np.ndarray

    @classmethod
    def at(cls, poses: np.ndarray, sigmas: np.ndarray) -> Self:
        return cls(poses, np.tile(np.diag(sigmas**2), (len(poses), 1, 1)), np.zeros(len(poses)))

    @classmethod
    def spread(cls, plan: FloorPlan, guess: np.ndarray | None) -> Self:
        """Cover the whole floor in every heading, or what lies within a guess's error."""
        places_m = Grid.around(plan.bounds_m, 0, SPACING[0]).centres_m().reshape(-1, 2)
        places_m = places_m[plan.room_m(places_m) > MIN_CLEARANCE_M]
        yaws_rad = np.arange(-math.pi, math.pi - 1e-6, SPACING[2])
        poses = np.column_stack(
            [places_m.repeat(len(yaws_rad), axis=0), np.tile(yaws_rad, len(places_m))]
        )
        if guess is not None:
            poses = poses[(np.abs(_offsets(poses, guess)) < START_ERROR + SPACING / 2).all(axis=1)]
        return cls.at(poses, SPACING / 2)

    def __len__(self) -> int:
        return len(self.poses)

    @property
    def sigmas(self) -> np.ndarray:
        """The best's standard deviations, widened to reach the farthest of its rivals."""
        rivals = self.poses[self.log_weights > self.log_weights[0] - RIVAL_LOG_ODDS]
        reach = np.abs(_offsets(rivals, self.poses[0])).max(axis=0)
        return np.sqrt(self.covariances[0].diagonal() + reach**2)

    def predict(self, step: np.ndarray) -> None:
        """Move each by a step of odometry."""
        jacobians = np.tile(np.eye(3), (len(self), 1, 1))
        jacobians[:, :2, 2] = se2_apply(self.poses * (0, 0, 1), step[:2])[:, ::-1] * (-1, 1)
        slip_m = 0.05 * math.hypot(*step[:2]) + 0.05 * abs(step[2]) + 0.002
        noise = np.diag([slip_m, slip_m, 0.004]) ** 2
        self.covariances = jacobians @ self.covariances @ jacobians.mT + noise
        self.poses = se2_compose(self.poses, step)

    def correct_best(self, pose: np.ndarray, covariance: np.ndarray) -> None:
        """Apply a Kalman update by a measurement of the pose, unless it is too far off to be true.

        In a row of look-alikes, a picture may have been matched to the next cabinet.
        """
        surprise = _offsets(pose, self.poses[0])
        information = np.linalg.inv(self.covariances[0] + covariance)
        if surprise @ information @ surprise < GATE:
            gain = self.covariances[0] @ information
            self.poses[0] += gain @ surprise
            self.covariances[0] -= gain @ self.covariances[0]

    def prune(self) -> None:
        """Sort by weight. Drop the hopeless, and those that have run into a better one."""
        self.log_weights -= self.log_weights.max()
        kept = np.argsort(-self.log_weights, kind="stable")
        kept = kept[self.log_weights[kept] > -DROPPED_LOG_ODDS]
        if len(kept) > MAX_COMPARED:
            bins = np.rint(_offsets(self.poses[kept], np.zeros(3)) / SAME).astype(int)
            kept = kept[np.sort(np.unique(bins @ (1 << 32, 1 << 8, 1), return_index=True)[1])]
        if len(kept) <= MAX_COMPARED:
            poses = self.poses[kept]
            is_same = (np.abs(_offsets(poses[:, None], poses)) < SAME).all(axis=2)
            kept = kept[~np.tril(is_same, -1).any(axis=1)]
        self.poses, self.covariances = self.poses[kept], self.covariances[kept]
        self.log_weights = self.log_weights[kept]
