import gymnasium
import numpy as np
import pytest

from gridpatrol.compute.devices import CPU
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.envs.knob.views import Viewpoint, part_poses, wrist_stage
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.sim.materials import Material
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.render.environment import indoor_environment
from gridpatrol.sim.robots.links import LooseHand
from gridpatrol.sim.robots.mobile_arm import MobileArm
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.sensors.depth import DepthSensor
from gridpatrol.sim.sensors.payload import WristCameraSettings
from gridpatrol.sim.sensors.shots import SHOT
from gridpatrol.sim.shapes import box
from gridpatrol.sim.worlds.cabinet.mechanisms import Knob
from gridpatrol.sim.worlds.cabinet.world import DOOR, KnobWorldSettings, build_world

LENS = Intrinsics(160, 120, 40)
PAYLOAD = WristCameraSettings(size_px=(160, 120), fov_deg=40).payload
AWAY = pose_of(position_m=(-2, 3, 0.5))


def world_of(**settings):
    return build_world(KnobWorldSettings(**settings), Seed(3, "train"))


def test_turned_knobs_are_drawn_where_the_physics_has_them(render):
    world, physics = world_of(), Physics(240)
    physics.add_static_mesh(world.scene.solid().corners)
    caps = world.cabinet.parts(but=[switch.drawn.role for switch in world.cabinet.switches])
    physics.add_static_mesh(caps.geometry().corners @ DOOR[:3, :3].T)
    knobs = [Knob(physics, switch, DOOR) for switch in world.cabinet.switches]
    angles_rad = np.linspace(-1, 1, len(knobs))
    for knob, angle_rad in zip(knobs, angles_rad, strict=True):
        physics.set_joints(knob.body, [0], [angle_rad])
    physics.step()
    for knob in knobs:
        knob.spring()
    view = Camera.at_pose(LENS, Viewpoint(0.15, 25).camera(LENS, world.spot[:3, 3]))
    scene, environment, *_ = wrist_stage(world, [], PAYLOAD, Seed(0))
    travels = world.cabinet.travels(world.cabinet.start)
    travels |= {
        name: knob.travel for name, knob in zip(world.cabinet.controls, knobs, strict=False)
    }
    seen = render(scene, view, environment, part_poses(world, travels))
    pixels = np.indices(seen.labels.shape).reshape(2, -1).T[:, ::-1]
    bodies, shares = physics.cast_rays(view.position_m, view.position_m + view.rays(pixels))
    physics.close()
    traced, drawn = np.isin(bodies, [knob.body for knob in knobs]), seen.labels.ravel() > 0
    assert traced[drawn].mean() > 0.97
    assert drawn[traced].mean() > 0.9  # the physics does without the rounded edges
    assert np.quantile(np.abs(seen.depths_m.ravel() - shares), 0.97) < 0.002


@pytest.mark.parametrize("name", ["panda", "xarm6"])
def test_the_robot_is_drawn_as_the_shapes_that_it_collides_with(render, name):
    physics, robot = Physics(240), KnobSettings(robot=name).robot
    arm = MobileArm(physics, robot, pose_of(position_m=(0, 0, 0.01)), 0.9)
    physics.step()
    scene = SceneBuilder().build().with_moving(list(arm.models.values()))
    view = Camera.looking_at(LENS, np.array([1.8, 2.2, 1.6]), np.array([0.1, 0, 0.9]))
    drawn = render(scene, view, poses=arm.link_poses()).depths_m.ravel()
    pixels = np.indices((120, 160)).reshape(2, -1).T[:, ::-1]
    bodies, shares = physics.cast_rays(view.position_m, view.position_m + 5 * view.rays(pixels))
    traced = bodies == arm.body
    assert (
        traced.sum() > 1000 and (traced & (drawn < 5)).sum() > 0.96 * (traced | (drawn < 5)).sum()
    )
    assert np.median(np.abs(drawn - 5 * shares)[traced]) < 0.003
    hand = dict(zip(arm.models, arm.link_poses(), strict=True))
    loose = LooseHand(robot)
    assert set(robot.gripper.fingers) < set(loose.names)
    expected = [hand[link] for link in loose.names]
    np.testing.assert_allclose(loose.poses(arm.hand, arm.opening_m), expected, atol=1e-4)


def test_indoors_a_thermal_camera_sees_a_cabinet_warmer_than_its_knobs():
    settings = {"cameras": {"size_px": [96, 72], "thermal": {"size_px": [96, 72]}}}
    with gymnasium.make("gridpatrol/KnobTurn-v0", perception="oracle", settings=settings) as env:
        seen = env.reset(seed=0)[0]
    door_k, knobs_k = (
        np.median(seen["thermal_raw"][seen["mask"] == label]) / 100 for label in (0, 1)
    )
    assert 285 < knobs_k < door_k - 1 < 310


def white_card_cd_m2(render, world, screen=AWAY):
    """Of a matt white card held at the knob, with a small screen held anywhere."""
    card, small = SceneBuilder(), SceneBuilder()
    card.add(box(world.spot[:3, 3], (0.001, 1, 1)), Material(0, (1, 1, 1), gloss=0))
    small.add(box((0, 0, 0), (0.05, 0.05, 0.05)), Material(0, (1, 1, 1)))
    view = Camera.at_pose(LENS, Viewpoint(0.3, 0).camera(LENS, world.spot[:3, 3]))
    scene, lit = (
        card.build().with_moving([small.model()]),
        indoor_environment(world.lighting, world.focus),
    )
    return render(scene, view, lit, [screen]).colours[:, 60, 80].mean()


@pytest.mark.parametrize(
    ("lighting", "lux"), [("normal", 120), ("dim", 15), ("emergency", 3), ("glare", 540)]
)
def test_each_preset_lights_the_door_as_it_says(render, lighting, lux):
    assert np.pi * white_card_cd_m2(render, world_of(lighting=lighting)) == pytest.approx(
        lux, rel=0.05
    )


def test_a_moving_part_casts_a_shadow(render):
    world = world_of(lamps=1)
    between_m = world.spot[:3, 3] + 0.15 * (world.lighting.lamps[0].position_m - world.spot[:3, 3])
    shaded = white_card_cd_m2(render, world, pose_of(position_m=between_m))
    assert shaded / white_card_cd_m2(render, world) == pytest.approx(0.4, abs=0.02)


def read_depth(true_m, grey=120):
    depths_m = np.broadcast_to(true_m, (1, 120, 160)).astype("f4", order="C")
    greys = np.full(depths_m.shape, grey, np.uint8)
    return DepthSensor(CPU, [PAYLOAD]).capture(depths_m, greys, np.zeros(1, SHOT))[0]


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
