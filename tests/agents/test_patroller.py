"""The patrol's controller: following wires, placing a tower, coming home, and outages."""

import math

import cv2
import gymnasium
import numpy as np
import pytest

from gridpatrol.agents.patrol.patroller import Patroller
from gridpatrol.agents.patrol.tower_spotter import TowerSpotter
from gridpatrol.agents.patrol.wire_tracker import WireTracker
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import UP, direction
from gridpatrol.interfaces.classes import Outdoor

LENS = Intrinsics(320, 256, 40)
SECTION_M = np.array([(5, -6), (-5, -6), (6.5, -12), (-6.5, -12)], float)
TOP_M, SPAN_M, SAG_M = np.array([10.0, -20, 45]), 360, 12


def axis_m(along_m, yaw_rad, rise_m):
    """A span that sags more than the tracker assumes."""
    share = np.asarray(along_m)[..., None] / SPAN_M
    up_m = rise_m * share - 4 * SAG_M * share * (1 - share)
    return TOP_M + SPAN_M * share * direction(yaw_rad) + up_m * UP


def draw(mask, view, points_m, label):
    pixels, depths_m = view.project(points_m)
    path = np.rint(16 * pixels[depths_m > 2]).astype(np.int32)
    cv2.polylines(mask, [path], False, int(label), shift=4)


@pytest.mark.parametrize(("turn_deg", "rise_m"), [(0, 0), (20, 60), (-20, -60)])
def test_a_span_is_followed_to_its_tower_through_a_turn_a_slope_and_speckle(turn_deg, rise_m):
    yaw_rad, rng = 1 + math.radians(turn_deg), np.random.default_rng(0)
    left, far_m = direction(yaw_rad + math.pi / 2), axis_m(SPAN_M, yaw_rad, rise_m)
    wires = WireTracker(TOP_M, (1.0, -0.08), (0.28, 0.14), SECTION_M)
    spotter, along_m = TowerSpotter(wires, 45), np.arange(0, SPAN_M + 1, 2)
    for at_m in [0] * 6 + list(range(0, SPAN_M - 12, 6)):
        eye_m = axis_m(at_m, yaw_rad, rise_m) + 7 * left + 8 * UP
        view = Camera.aimed(LENS, eye_m, wires.yaw_rad - 0.3, math.atan(wires.slope) - 0.7)
        mask = (rng.random((256, 320)) < 0.002) * np.uint8(Outdoor.CONDUCTOR)
        for left_m, up_m in SECTION_M:
            wire_m = axis_m(along_m, yaw_rad, rise_m) + left_m * left + up_m * UP
            draw(mask, view, wire_m[np.abs(along_m - at_m) < 45], Outdoor.CONDUCTOR)
        for left_m in (-1, 0, 1):
            draw(mask, view, far_m + left_m * left - np.outer(range(45), UP), Outdoor.PYLON)
        wires.advance(eye_m)
        wires.update(view, mask)
        spotter.update(view, mask)
        assert math.dist(wires.place_m(wires.ahead_m(eye_m)), axis_m(at_m, yaw_rad, rise_m)) < 2
    assert spotter.is_sure
    assert math.dist(spotter.top_m, far_m) < 2


def test_a_road_that_is_taken_for_steel_is_no_tower():
    wires = WireTracker(TOP_M, (0, -0.08), (0.01, 0.01), SECTION_M)
    spotter, looks = TowerSpotter(wires, 45), 0
    for at_m in range(0, 120, 3):
        wires.advance(eye_m := wires.place_m(3, 7, 8))
        view, mask = Camera.aimed(LENS, eye_m, -0.2, -0.7), np.zeros((256, 320), np.uint8)
        for east_m in np.arange(140, 144, 0.2):
            road_m = np.linspace((east_m - 20, 20, 0), (east_m + 20, -40, 0), 40)
            draw(mask, view, road_m, Outdoor.PYLON)
        spotter.update(view, mask)
        looks += at_m > 45 and bool(mask.any())
        assert not spotter.is_sure, at_m
    assert looks > 10


def test_a_kerb_that_is_taken_for_a_wire_does_not_turn_the_span():
    wires = WireTracker(TOP_M, (0, -0.08), (0.02, 0.02), SECTION_M)
    for _ in range(20):
        wires.advance(eye_m := wires.place_m(3, 7, 8))
        view, mask = Camera.aimed(LENS, eye_m, -0.2, -0.7), np.zeros((256, 320), np.uint8)
        for north_m in (0, 0.1, 0.2, 7, 7.1):
            kerb_m = np.linspace((20, north_m, 0), (220, north_m - 80, 0), 40)
            draw(mask, view, kerb_m, Outdoor.CONDUCTOR)
        assert mask.any()
        wires.update(view, mask)
    assert abs(math.degrees(wires.yaw_rad)) < 1


def test_speckle_is_no_wire():
    wires, rng = WireTracker(TOP_M, (0, -0.08), (0.1, 0.1), SECTION_M), np.random.default_rng(0)
    for _ in range(10):
        mask = (rng.random((256, 320)) < 0.01) * np.uint8(Outdoor.CONDUCTOR)
        wires.update(Camera.aimed(LENS, TOP_M + 8 * UP, 0, -0.7), mask)
    assert not wires.sightings


def patrol(**settings):
    """Fly in the fast mode. Give the outcome, and the ticks without a fix."""
    small = {"cameras.size_px": [160, 128], "world.tower": "110kv-single-suspension"}
    with gymnasium.make("gridpatrol/LinePatrol-v0", fast=True, settings=small | settings) as env:
        (observation, info), controller, lost = env.reset(seed=0), Patroller(), 0
        controller.reset(info["briefing"], 0)
        while "outcome" not in info:
            observation, *_, info = env.step(controller.act(observation))
            lost += not observation.get("gnss_fix", 1)
    return info["outcome"], lost


@pytest.mark.slow
def test_it_turns_home_in_time_to_land_with_its_reserve():
    outcome, _ = patrol(**{"world.towers": 4, "robot": "x500", "drone.battery_charge": 0.38})
    assert outcome.cause == "missed_string"
    assert outcome.metrics["towers_inspected"] >= 1
    assert 0.2 < outcome.metrics["battery_left"] < 0.3


@pytest.mark.slow
def test_it_sits_out_a_loss_of_the_satellites_at_each_tower_and_finishes():
    outage = {"drone.gnss_outage_s": 10, "drone.gnss_outage_delay_s": 18}
    outcome, lost = patrol(**{"world.towers": 2, "world.land": "hills"}, **outage)
    assert (outcome.cause, lost) == (None, 2 * 40)
