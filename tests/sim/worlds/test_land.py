"""The lands that are drawn from a seed."""

from functools import cache
from typing import get_args

import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.drone.site import outdoor_site
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.starts import approach_start, launch_start
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import UP, transform_points
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.heat import land_temperature_k, part_temperatures_k
from gridpatrol.sim.materials import Material
from gridpatrol.sim.render.environment import outdoor_environment
from gridpatrol.sim.render.renderer import Renderer
from gridpatrol.sim.scene import Role, Scene
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import box
from gridpatrol.sim.site_physics import SitePhysics
from gridpatrol.sim.weather import WeatherSettings, make_weather
from gridpatrol.sim.worlds.land.covers import Kind, Noise, draw_covers
from gridpatrol.sim.worlds.land.land import Corridor, add_land, land_relief
from gridpatrol.sim.worlds.land.layout import resampled
from gridpatrol.sim.worlds.land.placing import keep_clear
from gridpatrol.sim.worlds.land.settings import LandName, LandSettings
from gridpatrol.sim.worlds.land.surfaces import Surfaces
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings, build_world

SEED, LENS = Seed(3, "train"), Intrinsics(48, 40, 50)
PIXELS = np.dstack(np.meshgrid(np.arange(48), np.arange(40))).reshape(-1, 2)
every_land = pytest.mark.parametrize("land", get_args(LandName))


@cache
def world_in(land, **settings):
    return build_world(PylonWorldSettings(land=land, **settings), SEED)


def from_scenery_m(scene, points_m, at_most_m):
    return min(clearance_m(scene, at[None], at_most_m, roles=Role.SCENERY) for at in points_m)


def standing(scene):
    """Give the foot and the height of each tree, building and other instance of the land."""
    found = []
    for entity in scene.entities:
        if entity.role & Role.SCENERY and entity.pose[:2, 3].any():
            own = entity.model.levels[0]
            top = max(points[..., 2].max(initial=0) for points in (own.corners, own.rod_ends))
            found.append((*entity.pose[:3, 3], top * entity.pose[2, 2]))
    return np.array(found)


@every_land
def test_nothing_comes_within_the_lawful_distance_of_a_wire_or_crowds_a_string(land):
    world = world_in(land)
    wires_m = np.concatenate([resampled(path, 6) for path in world.line.wires_m])
    assert from_scenery_m(world.scene, wires_m, 5) >= 4.5
    assert (wires_m[:, 2] - world.scene.ground_height_m(wires_m)).min() > 7
    assert from_scenery_m(world.scene, world.subjects_m, 10) >= 8


@every_land
def test_the_drone_starts_low_over_dry_ground_under_open_sky(land):
    world, job = world_in(land), PylonSettings()
    place_m = launch_start(world, job.robot, 2.5).position_m
    assert 2.5 <= place_m[2] - world.scene.ground_height_m(place_m) <= 4.5
    assert world.scene.ground.cover_at(place_m) != Kind.WATER
    assert clearance_m(world.scene, place_m[None]) > 2.5 + job.robot.radius_m
    assert from_scenery_m(world.scene, place_m + np.arange(50)[:, None] * UP, 5) > 3


@every_land
def test_things_stand_on_the_ground_and_only_wires_have_a_class(land):
    scene = world_in(land).scene
    feet_m = standing(scene)[:, :3]
    np.testing.assert_allclose(feet_m[:, 2], scene.ground_height_m(feet_m), atol=1e-4)
    for model in {e.model for e in scene.entities if e.role & (Role.SCENERY | Role.PAVING)}:
        for level in model.levels:
            assert not level.triangle_labels.any()
            labels = level.material_labels[level.rod_materials]
            assert set(labels) <= {Outdoor.BACKGROUND, Outdoor.CONDUCTOR}
            assert (level.rod_radii_m[labels > 0] < 0.02).all()


def test_a_plain_is_level_and_open_and_hills_are_not():
    plain, hills = world_in("plain").scene, world_in("hills").scene
    assert plain.ground.relief is None
    things = standing(plain)
    assert things[np.hypot(*things[:, :2].T) < 45, 3].max(initial=0) < 1.2
    heights_m = hills.ground_height_m(np.dstack(np.meshgrid(*[np.linspace(-150, 150, 31)] * 2)))
    assert heights_m.min() < -5 < 5 < heights_m.max()
    assert heights_m[15, 15] == 0


def test_a_forest_reaches_under_the_wires_and_stands_tall_near_the_tower():
    world = world_in("forest")
    things = standing(world.scene)
    across_m = np.abs(
        transform_points(things[:, :3], np.linalg.inv(world.line.towers[1].pose))[:, 0]
    )
    assert (things[across_m < world.design.reach_m, 3] > 6).sum() >= 10
    assert things[np.hypot(*things[:, :2].T) < 35, 3].max() > 14


def test_a_suburb_has_street_wires_and_paving_that_follows_the_relief():
    scene = world_in("suburb").scene
    paving = [e.model.levels[0].corners for e in scene.entities if e.role == Role.PAVING]
    corners_m = np.concatenate(paving)
    middles_m = corners_m.mean(axis=1)
    lifts_m = middles_m[:, 2] - scene.ground_height_m(middles_m)
    assert np.ptp(middles_m[:, 2]) > 1
    assert 0 < lifts_m.min() < lifts_m.max() < 0.3
    scenery = Scene(tuple(e for e in scene.entities if e.role & Role.SCENERY))
    works = (e.model.levels[0] for e in scenery.entities)
    assert any(Outdoor.CONDUCTOR in own.material_labels[own.rod_materials] for own in works)


@pytest.mark.parametrize("land", ["hills", "industrial"])
def test_what_is_drawn_is_what_rays_meet(land, render):
    scene = world_in(land).scene
    things = standing(scene)
    near = things[np.hypot(*things[:, :2].T) < 90]
    target_m = near[near[:, 3] > 4][near[near[:, 3] > 4, 2].argmin(), :3]
    view = Camera.looking_at(Intrinsics(480, 400, 50), target_m + np.array([5, 5, 24]), target_m)
    depths_m = render(scene, view).depths_m[::10, ::10].ravel()
    ends_m = view.position_m + 40 * view.rays(10 * PIXELS)
    shares = SitePhysics(120, scene).cast_rays(view.position_m, ends_m)[1]
    assert np.quantile(np.abs(depths_m - 40 * shares), 0.97) < 0.3
    points_m = view.position_m + view.rays(10 * PIXELS) * depths_m[:, None]
    assert (points_m[:, 2] - scene.ground_height_m(points_m) > 1).mean() > 0.01


def test_a_trunk_and_a_slope_are_solid_and_the_air_of_a_valley_is_not():
    scene = world_in("hills").scene
    things = standing(scene)
    things = things[np.hypot(*things[:, :2].T) < 100]
    places_m = np.stack(np.meshgrid(*[np.linspace(-90, 90, 19)] * 2, 0.0), axis=-1).reshape(-1, 3)
    places_m[:, 2] = scene.ground_height_m(places_m)
    open_m = [at for at in places_m if at[2] < -3 and clearance_m(scene, at[None], 5) == 5]

    def touches(place_m):
        physics = SitePhysics(120, scene)
        physics.add_near(place_m, 2)
        ball = physics.add_sphere(0.4, 1, (1, 1, 1), place_m, 0)
        physics.step()
        return physics.is_touching(ball)

    assert touches(things[things[:, 3].argmax(), :3] + (0.3, 0, 1.5))
    assert touches(open_m[0] + 0.2 * UP)
    assert not touches(open_m[0] + 2 * UP)


def test_an_approach_starts_clear_of_a_wood():
    world, job = world_in("forest"), PylonSettings(world={"start_distance_m": 35})
    physics = SitePhysics(120, world.scene)
    for number in range(6):
        place_m = approach_start(world, job, physics, np.random.default_rng(number)).position_m
        assert clearance_m(world.scene, place_m[None], 6) >= 5
        assert place_m[2] >= world.scene.ground_height_m(place_m) + 5


def test_the_weather_leaves_the_land_as_it_is():
    stormy = world_in("forest", lighting="night", wind_mps=15).scene
    assert np.array_equal(standing(stormy), standing(world_in("forest").scene))


def test_another_launch_point_moves_its_clearing_and_leaves_the_rest_of_the_wood():
    usual, moved = (
        set(map(tuple, standing(world_in("forest", **given).scene)))
        for given in ({}, {"view_angle_deg": 90})
    )
    assert 0.9 * len(usual) < len(usual & moved) < len(usual)


def test_a_wood_shades_the_ground():
    world = world_in("forest")
    things = standing(world.scene)
    wooded_m = things[(things[:, 3] > 12) & (np.hypot(*things[:, :2].T) < 60), :3]
    felled = Scene(
        tuple(e for e in world.scene.entities if e.role == Role.TERRAIN), world.scene.ground
    )
    views = [Camera.aimed(LENS, at_m + np.array([1.5, 0, 2]), 0, -1.5) for at_m in wooded_m[::8]]

    def light_and_warmth(scene):
        lit = outdoor_environment(scene, world.weather, 0, world.focus, SEED.stream("sky"))
        renderer = Renderer([(scene, lit)])
        seen = (renderer.render([view]) for view in views)
        return np.mean([(own.colours.mean(), own.ir_radiance.mean()) for own in seen], axis=0)

    shaded, sunlit = light_and_warmth(world.scene), light_and_warmth(felled)
    assert shaded[0] < 0.85 * sunlit[0]
    assert shaded[1] < sunlit[1]


def test_after_dark_roads_and_walls_keep_their_warmth_and_sheet_roofs_do_not():
    rng = np.random.default_rng(0)
    surfaces, night = Surfaces(Noise(rng)), make_weather(WeatherSettings(lighting="night"), 0, rng)
    road_k, wall_k, roof_k = (
        part_temperatures_k(material, night, 0)[0]
        for material in (surfaces.asphalt(), surfaces.wall(), surfaces.sheet())
    )
    assert road_k > land_temperature_k(draw_covers(Noise(rng))[Kind.GRASS], night, 0) + 1
    assert wall_k > night.air_k > roof_k


@pytest.mark.slow
def test_a_long_turning_route_has_land_all_along_it_in_proportion():
    def scene_along(route_m):
        builder, relief = SceneBuilder(), land_relief("suburb", SEED, np.abs(route_m).max())
        clear = keep_clear(np.pad(resampled(route_m, 5), ((0, 0), (0, 1))), 10)
        return builder.build(
            add_land(
                builder, "suburb", relief, Corridor(route_m, route_m, route_m[:1], clear), SEED
            )
        )

    route_m = np.array([(0, 0), (700, 0), (1300, 500), (1500, 1400)], float)
    short, long = scene_along(route_m[:2]), scene_along(route_m)
    assert len(long.entities) < 2400 / 700 * len(short.entities)
    for corner_m in route_m:
        gaps_m = np.linalg.norm(standing(long)[:, :2] - corner_m, axis=1)
        assert gaps_m.min() > 9
        assert (gaps_m < 80).sum() > 20


def test_a_users_task_gets_a_level_clearing_in_any_land():
    class World(LandSettings, WeatherSettings):
        pass

    builder = SceneBuilder()
    builder.add(box((0, 0, 1), (2, 2, 2)), Material(1, (0.5, 0.5, 0.5)))
    site = outdoor_site(builder, World(land="forest"), SEED, (0, 0, 1), clear_m=25)
    assert not site.ground_m(np.random.default_rng(0).uniform(-17, 17, (50, 2))).any()
    assert 25 < np.hypot(*standing(site.scene)[:, :2].T).min() < 45
    assert len(outdoor_site(builder, WeatherSettings(), SEED, (0, 0, 1)).scene.entities) == 1
