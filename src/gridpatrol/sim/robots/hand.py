"""The Panda's hand as its own camera and the lamps see it."""

import numpy as np

from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.classes import Indoor
from gridpatrol.sim.scene import Material, Scene, SceneBuilder
from gridpatrol.sim.shapes import box, lathe, prism

FINGER_M = 0.0538
_SHELL = Material(Indoor.BACKGROUND, (0.75, 0.75, 0.75), gloss=0.04, shininess=60)
_PAD = Material(Indoor.BACKGROUND, (0.04, 0.04, 0.045), gloss=0.02)
_HALF_TURN = pose_of(np.diag([-1, -1, 1]))


def hand_parts() -> list[Scene]:
    """The palm with the wrist behind it, and two fingers."""
    palm, finger, side = SceneBuilder(), SceneBuilder(), SceneBuilder()
    palm.add(box((0, 0, -0.087), (0.2, 0.05, 0.08)), _SHELL)
    palm.add(box((0, -0.055, -0.092), (0.042, 0.042, 0.023)), _SHELL)
    palm.add(
        lathe(np.zeros(3), np.array([0, 0, -1.0]), [(0.12, 0.04), (0.3, 0.055), (0.3, 0)], 10),
        _SHELL,
    )
    profile = np.array(
        [(0.002, -FINGER_M), (0.026, -FINGER_M), (0.025, -0.035), (0.014, 0), (0.002, 0)]
    )
    side.add(prism(profile, -0.009, 0.009, 0.002), _SHELL)
    finger.pose(side, pose_of([[1, 0, 0], [0, 0, -1], [0, 1, 0]]))
    finger.add(box((0.001, 0, -0.009), (0.002, 0.0175, 0.018)), _PAD)
    return [palm.build(), finger.build(), finger.build()]


def hand_poses(hand: np.ndarray, opening_m: float) -> list[np.ndarray]:
    """The pose of each of `hand_parts`."""
    aside = pose_of(position_m=(opening_m / 2, 0, 0))
    return [hand, hand @ aside, hand @ _HALF_TURN @ aside]
