"""Terrain, textures, moving things, instances and levels of detail, outdoors."""

from dataclasses import replace

import numpy as np
import pytest

from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import pose_of, yaw_matrix
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.ground import HeightField
from gridpatrol.sim.materials import Material, Texture
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.render.environment import outdoor_environment
from gridpatrol.sim.render.renderer import Renderer
from gridpatrol.sim.scene import Model, Role
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import box

LENS = Intrinsics(96, 64, 50)
PIXELS = np.indices((96, 64)).T.reshape(-1, 2)
GREY = Material(1, (0.5, 0.5, 0.5))


@pytest.fixture
def lit(pylon_world):
    """Lights a scene by a clear sun that stands in the east."""

    def light(scene, sun_elevation_deg=50):
        sun = {"sun_elevation_deg": sun_elevation_deg, "sun_yaw_rad": 0, "cloud_cover": 0}
        weather, focus = replace(pylon_world.weather, **sun), (np.zeros(3), 30.0)
        return outdoor_environment(scene, weather, 0, focus, np.random.default_rng(0))

    return light


@pytest.fixture(scope="module")
def hill(pylon_world):
    """It is 40 m high, at x = 60."""
    x, y = np.meshgrid(*[np.linspace(-200, 200, 81)] * 2)
    relief = HeightField(40 * np.exp(-((x - 60) ** 2 + y**2) / 30**2), 400)
    return SceneBuilder().build(replace(pylon_world.scene.ground, relief=relief))


def cube(material=GREY, side_m=1.0):
    builder = SceneBuilder()
    builder.add(box((0, 0, 0), (side_m,) * 3), material)
    return builder.model()


def test_pictures_physics_and_clearance_share_the_terrain(hill, render, lit):
    view, physics = Camera.aimed(LENS, np.array([0, 5, 45.0]), 0, -0.55), Physics(120)
    physics.add_static_mesh(hill.solid().corners)
    shares = physics.cast_rays(view.position_m, view.position_m + 120 * view.rays(PIXELS))[1]
    depths_m = render(hill, view, lit(hill)).depths_m.ravel()
    assert np.quantile(np.abs(depths_m - 120 * shares)[shares < 1], 0.95) < 0.3
    points_m = (view.position_m + view.rays(PIXELS) * depths_m[:, None])[shares < 1]
    assert np.median(np.abs(hill.ground.relief.height_m(points_m) - points_m[:, 2])) < 0.05
    assert points_m[:, 2].max() > 35
    assert clearance_m(hill, np.array([[60, 0, 43.0]]), roles=Role.TERRAIN) == pytest.approx(3)


def test_a_hill_casts_a_shadow_in_both_bands(hill, pylon_world, render, lit):
    flat = SceneBuilder().build(pylon_world.scene.ground)
    down = Camera.aimed(LENS, np.array([-25, 0, 12.0]), 0, -np.pi / 2)
    shaded, open_ = (render(scene, down, lit(scene, 15)) for scene in (hill, flat))
    assert shaded.colours.mean() < 0.7 * open_.colours.mean()
    assert shaded.ir_radiance.mean() < open_.ir_radiance.mean()
    shaded, open_ = (render(scene, down, lit(scene, 60)) for scene in (hill, flat))
    assert shaded.colours.mean() == pytest.approx(open_.colours.mean(), rel=0.03)


def test_a_texture_shows_outdoors(pylon_world, render, lit):
    halves = np.repeat(np.array([[(255, 30, 30), (30, 30, 255)]], np.uint8), 32, axis=1)
    builder, texture = SceneBuilder(), Texture(np.repeat(halves, 64, axis=0))
    builder.add(box((0, 0, 1), (4, 4, 0.1)).textured(), replace(GREY, texture=texture))
    scene = builder.build(pylon_world.scene.ground)
    north_up = Camera.aimed(LENS, np.array([0, 0, 5.0]), np.pi / 2, -np.pi / 2)
    red, _, blue = render(scene, north_up, lit(scene)).colours[:, 32]
    assert red[30] > 3 * blue[30] and blue[66] > 3 * red[66]


def test_a_wire_that_moves_is_drawn_and_kept_clear_of_where_it_is(pylon_world, lit):
    wire = SceneBuilder()
    wire.add_path(np.array([(0, -5, 0), (0, 5, 0.0)]), 0.1, GREY)
    scene = SceneBuilder().build(pylon_world.scene.ground).with_moving([wire.model()])
    renderer = Renderer([(scene, lit(scene))])
    view = Camera.aimed(LENS, np.array([-8, 0, 10.0]), 0, 0)
    for height_m in (10.0, 11.5):
        poses = [pose_of(position_m=(0, 0, height_m))]
        rows = np.nonzero(renderer.render([view], [poses]).labels[0])[0]
        assert rows.mean() == pytest.approx(view.project(np.array([0, 0, height_m]))[0][1], abs=0.6)
        gap_m = clearance_m(scene, np.array([[0, 0, 13.0]]), moving_poses=poses)
        assert gap_m == pytest.approx(13 - height_m - 0.1)


def test_an_instance_looks_like_a_copy_and_has_an_id_of_its_own(pylon_world, render, lit):
    copied, shared, model = SceneBuilder(), SceneBuilder(), cube()
    for y_m, scale in ((-2, 1.0), (2, 2.0)):
        turn = yaw_matrix(0.5)
        copied.add(box((0, y_m, 3), (scale,) * 3, turn.T), GREY)
        shared.add_instance(model, pose_of(scale * turn, (0, y_m, 3)))
    view = Camera.aimed(LENS, np.array([8, 0, 4.0]), np.pi, -0.1)
    scenes = (builder.build(pylon_world.scene.ground) for builder in (copied, shared))
    plain, instanced = (render(scene, view, lit(scene)) for scene in scenes)
    assert np.mean(np.abs(instanced.colours / plain.colours - 1) < 0.02) > 0.99
    assert np.array_equal(instanced.instances > 0, plain.labels > 0)
    left, right = (set(half[half > 0]) for half in np.hsplit(instanced.instances, 2))
    assert len(left) == len(right) == 1 and left != right


@pytest.mark.parametrize(("m_per_px", "label"), [(0.08, 1), (0.15, 2)])
def test_the_coarser_level_takes_over_at_its_pixel_size(render, m_per_px, label):
    builder, levels = SceneBuilder(), (cube().levels[0], cube(replace(GREY, label=2)).levels[0])
    builder.add_instance(Model(levels, (0.1,)), np.eye(4))
    view = Camera.aimed(LENS, np.array([-m_per_px * LENS.focal_px, 0, 0]), 0, 0)
    assert render(builder.build(), view).labels[32, 48] == label
