"""The renderer and the clearance kernel, against PyBullet's ray tests on the same scene."""

import numpy as np
import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.pylon.views import site_of, typical_view
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.physics import Physics, solid_triangles
from gridpatrol.sim.sensors.payload import GimbalCameraSettings

LENS, REACH_M = Intrinsics(160, 128, 40), 60


@pytest.fixture(scope="module")
def trace(pylon_world):
    """Gives the class and the distance share of what each ray hits."""
    physics = Physics(120)
    solid = pylon_world.scene.solid(120)
    corners, materials = solid_triangles(solid, rod_sides=16)
    labels = solid.material_labels[materials]
    label_of = {
        body: label
        for label in range(6)
        for body in physics.add_static_mesh(corners[labels == label])
    }

    def cast(origin_m, ends_m):
        bodies, shares = physics.cast_rays(origin_m, ends_m)
        return np.array([label_of.get(body, 0) for body in bodies]), shares

    yield cast
    physics.close()


@pytest.mark.parametrize("where", ["at a string", "inside the lattice", "from above"])
@pytest.mark.parametrize("is_lit", [True, False])
def test_depth_and_labels_agree_with_ray_tests(pylon_world, trace, render, where, is_lit):
    string_m = pylon_world.strings[0].centre_m
    view = {
        "at a string": typical_view(pylon_world, LENS),
        "inside the lattice": Camera.looking_at(LENS, np.array([0.3, 0.2, 20]), string_m),
        "from above": Camera.looking_at(LENS, string_m + np.array([3, 3, 3]), string_m),
    }[where]
    stage = site_of(pylon_world).stage(GimbalCameraSettings(), Seed(0), is_lit)
    seen = render(stage.scene, view, stage.environment)
    pixels = np.indices((LENS.height_px, LENS.width_px)).reshape(2, -1).T[:, ::-1]
    labels, shares = trace(view.position_m, view.position_m + REACH_M * view.rays(pixels))
    drawn = np.where(seen.depths_m < REACH_M, seen.labels, 0).ravel()
    assert (labels > 0).sum() > 1000
    assert (drawn == labels)[(labels > 0) | (drawn > 0)].mean() > 0.98
    errors_m = np.abs(seen.depths_m.ravel() - REACH_M * shares)[shares < 1]
    assert np.quantile(errors_m, 0.97) < 0.02


def test_clearance_is_the_shortest_of_rays_in_every_direction(pylon_world, trace):
    rays = np.random.default_rng(0).normal(size=(30_000, 3))
    rays *= 6 / np.linalg.norm(rays, axis=1, keepdims=True)
    for offset in ([2, 1, 0], [-1, 2, -3], [0.5, 0.5, 3]):
        point_m = pylon_world.strings[2].centre_m + offset
        shortest_m = 6 * trace(point_m, point_m + rays)[1].min()
        assert -0.005 < shortest_m - clearance_m(pylon_world.scene, point_m[None]) < 0.05
