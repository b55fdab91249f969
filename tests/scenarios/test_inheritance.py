import pytest

import gridpatrol
from gridpatrol.errors import InputError
from gridpatrol.scenarios.suites import read_one_scenario, read_suite

BASE = """
name: base
task: knob-turn
controller: mine.py:Mine
world: {torque_nm: {uniform: [0.2, 0.4]}, step_deg: 60, knob_height_m: 1.7}
vary: {world: {lighting: [dim, glare]}, perception: [oracle, blank]}
require: {success_rate: {min: 0.5, max: 0.9}, failures: {max: 3}}
"""
TOP = """
extends: team/base.yaml
world: {torque_nm: {choice: [0.5]}, knob_height_m: null, lighting: emergency}
require: {success_rate: {min: 0.8}}
"""


def test_sections_merge_while_ranges_and_bounds_are_replaced(write, tmp_path):
    write(BASE, "team/base.yaml"), write("", "team/mine.py")
    scenario = read_one_scenario(write(TOP, "top.yaml"), {})
    resolved = scenario.cells[0].template.resolved()
    assert (scenario.name, [cell.varied for cell in scenario.cells]) == (
        "top",
        [{"perception": "oracle"}, {"perception": "blank"}],
    )
    assert resolved["controller"] == f"{tmp_path / 'team/mine.py'}:Mine"
    assert [
        resolved["world"][key] for key in ("torque_nm", "step_deg", "knob_height_m", "lighting")
    ] == [{"choice": [0.5]}, 60, None, "emergency"]
    assert {name: (b.min, b.max) for name, b in scenario.require.items()} == {
        "success_rate": (0.8, None),
        "failures": (None, 3),
    }


def test_a_folder_does_not_run_a_base_that_has_no_task(write):
    write("episodes: 3", "suite/base.yaml")
    path = write("extends: base.yaml\ntask: knob-turn", "suite/top.yaml")
    assert [(s.name, len(s.seeds)) for s in read_suite(path.parent, {})] == [("top", 3)]


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ("extends: my.yaml", "circle"),
        ("extends: gone.yaml", r"base\.yaml:1: .*gone\.yaml: there is no such file"),
        ("extends: smoke", "several scenarios"),
        ("extends: Knob-Turn\nworld: {lightning: dim}", r"base\.yaml:2: unknown key"),
    ],
)
def test_a_mistake_is_named_in_the_file_that_holds_it(write, base, message):
    write(base, "base.yaml")
    with pytest.raises(InputError, match=message):
        gridpatrol.plan(write("extends: base.yaml"))


def test_a_section_whose_keys_are_commented_out_leaves_the_bases(write):
    write("task: knob-turn\nrequire: {failures: {max: 0}}", "base.yaml")
    top = write("extends: base.yaml\nrequire:\n  # miou: {min: 0.5}")
    assert list(read_one_scenario(top, {}).require) == ["failures"]
