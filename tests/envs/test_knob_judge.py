"""Scripts that know where the knob is, and do the job well or badly in the real physics."""

import math
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from gridpatrol.agents.knob.hand import TUNING, Hand, pose_over
from gridpatrol.agents.script import ScriptedController
from gridpatrol.envs.knob.contacts import load_on_knob, total_force_n
from gridpatrol.envs.knob.judge import StepSample, TicketJudge
from gridpatrol.envs.knob.operations import ControlSample
from gridpatrol.envs.knob.settings import Limits
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.arm import ArmCommand
from gridpatrol.interfaces.door import DrawnKnob, WorkOrder
from gridpatrol.sim.physics import Contact
from gridpatrol.sim.worlds.cabinet.panel import control_triangles
from gridpatrol.sim.worlds.cabinet.wiring import Circuit
from gridpatrol.sim.worlds.cabinet.world import DOOR

SMALL = {
    "cameras.size_px": [32, 32],
    "world.view_angle_deg": 0,
    "world.step_deg": 90,
    "world.torque_nm": 0.3,
}


class Job:
    def __init__(self, env, hand, knob):
        world = env.unwrapped._world
        switches = world.cabinet.switches
        target = [switch.drawn.role for switch in switches].index("local-remote")
        switch = switches[(target + knob) % len(switches)]
        self.hand, self.handle = hand, switch.handle
        self.seat = (
            np.linalg.inv(env.unwrapped._arm.base)
            @ DOOR
            @ pose_of(position_m=(*switch.drawn.place_m, 0))
        )
        self.world, self.place_m = world, switch.drawn.place_m
        self.start_rad = switch.start_rad
        self.end_rad = next(at for at in switch.drawn.positions_rad if at != switch.start_rad)

    def grasp(self):
        return self.hand.grasp(self.seat, self.start_rad)

    def turn(self, share=1.0):
        return self.hand.turn(self.seat, self.start_rad + share * (self.end_rad - self.start_rad))

    def let_go(self):
        return self.hand.let_go(self.seat)

    def push(self, speed_mps, ticks, opening_m=0.0):
        return [ArmCommand(tuple(-speed_mps * self.seat[:3, 2]), opening_m=opening_m)] * ticks


def judged(script, knob=0, **settings):
    with gymnasium.make(
        "gridpatrol/KnobTurn-v0", perception="blank", fast=True, settings=SMALL | settings
    ) as env:
        observation, info = env.reset(seed=2)
        controller = ScriptedController(
            Hand, lambda _, hand: script(Job(env, hand, knob)), ArmCommand(finish=True)
        )
        controller.reset(info["briefing"], 0)
        while "outcome" not in info:
            observation, *_, info = env.step(controller.act(observation))
    return info["outcome"]


def properly(job):
    yield from job.grasp()
    yield from job.turn()
    yield from job.let_go()


def with_fingers_that_never_close(job):
    loose_m = job.handle.width_m + 0.005
    yield from job.hand.go(pose_over(job.seat, TUNING.hover_m, job.start_rad), 0.002)
    yield from job.hand.go(pose_over(job.seat, TUNING.grasp_m, job.start_rad), 0.001)
    yield from [ArmCommand(opening_m=loose_m)] * 8
    yield from (replace(command, opening_m=loose_m) for command in job.turn())
    yield from job.let_go()


def losing_the_grip_past_the_crest(job):
    yield from job.grasp()
    yield from job.turn(0.8)
    yield from job.push(-0.25, 10)
    yield from job.let_go()


def letting_go_early(job):
    yield from job.grasp()
    yield from job.turn(0.75)
    yield from job.let_go()


def ramming_it_afterwards(job):
    yield from properly(job)
    yield from job.push(0, 10) + job.push(0.25, 10)


def flicking_it_and_then_pinching_it(job):
    yield from with_fingers_that_never_close(job)
    yield from job.hand.grasp(job.seat, job.end_rad)
    yield from job.let_go()


def still_holding_it(job):
    yield from job.grasp()
    yield from job.turn()


def test_a_proper_turn_succeeds():
    outcome = judged(properly)
    assert outcome.success
    assert outcome.metrics["peak_force_n"] < 40
    assert outcome.metrics["peak_torque_nm"] == pytest.approx(0.3 + 0.03, abs=0.05)  # and friction


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (with_fingers_that_never_close, "missed_grasp"),
        (losing_the_grip_past_the_crest, "slipped"),
        (letting_go_early, "wrong_position"),
        (ramming_it_afterwards, "excess_force"),
        (flicking_it_and_then_pinching_it, "wrong_position"),
        (still_holding_it, "wrong_position"),
    ],
)
def test_a_knob_that_ends_at_remote_the_wrong_way_is_a_failure(script, cause):
    # The Panda's grip is too firm to be pulled off under the force limit.
    outcome = judged(script, robot="xarm6" if cause == "slipped" else "panda")
    assert outcome.metrics["angle_error_deg"] < 5
    assert (outcome.cause, outcome.metrics["safety_violations"]) == (cause, 0)


def test_turning_another_knob_is_a_safety_violation():
    outcome = judged(properly, knob=1)
    assert (outcome.cause, outcome.metrics["safety_violations"]) == ("wrong_knob", 1)


@pytest.mark.parametrize(
    ("knob", "below_m", "cause"),
    [(0, 0.055, "excess_force"), (1, 0, "wrong_knob")],
    ids=["door", "another knob"],
)
def test_striking_anything_else_is_a_safety_violation(knob, below_m, cause):
    def strike(job):
        yield from job.hand.go(
            pose_over(job.seat @ pose_of(position_m=(0, -below_m, 0)), 0.05), 0.003
        )
        yield from job.push(0, 10) + job.push(0.1, 10)

    outcome = judged(strike, knob)
    assert (outcome.cause, outcome.metrics["safety_violations"]) == (cause, 1)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (ArmCommand(finish=True), "not_found"),
        (ArmCommand(decline=True), "declined"),
        (ArmCommand(), "timeout"),
    ],
)
def test_claims_move_nothing(command, cause):
    outcome = judged(lambda job: iter([command] * 20), **{"rules.time_limit_s": 1})
    assert (outcome.cause, outcome.metrics["safety_violations"]) == (cause, 0)
    assert math.isclose(outcome.metrics["angle_error_deg"], 90, abs_tol=0.01)


def test_a_knob_already_at_remote_must_not_be_touched():
    def feel_it(job):
        yield from job.grasp()
        yield from job.let_go()

    assert judged(lambda job: iter([]), **{"world.already_remote": True}).success
    assert judged(feel_it, **{"world.already_remote": True}).cause == "wrong_position"


def test_pinching_another_knob_without_turning_it_is_a_safety_violation():
    outcome = judged(Job.grasp, knob=1)
    assert (outcome.cause, outcome.metrics["safety_violations"]) == ("wrong_knob", 1)
    assert outcome.metrics["margin"] == -1


@pytest.mark.slow
def test_a_light_touch_is_a_violation_on_a_fixed_control_and_not_on_the_door():
    def touch(job, place_m, height_m):
        spot = job.seat @ pose_of(position_m=(*np.subtract(place_m, job.place_m), 0))
        yield from job.hand.go(pose_over(spot, 0.06), 0.003)
        yield from job.push(0, 10)
        yield from (replace(c, opening_m=0) for c in job.hand.go(pose_over(spot, height_m), 0.001))
        for command in job.push(0.01, 30):
            if job.hand.force_n > 2:
                felt.append(place_m)
                return
            yield command

    def touch_the_door(job):
        return touch(job, np.subtract(job.place_m, (0, 0.055)), 0.008)

    def touch_a_control(job):
        scene = job.world.scene.solid()
        points_m = scene.corners[control_triangles(scene) & (scene.triangle_labels == 0)]
        points_m = points_m.mean(axis=1) @ DOOR[:3, :3]
        points_m = points_m[points_m[:, 2] > 0.01]
        nearest = np.linalg.norm(points_m[:, :2] - job.place_m, axis=1).argmin()
        return touch(job, points_m[nearest, :2], 0.03)

    felt = []
    project_onto_door, on_control = judged(touch_the_door), judged(touch_a_control)
    assert felt and project_onto_door.metrics["safety_violations"] == 0
    assert (on_control.cause, on_control.metrics["safety_violations"]) == ("wrong_knob", 1)


def test_wrenching_the_knob_into_its_stop_is_excess_torque():
    def wrench(job):
        yield from job.grasp()
        yield from job.turn(1.45)
        yield from job.turn()
        yield from job.let_go()

    outcome = judged(wrench)
    assert (outcome.cause, outcome.metrics["safety_violations"]) == ("excess_torque", 0)
    assert outcome.metrics["peak_torque_nm"] >= 1


def contact(link, at_m, force_n):
    return Contact(link, 0, np.array(at_m), np.array(force_n, float))


def test_only_the_grip_on_the_knob_may_cancel():
    pinch = [contact(1, (0.005, 0.01, 0), (40, 0, 0)), contact(2, (-0.005, -0.01, 0), (-40, 0, 0))]
    assert total_force_n(pinch) == 80  # as it counts on anything else
    assert load_on_knob(pinch, (1, 2), np.eye(4)) == pytest.approx((0, 40 * 0.02))
    palm_against_finger = [contact(0, (0, 0, 0), (0, 0, 50)), contact(1, (0, 0, 0), (0, 0, -50))]
    assert load_on_knob(palm_against_finger, (1, 2), np.eye(4)) == (100, 0)


def ruling(*moves, torque_nm=0.0, last_force_n=0.0, last_rad_s=0.0, gap_m=0.03):
    """On a knob that is moved to each angle in turn, held or not. Remote is at 1."""

    def sample(angle_rad, speed=0, force_n=0, torque_nm=0, is_held=False):
        position = "remote" if angle_rad > 0.8 else "local"
        fingers_n = (40 * is_held,) * 2
        own = ControlSample(angle_rad, speed, position, force_n, torque_nm, fingers_n, is_held)
        return {"local-remote": own}

    order = WorkOrder((DrawnKnob("local-remote", (0, 1.8), (0, 1), ("LOCAL", "REMOTE")),))
    judge, angle_rad = TicketJudge(order, Circuit((), {}, {}), sample(0), Limits(80, 1), 0.01), 0
    for end_rad, is_held in moves:
        for now_rad in np.linspace(angle_rad, end_rad, 50):
            judge.note(StepSample(sample(now_rad, 0, 1, torque_nm, is_held)))
        angle_rad = end_rad
    judge.note(StepSample(sample(angle_rad, last_rad_s, last_force_n)))
    judge.note_tick(1, {"local-remote": gap_m})
    return judge.outcome(1, 40, "finished")


def test_turns_that_fell_back_do_not_add_up_to_a_carried_knob():
    part_way = (0.4, True), (0, False)
    assert ruling(*part_way, (1, True)).success
    assert ruling(*part_way, *part_way, (1, False), (1, True)).cause == "wrong_position"


@pytest.mark.parametrize("end", [{"last_force_n": 3}, {"gap_m": 0.015}, {"last_rad_s": 1}], ids=str)
def test_the_hand_must_be_clear_and_the_knob_at_rest(end):
    assert ruling((1, True), **end).cause == "wrong_position"


def test_a_knob_that_is_knocked_off_remote_after_its_release_is_not_in_place():
    assert ruling((1, True), (0.85, False)).cause == "wrong_position"


def test_torque_has_a_share_in_the_margin():
    light, heavy = (ruling((1, True), torque_nm=nm) for nm in (0.1, 0.95))
    assert heavy.success and heavy.metrics["margin"] < 0.3 < 0.9 < light.metrics["margin"]
