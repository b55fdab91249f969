import pytest

from gridpatrol.config.seeds import Seed
from gridpatrol.errors import InputError
from gridpatrol.scenarios.inheritance import SUITES
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario, read_suite

TASK = "task: pylon-inspection\n"


@pytest.fixture
def read(write):
    return lambda text, **settings: read_one_scenario(write(TASK + text), as_overrides(settings))


def test_every_combination_is_a_cell(read):
    scenario = read("vary:\n  world.lighting: [Noon, NIGHT]\n  perception: [Blank, oracle]\n")
    assert [tuple(cell.varied.values()) for cell in scenario.cells] == [
        ("noon", "blank"),
        ("noon", "oracle"),
        ("night", "blank"),
        ("night", "oracle"),
    ]
    assert scenario.cells[2].template.draw(Seed(0)).world.lighting == "night"


def test_setting_a_varied_key_ends_its_variation(read):
    (cell,) = read("vary: {world.lighting: [noon, night]}", **{"world.lighting": "fog"}).cells
    assert cell.template.usual.world.lighting == "fog"


def test_an_override_changes_only_the_keys_that_it_names(read):
    text = "world: {lighting: night}\nvary: {world: {crane: [true, false]}, world.wind_mps: [1, 2]}"
    (cell,) = read(text, world={"wind_mps": 5}, **{"vary.world.crane": [True]}).cells
    world = cell.template.usual.world
    assert (world.lighting, world.wind_mps, cell.varied) == ("night", 5, {"world.crane": True})


def test_a_range_is_drawn_for_each_episode_and_alike_in_every_cell(read):
    text = "world:\n  wind_mps: {uniform: [1, 6]}\n  hot_clamps: {uniform: [0, 3]}\n"
    text += "vary: {world.crane: [true, false]}"
    first, second = ([c.template.draw(Seed(n)).world for n in range(60)] for c in read(text).cells)
    winds = [world.wind_mps for world in first]
    assert winds == [world.wind_mps for world in second]
    assert len(set(winds)) == 60 and 1 <= min(winds) < 1.5 and 5.5 < max(winds) <= 6
    assert {world.hot_clamps for world in first} == {0, 1, 2, 3}


def test_a_path_is_relative_to_the_file_that_holds_it(write):
    card = write(
        "model: m.onnx\ninputs: {x: {source: rgb}}\nclasses: [background, pylon]", "team/card.yaml"
    )
    write("", "team/m.onnx")
    scenario = read_one_scenario(write(TASK + "perception: card.yaml", "team/s.yaml"), {})
    assert scenario.cells[0].template.usual.perception == str(card.resolve())


def test_a_folder_is_a_suite(write, tmp_path):
    write(TASK, "b.yml"), write(f"{TASK}---\n{TASK}", "a.yaml"), write("notes", "README.md")
    assert [scenario.name for scenario in read_suite(tmp_path, {})] == ["a", "a-2", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("world:\n  wind_mph: 3", '3: unknown key "world.wind_mph". Did you mean "world.wind_mps"'),
        ("epsiodes: 3", '2: .*Did you mean "episodes"'),
        ("lighting: night", '2: .*Did you mean "world.lighting"'),
        ("world:\n  lighting: nigth", '3: .*Did you mean "night"'),
        ("world:\n  wind_mps: -1", '3: "world.wind_mps" cannot be -1'),
        ("world:\n  wind_mps: .nan", '3: "world.wind_mps" cannot be'),
        ("world:\n  wind_mps: true", '3: "world.wind_mps" cannot be'),
        ("world:\n  wind_mps: {uniform: [0, 60]}", '3: "world.wind_mps" cannot be 60'),
        ("world:\n  wind_mps: {uniform: [6, 0]}", "3: .*runs backwards"),
        ("world:\n  wind_mps: {unifrom: [0, 6]}", '3: .*Did you mean "uniform"'),
        ("cameras:\n  size_px: [320]", '3: "cameras.size_px"'),
        ("cameras:\n  size_px: [320, 99999]", '3: "cameras.size_px"'),
        ("world:\n  crane: {uniform: [0, 1]}", '3: .*must be a "choice"'),
        ("perception: ~nobody9/c.yaml", "2: .*no such file"),
        ("vary:\n  world: [{wind_mps: 1}]", "3: .*not a setting that can vary"),
        ("vary:\n  world.crane: [true]\n  world: {crane: [false]}", "4: .*varied twice"),
        ("require:\n  miou: {min: 0.1}\n  MIoU: {max: 0.9}", "4: .*required twice"),
        ("require:\n  success_rate: {min: 1}", "3: .*failures"),
        ("perception: knob", "2: .*a model for another task"),
        ("world:\n  lighting:night", "2: .*a space after each colon"),
        ("world:\n  wind_mps: [0, 6]", "3: .*uniform"),
        ("world:\n  step_deg: 45", "3: .*belongs to knob-turn and .*switchover"),
        ("vary:\n  world.step_deg: [30, 45]", "3: .*belongs to knob-turn and .*switchover"),
        ("episodes: {min: 9, max: 3}", "2: .*above its"),
        ("controller: gone.py:make", "2: .*no such file"),
        ("controller: no_such_module:make", "2: .*no module"),
        ("require:\n  fixed_miou: {min: 0.5}", "2: .*fixed_views"),
        ("oracle_classes: [insulater]", '2: .*Did you mean "insulator"'),
        ("world:\n  lighting:", '3: "world.lighting" cannot be empty'),
        ("episodes: 0", '2: "episodes" cannot be 0'),
        ("perception: fusoin", '2: .*Did you mean "fusion"'),
        ("perception: gone.yaml", "2: .*no such file"),
        ("controller: defualt", '2: .*Did you mean "default"'),
        ("vary:\n  world.lightning: [noon]", '3: .*Did you mean "world.lighting"'),
        ("vary:\n  world.lighting:\n  - noon\n  - nite", '5: "world.lighting" cannot be "nite"'),
        ("vary:\n  world.lighting: [noon, Noon]", "3: .*twice"),
        ("vary:\n  world.lighting: noon", "3: .*a list"),
        ("episodes: 90000\nvary: {world.crane: [true, false]}", "3: .*past the limit"),
        ("require:\n  succes_rate: {min: 0.5}", '3: .*Did you mean "success_rate"'),
        ("require:\n  success_rate: {min: 90}", "3: .*Did you mean 0.9"),
        ("require:\n  success_rate: 0.9", "3: .*needs a bound"),
        ("require:\n  collisions: {maximum: 0}", '3: unknown key "maximum"'),
    ],
)
def test_a_mistake_names_its_file_and_line(read, text, message):
    with pytest.raises(InputError, match=f"my.yaml:{message}"):
        read(text)


@pytest.mark.parametrize("name", SUITES.paths())
def test_every_built_in_suite_reads(name):
    assert all(scenario.cells for scenario in read_suite(name.upper(), {}))


def test_only_keeps_scenarios_by_name_and_spares_the_rest_its_overrides():
    scenarios = read_suite("angles", as_overrides(perception="rgb-only"), only=["Pylon"])
    assert [s.name for s in scenarios] == ["pylon-view", "pylon-roll", "pylon-misregistration"]


def test_navigation_refuses_a_key_that_would_do_nothing():
    with pytest.raises(InputError, match="belongs to"):
        read_suite("room-navigation", as_overrides({"world.torque_nm": 0.3}))


@pytest.mark.parametrize(
    ("task", "line", "ending"),
    [
        ("line-patrol", "defects: {nest: 1}", 'Did you mean "world.defects"?'),
        ("line-patrol", "wind: 3", 'Did you mean "world.wind_mps"?'),
        ("line-patrol", "robot: matrice30", "Give x500, m30, or the path of a drone's card."),
        ("knob-turn", "robot: ur5", "Give panda, xarm6, or the path of an arm's card."),
        ("knob-turn", "robot: xarm7", 'Did you mean "xarm6"?'),
        ("line-patrol", "drone: m30", 'Did you mean "robot: m30"?'),
        ("knob-turn", "arm: xarm6", 'Did you mean "robot: xarm6"?'),
        ("line-patrol", "world: forest", 'Did you mean "world.land: forest"?'),
        ("line-patrol", "world: land:forest", "with a space after each colon."),
    ],
)
def test_a_setting_in_the_wrong_place_is_led_to_the_right_one(write, task, line, ending):
    with pytest.raises(InputError) as caught:
        read_suite(write(f"task: {task}\n{line}"), {})
    assert str(caught.value).endswith(ending)


@pytest.mark.parametrize(("own", "limit_s"), [("", 630), ("hang_limit_s: 5", 5)])
def test_a_programs_time_out_is_not_cut_short_by_the_default_hang_limit(write, own, limit_s):
    text = f"task: knob-turn\ncontroller: {{command: [python3], timeout_s: 600}}\n{own}"
    assert read_suite(write(text), {})[0].header.hang_limit_s == limit_s


@pytest.mark.parametrize("controller", ["learned", "learned-pixels"])
def test_a_shipped_policy_is_refused_a_ticket(controller):
    settings = {"controller": controller, "ticket": [{"turn": "local-remote", "to": "local"}]}
    (cell,) = read_one_scenario("knob-turn", as_overrides(settings)).cells
    with pytest.raises(InputError, match='takes no "ticket"'):
        cell.task.check(cell.template.usual)
