import gymnasium
import numpy as np
import pytest

import gridpatrol
from gridpatrol.agents.pylon.inspection import Inspection


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_a_survey_watches_the_tower_all_the_way_up(seed, monkeypatch):
    survey, poses = Inspection._survey, []

    def survey_and_finish(inspection, *arguments):
        for command in survey(inspection, *arguments):
            poses.append((inspection._pilot.position_m[2], inspection._pilot.heading_rad))
            yield command
        raise InterruptedError

    monkeypatch.setattr(Inspection, "_survey", survey_and_finish)
    controller = gridpatrol.controller("pylon-inspection", "default")
    with gymnasium.make("gridpatrol/PylonInspection-v0", fast=True) as env:
        observation, info = env.reset(seed=seed)
        controller.reset(info["briefing"], seed)
        with pytest.raises(InterruptedError):
            while "outcome" not in info:
                observation, *_, info = env.step(controller.act(observation))
    heights_m, headings_rad = np.transpose(poses)
    assert np.ptp(heights_m) > 8 and np.ptp(np.unwrap(headings_rad)) < np.radians(60)
