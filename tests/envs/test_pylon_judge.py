import json
from dataclasses import replace

import numpy as np
import pytest

from gridpatrol.envs.drone.judge import Photo
from gridpatrol.envs.pylon.framing import view_slacks, visible_share
from gridpatrol.envs.pylon.judge import PylonJudge
from gridpatrol.envs.pylon.settings import PylonRules, PylonSettings
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import UP, unit, yaw_and_pitch
from gridpatrol.sim.physics import Physics, solid_triangles
from gridpatrol.sim.robots.drone import OpticalFlow
from gridpatrol.sim.scene import Role
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import box
from gridpatrol.sim.worlds.pylon.mesh_site import CONCRETE

LENS = Intrinsics(320, 256, 40)
VIEW_PER_M = 2 * np.tan(np.radians(20))


@pytest.fixture
def physics(pylon_world):
    physics = Physics(120)
    physics.add_static_mesh(solid_triangles(pylon_world.scene.solid(100))[0])
    yield physics
    physics.close()


def outward(string):
    return unit(string.centre_m * (1, 1, 0))


def view_of(string, share=0.4, yaw_deg=0, pitch_deg=0):
    """From outside the line, at the range where the string fills this share of the height."""
    range_m = np.linalg.norm(np.diff(string.ends_m[0], axis=0)) / share / VIEW_PER_M
    yaw = yaw_and_pitch(-outward(string))[0] + np.radians(yaw_deg)
    return Camera.aimed(
        LENS, string.centre_m + range_m * outward(string), yaw, np.radians(pitch_deg)
    )


@pytest.mark.parametrize(
    ("framing", "fault"),
    [
        ({"share": 0.26}, None),
        ({"share": 0.24}, "too_small"),
        ({"share": 0.9}, None),
        ({"share": 0.9, "pitch_deg": 4}, "cut"),
        ({"pitch_deg": 6.5}, None),  # the middle third ends at 6.9 and 8.6 degrees
        ({"pitch_deg": 7.3}, "off_centre"),
        ({"yaw_deg": -8.3}, None),
        ({"yaw_deg": -9}, "off_centre"),
        ({"yaw_deg": 180}, "behind_camera"),
    ],
)
def test_each_clause_of_the_photo_rule_has_its_edge_where_it_says(
    pylon_world, physics, framing, fault
):
    string = pylon_world.strings[0]
    slacks = view_slacks(string, view_of(string, **framing), physics)
    assert [name for name in slacks if slacks[name] < 0] == ([fault] if fault else [])


@pytest.mark.parametrize(("hidden", "counts"), [(0.1, True), (0.3, False)])
def test_a_string_must_be_four_fifths_unobstructed(pylon_world, physics, hidden, counts):
    string = pylon_world.strings[0]
    view, length_m = view_of(string), np.ptp(string.ends_m[..., 2])
    # Halfway to the camera, a screen hides twice its own height.
    physics.add_static_mesh(
        box(
            (view.position_m + string.centre_m) / 2,
            (1, 0.01, hidden * length_m / 2),
            view.axes[[0, 2, 1]],
        ).corners
    )
    assert visible_share(string, view.position_m, physics) == pytest.approx(1 - hidden, abs=0.03)
    assert (view_slacks(string, view, physics)["hidden"] >= 0) == counts


def photo_of(string):
    return Photo(0, view_of(string), OpticalFlow(np.zeros(2), np.zeros(2)))


@pytest.fixture
def judge(pylon_world, physics):
    """One that has seen a good photograph of every string."""
    judge = PylonJudge(
        pylon_world, physics, PylonRules(), len(pylon_world.strings), pylon_world.start_m
    )
    for string in pylon_world.strings:
        judge.note_photo(photo_of(string))
    return judge


def test_two_spare_photos_are_allowed_and_not_three(pylon_world, judge):
    causes = []
    for _ in range(3):
        judge.note_photo(photo_of(pylon_world.strings[0]))
        causes.append(judge.outcome(60, 300, timed_out=False).cause)
    assert causes == [None, None, "too_many_photos"]


def test_one_string_photographed_six_times_is_one_string(pylon_world, physics):
    judge = PylonJudge(
        pylon_world, physics, PylonRules(), len(pylon_world.strings), pylon_world.start_m
    )
    for _ in pylon_world.strings:
        judge.note_photo(photo_of(pylon_world.strings[0]))
    assert judge.outcome(60, 300, timed_out=False).cause == "missed_string"
    assert judge.outcome(300, 300, timed_out=True).cause == "timeout"
    assert judge.coverage == 1 / 6


@pytest.mark.parametrize(("gap_m", "cause"), [(2.6, None), (2.4, "too_close")])
def test_clearance_runs_from_the_propellers_tips(pylon_world, judge, gap_m, cause):
    top_m = pylon_world.design.height_m
    places = np.array([[0, 0, top_m + height] for height in np.arange(6, 0, -0.01)])
    for place in places:
        judge.note_flight(place[None], has_collided=False)
        if judge.least_clearance_m < gap_m:
            break
    assert place[2] - top_m == pytest.approx(gap_m + PylonSettings().robot.radius_m, abs=0.3)
    judge.note_flight((place + 20 * UP)[None], has_collided=False)
    assert judge.outcome(60, 300, timed_out=False).cause == cause


def test_the_margin_falls_as_the_drone_comes_closer_and_passes_zero_at_the_rule(pylon_world, judge):
    margins = []
    for height_m in np.arange(5.5, 1, -0.5):
        judge.note_flight((pylon_world.design.height_m + height_m) * UP[None], has_collided=False)
        outcome = judge.outcome(60, 300, timed_out=False)
        margins.append(outcome.metrics["margin"])
        assert (margins[-1] > 0) == outcome.success
    assert margins[0] > 0 > margins[-1]
    assert (np.diff(margins[2:]) < 0).all()


def test_trees_poles_and_buildings_count_for_clearance_and_bushes_do_not(pylon_world, physics):
    def cause(height_m, role):
        thing, builder = SceneBuilder(), SceneBuilder()
        thing.add(box((0, 0, height_m / 2), (1, 1, height_m)), CONCRETE)
        builder.add_instance(thing.model(), np.eye(4), role)
        world = replace(pylon_world, scene=builder.build())
        judge = PylonJudge(world, physics, PylonRules(), 1, np.array([0, 0, height_m + 2.0]))
        return judge.outcome(1, 300, timed_out=False).cause

    assert (cause(8, Role.FIXED), cause(1.5, Role.GROUND_COVER)) == ("too_close", "missed_string")
    tree = next(e for e in pylon_world.scene.entities if e.pose[2, 2] > 5)  # scaled by its pose
    crown_m = tree.pose @ (0, 0, 0.8, 1)
    assert PylonJudge(pylon_world, physics, PylonRules(), 1, crown_m[:3]).is_unsafe


def test_the_ruling_on_a_badly_framed_photograph_says_why(pylon_world, judge):
    string = pylon_world.strings[0]
    judge.note_photo(replace(photo_of(string), view=view_of(string, pitch_deg=7.3)))
    files = judge.ledger.files(None)
    *good, bad = (photo["badly_framed"] for photo in json.loads(files["photos.json"])["photos"])
    assert not any(good) and bad == {"string": 0, "faults": ["off_centre"]}


def test_the_story_gives_the_least_clearance_its_time_and_why_a_photograph_was_rejected(
    pylon_world, judge
):
    top_m = pylon_world.design.height_m
    for height_m in (9, 5, 2, 6, 12):
        judge.note_flight((top_m + height_m) * UP[None], has_collided=False)
    string = pylon_world.strings[0]
    judge.note_photo(replace(photo_of(string), view=view_of(string, share=0.2)))
    outcome = judge.outcome(60, 300, timed_out=False)
    reason, (clearance,), (fault,) = outcome.reason, outcome.timelines, outcome.events[-1].faults
    assert (reason.value, reason.limit, reason.time_s) == (judge.least_clearance_m, 2.5, 0.75)
    assert np.diff(clearance.values[1:]) == pytest.approx([-4, -3, 4, 6], abs=0.2)
    assert (fault.value, fault.limit) == (pytest.approx(0.2, abs=0.005), 0.25)
    assert [bool(event.faults) for event in outcome.events] == [False] * 6 + [True]
