import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from gridpatrol.perception.segmenters import MODELS
from gridpatrol.scenarios.inheritance import SUITES

ROOT = Path(__file__).parents[2]


def mistakes(kind, text):
    validator = Draft7Validator(json.loads((ROOT / f"schemas/{kind}.schema.json").read_text()))
    return [e.message for found in yaml.safe_load_all(text) for e in validator.iter_errors(found)]


@pytest.mark.parametrize("kind", ["scenario", "card", "robot"])
def test_the_published_schema_is_sound_and_current(cli, kind):
    published = json.loads((ROOT / f"schemas/{kind}.schema.json").read_text())
    Draft7Validator.check_schema(published)
    assert json.loads(cli("list", f"schema:{kind}").stdout) == published


def test_every_shipped_file_fits_it():
    scenarios = [
        *SUITES.paths().values(),
        *ROOT.glob("examples/*/scenario.yaml"),
    ]
    cards = [*MODELS.paths().values(), *ROOT.glob("examples/*/card.yaml")]
    assert len(scenarios) > 15
    assert [m for path in scenarios for m in mistakes("scenario", path.read_text())] == []
    assert [m for path in cards for m in mistakes("card", path.read_text())] == []


@pytest.mark.parametrize(
    "line",
    [
        "world: {wind_mph: 3}",
        "world: {wind_mps: 99}",
        "world: {lighting: dim}",
        "world: {tower: {mesch: a.obj}}",
        "localizer: words",
        "require: {sucess: {min: 1}}",
        "vary: {world.wind: [1]}",
    ],
)
def test_it_catches_mistakes(line):
    assert mistakes("scenario", f"task: pylon-inspection\n{line}")
