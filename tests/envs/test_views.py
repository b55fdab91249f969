"""`views` frames stills as a user's own photographs are framed."""

import math
from itertools import islice

import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.views import site_of
from gridpatrol.errors import InputError
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.sim.worlds.pylon.world import build_world

SEED = Seed(0, "train")


def stills(task, kind, **settings):
    overrides = as_overrides({"cameras.size_px": [64, 48], **settings})
    (cell,) = read_one_scenario(task, overrides).cells
    drawn = cell.template.draw(SEED)
    return drawn, cell.task.still_source(drawn, SEED, kind)


def roll_deg(camera):
    right, down, _ = camera.axes
    return abs(math.degrees(math.atan2(right[2], -down[2])))


@pytest.mark.parametrize("kind", ["close", "fixed", "varied", "typical"])
def test_every_outdoor_still_keeps_to_the_ranges(kind):
    views = {"distance_m": [15, 20], "elevation_deg": {"uniform": [40, 50]}, "roll_deg": 90}
    settings, source = stills("pylon-inspection", kind, views=views)
    subjects_m = site_of(build_world(settings.world, SEED)).subjects_m
    distances_m = []
    for camera, _, conditions in islice(source.views, 12):
        away_m = camera.position_m - subjects_m
        ranges_m = np.linalg.norm(away_m, axis=1)
        subject = np.abs(ranges_m - conditions["distance_m"]).argmin()
        distances_m.append(ranges_m[subject])
        assert 40 <= math.degrees(math.asin(away_m[subject, 2] / ranges_m[subject])) <= 50
        assert roll_deg(camera) == pytest.approx(90) == conditions["roll_deg"]
    assert 15 <= min(distances_m) < max(distances_m) - 2 <= 18


def test_a_knob_is_framed_in_the_same_way():
    _, source = stills("knob-turn", "close", views={"distance_m": [1.2, 1.3], "roll_deg": 30})
    for camera, _, conditions in islice(source.views, 5):
        assert 1.2 <= conditions["distance_m"] <= 1.3
        assert roll_deg(camera) == pytest.approx(30) == conditions["roll_deg"]


@pytest.mark.parametrize(
    ("views", "cause"),
    [
        ({"distance_m": [20, 5]}, "runs backwards"),
        ({"elevation_deg": [0, 120]}, "elevation_deg"),
        ({"distance_m": 300, "elevation_deg": -80}, "in the ground"),
    ],
)
def test_views_that_cannot_be_taken_are_refused(views, cause):
    with pytest.raises(InputError, match=cause):
        next(stills("pylon-inspection", "close", views=views)[1].views)


def test_training_sees_strings_and_also_views_with_no_tower():
    _, source = stills("pylon-inspection", "varied", **{"cameras.fov_deg": 20})
    labels = [frame.labels for frame in islice(source, 60)]
    assert sum(Outdoor.INSULATOR in frame for frame in labels) >= 20
    assert sum(Outdoor.PYLON not in frame for frame in labels) >= 6


@pytest.mark.parametrize("kind", ["missing_disc", "missing_damper", "nest"])
def test_the_typical_view_looks_at_a_defect_from_outside_the_tower(kind):
    settings, source = stills("pylon-inspection", "typical", **{f"world.defects.{kind}": 1})
    (defect,) = build_world(settings.world, SEED).defects
    camera = next(source.views).camera
    toward_m = defect.place_m - camera.position_m
    assert toward_m @ camera.axes[2] == pytest.approx(np.linalg.norm(toward_m))
    assert np.linalg.norm(camera.position_m[:2]) > np.linalg.norm(defect.place_m[:2]) + 3


def test_a_section_that_is_switched_on_with_true_is_told_its_form():
    with pytest.raises(InputError, match=r"cameras.still.*or be \{\} for the defaults"):
        stills("pylon-inspection", "typical", **{"cameras.still": True})
