"""Aligning a query sequence with a reference sequence, by the forward-backward algorithm.

A hidden Markov model: the state is the reference frame, which usually moves on at some speed and
seldom jumps. So the passes may start anywhere, stop, and differ in speed.
"""

import math

import numpy as np
from scipy.ndimage import convolve1d

from gridpatrol.perception.places.loops import Match

SPEEDS = (-1.0, 0.25, 0.5, 0.75, 1.0, 1.4, 2.0, 3.0, 4.5, 7.0)  # reference frames for each frame
SPEED_CHANGE_PROBABILITY = 0.04  # at each frame
JUMP_PROBABILITY = 1e-4
SHARPNESS = 1.3  # the log-odds that a standard deviation of similarity is worth


def _z_scores(similarities: np.ndarray) -> np.ndarray:
    """Standardise each row. A featureless frame's row becomes all zeros."""
    centred = similarities - similarities.mean(axis=1, keepdims=True)
    return centred / (centred.std(axis=1, keepdims=True) + 1e-6)


def fuse_similarities(by_words: np.ndarray, by_layout: np.ndarray) -> np.ndarray:
    """Fuse two similarity matrices: words are surer, but need enough keypoints."""
    return 0.5 * _z_scores(by_words) + 0.7 * _z_scores(by_layout)


def _transition_kernel(speed: float) -> np.ndarray:
    """The probability of each step along the reference, centred on a step of zero."""
    sigma = 0.4 + 0.2 * abs(speed)
    radius = math.ceil(abs(speed) + 3 * sigma)
    probabilities = np.exp(-(np.abs(np.arange(-radius, radius + 1) - speed) ** 2) / (2 * sigma**2))
    return probabilities / probabilities.sum()


def _filter(likelihoods: np.ndarray, direction: int) -> np.ndarray:
    """Run the forward (1) or backward (-1) pass: each frame's prior over speed and place."""
    kernels = [_transition_kernel(direction * speed) for speed in SPEEDS]
    beliefs = np.empty((len(likelihoods), len(SPEEDS), likelihoods.shape[1]), np.float32)
    belief = np.ones(beliefs.shape[1:])
    for frame in range(len(likelihoods))[::direction]:
        beliefs[frame] = belief = belief / belief.sum()
        belief = belief * likelihoods[frame]
        belief = (1 - SPEED_CHANGE_PROBABILITY) * belief + SPEED_CHANGE_PROBABILITY * belief.mean(0)
        rows = [convolve1d(row, k, mode="constant") for row, k in zip(belief, kernels, strict=True)]
        belief = np.array(rows) + JUMP_PROBABILITY * belief.mean()
    return beliefs


def align(evidence: np.ndarray) -> list[Match]:
    """Match each frame to a reference frame, scored by the posterior of being within one frame."""
    likelihoods = np.exp(SHARPNESS * (evidence - evidence.max(axis=1, keepdims=True)))
    forward, backward = _filter(likelihoods, 1), _filter(likelihoods, -1)
    posterior = np.einsum("fsr,fsr->fr", forward, backward) * likelihoods
    posterior /= posterior.sum(axis=1, keepdims=True)
    near = convolve1d(posterior, np.ones(3), axis=1, mode="constant")
    best = (near + posterior).argmax(axis=1)
    return [Match(frame, int(other), float(near[frame, other])) for frame, other in enumerate(best)]
