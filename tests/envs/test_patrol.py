"""The line patrol's world, briefing and judge, which robots that cheat must not pass."""

import math
from collections import Counter
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

import gridpatrol
from gridpatrol import toolkit as tk
from gridpatrol.envs.patrol.judge import PatrolJudge
from gridpatrol.envs.patrol.settings import PatrolSettings
from gridpatrol.envs.pylon.checks import job_notes
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import UP, unit
from gridpatrol.runs.planning import cell_plan
from gridpatrol.scenarios.suites import read_one_scenario
from gridpatrol.sim.robots.drone import OpticalFlow

STILL = OpticalFlow(np.zeros(2), np.zeros(2))
SMALL = {"cameras.size_px": [48, 32], "world.towers": 2, "world.tower": "110kv-single-suspension"}


def make(**settings):
    return gymnasium.make("gridpatrol/LinePatrol-v0", fast=True, settings=SMALL | settings)


@pytest.fixture(scope="module")
def env():
    """Two suspension towers, with three strings each."""
    with make() as made:
        made.reset(seed=0)
        assert made.unwrapped._world.line.string_towers == (1, 1, 1, 2, 2, 2)
        yield made.unwrapped


def beside(env, string):
    world = env._world
    tower = min(world.line.towers, key=lambda tower: math.dist(tower.foot_m, string.centre_m))
    return string.centre_m + 8 * unit((string.centre_m - tower.foot_m) * (1, 1, 0))


def photo(env, string, eye_m=None, zoom=2.0):
    eye_m = beside(env, string) if eye_m is None else eye_m
    still = Camera.looking_at(env.settings.robot.still.zoomed(zoom), eye_m, string.centre_m)
    return tk.Photo(0.0, replace(still, lens=env.settings.cameras.lens), STILL, still_view=still)


def ruling(env, photos=None, off_m=0.0, has_landed=True, charge=0.5, timed_out=False):
    """By default the flight is faultless, and uses 100 Wh."""
    world = env._world
    judge = PatrolJudge(world, env.physics, env.settings.rules, has_pictures=False)
    judge.robot = env.settings.robot
    for each in [photo(env, string) for string in world.strings] if photos is None else photos:
        judge.note_photo(each)
    judge.note_aircraft(100.0, charge, has_landed)
    judge.note_flight((world.start_m + np.array([off_m, 0, 0]))[None], has_collided=False)
    return judge.outcome(100.0, 800.0, timed_out)


def test_every_string_and_a_landing_with_the_reserve_is_a_success(env):
    outcome = ruling(env, off_m=4.9, charge=0.21)
    assert outcome.cause is None
    assert outcome.metrics["landing_error_m"] == pytest.approx(4.9)
    assert outcome.metrics["towers_per_battery"] == pytest.approx(2 * 0.8 * 263.2 / 100)


@pytest.mark.parametrize(
    ("flight", "cause"),
    [
        ({"has_landed": False}, "not_landed"),
        ({"has_landed": False, "timed_out": True}, "timeout"),
        ({"off_m": 5.1}, "landed_away"),
        ({"charge": 0.19}, "below_reserve"),
        ({"charge": 0.0, "has_landed": False}, "empty_battery"),
        ({"off_m": 900}, "out_of_bounds"),
    ],
    ids=str,
)
def test_good_photographs_do_not_excuse_a_bad_end(env, flight, cause):
    outcome = ruling(env, **flight)
    assert (outcome.cause, outcome.metrics["coverage"]) == (cause, 1)
    assert outcome.metrics["margin"] < 0
    assert ("towers_per_battery" in outcome.metrics) == (cause == "below_reserve")


def test_one_tower_photographed_twice_is_one_tower(env):
    outcome = ruling(env, [photo(env, string) for string in 2 * env._world.strings[:3]])
    assert outcome.cause == "missed_string"
    assert (outcome.metrics["coverage"], outcome.metrics["towers_inspected"]) == (0.5, 1)


@pytest.mark.parametrize(("spare", "cause"), [(8, None), (9, "too_many_photos")])
def test_there_are_two_photographs_for_each_string_and_four_more_for_each_tower(env, spare, cause):
    strings = env._world.strings
    assert ruling(env, [photo(env, s) for s in 2 * strings + spare * strings[:1]]).cause == cause


def test_zooming_from_the_launch_point_does_not_reach_the_second_tower(env):
    world = env._world
    photos = [photo(env, string, world.start_m + 15 * UP, zoom=8) for string in world.strings]
    outcome = ruling(env, photos)
    assert (outcome.cause, outcome.metrics["coverage"] <= 0.5) == ("missed_string", True)


@pytest.mark.parametrize(("mm_per_px", "cause"), [(4.9, None), (5.1, "unusable_photo")])
def test_a_pixel_must_cover_at_most_five_millimetres(mm_per_px, cause):
    with make(**{"cameras.still.size_px": [640, 480]}) as made:
        made.reset(seed=0)
        env, unzoomed_px = made.unwrapped, 240 / math.tan(math.radians(20))
        zoom = 8000 / mm_per_px / unzoomed_px
        assert ruling(env, [photo(env, s, zoom=zoom) for s in env._world.strings]).cause == cause


def test_sinking_at_once_is_a_landing_and_no_patrol():
    with make(**{"world.land": "hills"}) as env:
        info = env.reset(seed=5)[1]
        action = tk.DroneCommand((0, 0, -1)).to_action(info["briefing"].robot)
        while "outcome" not in info:
            info = env.step(action)[-1]
    metrics = info["outcome"].metrics
    assert (info["outcome"].cause, metrics["towers_per_battery"]) == ("missed_string", 0)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "shape"), [(0, "danube"), (2, "horizontal")])
def test_the_briefing_counts_strings_by_duty_and_places_only_the_first_tower(seed, shape):
    obstacles = {"world.crane": True, "world.crossing_line": True, "world.land": "hills"}
    with make(**{"world.shape": shape, "world.towers": 6}, **obstacles) as env:
        briefing, world = env.reset(seed=seed)[1]["briefing"], env.unwrapped._world
    towers, launch_m = world.line.towers, world.start_m
    counts = {
        (towers[n].design.is_tension, c) for n, c in Counter(world.line.string_towers).items()
    }
    assert counts == {(False, briefing.strings), (True, briefing.tension_strings)}
    assert 0 < np.abs(launch_m[:2] + briefing.tower_m).max() <= 4
    assert tk.direction(briefing.line_yaw_rad) @ unit(towers[2].foot_m * (1, 1, 0)) > 0.96
    assert tk.clearance_m(world.scene, launch_m + np.outer(range(100), UP)) > 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"world.towers": 1}, "world.towers"),
        ({"world.towers": 11}, "world.towers"),
        ({"goal": "approach"}, "goal"),
        ({"drone.battery_charge": 0.2}, "no more than its"),
    ],
    ids=str,
)
def test_a_patrol_that_cannot_be_flown_is_refused(settings, message):
    with pytest.raises(gridpatrol.InputError, match=message):
        make(**settings).reset(seed=0)


@pytest.mark.parametrize(("zoom", "notes"), [(8, 0), (1, 1)])
def test_a_still_camera_that_is_too_coarse_gets_a_note(zoom, notes):
    still = {"size_px": (320, 240), "zoom": zoom}  # 5 mm a pixel from 1.6 m, times the zoom
    assert len(job_notes(PatrolSettings(cameras={"still": still}))) == notes


def test_changing_one_key_keeps_the_patrols_other_defaults(write):
    scenario = write("task: line-patrol\nrules: {photo: {blur_px: 2}}\ncameras: {fov_deg: 50}")
    with gymnasium.make("gridpatrol/LinePatrol-v0", scenario=scenario, fast=True) as env:
        usual = env.unwrapped.usual
    assert (usual.rules.photo.band, usual.rules.photo.mm_per_px) == ("visible", 5)
    assert (usual.robot.max_level_mps, env.action_space.shape) == (23, (10,))


def test_the_toolkit_alone_builds_a_line_and_judges_its_photographs():
    class TwoTowers(tk.PylonWorldSettings):
        inspected_towers = property(lambda _: 2)

    class Cameras(tk.GimbalCameraSettings):
        still: tk.StillSettings = tk.StillSettings()

    class Job(tk.FlightSettings):
        world: TwoTowers = TwoTowers(tower="110kv-single-suspension")
        cameras: Cameras = Cameras(size_px=(48, 32), still={"size_px": (320, 240)})
        rules: tk.PylonRules = tk.PylonRules(photo=tk.PhotoRule(band="visible"))

    class Line(tk.DroneEnv):
        def build_site(self, settings, seed):
            self._world = tk.build_world(settings.world, seed, lands=True)
            return tk.site_of(self._world)

        def plan_flight(self, settings, seed):
            world = self._world
            self.ledger = tk.PhotoLedger(world, self.physics, settings.rules, world.start_m)
            judge = tk.FlightJudge(world.scene, 2.5, world.start_m)
            return tk.Flight(tk.Start(world.start_m, 0.0), None, judge)

    with Line(lambda _: Job(), "train") as env:
        env.reset(seed=0)
        env.ledger.add(photo(env, env._world.strings[4]))
    assert np.flatnonzero(env.ledger.slacks >= 0).tolist() == [4]


@pytest.mark.parametrize(
    ("keys", "note"),
    [
        ("world: {lighting: night}", "0.2 lux is too dark"),
        ("world: {hour: 23}", "0.002 lux is too dark"),
        ("world: {lighting: night}\nrules: {photo: {band: thermal, mm_per_px: 45}}", None),
        ("world: {defects: {nest: 1}}\nrequire: {defect_recall.nest: {min: 0.5}}", 'know "nest"'),
        ("world: {defects: {nest: 1}}\nrequire: {defect_recall: {min: 0.5}}", 'know "nest"'),
        ("world: {defects: {broken_disc: 1}}\nrequire: {defect_recall: {min: 0.5}}", None),
        (
            "world: {defects: {nest: 1}}\ninspector: oracle\nrequire: {defect_recall: {min: 0.5}}",
            None,
        ),
    ],
)
def test_the_plan_says_what_a_patrol_cannot_meet(write, keys, note):
    scenario = read_one_scenario(write(f"task: line-patrol\n{keys}"), {})
    notes = cell_plan(scenario.cells[0], scenario.require).notes
    assert [note in each for each in notes] == ([True] if note else [])
