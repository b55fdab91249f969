"""The docs' examples: each is checked as written, and run at a small size where that is quick."""

import csv
import re
import runpy
import shlex
from pathlib import Path

import jsonschema
import pytest
import typer
import yaml

import gridpatrol
from gridpatrol.cli.main import app
from gridpatrol.scenarios.schema import card_schema, robot_schema, scenario_schema
from gridpatrol.sim.worlds.cabinet.door_file import read_door
from gridpatrol.sim.worlds.room.room_file import RoomFile

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TINY = """
task: knob-turn
episodes: 2
perception: oracle
rules: {time_limit_s: 1}
cameras: {size_px: [64, 48]}
"""


def blocks(language, pages=PAGES):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in pages
        for number, text in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)
        )
    ]


def commands(text):
    """Each one's words, after `gridpatrol`."""
    found = re.findall(r"(?:^|&& |`)gridpatrol ([a-z]+ [^`\n>]*)", text, re.M)
    return [shlex.split(line, comments=True) for line in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_command_and_option_exists(page):
    known = typer.main.get_command(app).commands
    for name, *words in commands(
        "\n".join(re.findall(r"```.*?```|`[^`]+`", page.read_text(), re.S))
    ):
        options = {option for parameter in known[name].params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= options


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "examples/README.md"], ids=lambda page: page.stem
)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[0].read_text()))
    assert linked == {page.name for page in PAGES[1:]}


def test_the_settings_page_is_current_and_describes_every_key():
    written = runpy.run_path(str(ROOT / "docs/scripts/settings.py"))["reference_page"]()
    assert (ROOT / "docs/settings.md").read_text() == written, "Run docs/scripts/settings.py."
    assert "| `rules.clearance_m` | `2.5` | 0 to 20 | How far the propellers' tips" in written


@pytest.mark.parametrize("text", blocks("yaml"))
def test_a_yaml_example_fits_its_schema_and_a_whole_scenario_plans(text, write):
    document = yaml.safe_load(text) or {}
    if "model" in document:
        jsonschema.validate(document, card_schema())
    elif "cabinets" in document or "walls" in document:
        assert set(document) <= set(RoomFile.model_fields)
    elif "urdf" in document:
        jsonschema.validate(document, robot_schema())
    elif "airframe" in document:
        jsonschema.validate(document, robot_schema())
        assert gridpatrol.check(write(text)).figures["hover_time_min"] > 0
    elif "controls" in document:
        assert read_door(write(text)).controls
    elif "policy" not in document:
        jsonschema.validate(document, scenario_schema())
    if "task" in document and not re.search(r"\.(yaml|py)\b", text):
        assert gridpatrol.plan(write(text)).scenarios[0].task == document["task"]


@pytest.mark.slow
@pytest.mark.parametrize("text", blocks("python"))
def test_a_python_example_runs(text, write, tmp_path, monkeypatch):
    monkeypatch.chdir(write(TINY).parent)
    try:
        exec(text, {})
    except SystemExit as ending:
        assert ending.code == 0


@pytest.mark.slow
@pytest.mark.parametrize("page", ["ci", "stress"])
def test_a_pages_commands_run_in_turn(page, cli, write):
    """Built-in suites are only planned, and no search or cluster is started."""
    text = (ROOT / "docs" / f"{page}.md").read_text()
    write(TINY), write(TINY, "pylon-mine.yaml"), write(cli("list", "model:knob").stdout, "new.yaml")
    lines = [
        words for block in re.findall(r"```sh\n(.*?)```", text, re.S) for words in commands(block)
    ]
    for words in (w for w in lines if w[0] != "search" and "--scheduler" not in w):
        result = cli(*words, *["--dry-run"] * (words[0] == "run" and words[1] != "my.yaml"))
        assert result.exit_code == 0, (words, result.output)
    assert len(lines) > 3


@pytest.mark.slow
def test_the_tutorial_runs_and_blames_its_toy_model(cli, tmp_path):
    tutorial = runpy.run_path(str(ROOT / "docs/scripts/tutorial.py"))
    tutorial["save_files"](tmp_path)
    small = ["--episodes", 1, "--workers", 1, "--set", "rules.time_limit_s=10"]
    small += ["--vary", "world.lighting=night"]
    statuses = [
        cli(*words, *(small if words[0] == "run" else [])).exit_code
        for words in tutorial["commands"]()
    ]

    def column(path, name):
        return [row[name] for row in csv.DictReader(Path(path).read_text().splitlines())]

    assert statuses[:3] + statuses[4:] == [0, 3, 0, 0, 0]  # one episode cannot show a rate
    assert statuses[3] in (1, 3)  # it fails outright only if that episode collides
    assert column("runs/shipped/episodes.csv", "status") == ["success"]
    assert column("runs/mine/episodes.csv", "status") == ["failure"]
    assert column("runs/mine/blame.csv", "blame") == ["perception"]
    opened = re.findall(r"Open `([^`]+)`", tutorial["PAGE"])
    assert len(opened) == 3
    assert all(Path(name).is_file() for name in opened)
