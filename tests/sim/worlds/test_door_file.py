import math
from pathlib import Path

import numpy as np
import pytest
import yaml

import gridpatrol
from gridpatrol.config.seeds import Seed
from gridpatrol.errors import InputError
from gridpatrol.interfaces.door import TO_REMOTE, TicketStep
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.worlds.cabinet.assembly import make_cabinet
from gridpatrol.sim.worlds.cabinet.door_file import read_door
from gridpatrol.sim.worlds.cabinet.legends import CHINESE
from gridpatrol.sim.worlds.cabinet.lettering import unknown_characters, write
from gridpatrol.sim.worlds.cabinet.mechanisms import add_mechanism
from gridpatrol.sim.worlds.cabinet.settings import CabinetSettings
from gridpatrol.sim.worlds.cabinet.wiring import Circuit, Rule
from gridpatrol.sim.worlds.cabinet.world import DOOR
from gridpatrol.storage.images import read_rgb, write_picture

DOOR_FILE = """\
controls:
  Local-Remote: {kind: selector, place_m: [-0.1, 0.9], positions_deg: {Local: -30, Remote: 60}}
  breaker: {kind: spring-return, place_m: [0, 1.5], positions_deg: {open: -45, close: 45}, \
torque_nm: 3}
  reset: {kind: button, place_m: [0.1, 1.5], force_n: 10}
  closed: {kind: lamp, place_m: [0.2, 1.5]}
state: {contacts: open}
rules:
  - {when: {breaker: close, local-remote: local}, then: {contacts: closed}}
  - {when: {contacts: closed}, then: {closed: lit}, else: {closed: dark}}
faults:
  stuck-breaker: {contacts: stuck}
"""


@pytest.fixture
def door(tmp_path):
    def write_door(old="", new=""):
        assert old in DOOR_FILE
        (path := tmp_path / "door.yaml").write_text(DOOR_FILE.replace(old, new, 1), "utf-8")
        return path

    return write_door


def cabinet_of(ticket=TO_REMOTE, number=0, **settings):
    return make_cabinet(CabinetSettings(**settings), Seed(number, "train"), ticket)


def test_a_file_gives_its_places_and_its_clockwise_angles_to_the_drawing(door):
    cabinet = cabinet_of(door=door())
    knob = cabinet.order.controls["local-remote"]
    assert (knob.place_m, knob.remote_rad) == ((-0.1, 0.9), pytest.approx(-math.pi / 3))
    assert cabinet.controls["local-remote"].start_rad == pytest.approx(math.pi / 6)
    assert cabinet.order.work_m.tolist() == [-0.1, 0.9] and cabinet.stiffest_nm == 0.4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0, 1.5]", "[0, 1500]", r":3: .*is off the door.*metres"),
        ("[0.1, 1.5]", "[0.01, 1.5]", r':4: "reset" lies on top of "breaker"'),
        ("kind: lamp", "kind: lmap", r':5: .*Did you mean "lamp"'),
        ("force_n: 10", "torque_nm: 1", r':4: .*a button has no "torque_nm"'),
        ("torque_nm: 3", "torque_nm: 3.1", r":3: .*less than or equal to 3"),
        ("Remote: 60", "Remote: -10", r":2: .*30 degrees apart"),
        (", Remote: 60", "", r":2: .*needs two"),
        ("  reset:", "  BREAKER:", r":4: .*repeated"),
        ("breaker: close,", "breaker: shut,", r':8: "breaker" is never "shut"'),
        ("when: {contacts: closed}", "when: {contacts: close}", r':9: .*Did you mean "closed"'),
        ("then: {closed: lit}", "then: {reset: pressed}", r":9: .*is a button"),
        ("{contacts: stuck}", "{contact: stuck}", r':11: .*Did you mean "contacts"'),
        ("{contacts: open}", "{closed: open}", r":6: .*is a control"),
        ("when: {contacts: closed}", "when: {closed: dark}", "never settle"),
        ("state:", "photo: {file: door.yaml, place_m: [0, 1], width_m: 0.5}\nstate:", ":6: "),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named_with_its_line(door, old, new, message):
    with pytest.raises(InputError, match=message):
        read_door(door(old, new))


def test_a_position_whose_capitals_are_spelt_otherwise_still_makes_its_contact(tmp_path):
    (path := tmp_path / "door.yaml").write_text(
        DOOR_FILE.replace("close:", "schließen:").replace("close,", "Schließen,"), "utf-8"
    )
    cabinet = cabinet_of(door=path)
    contacts = [legend.lower() for legend in cabinet.order.controls["breaker"].legends]
    assert cabinet.rules[0].when["breaker"] in contacts


def test_rules_that_never_settle_after_a_step_are_refused_before_the_run(door):
    path = door("when: {contacts: closed}", "when: {reset: pressed, closed: dark}")
    with pytest.raises(InputError, match=r"door\.yaml: .*never settle"):
        CabinetSettings(door=path).check_job([TicketStep("press", "reset", "pressed")])


def test_a_rule_waits_for_its_delay_and_starts_again_if_it_is_broken():
    rule = Rule(when={"button": "pressed"}, then={"lamp": "lit"}, after_s=1)
    circuit, seen = Circuit([rule], {"button": "released", "lamp": "dark"}, {}), []
    for value, seconds in [
        ("pressed", 0.6),
        ("released", 1),
        ("pressed", 0.6),
        ("pressed", 0.6),
        ("released", 9),
    ]:
        circuit.set("button", value)
        circuit.wait(seconds)
        seen.append(circuit.values["lamp"])
    assert seen == ["dark", "dark", "dark", "lit", "lit"]


@pytest.mark.parametrize(("command", "found"), [("close", "open"), ("open", "closed")])
def test_a_generated_breaker_is_found_so_that_its_command_has_work_to_do(command, found):
    ticket = [TicketStep("turn", "breaker", command), TicketStep("turn", "spring", "auto")]
    start = cabinet_of(ticket).start
    assert (start["contacts"], start["position"], start["spring"]) == (found, found, "manual")


@pytest.mark.parametrize(
    ("name", "effort", "contacts"),
    [
        ("breaker", -3.3, ["close"]),
        ("breaker", -2, []),
        ("reset", -11, ["pressed"]),
        ("reset", -6, []),
    ],
)
def test_a_sprung_control_takes_its_rated_effort_and_returns_without_a_rebound(
    door, name, effort, contacts
):
    physics = Physics(240)
    mechanism = add_mechanism(physics, cabinet_of(door=door()).controls[name], DOOR)
    made = dict.fromkeys([rest := mechanism.position])
    for step in range(360):
        physics.apply_torques(mechanism.body, [0], [effort * min(step / 120, 1) * (step < 200)])
        physics.step()
        mechanism.spring()
        made[mechanism.position] = None
    physics.close()
    assert (list(made), mechanism.position) == ([rest, *contacts], rest)


def test_an_inexact_drawing_is_within_its_error_and_the_door_does_not_move():
    exact, off = cabinet_of(), cabinet_of(drawing_error_m=0.01)
    errors_m = [
        math.dist(drawn.place_m, exact.controls[name].drawn.place_m)
        for name, drawn in off.order.controls.items()
    ]
    assert off.exact == exact.order and 0.005 < max(errors_m) <= 0.01


def test_legends_are_the_controls_own_in_either_language():
    for language, legends in (("english", {"LOCAL", "REMOTE"}), ("chinese", {"就地", "远方"})):
        assert (
            set(cabinet_of(language=language).controls["local-remote"].printed) - {"0"} == legends
        )
    assert unknown_characters("".join(CHINESE.values()) + "A猫") == ["猫"]
    write(pixels := np.zeros((40, 40, 3), np.uint8), "工", (20, 20), 20, (255, 255, 255))
    rows, columns = ((pixels[..., 0] > 127).sum(axis) > 15 for axis in (1, 0))
    assert rows[:10].any() and rows[30:].any() and not rows[10:30].any()  # two bars
    assert set(np.flatnonzero(columns)) <= {19, 20, 21} and columns.any()  # and a stem


def test_check_shows_the_photograph_on_the_door_and_what_each_step_does(door, tmp_path):
    photo = np.zeros((60, 40, 3), np.uint8)
    photo[:30, :20, 2] = 255  # a blue upper left corner
    write_picture(tmp_path / "door.png", photo)
    path = door("state:", "photo: {file: door.png, place_m: [0, 1.2], width_m: 0.6}\nstate:")
    found = gridpatrol.check(path, tmp_path / "out")
    effects = {str(effect.step): effect.changes for effect in found.effects}
    assert effects["turn breaker to close"] == {"closed": "lit", "contacts": "closed"}
    assert effects["press reset"] == {} and found.notes == []
    assert tmp_path / "door.png" in found.door.files()
    sheet = read_rgb(found.sheet).astype(int)
    render = sheet[:, : sheet.shape[1] - 8 - round(len(sheet) * 2 / 3)]
    rows, columns = np.nonzero(render[..., 2] > render[..., 0] + 100)
    assert rows.mean() < 0.4 * len(render) and columns.mean() < 0.4 * render.shape[1]


def test_check_says_which_selector_a_command_waits_for(cli):
    path = Path(__file__).parents[3] / "examples/door/door.yaml"
    result = cli("check", path)
    assert result.exit_code == 0 and "turn mode to manual" in result.stdout
    assert all(name in result.stdout for name in yaml.safe_load(path.read_text())["controls"])


def test_check_finds_the_steps_that_give_a_trip_switch_something_to_do(door, tmp_path):
    trip = "  - {when: {breaker: open, local-remote: local}, then: {contacts: open}}\n"
    found = gridpatrol.check(door("rules:\n", f"rules:\n{trip}"), tmp_path / "out")
    (effect,) = (e for e in found.effects if str(e.step) == "turn breaker to open")
    assert effect.changes == {"closed": "dark", "contacts": "open"}
    assert str(effect.first[-1]) == "turn breaker to close"


def test_a_fault_may_bring_a_value_of_its_own_only_if_a_rule_reads_it(door):
    with pytest.raises(InputError, match=r'door\.yaml.*"contacts" is never "stuk"'):
        read_door(door("contacts: stuck", "contacts: stuk"))
    welded = (
        "  - {when: {contacts: welded}, then: {closed: lit}}\nfaults:\n  w: {contacts: welded}\n"
    )
    assert "welded" in read_door(door("faults:\n", welded)).wiring.values["contacts"]
