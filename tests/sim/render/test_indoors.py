import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.envs.knob.views import Viewpoint, make_renderer, part_poses
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.render.depth_camera import WRIST_STEREO, DepthCamera
from gridpatrol.sim.render.indoor.renderer import IndoorRenderer
from gridpatrol.sim.scene import Material, SceneBuilder
from gridpatrol.sim.shapes import box
from gridpatrol.sim.worlds.cabinet.knob import Knob
from gridpatrol.sim.worlds.cabinet.world import DOOR, KnobWorldSettings, build_world

LENS = Intrinsics(160, 120, 40)
AWAY = pose_of(position_m=(-2, 3, 0.5))


def world_of(**settings):
    return build_world(KnobWorldSettings(**settings), Seed(3, "train"))


def test_turned_knobs_are_drawn_where_the_physics_has_them():
    world, physics = world_of(), Physics(240)
    physics.add_static_mesh(world.scene.corners)
    knobs = [Knob(physics, switch, DOOR) for switch in world.switches]
    angles_rad = np.linspace(-1, 1, len(world.switches))
    for knob, angle_rad in zip(knobs, angles_rad, strict=True):
        physics.set_joints(knob.body, [0], [angle_rad])
    physics.step()
    for knob in knobs:
        knob.spring()
    view = Camera.at_pose(LENS, Viewpoint(0.15, 25).camera(LENS, world.spot[:3, 3]))
    seen = make_renderer(world, KnobSettings.robot).render(
        view, part_poses(world, [knob.angle_rad for knob in knobs], AWAY, 0)
    )
    pixels = np.indices(seen.labels.shape).reshape(2, -1).T[:, ::-1]
    bodies, shares = physics.cast_rays(view.position_m, view.position_m + view.rays(pixels))
    physics.close()
    traced, drawn = np.isin(bodies, [knob.body for knob in knobs]), seen.labels.ravel() > 0
    assert traced[drawn].mean() > 0.97
    assert drawn[traced].mean() > 0.9  # the physics does without the rounded edges
    assert np.quantile(np.abs(seen.depths_m.ravel() - shares), 0.97) < 0.002


def white_card_cd_m2(world, screen=AWAY):
    """Of a matt white card held at the knob, with a small screen held anywhere."""
    card, small = SceneBuilder(), SceneBuilder()
    card.add(box(world.spot[:3, 3], (0.001, 1, 1)), Material(0, (1, 1, 1), gloss=0))
    small.add(box((0, 0, 0), (0.05, 0.05, 0.05)), Material(0, (1, 1, 1)))
    view = Camera.at_pose(LENS, Viewpoint(0.3, 0).camera(LENS, world.spot[:3, 3]))
    renderer = IndoorRenderer(card.build(), [small.build()], world.lighting, world.focus)
    return renderer.render(view, [screen]).colours[60, 80].mean()


@pytest.mark.parametrize(
    ("lighting", "lux"), [("normal", 120), ("dim", 15), ("emergency", 3), ("glare", 540)]
)
def test_each_preset_lights_the_door_as_it_says(lighting, lux):
    assert np.pi * white_card_cd_m2(world_of(lighting=lighting)) == pytest.approx(lux, rel=0.05)


def test_a_moving_part_casts_a_shadow():
    world = world_of(lamps=1)
    between_m = world.spot[:3, 3] + 0.15 * (world.lighting.lamps[0].position_m - world.spot[:3, 3])
    shaded = white_card_cd_m2(world, pose_of(position_m=between_m))
    assert shaded / white_card_cd_m2(world) == pytest.approx(0.4, abs=0.02)


def read_depth(true_m, grey=120):
    camera = DepthCamera(LENS, WRIST_STEREO, 1.0, np.random.default_rng(0))
    return camera.capture(
        np.broadcast_to(true_m, (120, 160)).astype("f4"), np.full((120, 160), grey, np.uint8)
    )


@pytest.mark.parametrize(("range_m", "noise_m"), [(0.2, 0.0004), (0.5, 0.0025)])
def test_depth_noise_is_the_d405s(range_m, noise_m):
    depth_m = read_depth(range_m)
    assert depth_m[depth_m > 0].std() == pytest.approx(noise_m, rel=0.15)


def test_depth_is_noisier_and_sparser_on_dark_surfaces():
    bright, dark = read_depth(0.3), read_depth(0.3, grey=75)
    assert dark[dark > 0].std() > 1.3 * bright[bright > 0].std()
    assert np.mean(dark > 0) < 0.5 * np.mean(bright > 0)


def test_depth_has_holes_where_stereo_fails():
    assert 0.2 < np.mean(read_depth(0.3) == 0) < 0.7  # a blank door
    assert not read_depth(0.05).any() and not read_depth(2.0).any()
    assert not read_depth(0.3, grey=5).any() and not read_depth(0.3, grey=255).any()
    stepped = read_depth(np.where(np.arange(160) < 80, 0.4, 0.2))
    assert not stepped[:, 74:80].any() and stepped[:, 80:86].any()
