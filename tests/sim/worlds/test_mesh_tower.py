import numpy as np
import pytest
import trimesh

import gridpatrol
from gridpatrol.config.seeds import Seed
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.sim.physics import Physics, solid_triangles
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings, build_world

Y_UP = trimesh.transformations.rotation_matrix(-np.pi / 2, [1, 0, 0])
PARTS = {"STRING*": {"class": "insulator", "material": "glass"}}


def gate(pose=None):
    """Two legs and a beam, 30 m high, with its arms along y and a 2 m string at each end."""
    pieces = {
        "left leg": ((0.3, 0.3, 30), (0, -2, 15)),
        "right leg": ((0.3, 0.3, 30), (0, 2, 15)),
        "beam": ((0.3, 12, 0.3), (0, 0, 25)),
        "string.001": ((0.2, 0.2, 2), (0, -5.8, 23.5)),
        "string.002": ((0.2, 0.2, 2), (0, 5.8, 23.5)),
    }
    scene, pose = trimesh.Scene(), np.eye(4) if pose is None else pose
    for name, (size, place) in pieces.items():
        there = pose @ trimesh.transformations.translation_matrix(np.add(place, (40, 7, 3)))
        scene.add_geometry(trimesh.creation.box(size), name, name, transform=there)
    return scene


def settings_of(mesh, **tower):
    overrides = as_overrides({"world.tower": {"mesh": mesh, **tower}})
    return read_one_scenario("pylon-inspection", overrides).cells[0].template.usual


@pytest.fixture
def saved(tmp_path):
    def save(name, pose=None):
        gate(pose).export(tmp_path / name)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "pose", "keys"),
    [
        ("塔 1.GLB", Y_UP, {}),
        ("a.gltf", Y_UP, {}),
        ("a.glb", None, {"up": "Z"}),
        ("a.obj", np.diag([1000, 1000, 1000, 1]), {"units": "millimetres"}),
        ("a.obj", Y_UP @ np.diag([0.01, 0.01, 0.01, 1]), {"height_m": 30}),
        ("a.obj", trimesh.transformations.rotation_matrix(0.6, [0, 0, 1]), {}),
    ],
)
def test_every_format_unit_and_axis_gives_the_same_tower(saved, name, pose, keys):
    tower = settings_of(saved(name, pose), parts=PARTS, **keys).world.tower.stood()
    assert tower.height_m == pytest.approx(30, abs=1e-3)
    centres_m = np.array(sorted(string.centre_m.tolist() for string in tower.strings))
    np.testing.assert_allclose(centres_m, [(-5.8, 0, 23.5), (5.8, 0, 23.5)], atol=0.01)
    assert [string.length_m for string in tower.strings] == pytest.approx([2, 2], abs=0.01)


def test_a_meshs_own_wires_do_not_turn_it(tmp_path):
    scene = gate()
    scene.add_geometry(trimesh.creation.box((90, 0.03, 0.03)), "wire", "wire")
    scene.export(tmp_path / "a.obj")
    tower = settings_of(tmp_path / "a.obj", parts={"wire": "conductor"}).world.tower
    assert tower.description().startswith("a.obj: 30.0 m high with z up, 110 kV")
    assert tower.stood().reach_m == pytest.approx(6, abs=0.01)


def test_collada_brings_its_own_unit_and_up_axis(tmp_path):
    mesh = gate(Y_UP @ np.diag([100, 100, 100, 1])).to_mesh()
    text = trimesh.exchange.dae.export_collada(mesh).decode()
    (tmp_path / "a.dae").write_text(
        text.replace("<up_axis>", '<unit name="cm" meter="0.01"/><up_axis>')
    )
    assert settings_of(tmp_path / "a.dae").world.tower.stood().height_m == pytest.approx(30)


def test_bare_steel_renders_and_stays_open_but_sets_no_job(saved, tmp_path):
    settings = {"world.tower": {"mesh": saved("a.stl")}}
    frame = gridpatrol.render("pylon-inspection", tmp_path / "view", settings=settings)
    assert set(np.unique(frame.labels)) == {0, 1}
    physics = Physics(120)
    physics.add_static_mesh(
        solid_triangles(build_world(settings_of(saved("a.stl")).world, Seed(0)).scene.solid(100))[0]
    )
    assert (
        15
        < 10 + 30 * physics.cast_rays(np.array([0, 0, 10.0]), np.array([[0, 0, 40.0]]))[1][0]
        < 25
    )
    physics.close()
    with pytest.raises(gridpatrol.InputError, match="no string to inspect"):
        gridpatrol.plan("pylon-inspection", settings=settings)


def test_attachments_hang_our_strings_wires_and_dampers(saved):
    tips = [[40, 1, 27.85], [40, 13, 27.85]]
    settings = settings_of(saved("a.obj"), parts={"string*": "ignore"}, attachments=tips)
    world = build_world(settings.world, Seed(0))
    assert [np.hypot(*s.centre_m[:2]) for s in world.strings] == pytest.approx([6, 6], abs=0.05)
    assert set(world.scene.solid().material_labels) == set(range(6))


@pytest.mark.parametrize(
    ("name", "pose", "keys", "message"),
    [
        ("a.stl", np.diag([1000, 1000, 1000, 1]), {}, 'mistake in its units. Set "units: mm"'),
        ("a.glb", None, {}, 'Set "up: z"'),
        ("a.obj", None, {"parts": {"disc*": "insulator"}}, "fits no part.*string.001"),
        ("a.obj", None, {"parts": {"left*": "insulator"}}, "no string"),
        ("a.obj", None, {"parts": {"*": "pylon", "string*": "insulator"}}, "Put it first"),
        ("a.obj", None, {"parts": {"*": "isolator"}}, 'Did you mean "insulator"'),
        ("a.obj", None, {"attachments": [[6, 0, 25]]}, "from the nearest part"),
        ("a.obj", None, {"unit": "m"}, 'Did you mean "world.tower.units"'),
    ],
)
def test_mistakes_are_named(saved, name, pose, keys, message):
    with pytest.raises(gridpatrol.InputError, match=message):
        settings_of(saved(name, pose), **keys)


@pytest.mark.parametrize("name", ["a.glb", "a.gltf", "a.obj", "a.stl", "a.dae", "a.fbx"])
def test_a_file_that_is_no_mesh_is_named(write, name):
    with pytest.raises(gridpatrol.InputError, match=name):
        settings_of(write("nothing of the kind", name))


@pytest.mark.slow
def test_the_real_mesh_has_twelve_strings_that_the_default_controller_photographs(
    real_data, tmp_path
):
    tower = {"mesh": real_data / "tower-mesh/tower.dae", "parts": {"Cube_0": "insulator"}}
    settings, vary = {"perception": "oracle"}, {"world.tower": [tower | {"height_m": 40}, tower]}
    run = gridpatrol.run("pylon-inspection", out=tmp_path, episodes=1, settings=settings, vary=vary)
    real_size, as_modelled = (cell.records[0] for cell in run.cells)
    assert (real_size.status, real_size.metrics["photos"] >= 12) == ("success", True)
    # At 20 m its strings are 0.6 m long, and may be given up, but never at a risk.
    assert as_modelled.metrics["safety_violations"] == 0


def test_a_mesh_has_the_defects_that_its_parts_allow(saved):
    own = settings_of(saved("a.obj"), parts={"string*": "insulator"}).world.tower
    world = build_world(PylonWorldSettings(tower=own, defects={"nest": 2}, land="hills"), Seed(0))
    for defect in world.defects:
        assert min(np.linalg.norm(defect.place_m - s.centre_m) for s in world.strings) < 4
    assert len(world.defects) == 2
    with pytest.raises(ValueError, match=r"room for 0\. List"):
        PylonWorldSettings(tower=own, defects={"missing_disc": 1})
    with pytest.raises(ValueError, match="its own shape"):
        PylonWorldSettings(tower=own, shape="danube")
    ours = settings_of(saved("a.obj"), attachments=[[40, 1, 27.85]]).world.tower
    counts = {"missing_disc": 1, "missing_damper": 1}
    assert len(build_world(PylonWorldSettings(tower=ours, defects=counts), Seed(0)).defects) == 2
