"""Matching a second pass to a first, using the order of the frames.

A hidden Markov model: the state is the reference frame, which usually moves on at some speed and
seldom jumps. So the passes may start anywhere, stop, and differ in speed.
"""

import math

import numpy as np
from scipy.ndimage import convolve1d

from gridpatrol.perception.places.loops import Match

SPEEDS = (-1.0, 0.25, 0.5, 0.75, 1.0, 1.4, 2.0, 3.0, 4.5, 7.0)  # reference frames for each frame
SPEED_CHANGE = 0.04  # the chance of it, at each frame
JUMP = 1e-4
SHARPNESS = 1.3  # the log-odds that a standard deviation of similarity is worth


def _standardised(similarities: np.ndarray) -> np.ndarray:
    """Each row in its own standard deviations. A featureless frame's is all zero."""
    centred = similarities - similarities.mean(axis=1, keepdims=True)
    return centred / (centred.std(axis=1, keepdims=True) + 1e-6)


def evidence_of(by_words: np.ndarray, by_layout: np.ndarray) -> np.ndarray:
    """Keypoints are the surer sign where there are enough, and the layout is always there."""
    return 0.5 * _standardised(by_words) + 0.7 * _standardised(by_layout)


def _steps(speed: float) -> np.ndarray:
    """The chance of each step, from back to forward, centred on standing still."""
    spread = 0.4 + 0.2 * abs(speed)
    reach = math.ceil(abs(speed) + 3 * spread)
    chances = np.exp(-(np.abs(np.arange(-reach, reach + 1) - speed) ** 2) / (2 * spread**2))
    return chances / chances.sum()


def _sweep(likelihoods: np.ndarray, way: int) -> np.ndarray:
    """For each frame, the belief over speed and place from the frames on one side of it."""
    kernels = [_steps(way * speed) for speed in SPEEDS]
    beliefs = np.empty((len(likelihoods), len(SPEEDS), likelihoods.shape[1]), np.float32)
    belief = np.ones(beliefs.shape[1:])
    for frame in range(len(likelihoods))[::way]:
        beliefs[frame] = belief = belief / belief.sum()
        belief = belief * likelihoods[frame]
        belief = (1 - SPEED_CHANGE) * belief + SPEED_CHANGE * belief.mean(axis=0)
        moved = [
            convolve1d(row, k, mode="constant") for row, k in zip(belief, kernels, strict=True)
        ]
        belief = np.array(moved) + JUMP * belief.mean()
    return beliefs


def align(evidence: np.ndarray) -> list[Match]:
    """The likeliest reference frame for each, scored by the chance that it is right to a frame."""
    likelihoods = np.exp(SHARPNESS * (evidence - evidence.max(axis=1, keepdims=True)))
    chances = (
        np.einsum("fsr,fsr->fr", _sweep(likelihoods, 1), _sweep(likelihoods, -1)) * likelihoods
    )
    chances /= chances.sum(axis=1, keepdims=True)
    nearly = convolve1d(chances, np.ones(3), axis=1, mode="constant")
    best = (nearly + chances).argmax(axis=1)
    return [
        Match(frame, int(other), float(nearly[frame, other])) for frame, other in enumerate(best)
    ]
