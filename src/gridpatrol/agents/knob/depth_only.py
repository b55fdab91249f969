"""A baseline with no network: the default controller, on a mask that is made from depth alone.

A knob stands out from a flat door, so this does fairly well for an honest reason. It says how much
of a success rate is the segmenter's own.
"""

import math

import cv2
import numpy as np

from gridpatrol.agents.knob.door_finder import fit_door_plane
from gridpatrol.agents.knob.hand import Hand
from gridpatrol.agents.knob.operator import operate
from gridpatrol.agents.script import ScriptedController
from gridpatrol.interfaces.arm import ArmCommand, KnobBriefing
from gridpatrol.interfaces.episode import Observation

RELIEF_M = 0.012, 0.045  # off the door: above a switch's plate, and below a hovering finger
GAP_M = 0.003  # holes this small are filled


class DepthOnly:
    """The default controller on a mask of relief. It never reads `rgb` or `mask`."""

    def reset(self, briefing: KnobBriefing, seed: int) -> None:
        self._door, self._hand = briefing.door, Hand(briefing)
        # Anything nearer than the fingertips, to the centimetre, is the robot's own hand.
        self._min_range_m = round(math.hypot(*briefing.robot.camera.position_m), 2)
        self._pixels = np.indices((briefing.lens.width_px, briefing.lens.height_px)).T
        self._operator = ScriptedController(Hand, operate, ArmCommand(decline=True))
        self._operator.reset(briefing, seed)

    def _relief_mask(self) -> np.ndarray:
        view, depth_m = self._hand.view, self._hand.depth_m
        if (door := fit_door_plane(self._door, view, depth_m)) is None:
            return np.zeros(depth_m.shape, np.uint8)
        range_m = (view.position_m - door[:3, 3]) @ door[:3, 2]
        relief_m = range_m + depth_m * (view.rays(self._pixels) @ door[:3, 2])
        stands_out = (relief_m > RELIEF_M[0]) & (relief_m < RELIEF_M[1])
        stands_out &= depth_m > self._min_range_m
        gap_px = int(np.clip(GAP_M * view.lens.focal_px / range_m, 2, 30)) | 1
        return cv2.morphologyEx(
            stands_out.view(np.uint8), cv2.MORPH_CLOSE, np.ones((gap_px, gap_px), np.uint8)
        )

    def act(self, observation: Observation) -> np.ndarray:
        own = observation | {"mask": np.zeros(0), "mask_age_s": observation["frame_age_s"]}
        self._hand.read(own)
        return self._operator.act(own | {"mask": self._relief_mask()})
