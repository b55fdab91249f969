import math

import numpy as np

from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.interfaces.pylon import PylonBriefing

ROBOT, LENS = PylonSettings().robot, PylonSettings().cameras.lens
BRIEFING = PylonBriefing((30, 0), 45, 0.0, 220, 6, 300, LENS, ROBOT)


def test_the_pilot_s_position_follows_the_velocity_through_a_jump_but_not_for_ever():
    pilot, errors_m = Pilot(BRIEFING), []
    for time_s in np.arange(0, 200, 0.25):
        pilot.read(
            {
                "position_m": np.array([2 * time_s, 6.0 * (time_s > 10), 4]),
                "velocity_mps": np.array([2.0, 0, 0]),
                "time_s": np.array([time_s]),
                "mask": np.zeros((LENS.height_px, LENS.width_px), np.uint8),
                **dict.fromkeys(("heading_rad", "gimbal_pitch_rad", "mask_age_s"), np.zeros(1)),
            }
        )
        errors_m.append(math.dist(pilot.position_m, (2 * time_s, 0, 4)))
    assert max(errors_m[:52]) < 0.5
    assert errors_m[-1] > 3
