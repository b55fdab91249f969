"""Any arm obeys its commands, with the faults that a scenario gives it, and turns a knob."""

import math

import gymnasium
import numpy as np
import pytest

import gridpatrol  # noqa: F401  (registers the envs)
from gridpatrol.api.list import built_in_text
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.arm import ArmCommand
from gridpatrol.interfaces.mobile_base import BaseCommand
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots.base_drive import BaseDrive
from gridpatrol.sim.robots.cards import read_arm
from gridpatrol.sim.robots.inner_loop import RATE_HZ, ArmSettings
from gridpatrol.sim.robots.mobile_arm import STEPS_PER_TICK, MobileArm
from gridpatrol.sim.shapes import box


class Bench:
    """An arm on a fixed base, with nothing round it."""

    def __init__(self, name="panda", action="twist", faults=None, is_fixed=True, **options):
        self.physics, robot = Physics(RATE_HZ), read_arm(name).commanded_by(action)
        self.arm = MobileArm(self.physics, robot, pose_of(), 0.8, is_fixed=is_fixed, **options)
        self.arm.park()
        self.arm.loop.impair(ArmSettings(**faults or {}), np.random.default_rng(0))
        self.peak_n = self.coasted = 0
        self.run(ArmCommand(), 3, may_coast=False)  # for the wrist to settle

    def run(self, command, ticks, may_coast=True):
        for _ in range(ticks):
            self.arm.command(command)
            if may_coast and self.arm.coast():
                self.coasted += 1
                continue
            for _ in range(STEPS_PER_TICK):
                self.arm.drive()
                self.physics.step()
                forces_n = [np.linalg.norm(touch.force_n) for touch in self.arm.read_contacts()]
                self.peak_n = max(self.peak_n, sum(forces_n))
        return self.arm.readings(np.random.default_rng(0))


def turned(**settings):
    settings = {"cameras.size_px": [160, 128]} | settings
    with gymnasium.make(
        "gridpatrol/KnobTurn-v0", fast=True, split="train", settings=settings
    ) as env:
        controller = TASKS["knob-turn"].controllers["default"]()
        observation, info = env.reset(seed=5000)
        controller.reset(info["briefing"], 0)
        while "outcome" not in info:
            action = controller.act(observation)
            assert env.action_space.contains(action)
            observation, *_, info = env.step(action)
        assert env.observation_space.contains(observation)
    return info["outcome"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [("xarm6", {"arm.command_delay_s": 0.25}), ("iiwa", {}), ("gen3", {"action": "joints"})],
)
def test_the_default_controller_turns_the_knob_with_any_arm(arms, name, settings):
    outcome = turned(robot=str(arms.get(name, name)), **settings)
    assert (outcome.cause, outcome.metrics["grasps"]) == (None, 1)


def test_a_joint_action_of_one_is_that_joints_greatest_speed():
    bench = Bench(action="joints")
    command = ArmCommand.from_action(
        np.array([0.1, 0, 0, 0, 0, 0, -0.2, 0, 0, 0, 0]), bench.arm.spec
    )
    first, last = bench.run(command, 1), bench.run(command, 5, may_coast=False)
    expected = 0.5 * np.array([0.1 * 2.175, 0, 0, 0, 0, 0, -0.2 * 2.61])  # as Franka publishes
    np.testing.assert_allclose(last.joints_rad - first.joints_rad, expected, atol=1e-3)


@pytest.mark.parametrize("delay_s", [0, 0.15, 0.3])
def test_a_late_command_moves_the_hand_and_the_fingers_that_much_less(delay_s):
    bench = Bench(faults={"command_delay_s": delay_s})
    before, after = bench.run(ArmCommand(), 1), bench.run(ArmCommand((0, 0.1, 0), opening_m=0), 5)
    moved_m = after.hand_position_m[1] - before.hand_position_m[1]
    assert moved_m == pytest.approx(0.1 * (0.5 - delay_s), abs=0.002)
    assert before.opening_m - after.opening_m == pytest.approx(0.05 * (0.5 - delay_s), abs=0.001)


def test_each_joint_wanders_by_the_tracking_error():
    bench = Bench("xarm6", "joints", {"tracking_error_deg": 0.5})
    joints_rad = np.array([bench.run(ArmCommand(), 10).joints_rad for _ in range(40)])
    assert math.degrees(joints_rad.std(axis=0).mean()) == pytest.approx(0.5, rel=0.2)


@pytest.mark.parametrize(("name", "is_fixed"), [("panda", True), ("xarm6", True), ("panda", False)])
def test_coasting_moves_the_arm_as_the_physics_does_and_ends_before_a_touch(name, is_fixed):
    command, seen = ArmCommand((0.1, 0.02, 0), (0.5, 0, 0), opening_m=0.01), []
    for may_coast in (True, False):
        bench = Bench(name, is_fixed=is_fixed)
        wall_m = bench.arm.hand[0, 3] + 0.06
        bench.physics.add_static_mesh(box((wall_m + 0.5, 0, 1), (1, 3, 3)).corners)
        free, pressed = (bench.run(command, 5, may_coast) for _ in range(2))
        assert (bench.coasted > 0) == may_coast and pressed.hand_position_m[0] < wall_m
        seen.append((*free.hand_position_m, free.opening_m, bench.peak_n / 2e4))
    np.testing.assert_allclose(*seen, atol=5e-4)


@pytest.mark.parametrize("may_coast", [True, False])
def test_a_riser_that_travels_takes_the_hand_beyond_the_arms_own_reach(may_coast):
    bench = Bench(riser_travel_m=(0.05, 1.4))
    before = bench.run(ArmCommand(), 1)
    after = bench.run(ArmCommand((0, 0, 0.25)), 20, may_coast)
    np.testing.assert_allclose(
        after.hand_position_m - before.hand_position_m, (0, 0, 0.5), atol=0.01
    )


@pytest.mark.parametrize("name", ["panda", "xarm6"])
def test_an_arm_stays_tucked_in_while_its_base_drives(name):
    physics, rng = Physics(RATE_HZ), np.random.default_rng(0)
    arm = MobileArm(physics, read_arm(name), pose_of(), 1.2)
    base, before = BaseDrive(physics, arm, rng), arm.readings(rng).hand_position_m
    for _ in range(6):
        base.drive(BaseCommand(1, 0.5))
    assert base.pose[0] > 0.5 and before[0] < 0.58
    np.testing.assert_allclose(arm.readings(rng).hand_position_m, before, atol=0.005)


def test_a_cards_depth_camera_and_a_scenarios_thermal_one_reach_the_controller(write):
    card = write(
        built_in_text("panda").replace("rpy_deg: [", "depth: {range_m: [0.07, 0.3]}, rpy_deg: [")
    )
    cameras = {"size_px": [64, 48], "thermal": {"size_px": [32, 32]}}
    settings = {"robot": str(card), "cameras": cameras, "world.start_distance_m": 0.3}
    with gymnasium.make("gridpatrol/KnobTurn-v0", perception="blank", settings=settings) as env:
        observation, info = env.reset(seed=0)
    assert 0.25 < observation["depth_m"].max() <= 0.3
    assert info["briefing"].thermal_camera.lens.width_px == 32
