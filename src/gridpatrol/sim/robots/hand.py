"""The meshes of an arm's hand, which its camera sees and which cast shadows."""

import numpy as np

from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.classes import Indoor
from gridpatrol.interfaces.robots import ArmSpec
from gridpatrol.sim.scene import Material, Scene, SceneBuilder
from gridpatrol.sim.shapes import box, lathe, prism

_SHELL = Material(Indoor.BACKGROUND, (0.75, 0.75, 0.75), gloss=0.04, shininess=60)
_PAD = Material(Indoor.BACKGROUND, (0.04, 0.04, 0.045), gloss=0.02)
_HALF_TURN = pose_of(np.diag([-1, -1, 1]))


def hand_parts(robot: ArmSpec) -> list[Scene]:
    """Build the palm with the wrist behind it, and two fingers."""
    palm, finger, side = SceneBuilder(), SceneBuilder(), SceneBuilder()
    hand, gripper, half_m = robot.hand, robot.gripper, robot.gripper.finger_width_m / 2
    for centre_m, size_m in hand.boxes_m:
        palm.add(box(centre_m, size_m), _SHELL)
    palm.add(lathe(np.zeros(3), np.array([0, 0, -1.0]), list(hand.wrist_outline_m), 10), _SHELL)
    side.add(prism(np.array(gripper.finger_outline_m), -half_m, half_m, 0.002), _SHELL)
    finger.pose(side, pose_of([[1, 0, 0], [0, 0, -1], [0, 1, 0]]))
    finger.add(box(*gripper.pad_m), _PAD)
    return [palm.build(), finger.build(), finger.build()]


def hand_poses(hand: np.ndarray, opening_m: float) -> list[np.ndarray]:
    """Return the pose of each mesh of `hand_parts`."""
    aside = pose_of(position_m=(opening_m / 2, 0, 0))
    return [hand, hand @ aside, hand @ _HALF_TURN @ aside]
