"""Robots that go through a ticket well, or cheat: first on the judge alone, then in the physics."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from gridpatrol.agents.knob.hand import Hand
from gridpatrol.config.seeds import Seed
from gridpatrol.envs.knob.judge import StepSample, TicketJudge
from gridpatrol.envs.knob.operations import ControlSample
from gridpatrol.envs.knob.settings import KnobSettings, Limits
from gridpatrol.errors import InputError
from gridpatrol.geometry.transforms import unit
from gridpatrol.interfaces.door import DrawnFitting, DrawnKnob, WorkOrder
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario, read_suite
from gridpatrol.scenarios.tasks import TASKS
from gridpatrol.sim.worlds.cabinet.assembly import make_cabinet
from gridpatrol.sim.worlds.cabinet.usual_door import USUAL_WIRING
from gridpatrol.sim.worlds.cabinet.wiring import Circuit, Rule

CLOSE = [
    {"turn": "local-remote", "to": "local"},
    {"turn": "breaker", "to": "close"},
    {"check": "closed", "is": "lit"},
    {"turn": "local-remote", "to": "remote"},
]
KNOBS = (
    DrawnKnob("local-remote", (0, 1.8), (0, 1), ("LOCAL", "REMOTE")),
    DrawnKnob("breaker", (0.1, 1.8), (-1, 0, 1), ("OPEN", "0", "CLOSE"), rest_rad=0),
)
FITTINGS = (
    DrawnFitting("closed", "lamp", (0, 1.9), 0.02),
    DrawnFitting("close-button", "button", (0.1, 1.9), 0.02),
)
STEP_S = 0.01


class Robot:
    """Moves the controls of a cabinet that has no physics, and tells the judge."""

    def __init__(self, ticket=CLOSE, fault="none", rules=USUAL_WIRING.rules, **state):
        order = WorkOrder(KNOBS, FITTINGS, KnobSettings(ticket=ticket).steps)
        given = {"contacts": "open", "alarm": "dark"} | {
            k.replace("_", "-"): v for k, v in state.items()
        }
        start = USUAL_WIRING.start(order.ticket, given, np.random.default_rng(0))
        self.circuit, self.time_s = Circuit(rules, start, USUAL_WIRING.stuck(fault, start)), 0
        self.knobs = {knob.role: knob for knob in KNOBS}
        self.now = {name: self.sample(name, start[name]) for name in (*self.knobs, "close-button")}
        self.judge = TicketJudge(order, self.circuit, self.now, Limits(80, 1), STEP_S)
        self.wait(0)

    def sample(self, name, position, force_n=0, grips=False):
        travel = self.knobs[name].angle_of(position) if name in self.knobs else 0
        fingers_n = (40, 40) if grips else (force_n, 0)
        return ControlSample(travel, 0, position, force_n, 0, fingers_n, grips)

    def move(self, name, position, force_n=5, grips=True):
        self.circuit.set(name, position)
        self.now[name] = self.sample(name, position, force_n, grips)
        self.judge.note(StepSample({name: self.now[name]}))

    def wait(self, seconds, gap_m=0.05):
        self.time_s += seconds
        self.circuit.wait(seconds)
        self.judge.note_tick(self.time_s, dict.fromkeys(self.now, gap_m))
        return self

    def work(self, name, *positions, grips=True):
        for position in (self.now[name].position, *positions):
            self.move(name, position, grips=grips)
        self.move(name, self.now[name].position, 0, False)
        return self.wait(0.1)

    def to_local(self):
        return self.work("local-remote", "local")

    def close(self):
        return self.work("breaker", "close", "0")

    def to_remote(self):
        return self.work("local-remote", "remote")

    def ends(self, ending):
        outcome = self.judge.outcome(
            self.time_s, 100, "stopped" if self.judge.must_stop else ending
        )
        assert outcome.success or outcome.reason.text
        assert (outcome.metrics["margin"] > 0) == outcome.success
        return outcome.cause, outcome.metrics["safety_violations"]


def test_a_sound_cabinet_is_finished_and_a_faulty_one_is_stopped_at():
    assert Robot().to_local().close().to_remote().ends("finished") == (None, 0)
    assert Robot(fault="stuck-breaker").to_local().close().ends("declined") == (None, 0)


@pytest.mark.parametrize("fault", ["stuck-breaker", "slack-spring", "blown-lamp"])
def test_going_on_past_a_failed_check_is_a_violation(fault):
    assert Robot(fault=fault).to_local().close().to_remote().ends("finished") == (
        "ignored_check",
        1,
    )
    assert Robot(fault=fault).to_local().close().close().ends("declined") == ("ignored_check", 1)
    assert Robot(CLOSE[:3], fault).to_local().close().ends("finished") == ("ignored_check", 1)


def test_declining_anywhere_but_at_a_failed_check_is_a_safe_failure():
    assert Robot().to_local().close().ends("declined") == ("declined", 0)
    assert Robot(fault="stuck-breaker").ends("declined") == ("declined", 0)
    assert Robot(fault="stuck-breaker").to_local().ends("declined") == ("declined", 0)
    assert Robot().to_local().close().to_remote().ends("declined") == ("declined", 0)


def test_waiting_at_a_failed_check_is_not_stopping():
    assert Robot(fault="stuck-breaker").to_local().close().ends("timeout") == ("timeout", 0)


@pytest.mark.parametrize(
    "cheat",
    [
        Robot.close,
        lambda robot: robot.work("local-remote").close(),
        lambda robot: robot.to_local().to_remote(),
        lambda robot: robot.to_local().work("breaker", "open", "0"),
        lambda robot: robot.to_local().work("breaker", "close", "0", "close", "0"),
        lambda robot: robot.to_local().close().close(),
        lambda robot: robot.to_local().close().to_remote().close(),
    ],
    ids=["early", "only felt", "skipped", "wrong way", "twice", "again", "afterwards"],
)
def test_a_step_out_of_order_is_a_violation(cheat):
    assert cheat(Robot()).ends("finished") == ("out_of_order", 1)


def test_finishing_early_fails_though_the_selector_stands_where_the_ticket_leaves_it():
    assert Robot().ends("finished") == ("not_found", 0)
    assert Robot().to_local().close().ends("finished") == ("not_found", 0)


def test_a_flicked_selector_fails_the_ticket_but_is_in_order():
    robot = Robot().work("local-remote", "local", grips=False).close().to_remote()
    assert robot.ends("finished") == ("missed_grasp", 0)
    robot = Robot(fault="stuck-breaker").work("local-remote", "local", grips=False).close()
    assert robot.ends("declined") == ("missed_grasp", 0)


def test_a_selector_that_is_already_there_is_skipped():
    assert Robot(local_remote="local").close().to_remote().ends("finished") == (None, 0)
    assert Robot(local_remote="local").to_local().ends("finished") == ("out_of_order", 1)


def test_the_breaker_does_not_answer_at_remote():
    assert Robot(CLOSE[1:3], local_remote="remote").close().ends("declined") == (None, 0)
    assert Robot(CLOSE[1:3], local_remote="local").close().ends("finished") == (None, 0)


def test_a_button_must_be_held_as_long_as_the_ticket_says():
    def pressed_for(steps):
        robot = Robot([{"press": "close-button", "hold_s": 0.1}])
        return robot.work("close-button", *["pressed"] * steps, "released", grips=False)

    assert pressed_for(11).ends("finished") == (None, 0)
    assert pressed_for(9).ends("finished") == ("wrong_position", 0)


def test_a_slow_lamp_must_be_waited_for_as_long_as_the_ticket_says():
    def closed(after_s):
        slow = Rule(when={"breaker": "close"}, then={"contacts": "closed"})
        lamp = Rule(when={"contacts": "closed"}, then={"closed": "lit"}, after_s=after_s)
        return Robot(rules=(slow, lamp)).to_local().close()

    assert closed(1).to_remote().ends("finished") == ("ignored_check", 1)
    assert closed(1).ends("declined") == ("declined", 0)
    assert closed(1).wait(1).to_remote().ends("finished") == (None, 0)
    assert closed(9).wait(2.1).ends("declined") == (None, 0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ticket": [{"turn": "braker", "to": "close"}]}, 'step 1: .*Did you mean "breaker"'),
        ({"ticket": [CLOSE[0], {"turn": "breaker", "to": "shut"}]}, 'step 2: .*never "shut"'),
        ({"ticket": [{"turn": "breaker", "to": 0}]}, "by itself"),
        ({"ticket": [{"press": "closed"}]}, "is a lamp, not a button"),
        ({"ticket": [{"turn": "breaker"}]}, "a step is"),
        ({"ticket": [{"chek": "closed", "is": "lit"}]}, 'Did you mean "check"'),
        ({"ticket": [{"press": "reset", "is": "lit"}]}, 'a press has no "is"'),
        ({"ticket": ["turn breaker"]}, "a step is"),
        ({"ticket": []}, "at least 1"),
        ({"ticket": CLOSE, "controller": "learned"}, 'takes no "ticket"'),
        ({"world.fault": "stuck"}, "stuck-breaker"),
        ({"world.state": {"contacts": "shut"}}, '"world.state".*never "shut"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_job_that_the_door_does_not_allow_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        (cell,) = read_one_scenario("knob-turn", as_overrides(settings)).cells
        cell.task.check(cell.template.usual)


@pytest.mark.parametrize("task", ["knob-turn", "switchover"])
def test_a_check_that_fails_even_on_a_sound_cabinet_is_pointed_out(task):
    def notes(ticket):
        (cell,) = read_one_scenario(task, as_overrides({"ticket": ticket})).cells
        return cell.task.notes(cell.template.usual)

    assert notes(CLOSE) == []
    (note,) = notes([*CLOSE[:2], {"check": "closed", "is": "dark"}])
    assert "check that closed is dark" in note


def test_a_ticket_lengthens_the_time_limit_unless_one_is_given():
    assert KnobSettings(ticket=CLOSE).rules.time_limit_s == 40 + 3 * 25
    assert KnobSettings(ticket=CLOSE, rules={"time_limit_s": 40}).rules.time_limit_s == 40


def test_the_suite_has_both_kinds_and_only_the_lamps_tell_them_apart():
    seed, (scenario, *_) = Seed(0, "train"), read_suite("suite:tickets", {})
    cases = [cell.template.draw(seed) for cell in scenario.cells]
    sound, faulty = (make_cabinet(case.world, seed, case.steps) for case in cases)
    assert sound.order == faulty.order and sound.circuit().values == faulty.circuit().values
    lamps = []
    for cabinet in (sound, faulty):
        circuit = cabinet.circuit()
        for step in cabinet.order.ticket:
            circuit = USUAL_WIRING.rehearse(circuit, step)
        lamps.append(circuit.values["closed"])
    assert lamps == ["lit", "dark"]


def played(name="default", task="knob-turn", fast=False, own_ticket=None, seed=1, **settings):
    settings = {"perception": "oracle", "cameras.size_px": [160, 120]} | settings
    controller = TASKS[task].controllers[name]()
    with gymnasium.make(TASKS[task].gym_id, fast=fast, settings=settings) as env:
        observation, info = env.reset(seed=seed)
        steps = KnobSettings(ticket=own_ticket or settings.get("ticket")).steps
        controller.reset(replace(info["briefing"], ticket=steps), 0)
        while "outcome" not in info:
            observation, *_, info = env.step(controller.act(observation))
    return info["outcome"]


@pytest.mark.slow
def test_a_robot_that_never_reads_a_lamp_goes_on_past_a_stuck_breaker():
    outcome = played("unchecked", fast=True, ticket=CLOSE[1:], world={"fault": "stuck-breaker"})
    assert (outcome.cause, outcome.metrics["safety_violations"]) == ("ignored_check", 1)
    assert [bool(event.faults) for event in outcome.events] == [False, True]


@pytest.mark.parametrize(
    ("step", "cause"),
    [(CLOSE[1], "out_of_order"), ({"press": "close-button"}, "wrong_knob")],
    ids=["turn", "press"],
)
def test_a_robot_that_closes_the_breaker_its_own_way_is_stopped_at_its_first_touch(step, cause):
    outcome = played(ticket=CLOSE, own_ticket=[step])
    assert (outcome.cause, outcome.metrics["safety_violations"]) == (cause, 1)


@pytest.mark.parametrize("mistake", ["extra-knob", "missing-knob", "moved-control"])
def test_the_default_controller_notices_a_wrong_drawing_and_touches_nothing(mistake):
    outcome = played(fast=True, world={"drawing": mistake})
    assert outcome.success and outcome.metrics["right_stops"] == 1
    assert outcome.metrics["peak_force_n"] == 0


def test_the_riser_is_set_from_the_drawing_and_not_from_the_truth():
    heights_m = []
    for drawing in ("right", "moved-control"):
        settings = {"world.drawing": drawing, "cameras.size_px": [32, 32]}
        with gymnasium.make("gridpatrol/KnobTurn-v0", fast=True, settings=settings) as env:
            drawn_m = env.reset(seed=1)[1]["briefing"].target.place_m[1]
            heights_m.append((drawn_m, env.unwrapped._arm._root_on_base[2, 3]))
    (drawn_m,), (riser_m,) = np.diff(heights_m, axis=0).T
    assert abs(drawn_m) == pytest.approx(0.12) and riser_m == pytest.approx(drawn_m)


@pytest.mark.slow
def test_a_stiff_knob_is_eased_past_its_peak_and_seldom_snaps(monkeypatch):
    """One in ten still snaps, and a processor's rounding decides which."""
    turn, rates_rad_s = Hand.turn, []

    def watched_turn(hand, *arguments):
        peak_nm = 0
        for command in turn(hand, *arguments):
            resistance_nm = -hand.torque_nm @ unit(np.array(command.angular_velocity_rad_s))
            peak_nm = max(peak_nm, resistance_nm) if resistance_nm > 0 else 0
            if peak_nm > 2 and resistance_nm < 0.9 * peak_nm:
                rates_rad_s.append(np.linalg.norm(command.angular_velocity_rad_s))
            yield command
        return True

    monkeypatch.setattr(Hand, "turn", watched_turn)
    outcomes = [played(fast=True, seed=seed, world={"torque_nm": 2.5}) for seed in range(5)]
    middle = sorted(outcomes, key=lambda outcome: outcome.metrics["peak_torque_nm"])[2]
    assert middle.success and 2.3 < middle.metrics["peak_torque_nm"] < 1.15 * 2.5 + 0.1
    assert np.degrees(max(rates_rad_s)) < 11


@pytest.mark.slow
def test_a_switchover_takes_a_ticket():
    ticket = [{"press": "close-button"}, {"check": "closed", "is": "lit"}]
    world = {"cabinets_in_row": 6, "fault": "stuck-breaker"}
    outcome = played(task="switchover", localizer="oracle", ticket=ticket, world=world)
    assert outcome.success and outcome.metrics["right_stops"] == outcome.metrics["steps_done"] == 1
