"""A card names a URDF and its gripper, and the rest follows from the file."""

import json
import shutil
from pathlib import Path

import jsonschema
import numpy as np
import pybullet_data
import pytest
import trimesh
import yaml
from scipy.spatial import ConvexHull

from gridpatrol.api.list import built_in_text
from gridpatrol.config.documents import read_document
from gridpatrol.config.validation import validate
from gridpatrol.errors import InputError
from gridpatrol.interfaces.kinematics import Kinematics
from gridpatrol.interfaces.robots import ArmSpec
from gridpatrol.runs.execution.file_bundle import pack, unpack
from gridpatrol.runs.planning import cell_plan
from gridpatrol.scenarios.schema import robot_schema
from gridpatrol.scenarios.suites import read_one_scenario
from gridpatrol.sim.bullet import bullet, connect, silence_output
from gridpatrol.sim.robots.cards import read_arm
from gridpatrol.sim.robots.cards.completion import with_names
from gridpatrol.sim.robots.hulls import TOLERANCE, hull_of, shape_parts
from gridpatrol.sim.robots.ros_packages import find_file
from gridpatrol.sim.robots.urdf import read_urdf


@pytest.fixture
def changed(arms, tmp_path):
    """Copy the six-jointed arm, with some of the text of its URDF or its card replaced."""

    def copy(changes):
        shutil.copytree(arms["six_joints"].parent, tmp_path, dirs_exist_ok=True)
        for old, new in changes.items():
            path = next(p for p in sorted(tmp_path.glob("[ar]*.*")) if old in p.read_text())
            path.write_text(path.read_text().replace(old, new))
        return tmp_path / "robot.yaml"

    return copy


@pytest.mark.parametrize("name", ["panda", "xarm6"])
def test_the_hand_and_its_jacobian_are_those_that_pybullet_finds_in_the_same_file(name):
    robot, client, p = read_arm(name), connect(), bullet()
    with silence_output():
        body = p.loadURDF(str(robot.urdf), useFixedBase=True, physicsClientId=client)
    infos = [p.getJointInfo(body, i, client) for i in range(p.getNumJoints(body, client))]
    joints, links = ({info[k].decode(): info[0] for info in infos} for k in (1, 12))

    def hand_at(joints_rad):
        for joint, angle in zip(robot.joints, joints_rad, strict=True):
            p.resetJointState(body, joints[joint.name], angle, 0, client)
        position, turn = p.getLinkState(body, links[robot.hand.link], 0, 1, client)[4:6]
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = np.reshape(p.getMatrixFromQuaternion(turn), (3, 3)), position
        return pose @ robot.hand.fingertips.pose

    joints_rad = np.random.default_rng(0).uniform(-1, 0, len(robot.joints))
    hand, jacobian = Kinematics(robot).forward(joints_rad)
    np.testing.assert_allclose(hand, hand_at(joints_rad), atol=1e-5)
    steps = 1e-3 * np.eye(len(joints_rad))
    moves = [hand_at(joints_rad + step) - hand_at(joints_rad - step) for step in steps]
    np.testing.assert_allclose(jacobian[:3].T, np.array(moves)[:, :3, 3] / 2e-3, atol=1e-3)
    p.disconnect(client)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "joints", "tips_m", "out", "opening_m"),
    [
        ("panda", 7, (0, 0, 0.112), 2, 0.08),  # as Franka draws its hand
        ("six_joints", 6, (0, 0, 0.163), 2, 0.085),  # and Robotiq its 2F-85, closed
        ("gen3", 7, (0, 0, 0.163), 2, 0.085),
        ("iiwa", 7, (0.072 + 0.075, 0, 0), 0, 0.11),
    ],
)
def test_the_joints_the_hands_axes_and_the_opening_follow_from_the_file(
    arms, name, joints, tips_m, out, opening_m
):
    robot = read_arm(arms.get(name, name))
    tips = robot.hand.fingertips.pose
    assert (len(robot.joints), robot.gripper.max_opening_m) == (
        joints,
        pytest.approx(opening_m, abs=0.001),
    )
    np.testing.assert_allclose(tips[:3, 3], tips_m, atol=0.001)
    np.testing.assert_allclose([tips[out, 2], abs(tips[1, 0])], 1, atol=1e-4)
    ready = Kinematics(robot).forward([joint.ready_rad for joint in robot.joints])[0]
    np.testing.assert_allclose(ready[:3, 1:3].T, [(0, 0, -1), (1, 0, 0)], atol=0.01)


@pytest.mark.parametrize("name", ["panda", "xarm6"])
def test_a_printed_card_fits_the_schema_and_is_the_same_arm(name, write):
    jsonschema.validate(yaml.safe_load(built_in_text(name)), robot_schema())
    assert read_arm(write(built_in_text(name))).model_dump() == read_arm(name).model_dump()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"</robot>": '<xacro:gripper parent="tool0"/></robot>'}, "xacro file.*xacro FILE"),
        ({"0 0 0.089": "0 0 ${height}"}, "xacro file"),
        ({"<robot name=": "<sdf name=", "</robot>": "</sdf>"}, "begins with <robot>, not <sdf>"),
        ({"</robot>": ""}, "arm.urdf: not a readable URDF.*line"),
        ({"0 0 0.089": "0 0 0,089"}, 'joint "shoulder_pan": "xyz" should hold 3'),
        ({"0 0 0.089": "0 0 89"}, "lengths are in metres"),
        ({'<child link="base"/>': '<child link="bass"/>'}, 'there is no link "bass"'),
        ({'<parent link="world"/>': '<parent link="palm"/>'}, "closes a loop"),
        ({"[left_pad,": "[left_pads,"}, 'no link "left_pads". Did you mean "left_pad"'),
        ({"joint: finger_joint": "joint: left_knuckle"}, "That is a link's name"),
        ({"joint: finger_joint": "joint: wrist_3"}, '"finger_joint" moves a finger, and does not'),
        ({"[left_pad, right_pad]": "[left_pad, left_finger]"}, "both fingers must move"),
        ({'<mimic joint="finger_joint" multiplier="1"/>': ""}, "give it a <mimic> tag"),
        ({'"elbow" type="revolute"': '"elbow" type="fixed"'}, "six or seven revolute joints"),
        ({'lower="-3.14" upper="3.14"': ""}, '"elbow" has no range'),
        ({'lower="-3.14" upper="3.14"': 'lower="3.14" upper="-3.14"'}, '"elbow" has "lower" over'),
        ({'lower="-3.14" upper="3.14"': 'lower="-180" upper="180"'}, "180, which looks like deg"),
        ({"urdf: arm.urdf": "urdf: arm.urdf\njoints: [elbow]"}, "should list all.*shoulder_pan"),
        ({'"finger_joint" type="revolute"': '"finger_joint" type="continuous"'}, "joint_range"),
        ({"force_n: 60": "max_opening_m: 0.14"}, "past the 0.085"),
        ({"force_n: 60": "force: 60"}, 'robot.yaml:3: .*Did you mean "gripper.force_n"'),
        (
            {'<box size="0.022 0.0064 0.0375"/>': '<mesh filename="package://hand/pad.stl"/>'},
            '"packages: {hand: FOLDER}"',
        ),
    ],
)
def test_a_faulty_card_or_urdf_is_refused_with_the_cause(changed, changes, message):
    with pytest.raises(InputError, match=message):
        read_arm(changed(changes))


def test_fingers_whose_limits_are_in_millimetres_are_refused(arms, tmp_path):
    shutil.copytree(arms["iiwa"].parent, tmp_path, dirs_exist_ok=True)
    urdf = next(tmp_path.rglob("iiwa.urdf"))
    urdf.write_text(urdf.read_text().replace('0.055"', '55"'))
    with pytest.raises(InputError, match=r"open to 110.* <limit> is in metres"):
        read_arm(tmp_path / arms["iiwa"].name)


def test_a_card_chooses_the_arms_joints_when_the_file_has_a_rail_under_it(changed):
    rail = {'"world_joint" type="fixed"': '"world_joint" type="prismatic"'}
    with pytest.raises(InputError, match=r"world_joint \(prismatic\)"):
        read_arm(changed(rail))
    card = changed(rail | {"urdf: arm.urdf": "urdf: arm.urdf\nroot_link: base"})
    joints = with_names(validate(ArmSpec, read_document(card))).joints
    assert (joints[0].name, len(joints)) == ("shoulder_pan", 6)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("package://hand/meshes/pad.stl", "ws/src/arm/urdf/hand/meshes/pad.stl"),
        ("package://hand/meshes/pad.stl", "ws/src/hand/meshes/pad.stl"),
        ("package://hand/meshes/pad.stl", "ws/src/maker/hand/meshes/pad.stl"),
        ("package://hand/meshes/pad.stl", "opt/share/hand/meshes/pad.stl"),
        ("package://renamed/meshes/pad.stl", "ws/src/arm/meshes/pad.stl"),
        ("file://$(find hand)/meshes/my%20pad.stl", "ws/src/hand/meshes/my pad.stl"),
        ("file:///home/else/where/arm/meshes/pad.stl", "ws/src/arm/meshes/pad.stl"),
        ("../meshes/pad.stl", "ws/src/arm/meshes/Pad.STL"),
        ("..\\meshes\\pad.stl", "ws/src/arm/meshes/pad.stl"),
    ],
)
def test_a_mesh_is_found_where_a_workspace_has_it(name, place, tmp_path, monkeypatch):
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "opt"))
    (urdf := tmp_path / "ws/src/arm/urdf/arm.urdf").parent.mkdir(parents=True)
    (mesh := tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
    mesh.touch()
    assert find_file(name, urdf, {}) == mesh


def test_a_sourced_package_wins_over_a_stray_copy_and_another_home_is_not_searched(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "opt/ros"))
    for name in ("me/old/hand/pad.stl", "opt/ros/share/hand/pad.stl", "other/claw/pad.stl"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    urdf = tmp_path / "me/robots/arm.urdf"
    assert find_file("package://hand/pad.stl", urdf, {}) == tmp_path / "opt/ros/share/hand/pad.stl"
    with pytest.raises(InputError, match="was not found"):
        find_file("package://claw/pad.stl", urdf, {})


@pytest.mark.parametrize(
    ("geometry", "size_m"),
    [
        ('<box size="0.1 0.2 0.3"/>', (0.1, 0.2, 0.3)),
        ('<sphere radius="0.1"/>', (0.2, 0.2, 0.2)),
        ('<cylinder radius="0.1" length="0.5"/>', (0.2, 0.2, 0.5)),
        ('<capsule radius="0.1" length="0.5"/>', (0.2, 0.2, 0.7)),
        *(
            (f'<mesh filename="a.{kind}" scale="0.1 -0.1 0.1"/>', (0.1, 0.2, 0.3))
            for kind in ("stl", "obj", "dae", "glb")
        ),
    ],
)
def test_every_geometry_has_its_size(geometry, size_m, write, tmp_path):
    link = f'<link name="a"><collision><geometry>{geometry}</geometry></collision></link>'
    (shape,) = read_urdf(write(f"<robot>{link}</robot>", "a.urdf")).links["a"].collisions
    if shape.filename:
        trimesh.creation.box((1, 2, 3)).export(tmp_path / shape.filename)
    (part,) = shape_parts(shape, {shape.filename: tmp_path / shape.filename})
    np.testing.assert_allclose(np.ptp(hull_of(part.reshape(-1, 3)), axis=(0, 1)), size_m, rtol=0.01)


def test_a_hull_has_few_corners_and_leaves_no_point_far_outside():
    points = trimesh.load_mesh(
        Path(pybullet_data.getDataPath(), "kuka_iiwa/meshes/link_3.stl")
    ).vertices
    hull = ConvexHull(hull_of(np.array(points)).reshape(-1, 3))
    outside_m = (points @ hull.equations[:, :3].T + hull.equations[:, 3]).max()
    assert len(hull.vertices) < len(ConvexHull(points).vertices) / 2
    assert outside_m < 1.01 * TOLERANCE * np.linalg.norm(np.ptp(points, axis=0))


@pytest.mark.slow
def test_the_urdf_and_its_meshes_are_hashed_and_reach_a_worker_with_no_packages(
    arms, write, tmp_path
):
    shutil.copytree(arms["iiwa"].parent, here := tmp_path / "here")
    (here / "src/schunk/wsg_50").rename(tmp_path / "elsewhere")
    card, robot = here / "robot.yaml", read_arm(arms["iiwa"])
    stance = {
        "joints": [j.model_dump(mode="json", include={"name", "ready_rad"}) for j in robot.joints]
    }
    stance |= {
        "workspace": robot.workspace.model_dump(),
        "packages": {"wsg_50": str(tmp_path / "elsewhere")},
    }
    card.write_text(card.read_text() + yaml.safe_dump(stance))  # which spares it the search

    def planned():
        return cell_plan(
            read_one_scenario(write("task: knob-turn\nrobot: here/robot.yaml"), {}).cells[0]
        )

    before, finger = planned(), tmp_path / "elsewhere/meshes/finger.STL"
    assert len(before.assets["robot"].files) == 2 + 8 + 1
    trimesh.load_mesh(finger).apply_scale((1.2, 1, 1)).export(finger)
    assert planned().assets["robot"].sha256 != before.assets["robot"].sha256
    bundle = pack(planned(), "robot")
    shutil.rmtree(here), shutil.rmtree(tmp_path / "elsewhere")
    there = read_arm(unpack(bundle, tmp_path / "worker")[str(card)])
    assert there.hand.fingertips.position_m[0] == pytest.approx(0.072 + 1.2 * 0.075)


@pytest.mark.slow
def test_check_draws_an_arm_and_says_whether_it_can_reach(cli, arms, changed, write, tmp_path):
    result = cli("check", arms["six_joints"], "--out", "checked")
    assert result.exit_code == 0 and "The arm can reach" in result.output
    assert json.loads((tmp_path / "checked/robot.json").read_text())["moves"]["turn the knob"]
    assert (tmp_path / "checked/check.png").stat().st_size > 50_000
    card = changed({"urdf: arm.urdf": "urdf: arm.urdf\nworkspace: {parking_m: 1.4}"})
    result = cli("check", card, "--out", "checked")
    assert result.exit_code == 1 and "The arm cannot reach" in result.output
    result = cli("run", write("task: knob-turn\nrobot: robot.yaml"))
    assert result.exit_code and "cannot reach the knob" in " ".join(result.output.split())
    assert "YAML card" in cli("check", tmp_path / "arm.urdf").output
