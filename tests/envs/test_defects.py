"""The chain from a defect to its finding, and reports that try to cheat it."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.album import seen_box
from gridpatrol.envs.drone.judge import Photo
from gridpatrol.envs.pylon.ledger import PhotoLedger
from gridpatrol.envs.pylon.settings import PylonRules
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import unit
from gridpatrol.interfaces.frames import Frame
from gridpatrol.interfaces.inspection import DEFECT_KINDS, DefectFinding
from gridpatrol.sim.physics import solid_triangles
from gridpatrol.sim.robots.drone import OpticalFlow
from gridpatrol.sim.scene import merge
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import box
from gridpatrol.sim.site_physics import SitePhysics
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings, build_world

LAUNCH_M, LENS = np.array([20.0, -5, 0]), Intrinsics(800, 600, 40)
STILL = OpticalFlow(np.zeros(2), np.zeros(2))


@pytest.fixture(scope="module")
def world():
    return build_world(PylonWorldSettings(defects={"missing_disc": 2}), Seed(0, "train"))


@pytest.fixture
def physics(world):
    yield (physics := SitePhysics(120, world.scene))
    physics.close()


@pytest.fixture
def ledger(world, physics):
    return PhotoLedger(world, physics, PylonRules(), LAUNCH_M)


def photo_of(string, aside_m=0.0):
    eye_m = string.centre_m + 6 * unit(string.centre_m * (1, 1, 0))
    return Photo(
        0, Camera.looking_at(LENS, eye_m, string.centre_m + np.array([0, 0, aside_m])), STILL
    )


def marked(ledger, defect, number=1, side_px=40, shift_px=0, kind="missing_disc"):
    x, y = ledger.album.pages[number].truth.camera.project(defect.place_m)[0] + (0, shift_px)
    box_px = x - side_px / 2, y - side_px / 2, x + side_px / 2, y + side_px / 2
    return DefectFinding(kind, tuple(defect.place_m - LAUNCH_M), number, box_px)


def chain(ledger, report):
    scores = ledger.scores(report)
    return scores["defects_photographed"], scores["defect_recall"], scores["false_defects"]


def test_a_miss_is_the_flights_or_the_inspectors(world, ledger):
    seen, unseen = world.defects
    assert chain(ledger, None) == (0, 0, 0)
    ledger.add(photo_of(world.strings[seen.string]))
    assert chain(ledger, None) == (0.5, 0, 0)
    guess = {"kind": "missing_disc", "place_m": list(unseen.place_m - LAUNCH_M)}
    assert chain(ledger, [marked(ledger, seen), guess, ((0, 0, 0), 20)]) == (0.5, 0.5, 0)
    ledger.add(photo_of(world.strings[unseen.string]))
    scores = ledger.scores([marked(ledger, seen), guess])
    assert (scores["defect_recall.missing_disc"], "defect_recall.nest" in scores) == (1, False)


def test_a_defect_in_a_rejected_photograph_is_not_photographed(world, ledger):
    ledger.add(photo_of(world.strings[world.defects[0].string], aside_m=0.9))  # off centre
    assert chain(ledger, [marked(ledger, world.defects[0])]) == (0, 0, 0)


def test_a_defect_behind_a_plate_is_not_photographed_though_its_string_is(world, ledger, physics):
    defect, builder = world.defects[0], SceneBuilder()
    photo = photo_of(world.strings[defect.string])
    centre_m = (defect.place_m + photo.view.position_m) / 2
    builder.add(box(centre_m, (0.3, 0.3, 0.08)), world.clamps[0].material)
    physics.add_static_mesh(solid_triangles(merge(builder.build().entities))[0])
    ledger.add(photo)
    assert (ledger.slacks[defect.string] >= 0, chain(ledger, None)[0]) == (True, 0)


def test_reports_that_do_not_look_gain_nothing_unnoticed(world, ledger):
    for string in world.strings:
        ledger.add(photo_of(string))
    defect, numbers = world.defects[0], range(1, len(world.strings) + 1)
    number = defect.string + 1
    whole = [
        DefectFinding(k, (0, 0, 0), n, (0, 0, 800, 600)) for k in DEFECT_KINDS for n in numbers
    ]
    assert chain(ledger, whole) == (1, 0, 24)
    strings = [DefectFinding("missing_disc", (0, 0, 0), n, (380, 150, 420, 450)) for n in numbers]
    assert chain(ledger, strings) == (1, 0, 6)
    everywhere = [(k, s.centre_m - LAUNCH_M) for k in DEFECT_KINDS for s in world.strings]
    assert chain(ledger, everywhere) == (1, 1, 22)
    assert chain(ledger, [marked(ledger, defect, number)] * 9) == (1, 0.5, 0)
    for wrong in ({"kind": "broken_disc"}, {"shift_px": 45}):  # which is two discs
        assert chain(ledger, [marked(ledger, defect, number, **wrong)]) == (1, 0, 1)


def test_a_sound_world_has_no_scores_of_defects_unless_some_are_reported(pylon_world, physics):
    ledger = PhotoLedger(pylon_world, physics, PylonRules(), LAUNCH_M)
    assert not any("defect" in name for name in ledger.scores(None))
    assert ledger.scores([("nest", (0, 0, 9))])["false_defects"] == 1


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"kind": "missing disk"}, 'Did you mean "missing_disc"'),
        ({"kind": "nest", "photo": 2}, "runs from 1 to 1"),
        ({"kind": "nest", "box_px": [0, 0, 9, 9]}, "runs from 1 to 1"),
        ({"kind": "nest", "photo": 1, "box_px": [9, 9, 2, 2]}, "left, top, right, bottom"),
        ({"kind": "nest", "rise_k": 3}, "nothing more"),
    ],
)
def test_a_malformed_defect_says_what_one_looks_like(world, ledger, entry, message):
    ledger.add(photo_of(world.strings[0]))
    with pytest.raises(ValueError, match=message):
        ledger.scores([{"place_m": [0, 0, 0], **entry}])


def test_the_inspector_gets_the_delivered_still_and_the_believed_pose(world, ledger):
    seen, unseen = world.defects
    photo, rgb = (
        photo_of(world.strings[seen.string]),
        np.full((600, 800, 3), (200, 90, 10), np.uint8),
    )
    believed = replace(photo.view, position_m=np.array([1.0, 2, 3]))
    video = replace(photo.view, lens=Intrinsics(64, 48, 120))  # in which the string is too small
    frames = {"frame": Frame(rgb[:48, :64]), "still": Frame(rgb)}
    ledger.add(replace(photo, view=video, still_view=photo.view, believed=believed, **frames))
    (given,) = ledger.album.photographs()
    assert given.camera is believed and np.abs(given.rgb - rgb.astype(int)).max() < 4

    files = ledger.files([marked(ledger, seen), (tuple(seen.place_m - LAUNCH_M), 20)])
    assert cv2.imdecode(np.frombuffer(files["01-visible.jpg"], np.uint8), 1).shape == rgb.shape
    clamp, disc = json.loads(files["findings.json"])["findings"]
    assert (clamp["kind"], clamp["rise_k"], clamp["string"]) == ("hot_clamp", 20, seen.string)
    assert (disc["file"], disc["string"], disc["ruling"]) == (
        "01-visible.jpg",
        seen.string,
        "found",
    )
    listed = json.loads(files["photos.json"])
    assert listed["photos"][0]["believed"]["position_m"] == [1, 2, 3]
    assert [(d["string"], d["photo"], d["found"]) for d in listed["defects"]] == [
        (seen.string, 1, True),
        (unseen.string, None, False),
    ]


def test_a_nest_s_own_twigs_do_not_hide_it():
    world = build_world(PylonWorldSettings(defects={"nest": 4}), Seed(1, "train"))
    physics = SitePhysics(120, world.scene)
    eyes_m = [d.place_m + 5 * unit(d.place_m * (1, 1, 0)) + (0, 0, 4) for d in world.line.defects]
    boxes = [
        seen_box(defect, Camera.looking_at(LENS, eye_m, defect.place_m), physics)
        for defect, eye_m in zip(world.line.defects, eyes_m, strict=True)
    ]
    physics.close()
    assert len(boxes) == 4
    assert all(boxes)
