"""A drone is data: its card sets the flight, the judge and the briefing."""

import json
import math
import re

import gymnasium
import jsonschema
import numpy as np
import pytest
import yaml

from gridpatrol.api.list import built_in_text
from gridpatrol.bridges.protocol import encode
from gridpatrol.config.seeds import Seed
from gridpatrol.errors import InputError
from gridpatrol.runs.planning import cell_plan
from gridpatrol.scenarios.schema import robot_schema
from gridpatrol.scenarios.suites import read_one_scenario
from gridpatrol.sim.robots.cards import DRONES, read_drone

LEAST = "airframe: {mass_kg: 0.92, diagonal_m: 0.38}\nbattery: {capacity_wh: 77}\n"


def test_a_card_sets_the_flight_the_clearance_and_the_briefing(write):
    def climb(robot):
        settings = {"robot": robot, "cameras.size_px": [64, 64], "world.wind_mps": 0}
        with gymnasium.make(
            "gridpatrol/PylonInspection-v0", fast=True, settings=settings | {"goal": "approach"}
        ) as env:
            briefing = env.reset(seed=0)[1]["briefing"]
            at_start_m = env.unwrapped.judge.least_clearance_m
            for _ in range(8):
                observation = env.step(np.array([0, 0, 1, 0, 1, 0, 0, 0], np.float32))[0]
        return briefing, observation, at_start_m

    text = built_in_text("x500").replace("climb_mps: 4", "climb_mps: 1")
    text = text.replace("gimbal_deg: 35", "gimbal_deg: 20").replace("0.279", "0.379")
    briefing, seen, clearance_m = climb(write(text, "mine.yaml"))
    assert seen["velocity_mps"][2] == pytest.approx(1, abs=0.2)
    assert seen["gimbal_pitch_rad"].item() == pytest.approx(math.radians(20), abs=0.01)
    assert climb("x500")[2] - clearance_m == pytest.approx(0.05, abs=1e-3)
    sent = json.loads(encode(vars(briefing)))["robot"]
    assert (sent["max_climb_mps"], sent["still"]) == (1, None)
    assert sent["airframe"]["rotor_offset_m"] == pytest.approx(0.174, abs=1e-4)
    assert sent["airframe"]["thrust_coefficient"] == pytest.approx(8.549e-6)


def test_robots_can_be_varied_and_drawn_and_a_card_is_hashed_into_the_manifest(write):
    card = write(LEAST, "fleet/mini.yaml")
    text = "task: pylon-inspection\nvary: {robot: [M30, mini.yaml, {choice: [x500, mini.yaml]}]}"
    cells = read_one_scenario(write(text, "fleet/all.yaml"), {}).cells
    assert [cell.varied["robot"] for cell in cells[:2]] == ["m30", "mini.yaml"]
    built_in, own, drawn = map(cell_plan, cells)
    assert (built_in.resolved["robot"], own.resolved["robot"]) == ("m30", str(card))
    assert "robot" not in built_in.assets
    assert own.assets["robot"].files == drawn.assets["robot"].files == [str(card)]
    masses_kg = {cells[2].template.draw(Seed(n)).robot.airframe.mass_kg for n in range(8)}
    assert masses_kg == {2.064, 0.92}


@pytest.mark.parametrize("name", DRONES)
def test_a_listed_card_is_a_start_for_ones_own(write, name):
    copy = read_drone(write(built_in_text(f"robot:{name}"), "copy.yaml"))
    jsonschema.validate(yaml.safe_load(built_in_text(name)), robot_schema())
    assert copy.model_dump() == read_drone(name).model_dump()
    assert read_drone(write(json.dumps(copy.model_dump()), "whole.yaml")).airframe == copy.airframe


def test_check_tells_what_an_aircraft_can_do_and_what_was_derived(cli, write, tmp_path):
    result = cli("check", "m30", "--out", "checked")
    figures = json.loads((tmp_path / "checked/robot.json").read_text())["figures"]
    published = {"top_speed_mps": 23, "hover_time_min": 36, "longest_flight_min": 41}
    assert {name: figures[name] for name in published} == pytest.approx(published, rel=0.05)
    assert "23.0 m/s" in result.output
    assert re.search(r"airframe.max_thrust_n +18.05", cli("check", write(LEAST)).output)
    hasty = write(built_in_text("x500").replace("level_mps: 6", "level_mps: 30"))
    assert "Drag holds it to 19.4 m/s" in cli("check", hasty).output
    refused = cli("check", write(LEAST.replace("airframe", "airfame")))
    assert (refused.exit_code, 'Did you mean "airframe"' in refused.output) == (2, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.38", "0.38, max_thrust_n: 8", r"card.yaml:1: .*cannot lift itself.* 10\.83 N"),
        ("0.38", "0.38, max_thrust_n: 10", "cannot both lift itself and steer"),
        ("0.38", "0.38, max_thrust_n: 2000", "Is it in newtons"),
        ("0.38", "0.38, propeller_diameter_m: 9.4", "would strike each other"),
        ("0.38", "0.38, spin_down_s: 25", "too slowly"),
        ("0.38", "0.38, linear_drag: 15", "under 2 m/s"),
        ("0.38", "380", '"airframe.diagonal_m" cannot be 380'),
        ("0.92", "920", '"airframe.mass_kg" cannot be 920'),
        ("0.92, diagonal_m: 0.38", "25, diagonal_m: 0.38", "too small to carry 25 kg"),
        ("77", "5000", "Watt hours are volts times mAh"),
        ("77", "77, hover_time_min: 2400", "does not fit"),
        ("77", "77, hover_time_min: 0.7", "does not fit"),
        (", diagonal_m: 0.38", "", '"airframe.diagonal_m" is missing'),
        ("battery: {capacity_wh: 77}", "capacity_wh: 77", 'Did you mean "battery.capacity_wh"'),
        (LEAST, "task: pylon-inspection", "is no drone"),
    ],
)
def test_an_implausible_card_is_refused_with_its_cause(write, old, new, message):
    with pytest.raises(InputError, match=message):
        read_drone(write(LEAST.replace(old, new), "card.yaml"))


@pytest.mark.parametrize(
    ("given", "message"),
    [("m300", 'Did you mean "m30"'), ("panda", "is no drone"), ("[x500]", "it takes x500, m30")],
)
def test_a_scenario_that_names_no_drone_is_refused(write, given, message):
    with pytest.raises(InputError, match=f'job.yaml:2: "robot": .*{message}'):
        read_one_scenario(write(f"task: pylon-inspection\nrobot: {given}", "job.yaml"), {})
