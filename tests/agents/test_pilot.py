import math

import numpy as np
import pytest

from gridpatrol.agents.pylon.inspector import Inspector
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.interfaces.drone import DroneCommand
from gridpatrol.interfaces.pylon import PylonBriefing

ROBOT, LENS = PylonSettings().robot, PylonSettings().cameras.lens
BRIEFING = PylonBriefing((30, 0), 45, 0.0, 220, 6, 300, LENS, ROBOT)


def observed(velocity_mps, heading_rad=0.0, position_m=(0, 0, 4)):
    return {
        "position_m": np.array(position_m),
        "velocity_mps": np.array(velocity_mps),
        "heading_rad": np.array([heading_rad]),
        "gimbal_pitch_rad": np.zeros(1),
        "time_s": np.zeros(1),
        "mask": np.zeros((LENS.height_px, LENS.width_px), np.uint8),
        "mask_age_s": np.zeros(1),
    }


def limited(command, velocity_mps, heading_rad=0.0):
    pilot = Pilot(BRIEFING)
    pilot.read(observed(velocity_mps, heading_rad))
    return pilot.limit_thrust(command)


@pytest.mark.parametrize("velocity_mps", [(6, 0, 0), (0, 0, 4), (0, -6, -4), (1, 1, 4)])
def test_a_command_that_the_rotors_can_follow_is_left_alone(velocity_mps):
    assert limited(DroneCommand(velocity_mps), (0, 0, 0)) == DroneCommand(velocity_mps)


def test_the_default_controller_stops_a_fall_before_it_brakes_hard():
    controller = Inspector()
    controller.reset(BRIEFING, 0)
    action = controller.act(observed((6, 0, -3), position_m=(0, 0, 2)))
    forward, left, up = DroneCommand.from_action(action, ROBOT).velocity_mps
    assert up > 0
    assert forward < 6
    # At full climb, an error of 3.5 m/s would ask for all of the x500's remaining thrust.
    assert math.hypot(forward - 6, left) < 3
