"""The photographer of a patrol, who has many strings to take and so spares the network."""

import math
from dataclasses import replace

import numpy as np

from gridpatrol.agents.pylon.navigator import Leg
from gridpatrol.agents.pylon.photographer import Photographer
from gridpatrol.agents.pylon.pilot import Flight
from gridpatrol.agents.pylon.strings import String
from gridpatrol.geometry.transforms import unit
from gridpatrol.interfaces.drone import DroneCommand

SETTLE_S, SETTLED_M, FACING_RAD = 4.0, 0.8, 0.035


class PatrolPhotographer(Photographer):
    is_framing = False  # and so in need of every mask

    def _aim_by_map(self, string: String, viewpoint_m: np.ndarray) -> DroneCommand:
        return replace(self._aim(string, viewpoint_m), skip_segmentation=True)

    def _settle(self, string: String, viewpoint_m: np.ndarray) -> Leg:
        """Come to rest and zoom by the map, since no mask can release the shutter before that."""
        pilot, deadline_s = self._pilot, self._pilot.time_s + SETTLE_S
        while pilot.time_s < deadline_s:
            off_axis = math.dist(pilot.camera.axes[2], unit(string.centre_m - pilot.position_m))
            if (
                pilot.distance_m(viewpoint_m) < SETTLED_M
                and off_axis < FACING_RAD
                and pilot.blur_px(string.centre_m) < self._tuning.blur_px
                and self._is_zoomed_on(string)
            ):
                return True
            yield self._aim_by_map(string, viewpoint_m)
        return False

    def photograph(self, string: String, viewpoint_m: np.ndarray, failures: int) -> Leg:
        yield from self._settle(string, viewpoint_m)
        self.is_framing = True
        try:  # the zoom leaves room to spare, so it asks less of the mask from the first try
            return (yield from super().photograph(string, viewpoint_m, failures + 1))
        finally:
            self.is_framing = False

    def photograph_by_map(self, string: String, viewpoint_m: np.ndarray) -> Flight:
        """Take a photograph that the job does not depend on, with no mask to check it."""
        if (yield from self._settle(string, viewpoint_m)):
            yield replace(self._aim_by_map(string, viewpoint_m), shutter=True)
