"""The lap's pictures are drawn only if something may look at them."""

from dataclasses import replace

import pytest

from gridpatrol.agents.idle import Idle
from gridpatrol.scenarios.assembly import assemble_controller, assemble_env
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.scenarios.wrappers.localizer import reads_lap

SMALL = {"perception": "oracle", "cameras.size_px": [48, 32], "world.cabinets_in_row": 6}


def cell_with(localizer):
    settings = as_overrides(SMALL | {"localizer": localizer})
    return read_one_scenario("room-navigation", settings).cells[0]


@pytest.mark.slow
def test_leaving_them_out_changes_nothing_else():
    cell = cell_with("odometry")

    def start(controller):
        with assemble_env(cell, "train", controller=controller) as env:
            observation, info = env.reset(seed=0)
        return {name: part.tobytes() for name, part in observation.items()}, info["briefing"].lap

    seen, lap = start(None)
    seen_too, black = start(assemble_controller(cell.task, cell.template.usual))
    assert lap.rgb.any() and lap.depth_m.any() and not black.rgb.any()
    assert (seen, lap) == (seen_too, replace(black, rgb=lap.rgb, depth_m=lap.depth_m))


def test_a_map_or_a_users_controller_gets_them():
    class Mine(Idle): ...

    assert reads_lap(cell_with("words").template.usual, Idle(5))
    assert reads_lap(cell_with("oracle").template.usual, Mine(5))
