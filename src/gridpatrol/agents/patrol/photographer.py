"""The photographer of a patrol, who has many strings to take and so spares the network."""

import math
from collections.abc import Generator
from dataclasses import replace

import numpy as np

from gridpatrol.agents.pylon.photographer import Photographer
from gridpatrol.agents.pylon.strings import String
from gridpatrol.interfaces.drone import DroneCommand

SETTLE_S, SETTLED_M, FACING_DEG = 3.0, 0.8, 3.0


class PatrolPhotographer(Photographer):
    def photograph(
        self, string: String, viewpoint_m: np.ndarray, failures: int
    ) -> Generator[DroneCommand, None, bool]:
        """Come to rest and zoom by the map, since no mask can release the shutter before that."""
        pilot, centre_m = self._pilot, string.centre_m
        deadline_s = pilot.time_s + SETTLE_S
        while pilot.time_s < deadline_s and not (
            pilot.distance_m(viewpoint_m) < SETTLED_M
            and pilot.is_facing(pilot.yaw_to(centre_m), FACING_DEG)
            and pilot.blur_px(centre_m) < self._tuning.blur_px
            and math.isclose(pilot.zoom, self._zoom(string), rel_tol=0.2)
        ):
            command = pilot.steer_aiming_at(viewpoint_m, centre_m)
            yield replace(command, zoom=self._zoom(string), skip_segmentation=True)
        return (yield from super().photograph(string, viewpoint_m, failures))
