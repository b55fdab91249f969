"""A user's own site: a height map, an orthophoto, or the ground in a tower's mesh."""

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image

import gridpatrol
from gridpatrol.config.seeds import Seed
from gridpatrol.errors import InputError
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.sim.render.environment import outdoor_environment
from gridpatrol.sim.site_physics import SitePhysics
from gridpatrol.sim.worlds.land.survey import read_survey
from gridpatrol.sim.worlds.pylon.world import build_world
from gridpatrol.storage.images import read_heights, read_rgba

SEED = Seed(0, "train")
# 100 rows of 2 m by 150 columns. It rises 0.1 to the north and 0.02 to the east: 25.76 m in all.
RAMP_M = 0.2 * np.arange(100)[::-1, None] + 0.04 * np.arange(150)
PLACES_M = np.array([(0, 80), (0, -80), (120, 0), (-60, 30)], float)
HEIGHTS_M = PLACES_M @ (0.02, 0.1)


def world_settings(**keys):
    overrides = as_overrides({f"world.{key}": value for key, value in keys.items()})
    return read_one_scenario("pylon-inspection", overrides).cells[0].template.usual.world


def stretched(top):
    return (RAMP_M / RAMP_M.max() * top).round().astype(np.min_scalar_type(top))


def holed(heights, value):
    heights = heights.copy()
    heights[:12, :20] = heights[48:51, 80:83] = value
    return heights


def save_tiff(path, heights, no_data):
    Image.fromarray(holed(heights, no_data)).save(path, tiffinfo={42113: str(no_data)})


def save_rgba(path):
    grey = holed(stretched(255), 0)
    Image.fromarray(np.dstack([grey] * 3 + [holed(0 * grey + 255, 0)])).save(path)


SAVED = {  # by a file's name: how it is written, and whether it needs `relief_m`
    "8.png": (lambda path: cv2.imwrite(path, stretched(255)), True),
    "16.PNG": (lambda path: cv2.imwrite(path, stretched(65535)), True),
    "rgb 16.png": (lambda path: cv2.imwrite(path, np.dstack([stretched(2000)] * 3)), True),
    "rgba.png": (save_rgba, True),
    "grey.jpg": (lambda path: cv2.imwrite(path, np.dstack([stretched(255)] * 3)), True),
    "nan.tif": (lambda path: cv2.imwrite(path, holed(RAMP_M + 900, np.nan)), False),
    "srtm.tif": (lambda path: cv2.imwrite(path, holed(50 * RAMP_M, -32768).astype("i2")), True),
    "tagged.tif": (lambda path: save_tiff(path, (RAMP_M + 900).astype("f4"), 0), False),
    "rim of 0.tif": (lambda path: cv2.imwrite(path, holed(RAMP_M + 300, 0).astype("f4")), False),
    "top.tif": (lambda path: cv2.imwrite(path, holed(50 * RAMP_M, 65535).astype("u2")), True),
    "lowest.tif": (lambda path: save_tiff(path, (RAMP_M - 20).astype("f4"), -3.4028235e38), False),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_height_map_gives_the_same_slope_however_it_was_saved(tmp_path, name):
    save, is_scaled = SAVED[name]
    save(path := str(tmp_path / name))
    keys = {"relief_m": RAMP_M.max()} if is_scaled else {}
    relief = world_settings(land={"heightmap": path, "side_m": 300, **keys}).land.relief()
    np.testing.assert_allclose(relief.height_m(PLACES_M), HEIGHTS_M, atol=0.12)
    steps_m = [np.abs(np.diff(relief.heights_m, axis=axis)).max() for axis in (0, 1)]
    assert max(steps_m) / relief.cell_m < 1  # no cliff at a gap or at the edge
    assert relief.heights_m[0].max() == relief.floor_m


@pytest.mark.parametrize(
    ("pixels", "keys", "message"),
    [
        (stretched(255), {}, 'a.png: its values.*Set "relief_m"'),
        (cv2.applyColorMap(stretched(255), cv2.COLORMAP_JET), {"relief_m": 9}, "in colour"),
        (np.zeros((9, 9, 4), np.uint8), {"relief_m": 9}, "a.png: every value"),
        (stretched(255), {"heightmap": None}, "an .orthophoto. or both"),
        (stretched(255), {"relief_m": 400, "side_m": 30}, "a.png: .*rise 400 m within 30 m"),
        (stretched(255), {"relief_m": 9, "side_m": 0}, "side_m"),
    ],
)
def test_a_site_that_cannot_be_read_is_refused_with_the_cause(tmp_path, pixels, keys, message):
    cv2.imwrite(path := str(tmp_path / "a.png"), pixels)
    with pytest.raises(InputError, match=message):
        world_settings(land={"heightmap": path, "side_m": 300, **keys})


@pytest.mark.parametrize(
    "heights_m",
    [(RAMP_M - 5).clip(0), holed(RAMP_M + 30, 0), 120 * np.floor(RAMP_M / 10)],
    ids=["shore", "cliff", "terraces"],
)
def test_heights_of_0_that_may_be_land_are_kept(tmp_path, heights_m):
    cv2.imwrite(str(path := tmp_path / "dem.tif"), heights_m.astype("f4"))
    np.testing.assert_allclose(read_heights(path)[0], heights_m, atol=1e-4)


@pytest.mark.parametrize(("white", "kind"), [(4095, "u2"), (65535, "u2"), (0.4, "f4")])
def test_a_deep_orthophoto_has_the_colours_of_an_8_bit_one(tmp_path, white, kind):
    photo = np.full((20, 30, 3), (70, 130, 50))
    photo[:5], photo[-5:] = (254, 254, 254), 0
    cv2.imwrite(str(path := tmp_path / "deep.tif"), (photo[..., ::-1] / 255 * white).astype(kind))
    np.testing.assert_allclose(read_rgba(path)[..., :3], photo, atol=1)


def test_a_height_map_is_refused_as_an_orthophoto(tmp_path):
    cv2.imwrite(path := str(tmp_path / "dem.tif"), RAMP_M.astype("f4"))
    with pytest.raises(InputError, match=r"dem\.tif: .*as a height map is"):
        world_settings(land={"orthophoto": path, "side_m": 300})


def test_a_plan_says_what_was_made_of_each_file(tmp_path):
    cv2.imwrite(dem := str(tmp_path / "dem.tif"), holed(RAMP_M + 900, np.nan).astype("f4"))
    cv2.imwrite(photo := str(tmp_path / "photo.png"), np.full((300, 150), 90, np.uint8))
    land = {"heightmap": dem, "orthophoto": photo, "side_m": 300}
    plan = gridpatrol.plan("pylon-inspection", settings={"world.land": land})
    assert plan.scenarios[0].cells[0].notes == [
        "dem.tif: 300 m west to east by 200 m; relief 25.8 m, "
        "with the tower 12.9 m above the lowest point; gaps 2%.",
        "photo.png: 150 m west to east by 300 m.",
    ]


def test_a_bare_file_name_is_told_where_it_belongs():
    with pytest.raises(InputError, match=r"for a file, write \{heightmap"):
        world_settings(land="dem.tif")


def test_an_orthophoto_lies_north_up_on_the_relief_and_its_road_is_warm_at_night(tmp_path, render):
    photo = np.full((300, 450, 4), (70, 130, 50, 255), np.uint8)
    photo[:120, 270:, :3], photo[200:, :, :3], photo[:60, :90] = (170, 50, 40), (90, 90, 90), 0
    Image.fromarray(photo).save(tmp_path / "photo.png")
    cv2.imwrite(str(tmp_path / "dem.tif"), RAMP_M.astype("f4"))
    land = {"orthophoto": tmp_path / "photo.png", "heightmap": tmp_path / "dem.tif", "side_m": 300}
    world = build_world(world_settings(land=land, lighting="night"), SEED)
    lit = outdoor_environment(world.scene, world.weather, 0, world.focus, SEED.stream("sky"))

    def seen(east_m, north_m):
        view = Camera.aimed(Intrinsics(16, 16, 40), np.array([east_m, north_m, 16.0]), 0, -1.57)
        found = render(world.scene, view, lit)
        return found.colours.mean(axis=(1, 2)), found.ir_radiance.mean(), np.median(found.depths_m)

    roof, grass, road, gap = seen(90, 60), seen(-60, 30), seen(60, -70), seen(-120, 80)
    assert (roof[0].argmax(), grass[0].argmax()) == (0, 1)
    assert np.ptp(road[0]) < 0.3 * road[0].mean()
    assert gap[0].mean() > 0.1 * road[0].mean()
    assert road[1] > grass[1]
    assert (roof[2], road[2]) == pytest.approx((16 - 7.8, 16 + 5.8), abs=0.2)


@pytest.fixture
def scan(tmp_path):
    """A mast 30 m high with a beam along y, in a bowl 120 m wide that also tilts along y."""
    x, y = np.meshgrid(*[np.linspace(-60, 60, 13)] * 2)
    cells = (np.arange(12) + 13 * np.arange(12)[:, None]).reshape(-1, 1)
    faces = (cells + np.array([0, 1, 14, 0, 14, 13])).reshape(-1, 3)
    ground = trimesh.Trimesh(np.dstack([x, y, 0.2 * y + 0.002 * x**2]).reshape(-1, 3), faces)
    scene = trimesh.Scene({"terrain": ground})
    for name, bounds in (
        ("mast", [(-1, -1, 0), (1, 1, 30)]),
        ("beam", [(-0.2, -6, 25), (0.2, 6, 25.4)]),
    ):
        scene.add_geometry(trimesh.creation.box(bounds=bounds), name, name)
    scene.apply_translation((500, 300, 80))
    scene.export(tmp_path / "scan.obj")
    return {"mesh": tmp_path / "scan.obj", "parts": {"terrain": "ground"}}


def test_a_meshs_ground_is_drawn_and_solid_and_is_no_part_of_the_tower(scan, render):
    settings = world_settings(tower=scan | {"attachments": [[500, 306, 105], [500, 294, 105]]})
    stood, world = settings.tower.stood(), build_world(settings, SEED)
    assert (stood.height_m, stood.base_side_m, stood.reach_m) == pytest.approx((30, 2, 6), abs=0.02)
    assert not world.line.towers[1].foot_m.any()
    assert 2.3 < world.start_m[2] - world.scene.ground_height_m(world.start_m) < 4.7
    physics, found_m = SitePhysics(120, world.scene), []
    for side in (1, -1):
        above_m = 40 * side * world.line.towers[1].pose[:3, 0] + (0, 0, 20)
        seen = render(world.scene, Camera.aimed(Intrinsics(9, 9, 10), above_m, 0, -np.pi / 2))
        share = physics.cast_rays(above_m, above_m[None] - (0, 0, 40))[1][0]
        assert not seen.labels.any()
        found_m.append(
            (20 - seen.depths_m[4, 4], 20 - 40 * share, world.scene.ground_height_m(above_m))
        )
    np.testing.assert_allclose(sorted(found_m), [[-8] * 3, [8] * 3], atol=0.2)


def test_a_part_can_be_cut_off_above_a_height(scan):
    parts = {"terrain": "ignore", "mast": {"class": "pylon", "ignore_above": 1}}
    with pytest.raises(InputError, match="leaves nothing of its parts, which lie from 80 to 110"):
        world_settings(tower=scan | {"parts": parts})
    parts = {"terrain": {"class": "background", "ignore_above": 75}}
    stood = world_settings(tower=scan | {"parts": parts}).tower.stood()
    (kept_m,) = (corners for rule, corners in stood.pieces if rule.label == "background")
    assert -5.5 < kept_m[..., 2].mean(axis=1).max() <= -5


def test_a_geotiff_in_degrees_is_not_stretched_from_west_to_east(tmp_path):
    """At 60 degrees north, a degree of longitude is half as long as one of latitude."""
    doubled_m = 0.2 * np.arange(100)[::-1, None] + 0.02 * np.arange(300)
    tags = {
        33550: (1.8e-5, 1.8e-5, 0.0),
        33922: (0.0, 0.0, 0.0, 10.0, 60.0, 0.0),
        34735: (1, 1, 0, 1, 1024, 0, 1, 2),
    }
    Image.fromarray(doubled_m.astype(np.float32)).save(path := tmp_path / "dem.tif", tiffinfo=tags)
    survey = read_survey(path, 300, None)
    assert survey.summary.startswith("300 m west to east by 200 m")
    Image.fromarray(RAMP_M.astype(np.float32)).save(path, tiffinfo={33550: (2.0, 0.0, 0.0)})
    with pytest.raises(InputError, match=r"dem\.tif: this GeoTIFF's pixel scale"):
        read_survey(path, 301, None)
