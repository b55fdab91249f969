"""The controller of one tower's inspection, when the satellites, the battery or the mask fail."""

import gymnasium
import pytest

from gridpatrol.agents.pylon.controller import PylonController
from gridpatrol.interfaces.classes import Outdoor

SMALL = {"cameras.size_px": [160, 128], "world.tower": "110kv-single-suspension"}


def inspect(**settings):
    """Give the outcome, and whether each frame without a fix was segmented."""
    with gymnasium.make(
        "gridpatrol/PylonInspection-v0", fast=True, settings=SMALL | settings
    ) as env:
        (observation, info), controller, lost = env.reset(seed=0), PylonController(), []
        controller.reset(info["briefing"], 0)
        while "outcome" not in info:
            observation, *_, info = env.step(controller.act(observation))
            if not observation.get("gnss_fix", 1):
                lost.append(info["segment"])
    return info["outcome"], lost


@pytest.mark.slow
def test_it_maps_nothing_while_it_drifts_and_then_finishes():
    outcome, lost = inspect(**{"drone.gnss_outage_s": 10, "drone.gnss_outage_delay_s": 12})
    assert (outcome.cause, len(lost)) == (None, 40)
    assert not any(lost[1:])


def test_it_gives_up_before_the_battery_is_empty():
    outcome, _ = inspect(**{"drone.battery_charge": 0.015})
    assert outcome.cause == "missed_string"
    assert outcome.metrics["time_s"] > 1


@pytest.mark.parametrize("rows", [slice(20, 110), slice(60, 124)], ids=["ahead", "below"])
def test_a_false_string_that_never_shrinks_leads_an_approach_into_no_harm(rows):
    settings = SMALL | {"goal": "approach", "rules.time_limit_s": 60}
    with gymnasium.make("gridpatrol/PylonInspection-v0", fast=True, settings=settings) as env:
        (observation, info), controller = env.reset(seed=0), PylonController()
        controller.reset(info["briefing"], 0)
        mask = 0 * observation["mask"]
        mask[rows, 76:84] = Outdoor.INSULATOR
        while "outcome" not in info:
            observation, *_, info = env.step(controller.act(observation | {"mask": mask}))
    assert info["outcome"].cause in ("missed_string", "timeout")
