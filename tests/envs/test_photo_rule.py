"""A photograph counts only if some band shows the discs."""

import json
from dataclasses import replace
from functools import cache

import cv2
import gymnasium
import numpy as np
import pytest

import gridpatrol
from gridpatrol.agents.pylon.controller import PylonController
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.camera_feed import CameraFeed
from gridpatrol.envs.drone.judge import Photo
from gridpatrol.envs.pylon.photos import measure_photo
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.views import site_of
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import direction, yaw_and_pitch
from gridpatrol.interfaces.drone import PhotoRule
from gridpatrol.sim.robots.drone import OpticalFlow
from gridpatrol.sim.worlds.pylon.world import build_world

RANGE_M = 7.5
FOCAL_PX = 128 / np.tan(np.radians(20))


@cache
def photograph(lighting="noon", lux=None, flow_px_s=0.0, thermal=(), **cameras):
    """Of the first string, from aside and below."""
    light = {"lighting": lighting, "illuminance_lux": lux}
    cameras |= {"thermal": dict(thermal)} if thermal else {}
    settings, seed = PylonSettings(world=light, cameras=cameras), Seed(0, "train")
    world = build_world(settings.world, seed)
    string, feed = world.strings[0], CameraFeed(site_of(world).stage(settings.cameras, seed))
    away = direction(yaw_and_pitch(string.centre_m)[0] + 0.6, -0.3)
    view = Camera.looking_at(
        settings.cameras.lens, string.centre_m + RANGE_M * away, string.centre_m
    )
    flow = OpticalFlow(np.array([flow_px_s, 0]), np.zeros(2))
    exposure = feed.expose(view, (), flow.px_s(RANGE_M))
    return Photo(0, view, flow, exposure.frame(), exposure.bands()), string


def passing_bands(photo, string, **rule):
    slacks = measure_photo(photo, string).band_slacks(PhotoRule(**rule))
    return {band for band, slack in slacks.items() if slack >= 0}


@pytest.mark.parametrize(
    ("conditions", "bands"),
    [
        ({}, {"visible", "thermal"}),
        ({"lighting": "night"}, {"thermal"}),
        ({"lighting": "fog"}, {"visible"}),
        ({"lighting": "crossover", "lux": 0.002, "thermal_noise_k": 2}, set()),
        ({"size_px": (80, 64)}, set()),
        ({"defocus_px": 8}, set()),
        ({"lens_drops": 0.9}, set()),
        ({"lens_dirt": 1}, set()),
        ({"misregistration_deg": 3}, {"visible", "thermal"}),
        ({"thermal": (("size_px", (80, 64)),)}, {"visible"}),
        ({"thermal": (("fov_deg", 10),)}, {"visible"}),  # which cuts the string
        ({"size_px": (80, 64), "thermal": (("size_px", (320, 256)),)}, {"thermal"}),
        ({"flow_px_s": 150}, {"visible"}),  # a bolometer takes 10 ms, and a sunlit exposure less
        ({"lighting": "dusk", "flow_px_s": 45}, {"thermal"}),  # 1/30 s
    ],
    ids=lambda value: str(sorted(value) if isinstance(value, set) else value),
)
def test_each_band_passes_where_it_shows_the_discs(conditions, bands):
    assert passing_bands(*photograph(**conditions)) == bands


@pytest.mark.parametrize(
    ("band", "counts"), [("either", True), ("thermal", True), ("visible", False), ("both", False)]
)
def test_the_rule_says_which_bands_must_pass_at_night(band, counts):
    quality = measure_photo(*photograph(lighting="night"))
    assert (quality.slack(PhotoRule(band=band)) >= 0) == counts


def test_a_thermal_picture_finer_than_any_core_resolves_no_more():
    fine, finer = (photograph(thermal=(("size_px", (w, w * 4 // 5)),)) for w in (640, 960))
    sizes_mm = [measure_photo(*taken).bands["thermal"].mm_per_px for taken in (fine, finer)]
    assert sizes_mm == pytest.approx([1000 * RANGE_M / (2 * FOCAL_PX)] * 2)


def test_a_pixels_size_is_the_range_over_the_focal_length():
    mm_per_px = 1000 * RANGE_M / FOCAL_PX
    assert passing_bands(*photograph(), mm_per_px=1.01 * mm_per_px)
    assert not passing_bands(*photograph(), mm_per_px=0.99 * mm_per_px)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda picture, rng: rng.permutation(picture.ravel()).reshape(picture.shape),
        lambda picture, rng: np.full_like(picture, picture.mean()),
        lambda picture, rng: np.roll(picture, 40, axis=1),
    ],
    ids=["noise", "blank", "of another moment"],
)
def test_it_is_the_delivered_picture_that_is_measured(spoil):
    (photo, string), rng = photograph(), np.random.default_rng(0)
    bands = {k: v._replace(delivered=spoil(v.delivered, rng)) for k, v in photo.bands.items()}
    assert passing_bands(replace(photo, bands=bands), string) == set()


@pytest.mark.parametrize("band", ["visible", "thermal"])
def test_a_wider_picture_binned_down_is_as_noisy_as_a_narrow_one(band):
    def noise(size_px):
        picture = photograph(lighting="dusk", size_px=size_px)[0].bands[band]
        errors = picture.delivered.astype(np.float32) - picture.noiseless
        binned = cv2.resize(errors, (160, 128), interpolation=cv2.INTER_AREA)
        return np.diff(binned, axis=0).std()  # without the columns' pattern

    assert noise((640, 512)) == pytest.approx(noise((160, 128)), rel=0.15)


def approach(**settings):
    with gymnasium.make(
        "gridpatrol/PylonInspection-v0",
        perception="oracle",
        settings={"goal": "approach", **settings},
    ) as env:
        observation, info = env.reset(seed=0)
        controller = PylonController()
        controller.reset(info["briefing"], 0)
        while "outcome" not in info:
            observation, *_, info = env.step(controller.act(observation))
        return info["outcome"], env.unwrapped.deliverables(None)


def test_a_photograph_of_noise_fails_and_its_ruling_says_why():
    dark = {"lighting": "crossover", "illuminance_lux": 0.002}
    outcome, files = approach(world=dark, cameras={"thermal_noise_k": 2})
    (photo,) = json.loads(files["photos.json"])["photos"]
    (ruling,) = photo["strings"]
    assert (outcome.cause, ruling["accepted"]) == ("unusable_photo", False)
    assert ruling["visible"]["breaks"] == ruling["thermal"]["breaks"] == ["contrast_to_noise"]
    counts = cv2.imdecode(np.frombuffer(files["01-thermal-raw.png"], np.uint8), -1)
    assert counts.mean() / 100 - 273.15 == pytest.approx(14, abs=2)


def test_night_passes_on_thermal_and_the_metrics_say_so():
    outcome, _ = approach(world={"lighting": "night"})
    assert outcome.success
    assert (outcome.metrics["coverage.visible"], outcome.metrics["coverage.thermal"]) == (0, 1)


def test_the_default_controller_comes_nearer_for_a_finer_rule():
    outcome, files = approach(rules={"photo": {"mm_per_px": 17}})  # by default it takes 21
    assert outcome.success
    assert json.loads(files["photos.json"])["photos"][0]["strings"][0]["mm_per_px"] <= 17


@pytest.mark.parametrize(
    "settings",
    [
        {"cameras.fov_deg": 12},
        {"cameras.fov_deg": 20},
        {"cameras.fov_deg": 72},
        {"rules.clearance_m": 6},
    ],
    ids=str,
)
def test_the_default_controller_inspects_through_other_lenses_and_clearances(settings):
    with gymnasium.make("gridpatrol/PylonInspection-v0", fast=True, settings=settings) as env:
        observation, info = env.reset(seed=2)
        controller = PylonController()
        controller.reset(info["briefing"], 0)
        while "outcome" not in info:
            observation, *_, info = env.step(controller.act(observation))
    assert info["outcome"].cause is None
    assert "coverage.visible" not in info["outcome"].metrics  # the fast mode has no pictures


@pytest.mark.parametrize("settings", [{"cameras.fov_deg": 100}, {"rules.clearance_m": 12}], ids=str)
def test_a_job_that_the_default_controller_cannot_do_is_refused(settings):
    with pytest.raises(gridpatrol.InputError, match=r'impossible.*"cameras.fov_deg" of at most'):
        gridpatrol.plan("pylon-inspection", settings=settings)


def test_a_still_camera_that_zooms_far_enough_lifts_that_refusal():
    far = {"rules.clearance_m": 12, "cameras.still.fov_deg": 50}
    with pytest.raises(gridpatrol.InputError, match=r'"cameras.still.zoom" of at least') as refusal:
        gridpatrol.plan("pylon-inspection", settings=far | {"cameras.still.zoom": 1})
    zoom = float(str(refusal.value).split()[-1].rstrip("."))
    assert gridpatrol.plan("pylon-inspection", settings=far | {"cameras.still.zoom": zoom})
