"""Metrics with dotted names, which `require` may also nest."""

import jsonschema
import pytest
import yaml

import gridpatrol
from gridpatrol.scenarios.schema import scenario_schema
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario

HEAD = "task: pylon-inspection\nperception: oracle\n"
SPELLINGS = [
    "require: {coverage: {min: 0.9}, coverage.thermal: {min: 0.5, max: 0.7}}",
    "require: {coverage: {min: 0.9, thermal: {min: 0.5, max: 0.7}}}",
    "require: {coverage: {min: 0.9}}\nrequire.coverage.thermal: {min: 0.5, max: 0.7}",
]


def bounds(path, **overrides):
    scenario = read_one_scenario(path, as_overrides(overrides))
    return {name: (found.min, found.max) for name, found in scenario.require.items()}


@pytest.mark.parametrize("text", SPELLINGS)
def test_each_spelling_means_the_same_and_an_override_changes_one_metric(write, text):
    path, both = write(HEAD + text), {"coverage": (0.9, None), "coverage.thermal": (0.5, 0.7)}
    assert bounds(path) == both
    for key, value, changed in [
        ("coverage", {"min": 0.8}, {"coverage": (0.8, None)}),
        ("coverage.thermal", {"min": 0.6}, {"coverage.thermal": (0.6, None)}),
        ("coverage.thermal.min", 0.6, {"coverage.thermal": (0.6, 0.7)}),
    ]:
        assert bounds(path, **{f"require.{key}": value}) == both | changed
        assert bounds(write(f"extends: my.yaml\nrequire.{key}: {value}", "top.yaml")) == both | (
            {"coverage.thermal": (0.6, None)} if key.endswith("min") else changed
        )


def test_the_schema_takes_both_spellings_and_catches_a_misspelt_part():
    validator = jsonschema.Draft7Validator(scenario_schema())
    for text in (*SPELLINGS[:2], "require: {iou: {pylon: {min: 0.5}}}"):
        assert validator.is_valid(yaml.safe_load(HEAD + text))
    assert not validator.is_valid(yaml.safe_load(HEAD + "require: {coverage: {termal: {min: 0}}}"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{coverage: {termal: {min: 0.5}}}", 'Did you mean "coverage.thermal"'),
        ("{coverage: {thermal: 0.5}}", '"coverage.thermal" needs a bound'),
        ("{coverage: {thermal: {min: 0.1}}, coverage.thermal: {min: 0.2}}", "required twice"),
    ],
)
def test_a_mistake_in_a_nested_metric_is_named(write, text, message):
    with pytest.raises(gridpatrol.InputError, match=message):
        bounds(write(f"{HEAD}require: {text}"))
