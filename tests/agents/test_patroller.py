"""The patrol's controller: following wires, placing a tower, coming home, and outages."""

import math
from dataclasses import replace

import cv2
import gymnasium
import numpy as np
import pytest

from gridpatrol.agents.patrol.homing import Homing
from gridpatrol.agents.patrol.patroller import Patroller
from gridpatrol.agents.patrol.span import Span
from gridpatrol.agents.patrol.tower_spotter import TowerSpotter
from gridpatrol.agents.patrol.wire_tracker import WireTracker
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import UP, direction, from_segments, yaw_matrix
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.drone import TICK_S
from gridpatrol.interfaces.patrol import PatrolBriefing
from gridpatrol.sim.robots.cards import read_drone

LENS = Intrinsics(320, 256, 40)
SECTION_M = np.array([(5, -6), (-5, -6), (6.5, -12), (-6.5, -12)], float)
TOP_M, SPAN_M, SAG_M = np.array([10.0, -20, 45]), 360, 12


def axis_m(along_m, yaw_rad, rise_m, sag_m=SAG_M):
    share = np.asarray(along_m)[..., None] / SPAN_M
    up_m = rise_m * share - 4 * sag_m * share * (1 - share)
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
    assert spotter.is_steady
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


def test_bearings_from_a_hover_place_no_tower_at_the_drone():
    wires = WireTracker(TOP_M, (0, 0), (0.01, 0.01), SECTION_M)
    wires.advance(wires.place_m(60))
    spotter = TowerSpotter(wires, 45)
    for step, left_m in enumerate([-20, 0, 20] * 2):
        eye_m = wires.place_m(0, 3, 5 + 2.5 * step)
        view, mask = Camera.aimed(LENS, eye_m, 0, -0.2), np.zeros((256, 320), np.uint8)
        draw(mask, view, wires.place_m(150, left_m) - np.outer(range(45), UP), Outdoor.PYLON)
        spotter.update(view, mask)
        assert spotter.top_m is None or wires.ahead_m(spotter.top_m) > 20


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


class SpanFlight:
    """A drone that follows its commands with a lag, and sees the lines that are within 40 m."""

    def __init__(self, sag_m, wires_m=(), steel_m=(), has_span=True, compass_deg=0):
        self.compass_rad = math.radians(compass_deg)
        along_m, left = np.arange(0, SPAN_M + 1, 2), direction(math.pi / 2)
        own_m = [
            axis_m(along_m, 0, 0, sag_m) + out_m * left + up_m * UP for out_m, up_m in SECTION_M
        ]
        self.wires_m, self.steel_m = [*(own_m if has_span else ()), *wires_m], list(steel_m)
        self.far_m = axis_m(SPAN_M, 0, 0) if has_span else TOP_M - 1e4 * UP
        robot, job = (
            read_drone("m30"),
            {"towers": 2, "tension_strings": 6, "reserve": 0.2, "landing_m": 5},
        )
        briefing = PatrolBriefing((0, 0), 45, 0, 220, 6, 800, LENS, robot, **job)
        self.pilot, self.path_m = Pilot(briefing), [TOP_M + 8 * left + 7 * UP]
        self.velocity, self.yaw_rad, self.pitch_rad, self.mask_age_s = np.zeros(3), 0.0, 0.0, 0.0
        self.sense(True)
        self.wires = WireTracker(TOP_M, (0, -4 * sag_m / SPAN_M), (0.03, 0.03), SECTION_M)
        self.span, self.homing = (
            Span(self.pilot, self.wires, 8, 3, 45),
            Homing(briefing, self.pilot),
        )
        self.homing.trails_m.append([self.path_m[0]])

    def sense(self, is_segmented):
        eye_m = self.path_m[-1]
        self.mask_age_s = 0 if is_segmented else self.mask_age_s + TICK_S
        if is_segmented:
            view = Camera.aimed(LENS, eye_m, self.yaw_rad, self.pitch_rad)
            self.mask = np.zeros((256, 320), np.uint8)
            for lines_m, label in (self.wires_m, Outdoor.CONDUCTOR), (self.steel_m, Outdoor.PYLON):
                for line_m in lines_m:
                    is_near = np.linalg.norm(line_m - eye_m, axis=1) < 40
                    draw(self.mask, view, line_m[is_near], label)
            for left_m in (-1, 0, 1):
                leg_m = self.far_m + np.array([0, left_m, 0]) - np.outer(range(45), UP)
                draw(self.mask, view, leg_m, Outdoor.PYLON)
        readings = {
            "position_m": eye_m,
            "velocity_mps": self.velocity,
            "heading_rad": self.yaw_rad + self.compass_rad,
            "gimbal_pitch_rad": self.pitch_rad,
            "time_s": TICK_S * len(self.path_m),
            "mask_age_s": self.mask_age_s,
            "battery_charge": 1,
            "mask": self.mask,
        }
        self.pilot.read({name: np.asarray(value) for name, value in readings.items()})

    def fly(self, leg):
        while len(self.path_m) < 800:
            try:
                command = next(leg)
            except StopIteration as end:
                return end.value
            change = (yaw_matrix(self.yaw_rad) @ command.velocity_mps - self.velocity) * 0.4
            change /= max(np.linalg.norm(change) / (5 * TICK_S), 1)  # at 5 m/s2
            self.path_m.append(self.path_m[-1] + TICK_S * (self.velocity + change / 2))
            self.velocity = self.velocity + change
            self.yaw_rad += TICK_S * np.clip(command.yaw_rate_rad_s, -1.7, 1.7)
            self.pitch_rad += np.clip(command.gimbal_pitch_rad - self.pitch_rad, -0.43, 0.43)
            self.sense(not command.skip_segmentation)
            if self.homing.trails_m:
                self.homing.extend_trail()
        pytest.fail("the leg did not end")

    def to_tower(self):
        self.fly(self.span.find_wires())
        assert self.wires.is_sure
        return self.fly(self.span.to_tower())

    def clearance_m(self):
        lines_m = self.wires_m + self.steel_m
        starts_m = np.vstack([line_m[:-1] for line_m in lines_m])
        steps_m = np.vstack([np.diff(line_m, axis=0) for line_m in lines_m])
        gaps_m = (from_segments(place_m, starts_m, steps_m) for place_m in self.path_m)
        return min(np.linalg.norm(gap_m, axis=1).min() for gap_m in gaps_m)


@pytest.mark.slow
@pytest.mark.parametrize("obstacle", ["line", "jib"])
def test_it_climbs_over_what_crosses_a_span_and_comes_home_over_it_too(obstacle):
    on_way_m = axis_m(140, 0, 0) + np.array([0, 8, 12])
    across_m = on_way_m + np.outer(np.arange(-40, 41), direction(1.2))
    if obstacle == "line":
        flight = SpanFlight(SAG_M, wires_m=[across_m + up_m * UP for up_m in (0, 6, 12)])
    else:
        flight = SpanFlight(SAG_M, steel_m=[across_m[:41] + up_m * UP for up_m in (-0.5, 0.5)])
    assert math.dist(flight.to_tower(), flight.far_m) < 3
    flight.fly(flight.homing.fly_back())
    assert math.dist(flight.path_m[-1], flight.path_m[0]) < 3
    assert flight.clearance_m() > 3
    passes_m = [place_m for place_m in flight.path_m if abs(place_m[0] - on_way_m[0]) < 3]
    assert min(place_m[2] for place_m in passes_m) > on_way_m[2] + 3


@pytest.mark.slow
def test_it_learns_which_way_a_spans_tension_differs_from_the_usual():
    catenaries_m = []
    for catenary_m in (900, 2500):
        flight = SpanFlight(SPAN_M**2 / 8 / catenary_m)
        assert math.dist(flight.to_tower(), flight.far_m) < 3
        assert flight.clearance_m() > 6
        catenaries_m.append(1 / flight.wires.curvature_per_m)
    assert catenaries_m[0] < 1200 < 1700 < catenaries_m[1]


@pytest.mark.slow
@pytest.mark.parametrize("compass_deg", [-3, 3])
def test_a_wrong_compass_does_not_misplace_the_next_tower(compass_deg):
    flight = SpanFlight(SAG_M, compass_deg=compass_deg)
    assert math.dist(flight.to_tower(), flight.far_m) < 3  # uncorrected, it is 5 m out
    assert flight.path_m[-1][0] < flight.far_m[0] - 15  # parallax made it sure in good time


def test_at_full_speed_it_keeps_looking_down_at_the_wires():
    """A real aircraft overshoots its cruising speed a little, as this one does."""
    flight, unseen_m = SpanFlight(SAG_M), []

    def watched():
        for command in flight.span.to_tower():
            if flight.wires.flown_m > 200:
                return
            unseen_m.append(flight.wires.unseen_m)
            yield replace(command, velocity_mps=1.03 * np.array(command.velocity_mps))

    flight.fly(flight.span.find_wires())
    flight.fly(watched())
    assert math.hypot(*flight.velocity) > 12
    assert max(unseen_m) < 20


def test_upright_steel_far_beside_the_line_is_no_tower():
    wires = WireTracker(TOP_M, (0, -0.08), (0.01, 0.01), SECTION_M)
    spotter, mast_m = TowerSpotter(wires, 45), wires.place_m(130, -17)
    for _ in range(38):
        wires.advance(eye_m := wires.place_m(3, 7, 8))
        view, mask = Camera.looking_at(LENS, eye_m, mast_m - 5 * UP), np.zeros((256, 320), np.uint8)
        draw(mask, view, mast_m - np.outer(range(45), UP), Outdoor.PYLON)
        spotter.update(view, mask)
        assert not spotter.is_sure


def test_it_gives_up_soon_where_it_sees_neither_wire_nor_tower():
    flight = SpanFlight(SAG_M, has_span=False)
    assert flight.to_tower() is None
    assert math.dist(flight.path_m[-1], flight.path_m[0]) < 220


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
