"""The default inspector, on photographs of a test world."""

import math

import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.views import site_of
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import UP, unit
from gridpatrol.interfaces.inspection import DEFECT_KINDS, Photograph
from gridpatrol.perception.inspection.inspectors import load_inspector
from gridpatrol.sim.sensors.stills import make_rig
from gridpatrol.sim.worlds.pylon.world import build_world

RANGE_M, LENS = 7.0, Intrinsics(512, 512, math.degrees(512 * 0.0045 / 7))


@pytest.mark.slow
def test_it_finds_and_places_missing_discs_and_passes_sound_strings():
    line = {"tower": "110kv-double-suspension", "insulator": "porcelain"}
    settings = PylonSettings(
        world=line | {"defects": {"missing_disc": 3}}, cameras={"size_px": (512, 512)}
    )
    world, inspector = build_world(settings.world, Seed(0)), load_inspector("default", DEFECT_KINDS)
    rig = make_rig([site_of(world).stage(settings.cameras, Seed(0))])
    for index, string in enumerate(world.strings):
        outward = unit(string.centre_m * (1, 1, 0))
        away = unit(outward + 1.5 * np.cross(UP, outward) - 0.3 * UP)
        camera = Camera.looking_at(LENS, string.centre_m + RANGE_M * away, string.centre_m)
        rgb = rig.capture(rig.next_frame([camera]), ["rgb"]).rgb[0]
        found = inspector(Photograph(1, rgb, camera))
        truth = [defect for defect in world.defects if defect.string == index]
        assert [finding.kind for finding in found] == [defect.kind for defect in truth]
        for finding, defect in zip(found, truth, strict=True):
            centre_px = np.reshape(finding.box_px, (2, 2)).mean(axis=0)
            assert math.dist(centre_px, camera.project(defect.place_m)[0]) < 16  # half a disc
            assert math.dist(finding.place_m, defect.place_m) < 0.25 * RANGE_M


@pytest.mark.parametrize("shape", [(1, 1), (48, 64), (300, 17)])
def test_it_finds_nothing_in_noise(shape):
    rgb = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    camera = Camera.aimed(Intrinsics(*shape[::-1], 40), np.zeros(3), 0, 0)
    assert load_inspector("default", DEFECT_KINDS)(Photograph(1, rgb, camera)) == []
