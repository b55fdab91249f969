"""Each task's topics, and the settings of a stack. None of this needs ROS."""

import math
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from gymnasium import spaces
from scipy.spatial.transform import Rotation

import gridpatrol
from gridpatrol.bridges.program import Program
from gridpatrol.bridges.ros2.messages import Message, pose
from gridpatrol.bridges.ros2.network import PROFILE, on_localhost
from gridpatrol.bridges.ros2.topics import Topics, blank_observation
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.scenarios.assembly import assemble_controller, assemble_env
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario

EXAMPLES = Path(__file__).parents[3] / "examples"
SMALL = {"perception": "oracle", "cameras.size_px": [64, 48]}
EXACT_DRONE = {f"drone.{k}": 0 for k in ("position_error_m", "height_error_m", "heading_error_deg")}
EXACT_ARM = {"cameras.mount_error_m": 0, "cameras.mount_error_deg": 0}
TWIST, FLOAT = "geometry_msgs/msg/TwistStamped", "std_msgs/msg/Float64"


def env_of(scenario, settings):
    (cell,) = read_one_scenario(scenario, as_overrides(SMALL | settings)).cells
    controller = assemble_controller(cell.task, cell.template.usual)
    return assemble_env(cell, "train", controller=controller)


def topics_of(scenario, **settings):
    env = env_of(scenario, settings)
    example = blank_observation(env.observation_space)
    return Topics(env.unwrapped.usual, example, env.action_space), example


def as_received(topics, message):
    return topics.deserialize(bytes(topics.serialize(message)), message.kind)


def send(topics, observation, topic, kind, **fields):
    topics.commands.note(topic, as_received(topics, Message(topic, kind, fields)), observation)


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def pose_in_root(links, frame):
    if frame not in links:
        return np.eye(4)
    motion = links[frame].transform
    turn = Rotation.from_quat([*xyz(motion.rotation), motion.rotation.w])
    own = pose_of(turn.as_matrix(), xyz(motion.translation))
    return pose_in_root(links, links[frame].header.frame_id) @ own


ZOOMING = {"cameras.still": {"size_px": [64, 48]}, **EXACT_DRONE}
PARKS = np.eye(13)[2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "settings", "action", "camera"),
    [
        (EXAMPLES / "camera/scenario.yaml", ZOOMING, [0, 0, 0, 1, -0.3, 0, 0, 0, 0.2, 0], "camera"),
        ("knob-turn", EXACT_ARM, [0, 0.3, 0, 0.5, 0, 0, 0, 0, 0, 0], "wrist_camera"),
        ("room-navigation", {"localizer": "oracle"}, [0.3, 1, 0, 0, 0], "camera"),
        ("switchover", {"localizer": "oracle", **EXACT_ARM}, PARKS, "wrist_camera"),
    ],
    ids=["drone", "arm", "base", "parked"],
)
def test_tf_and_camera_info_project_as_the_camera_does(scenario, settings, action, camera):
    with env_of(scenario, settings | {"cameras.drop_rate": 0}) as env:
        observation, info = env.reset(seed=0)
        topics = Topics(env.unwrapped.settings, observation, env.action_space)
        messages = topics.latched(info["briefing"], 0) + topics.read(observation)
        for _ in range(3):
            messages += topics.read(env.step(np.array(action))[0])
        view, origin = env.unwrapped.shot().view, env.unwrapped.origin()
    assert {m.topic for m in messages} <= {m.topic for m in topics.published()}
    last = {message.topic: as_received(topics, message) for message in messages}
    links = {t.child_frame_id: t for name in ("/tf", "/tf_static") for t in last[name].transforms}
    info, pixels = last[f"/{camera}/color/camera_info"], np.array([(5.0, 7.0), (60, 40), (30, 20)])
    to_camera = np.linalg.inv(origin @ pose_in_root(links, info.header.frame_id))
    points = (view.position_m + 3 * view.rays(pixels)) @ to_camera[:3, :3].T + to_camera[:3, 3]
    found = cv2.projectPoints(points, np.zeros(3), np.zeros(3), info.k.reshape(3, 3), info.d)[0]
    assert found[:, 0] == pytest.approx(pixels, abs=0.5)


def test_any_rotation_becomes_the_quaternion_that_scipy_gives():
    for turn in (*Rotation.random(50, 0), *Rotation.from_rotvec(math.pi * np.eye(3))):
        quaternion = list(pose(pose_of(turn.as_matrix()))["orientation"].values())
        assert abs(turn.as_quat() @ quaternion) == pytest.approx(1)


def test_odometry_and_the_imu_are_in_the_bodys_axes_and_gravity_reads_upward():
    topics, still = topics_of("pylon-inspection")
    north = {"heading_rad": [math.pi / 2], "velocity_mps": [0, 2, 0], "time_s": [0.5]}
    topics.read(still)
    messages = topics.read(still | {name: np.array(value) for name, value in north.items()})
    last = {message.topic: as_received(topics, message) for message in messages}
    assert xyz(last["/odom"].twist.twist.linear) == pytest.approx([2, 0, 0])
    assert xyz(last["/imu"].angular_velocity) == pytest.approx([0, 0, math.pi])
    assert xyz(last["/imu"].linear_acceleration) == pytest.approx([4, 0, 9.81])
    assert (messages[-1].topic, last["/clock"].clock.nanosec) == ("/clock", 500_000_000)


def test_the_wrench_is_in_the_hands_axes_and_missing_depth_is_not_a_number():
    topics, blank = topics_of("knob-turn")
    pushed = {"hand_axes": np.array([0, 1, 0, 0, 0, 1, 1, 0, 0.0]), "force_n": np.array([-5, 0, 0])}
    last = {message.topic: as_received(topics, message) for message in topics.read(blank | pushed)}
    assert xyz(last["/wrench"].wrench.force) == pytest.approx([0, 0, -5])
    assert np.isnan(last["/wrist_camera/depth/image_raw"].data.view(np.float32)).all()


@pytest.mark.parametrize(
    ("task", "action"),
    [
        ("pylon-inspection", [0.1, -0.2, 0.3, -0.4, -0.5, 1, 0, 1]),
        ("line-patrol", [0.1, -0.2, 0.3, -0.4, -0.5, 0, 1, 0, 0.2, 0.6]),
        ("knob-turn", [0.1, -0.2, 0.3, -0.4, 0.5, -0.6, 0.7, 0, 1, 0]),
        ("room-navigation", [0.1, -0.2, 1, 0, 1]),
        ("switchover", [0.1, -0.2, 1, 0.3, 0.2, 0.1, -0.4, 0.5, -0.6, 0.7, 1, 0, 1]),
    ],
)
def test_an_action_survives_being_sent_as_standard_messages(task, action):
    topics, example = topics_of(task)
    for message in topics.commands.write(np.array(action), 0):
        assert message.topic != "/action"
        send(topics, example, message.topic, message.kind, **message.fields)
    assert topics.commands.take_action() == pytest.approx(action, abs=1e-6)


def test_a_drones_commands_follow_ros_conventions_and_a_flag_lasts_one_tick():
    topics, facing_north = topics_of("pylon-inspection")
    facing_north["heading_rad"] += math.pi / 2
    east = {"linear": {"x": 3}}
    send(topics, facing_north, "/cmd_vel", TWIST, header={"frame_id": "odom"}, twist=east)
    send(topics, facing_north, "/gimbal/pitch", FLOAT, data=math.pi / 4)
    send(topics, facing_north, "/shutter", "std_msgs/msg/Empty")
    send(topics, facing_north, "/finish", "std_msgs/msg/Bool", data=False)
    assert topics.commands.take_action() == pytest.approx([0, -0.5, 0, 0, -0.5, 1, 0, 0], abs=1e-6)
    assert topics.commands.take_action() == pytest.approx([0, -0.5, 0, 0, -0.5, 0, 0, 0], abs=1e-6)
    with pytest.raises(ValueError, match='frame is "camera_link", and must be base_link or odom'):
        send(topics, facing_north, "/cmd_vel", TWIST, header={"frame_id": "camera_link"})
    with pytest.raises(ValueError, match="not finite"):
        send(topics, facing_north, "/gimbal/pitch", FLOAT, data=math.inf)


@pytest.mark.parametrize(("task", "first"), [("knob-turn", 0), ("switchover", 3)])
def test_joint_velocities_go_by_the_urdfs_names(task, first):
    topics, example = topics_of(task, robot="xarm6", action="joints")
    kind, robot = (
        "sensor_msgs/msg/JointState",
        env_of(task, {"robot": "xarm6"}).unwrapped.usual.robot,
    )
    send(topics, example, "/joint_commands", kind, name=["joint3"], velocity=[-0.2])
    action = topics.commands.take_action()
    assert action[first : first + 6] * robot.joints[2].max_rad_s == pytest.approx(
        [0, 0, -0.2, 0, 0, 0]
    )
    (written,) = (m for m in topics.commands.write(action, 0) if m.kind == kind)
    assert written.fields["velocity"] == pytest.approx([0, 0, -0.2, 0, 0, 0])
    with pytest.raises(ValueError, match=r'"elbow" is not among .* joint1, joint2'):
        send(topics, example, "/joint_commands", kind, name=["elbow"], velocity=[1])
    with pytest.raises(ValueError, match=r"gives 0\. Positions and efforts are not read"):
        send(topics, example, "/joint_commands", kind, name=["joint3"], position=[1])


def test_a_task_with_an_action_and_sensors_of_its_own_gets_plain_arrays():
    usual = env_of("knob-turn", {}).unwrapped.usual
    own = SimpleNamespace(**vars(usual) | {"robot": None, "TASK": usual.TASK})
    example = dict.fromkeys(("time_s", "frame_age_s", "mask_age_s", "2nd gauge"), np.zeros(1))
    topics = Topics(own, example | {"sonar": np.ones((2, 3), np.float32)}, spaces.Box(-1, 1, (2,)))
    kinds = {message.topic: message.kind.split("/")[-1] for message in topics.published()}
    assert (kinds["/readings/_2nd_gauge"], kinds["/readings/sonar"]) == (
        "Float32MultiArray",
        "Image",
    )
    send(topics, example, "/action", "std_msgs/msg/Float32MultiArray", data=[0.5, -1])
    assert topics.commands.take_action().tolist() == [0.5, -1]


def test_only_a_launch_file_that_ros2_is_given_by_path_is_a_users_file(write):
    (ros2 := write("#!/usr/bin/python3", "bin/ros2")).chmod(0o700)
    own = write("", "own.launch.py")
    packaged = [str(ros2), "launch", "patrol", "bringup.launch.py", "script:=a.py"]
    assert (found := Program(ros2={"launch": packaged})).words == packaged
    assert found.files() == []
    assert Program(ros2={"launch": [str(ros2), "launch", str(own)]}).files() == [own]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("topics: {/cmd_vell: /a}", 'renames "/cmd_vell".*Did you mean "/cmd_vel"'),
        ("topics: {/finish: /shutter}", 'the name "/shutter" to two topics'),
        ("topics: {/finish: all done}", '"all done" is no name for a topic'),
        ("frames: {base: body}", 'renames "base", which this task does not have'),
        ("hold: 1", 'Did you mean "controller.ros2.hold_s"'),
        ("python: no-such-python", '"no-such-python" is no program'),
        ("hold_s: 1", "cannot import rclpy. Source"),
    ],
)
def test_a_mistake_in_a_stacks_settings_stops_the_run_before_it_begins(write, keys, message):
    text = f"controller:\n  ros2:\n    launch: [{sys.executable}]\n    {keys}"
    with pytest.raises(gridpatrol.InputError, match=message):
        gridpatrol.plan(write(f"task: pylon-inspection\nperception: oracle\n{text}"))


def test_whatever_the_shell_sets_discovery_stays_on_this_machine():
    wide = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": "robot"}
    jazzy = on_localhost(wide | {"ROS_DISTRO": "jazzy", "FASTRTPS_DEFAULT_PROFILES_FILE": "my.xml"})
    cyclone = on_localhost(wide | {"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"})
    assert jazzy["FASTRTPS_DEFAULT_PROFILES_FILE"] == str(PROFILE)
    assert cyclone["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert "ROS_STATIC_PEERS" not in jazzy | cyclone
    assert jazzy["SKIP_DEFAULT_XML_FILE"] == "1"


@pytest.mark.parametrize(("discovery", "message"), [("localhost", "Zenoh"), ("inherit", "rclpy")])
def test_zenoh_is_refused_unless_discovery_is_inherited(write, monkeypatch, discovery, message):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    text = f"controller:\n  ros2:\n    launch: [{sys.executable}]\n    discovery: {discovery}"
    with pytest.raises(gridpatrol.InputError, match=message):
        gridpatrol.plan(write(f"task: pylon-inspection\nperception: oracle\n{text}"))
