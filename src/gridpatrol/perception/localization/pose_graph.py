"""A planar pose graph, which also finds the odometry's own scale error and gyro bias."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from gridpatrol.geometry.planar import dead_reckoning, se2_between

ODOMETRY_SIGMAS = np.array([0.01, 0.02, 0.005])  # of one step, once scale and bias are known
CALIBRATION_SIGMAS = np.array([0.03, 0.002])  # scale; radians a step
OUTLIER_SIGMAS = 3.0
ITERATIONS = 8
_EPSILON = 1e-6


class Edge(NamedTuple):
    start: int
    end: int
    step: np.ndarray
    information: np.ndarray


def optimise(start: np.ndarray, steps: np.ndarray, edges: Sequence[Edge]) -> np.ndarray:
    """Find the poses that best fit the odometry's steps and the edges, the first held fixed.

    Gauss-Newton on the sparse normal equations: a long chain is too ill-conditioned for the
    iterative solver that `scipy.optimize.least_squares` uses with a sparse Jacobian.
    """
    count, usual = len(steps) + 1, np.diag(ODOMETRY_SIGMAS**-2)
    every = [*(Edge(i, i + 1, step, usual) for i, step in enumerate(steps)), *edges]
    starts, ends, measured, information = (np.array(column) for column in zip(*every, strict=True))
    roots, is_odometry = np.linalg.cholesky(information).mT, np.arange(len(every)) < len(steps)
    # Each edge depends on eight of the unknowns: its two poses, the scale and the bias.
    calibration = np.tile(3 * count + np.arange(2), (len(every), 1))
    columns = np.hstack([3 * starts[:, None] + range(3), 3 * ends[:, None] + range(3), calibration])

    def residuals(own: np.ndarray) -> np.ndarray:
        scale, bias = own[:, 6:].T * is_odometry
        expected = np.column_stack([measured[:, :2] * (1 + scale[:, None]), measured[:, 2] + bias])
        gaps = se2_between(own[:, :3], own[:, 3:6]) - expected
        return np.einsum("nij,nj->ni", roots, np.column_stack([gaps[:, :2], np.sin(gaps[:, 2])]))

    unknowns = np.append(dead_reckoning(start, steps), [0, 0])
    prior = np.concatenate([np.full(3, 1e10), np.zeros(3 * count - 3), CALIBRATION_SIGMAS**-2])
    anchor, rows = unknowns.copy(), np.repeat(np.arange(3 * len(every)), 8)
    for iteration in range(ITERATIONS):
        own = unknowns[columns]
        now = residuals(own)
        blocks = np.dstack(
            [(residuals(own + delta) - now) / _EPSILON for delta in _EPSILON * np.eye(8)]
        )
        # At first every loop is far off, so outliers are only told from the rest later.
        chi_squared = (now**2).sum(axis=1) * (~is_odometry if iteration >= 2 else 0)
        robust_weights = 1 / np.sqrt(1 + chi_squared / OUTLIER_SIGMAS**2)
        entries = (
            (robust_weights[:, None, None] * blocks).ravel(),
            (rows, np.repeat(columns, 3, 0).ravel()),
        )
        jacobian = sparse.csc_array(entries, (3 * len(every), len(unknowns)))
        gradient = jacobian.T @ (robust_weights[:, None] * now).ravel() + prior * (
            unknowns - anchor
        )
        unknowns -= spsolve(jacobian.T @ jacobian + sparse.diags_array(prior), gradient)
    return unknowns[:-2].reshape(-1, 3)
