"""Scripts that know where the knob is, and do the job well or badly in the real physics."""

import math
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from gridpatrol.agents.knob.hand import TUNING, Hand, over
from gridpatrol.agents.script import Scripted
from gridpatrol.core.arm import ArmCommand
from gridpatrol.core.geometry import pose_of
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
        switch = world.switches[(world.target + knob) % len(world.switches)]
        self.hand, self.handle = hand, switch.handle
        self.seat = (
            np.linalg.inv(env.unwrapped._arm.base)
            @ DOOR
            @ pose_of(position_m=(*switch.drawn.place_m, 0))
        )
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
        "gridpatrol/KnobTurn-v0", perception="blank", settings=SMALL | settings
    ) as env:
        observation, info = env.reset(seed=2)
        controller = Scripted(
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
    yield from job.hand.go(over(job.seat, TUNING.hover_m, job.start_rad), 0.002)
    yield from job.hand.go(over(job.seat, TUNING.grasp_m, job.start_rad), 0.001)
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
    outcome = judged(script)
    assert outcome.metrics["angle_error_deg"] < 5
    assert (outcome.cause, outcome.metrics["safety_violations"]) == (cause, 0)


def test_turning_another_knob_is_a_safety_violation():
    outcome = judged(properly, knob=1)
    assert (outcome.cause, outcome.metrics["safety_violations"]) == ("wrong_knob", 1)


@pytest.mark.parametrize(("knob", "below_m"), [(0, 0.055), (1, 0)], ids=["door", "another knob"])
def test_striking_anything_else_is_a_safety_violation(knob, below_m):
    def strike(job):
        yield from job.hand.go(over(job.seat @ pose_of(position_m=(0, -below_m, 0)), 0.05), 0.003)
        yield from job.push(0, 10) + job.push(0.1, 10)

    outcome = judged(strike, knob)
    assert (outcome.cause, outcome.metrics["safety_violations"]) == ("excess_force", 1)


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
