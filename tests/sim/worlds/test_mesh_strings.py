import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from gridpatrol.sim.worlds.pylon.mesh_strings import strings_in
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower

PITCH_M, RADIUS_M, THICKNESS_M = 0.146, 0.14, 0.06
DISC = trimesh.creation.cylinder(RADIUS_M, THICKNESS_M, sections=8).triangles
FAR_STEEL = trimesh.creation.box().triangles + 50


def column(top_m=(0, 0, 0), missing=(), discs=14, lean_deg=0, shape=DISC):
    kept = [shape - (0, 0, PITCH_M * index) for index in range(discs) if index not in missing]
    return np.concatenate(kept) @ Rotation.from_euler("y", lean_deg, True).as_matrix() + top_m


def length_m(discs=14):
    return (discs - 1) * PITCH_M + THICKNESS_M


def strings(*parts, steel=FAR_STEEL):
    return strings_in(np.concatenate(parts), steel)


@pytest.mark.parametrize("lean_deg", [0, 80])
@pytest.mark.parametrize(
    ("discs", "missing"),
    [(14, [6]), (14, [1]), (14, [12]), (14, [6, 7]), (14, [2, 4, 6, 11]), (5, [2]), (3, [1])],
)
def test_missing_discs_leave_one_whole_string(discs, missing, lean_deg):
    (string,) = strings(column(missing=missing, discs=discs, lean_deg=lean_deg))
    assert (string.length_m, string.radius_m) == pytest.approx((length_m(discs), RADIUS_M), 0.01)


def test_a_core_through_the_gap_is_no_arm():
    core = trimesh.creation.cylinder(0.04, 5).triangles
    assert len(strings(column(missing=[6]), steel=core)) == 1


@pytest.mark.parametrize("apart_m", [0.55, 0.7])
def test_neighbours_that_both_lack_a_disc_stay_two(apart_m):
    found = strings(column(missing=[1, 6]), column((apart_m, 0, 0), missing=[1, 7]))
    assert [string.centre_m[0] for string in found] == pytest.approx([0, apart_m], abs=1e-3)
    assert [string.length_m for string in found] == pytest.approx([length_m()] * 2, 0.01)


@pytest.mark.parametrize("gap_m", [0.3, 0.5])
def test_strings_in_line_on_either_side_of_an_arm_stay_two(gap_m):
    arm = trimesh.creation.box((8, 0.08, 0.08)).triangles + np.array([0, 0, 0.03 + gap_m / 2])
    found = strings(column(), column((0, 0, length_m() + gap_m)), steel=arm)
    assert [string.length_m for string in found] == pytest.approx([length_m()] * 2, 0.01)


@pytest.mark.parametrize("missing", [[], [6]])
def test_a_twin_is_one_string_with_two_columns_of_the_discs_own_radius(missing):
    (twin,) = strings(column(missing=missing), column((0.42, 0, 0), missing))
    assert sorted(twin.ends_m[:, :, 0].ravel()) == pytest.approx([0, 0, 0.42, 0.42], abs=1e-3)
    assert (twin.length_m, twin.radius_m) == pytest.approx((length_m(), RADIUS_M), 0.01)


def test_the_legs_of_a_v_are_two_strings():
    found = strings(column((0.17, 0, 0), [9], lean_deg=135), column((-0.17, 0, 0), lean_deg=-135))
    assert [string.length_m for string in found] == pytest.approx([length_m()] * 2, 0.01)


def test_beads_with_no_axis_of_their_own_make_a_string():
    (string,) = strings(column(shape=trimesh.creation.icosphere(1, 0.04).triangles))
    assert string.length_m == pytest.approx(13 * PITCH_M + 0.08, 0.01)


def test_the_real_tower_keeps_its_twelve_strings_when_each_loses_its_middle(real_data):
    tower = MeshTower(mesh=real_data / "tower-mesh/tower.dae", parts={"Cube_0": "insulator"})
    pieces = {rule.label: corners for rule, corners in tower.stood().pieces}
    discs, whole = pieces["insulator"], tower.stood().strings
    for string in whole:
        along = (discs - string.centre_m) @ np.subtract(*string.ends_m[0]) / string.length_m
        is_near = np.linalg.norm(discs.mean(axis=1) - string.centre_m, axis=1) < 0.35
        discs = discs[~(is_near & (along.min(axis=1) < 0.12) & (along.max(axis=1) > -0.12))]
    found = strings_in(discs, pieces["pylon"])
    assert len(whole) == 12
    np.testing.assert_allclose([s.centre_m for s in found], [s.centre_m for s in whole], atol=0.02)
