import pytest

from gridpatrol.errors import InputError
from gridpatrol.scenarios.suites import as_overrides, read_suite

TASK, TEN = "task: pylon-inspection\n", list(range(1, 11))
AXES = {"world.wind_mps": TEN, "world.air_temperature_c": TEN, "cameras.roll_deg": TEN}
VARY = f"vary: {AXES}\n"
LISTS = f"controller_args: {{a: &a {TEN * 10}, b: [{'*a, ' * 150}]}}\n"
TEXTS = f"controller_args: {{a: &a {'x' * 1000}, b: [{'*a, ' * 900}]}}\n"
CHOICES = f"world: {{humidity: {{choice: {[0.5] * 1000}}}}}\n"
CASES = {
    "aliased lists in every cell": (TASK + VARY + LISTS, 1, {}),
    "aliased texts in every cell": (TASK + VARY + TEXTS, 1, {}),
    "choices in every cell": (TASK + VARY + CHOICES, 1, {}),
    "aliased lists for every choice": (TASK + LISTS + CHOICES, 1, {}),
    "cells from options": (TASK + LISTS, 1, {f"vary.{key}": TEN for key in AXES}),
    "cells in every scenario": (TASK + VARY, 100, {}),
    "aliased lists in every scenario": (TASK + LISTS, 100, {}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_suite_that_multiplies_is_refused_before_a_scenario_is_read(write, monkeypatch, case):
    base, scenarios, options = CASES[case]
    write(base, "base.yaml")
    monkeypatch.delattr("gridpatrol.scenarios.suites.read_scenario")
    with pytest.raises(InputError, match=r"my.yaml:\d+: .* expands past the limit"):
        read_suite(write("extends: base.yaml\n---\n" * scenarios), as_overrides(options))


def test_a_thousand_cells_with_ranges_are_within_the_limit(write):
    ranges = "world: {humidity: {uniform: [0.1, 1]}, cloud_cover: {choice: [0, 1]}}\n"
    assert len(read_suite(write(TASK + VARY + ranges), {})[0].cells) == 1000
